"""How long a judgement takes to reach its sentence's silver on a running site, while the task is refitted.

A scripted guest plays round after round over a websocket, from the start of a refit until it is published.
"""

import asyncio
import statistics
import tempfile
import time
from pathlib import Path
from typing import Annotated

import psutil
import typer

from benchmarks import reporting
from benchmarks.harness import simulated
from benchmarks.harness.players import Ledger, Player
from benchmarks.harness.sites import Installation, installation
from spans import InputError
from tileattack.cli.terminal import AsJson

SLUG = "large"
_PUBLISHED = f"SELECT published_run_id FROM corpora_task WHERE slug = '{SLUG}'"
_ASK_FOR_REFIT = f"""
UPDATE corpora_task
SET revision = revision + 1, refit_revision = revision + 1, aggregate_after = created_at, check_share = 0
WHERE slug = '{SLUG}'
"""
_LAST_JUDGEMENT_IS_READ = f"""
SELECT 1 FROM corpora_item i JOIN corpora_silver s ON s.item_id = i.id AND s.judged = i.judged
WHERE i.id = (SELECT item_id FROM corpora_judgement ORDER BY id DESC LIMIT 1) AND s.run_id = ({_PUBLISHED})
"""


def main(
    sentences: Annotated[int, typer.Option(min=1500)] = 100_000,
    services: Annotated[bool, typer.Option("--services", help="Run docker-compose.yml's processes.")] = False,
    workers: Annotated[int, typer.Option(min=1, help="With --services, how many aggregate.")] = 1,
    as_json: AsJson = False,
) -> None:
    with tempfile.TemporaryDirectory() as folder, installation(Path(folder), production=services) as site:
        simulated.write_task(file := site.folder / "corpus.jsonl", sentences, each=2)
        site.run("import", file, "--task", SLUG, "--lang", "xx", "--judgements", 3)
        file.unlink()
        site.start(webs=1)
        for number in range(1, workers if services else 0):
            site.background[f"worker {number}"] = site.start_background("worker").ready()
        record = {"sentences": sentences} | asyncio.run(_measure(site))
    reporting.show(["Measure", "Value"], [[name.replace("_", " "), value] for name, value in record.items()])
    reporting.finish(record, as_json)


async def _measure(site: Installation) -> dict[str, float]:
    pids = [each.pid for each in site.background.values()] or site.webs[0].children
    processes, megabytes, waits = list(map(psutil.Process, pids)), 0.0, []

    async def until(query: str) -> None:
        nonlocal megabytes
        while not any(value for (value,) in site.query(query)):
            if failed := site.query("SELECT error FROM corpora_job WHERE state = 'failed'"):
                raise InputError(f"a job failed: {failed[0][0]}")
            megabytes = max(megabytes, *(each.memory_info().rss / 1e6 for each in processes))
            await asyncio.sleep(0.1)

    await until(_PUBLISHED)
    await (player := Player(site.doors, SLUG, Ledger(), seed=0)).join()
    first_run, started = site.query(_PUBLISHED), time.monotonic()
    site.query(_ASK_FOR_REFIT)
    while site.query(_PUBLISHED) == first_run:
        await player.deal()
        await player.move("mark", [0, 1, ""])
        await asyncio.sleep(player.rng.random())  # So that rounds do not keep step with the scheduler.
        await player.finish()
        judged_at = time.monotonic()
        await until(_LAST_JUDGEMENT_IS_READ)
        waits.append(time.monotonic() - judged_at)
    await player.leave()
    return {
        "refit_seconds": time.monotonic() - started,
        "judgements": len(waits),
        "median_wait_seconds": statistics.median(waits),
        "longest_wait_seconds": max(waits),
        "largest_worker_megabytes": megabytes,
    }


if __name__ == "__main__":
    reporting.run(main)
