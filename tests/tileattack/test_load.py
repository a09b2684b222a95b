import json
import subprocess
import sys

from benchmarks.harness.sites import ROOT


def test_the_benchmark_runs_by_itself():
    command = [sys.executable, "-m", "benchmarks.load", "--players", "4", "--pace", "0.2", "--seconds", "5"]
    done = subprocess.run([*command, "--leaderboards", "--json"], cwd=ROOT, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    figures = json.loads(done.stdout.splitlines()[-1])
    assert [figures[name] for name in ("lost", "doubled", "dropped", "refused")] == [0, 0, 0, 0]
    assert {"cpu_ms_per_move", "cpu_ms_per_echo", "echoes_per_move"} <= figures.keys()


def test_the_refresh_benchmark_runs_by_itself():
    command = [sys.executable, "-m", "benchmarks.refresh", "--sentences", "1500", "--json"]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    figures = json.loads(done.stdout.splitlines()[-1])
    assert (figures["sentences"], figures["full_cpu"] > 0, figures["one_cpu"] > 0) == (1500, True, True)
