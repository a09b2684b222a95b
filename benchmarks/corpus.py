"""Measure the CPU time and peak memory of import and export as a corpus grows, against bare SQLite.

Attaching one judgement to each stored sentence is set against importing that same file into an empty site.
Each figure is a whole command in a process of its own, start-up included. Nothing is parsed.
"""

import json
import os
import random
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Annotated

import typer

from benchmarks import reporting
from spans import InputError
from tileattack.cli.terminal import AsJson

SENTENCES_PER_DOCUMENT = 20
_SPANS = [[0, 5, ""], [3, 5, ""], [6, 8, ""]]

# The least that any Python program would do: decode each line and store it, and then the reverse.
_BASELINES = {
    "import": "db.execute('create table t (line)')\n"
    "rows = ([json.dumps(json.loads(line))] for line in open('in.jsonl'))\n"
    "db.executemany('insert into t values (?)', rows)\n"
    "db.commit()",
    "export": "rows = db.execute('select line from t')\n"
    "open('out', 'w').writelines(json.dumps(json.loads(line)) for (line,) in rows)",
}


def main(
    sentences: Annotated[list[int] | None, typer.Option(min=1, help="Repeat it for several sizes.")] = None,
    as_json: AsJson = False,
) -> None:
    results = [_measure(size) for size in sentences or (10_000, 100_000, 1_000_000)]
    reporting.show(
        ["Measure", *(f"{result['sentences']:,}" for result in results)],
        [[key, *(result[key] for result in results)] for key in list(results[0])[1:]],
    )
    reporting.finish({"runs": results}, as_json)


def _measure(size: int) -> dict[str, float]:
    record: dict[str, float] = {"sentences": size}
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        _write_corpus(folder / "in.jsonl", size, {"gold": _SPANS})
        _run(folder, "-m", "tileattack", "manage", "migrate")
        commands = {
            "import": ["import", "in.jsonl", "--task", "bench", "--lang", "xx"],
            "export": ["export", "--task", "bench", "-o", "out.jsonl"],
        }
        for step, arguments in commands.items():
            seconds, megabytes = _run(folder, "-m", "tileattack", *arguments)
            bare, _ = _run(
                folder, "-c", f"import json, sqlite3\ndb = sqlite3.connect('bare')\n{_BASELINES[step]}"
            )
            record |= {
                f"{step}_cpu_seconds": seconds,
                f"{step}_peak_megabytes": megabytes,
                f"{step}_times_bare_sqlite": seconds / bare,
            }
        with (folder / "out.jsonl").open("rb") as file:
            if (exported := sum(1 for _ in file)) != size:
                raise InputError(f"{size:,} sentences went in, but {exported:,} came out")
        return record | _measure_attaching(folder, size)


def _measure_attaching(folder: Path, size: int) -> dict[str, float]:
    _write_corpus(folder / "judged.jsonl", size, {"annotations": {"ann": _SPANS}})
    command = ["-m", "tileattack", "import", str(folder / "judged.jsonl"), "--task", "bench", "--lang", "xx"]
    seconds, megabytes = _run(folder, *command)
    if f"Attached {size:,} judgement" not in (said := (folder / "log").read_text()):
        raise InputError(f"the judgements did not all attach: {said}")
    (empty := folder / "empty").mkdir()
    _run(empty, "-m", "tileattack", "manage", "migrate")
    fresh, _ = _run(empty, *command)
    return {
        "attach_cpu_seconds": seconds,
        "attach_peak_megabytes": megabytes,
        "attach_times_fresh_import": seconds / fresh,
    }


def _write_corpus(path: Path, size: int, layer: dict[str, object]) -> None:
    """Write the same random sentences each time, with twenty tokens on average."""
    rng = random.Random(0)
    words = ["".join(rng.choices("etaoinshrdlu", k=rng.randint(2, 8))) for _ in range(5000)]
    with path.open("w", encoding="utf-8") as file:
        for number in range(size):
            doc, sent = divmod(number, SENTENCES_PER_DOCUMENT)
            tokens = rng.choices(words, k=rng.randint(8, 32))
            file.write(json.dumps({"doc": f"d{doc}", "sent": sent, "tokens": tokens} | layer) + "\n")


def _run(folder: Path, *arguments: str) -> tuple[float, float]:
    """Run Python with these arguments, and return its CPU seconds and peak megabytes."""
    inherited = {
        name: value for name, value in os.environ.items() if name not in ("DATABASE_URL", "REDIS_URL")
    }
    with (folder / "log").open("w") as log:
        environment = inherited | {"TILEATTACK_HOME": str(folder / "home")}
        process = subprocess.Popen(
            [sys.executable, *arguments], cwd=folder, env=environment, stdout=log, stderr=log
        )
        _, process.returncode, usage = os.wait4(process.pid, 0)
    if process.returncode:
        raise InputError((folder / "log").read_text())
    return usage.ru_utime + usage.ru_stime, reporting.megabytes(usage.ru_maxrss)


if __name__ == "__main__":
    reporting.run(main)
