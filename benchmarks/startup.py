"""Measure the CPU time of a first `serve`, and the memory that the site then holds while idle."""

import sys
import tempfile
import time
from pathlib import Path
from statistics import median
from typing import Annotated

import psutil
import typer

from benchmarks import reporting
from benchmarks.harness.processes import Process, free_port
from benchmarks.harness.sites import ROOT, clean_environment
from tileattack.cli.terminal import AsJson

# A site has started once a second passes in which it uses less than this share of a core.
_IDLE_SHARE = 0.1


def main(
    baseline: Annotated[Path | None, typer.Option(help="A checkout of another version.")] = None,
    runs: Annotated[int, typer.Option(min=1, help="The table gives the median.")] = 3,
    as_json: AsJson = False,
) -> None:
    checkouts = {"this": ROOT} | ({"baseline": baseline.resolve()} if baseline else {})
    measured = [{name: _first_start(folder) for name, folder in checkouts.items()} for _ in range(runs)]
    results = {
        name: {key: median(run[name][key] for run in measured) for key in measured[0][name]}
        for name in checkouts
    }
    if baseline:
        results["ratio"] = {key: value / results["baseline"][key] for key, value in results["this"].items()}
    header = ["Version", "CPU-s to start", "Idle MB", "Processes"]
    reporting.show(header, ([name, *(f"{x:.2f}" for x in row.values())] for name, row in results.items()))
    reporting.finish(results, as_json)


def _first_start(checkout: Path) -> dict[str, float]:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        command = [sys.executable, "-m", "tileattack", "serve", "--port", free_port()]
        environment = clean_environment(folder) | {"PYTHONPATH": str(checkout)}
        site = Process(command, folder / "log", lambda: "Play:" in site.output, env=environment, cwd=folder)
        with site:
            before, used = -1.0, site.ready().cpu_seconds_with_children()
            while used - before > _IDLE_SHARE:
                time.sleep(1)
                before, used = used, site.cpu_seconds_with_children()
            processes = [psutil.Process(pid) for pid in (site.pid, *site.children)]
            megabytes = sum(each.memory_info().rss for each in processes) / 10**6
    return {"cpu_seconds": used, "idle_megabytes": megabytes, "processes": len(processes)}


if __name__ == "__main__":
    reporting.run(main)
