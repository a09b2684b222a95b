"""A program written against any release keeps working. The surface may grow, but never shrinks."""

import json
import re

import pytest

from benchmarks.harness.sites import ROOT
from tests.tileattack import surface
from tests.tileattack.keep_database import RELEASES


@pytest.fixture(scope="module")
def current():
    return surface.describe()


@pytest.fixture(params=sorted(RELEASES.glob("*.surface.json")), ids=lambda path: path.name)
def released(request):
    return json.loads(request.param.read_text())


@pytest.mark.parametrize("part", ["routes", "models", "celery_tasks"])
def test_every_released_name_remains(released, current, part):
    assert set(released[part]) - set(current[part]) == set()


def test_every_api_operation_keeps_its_parameters_and_fields(released, current):
    for name, parts in released["api"].items():
        assert set(parts) <= set(current["api"][name]), name


def test_every_command_keeps_its_options_and_requires_no_more(released, current):
    for name, then in released["commands"].items():
        now = current["commands"][name]
        assert {flag.rstrip("!") for flag in then} <= {flag.rstrip("!") for flag in now}, name
        assert {flag for flag in now if flag.endswith("!")} <= set(then), name


def test_every_library_call_keeps_its_arguments_and_requires_no_more(released, current):
    def positional(parameters):
        return [name for name, kind, _ in parameters if kind.startswith("POSITIONAL")]

    for name, then in released["libraries"].items():
        now = current["libraries"][name]
        assert positional(now)[: len(positional(then))] == positional(then), name
        assert {each[0] for each in then} <= {each[0] for each in now}, name
        assert {each[0] for each in now if each[2]} <= {each[0] for each in then if each[2]}, name


def test_the_manual_lists_the_library_names_that_are_pinned():
    section = (ROOT / "docs/commands.md").read_text().partition("| Module | Names |")[2]
    rows = [re.findall("`(.+?)`", line) for line in section.splitlines() if line.startswith("| `")]
    assert {module: " ".join(names) for module, *names in rows} == surface.LIBRARY_NAMES
