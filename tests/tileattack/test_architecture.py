"""The rules of `docs/architecture.md` that import-linter cannot check."""

import re
import subprocess
import sys

import pytest
from django.apps import apps
from django.core.management import call_command

from benchmarks.harness.sites import ROOT
from corpora import kinds

KIND_FOLDERS = [type(kind).__module__.partition(".")[0] for kind in kinds.registered.values()]
APPS = ("accounts", "corpora", "research", *KIND_FOLDERS)


def matches(pattern, paths):
    found = [(path, re.search(pattern, path.read_text())) for path in paths]
    assert found
    return {str(path.relative_to(ROOT)): match[0] for path, match in found if match}


def sources(*folders, glob="*.py"):
    return [path for name in folders for path in (ROOT / name).rglob(glob) if "migrations" not in path.parts]


def test_nothing_outside_a_kinds_folder_tests_which_kind_a_task_has():
    paths = sources(*APPS, "tileattack") + sources("frontend", glob="*.html")
    names = "|".join(kinds.registered)
    test = (
        rf"""(kind|kind\.name|\.item_noun) *(==|!=|=|in|is) *[(\[]?["']({names})["']|isinstance\([^)]*Kind"""
    )
    assert re.search(test, 'if task.kind == "spans":')
    assert (
        matches(test, [path for path in paths if not set(KIND_FOLDERS) & set(path.relative_to(ROOT).parts)])
        == {}
    )


@pytest.mark.parametrize("app", APPS)
def test_plain_sql_names_only_its_own_apps_tables(app):
    tables = [model._meta.db_table for model in apps.get_models() if model._meta.app_label != app]
    assert matches(rf"\b({'|'.join(tables)})\b", sources(app)) == {}


def test_views_and_consumers_do_not_write():
    """A form's `save` is a named function like any other."""
    paths = [path for name in ("*views.py", "routes.py", "consumer.py") for path in sources(*APPS, glob=name)]
    assert matches(r"\.(\w*create|\w*update)\((?!is_owner)|\.delete\(\)|transaction|\bsql\.", paths) == {}


@pytest.mark.django_db
def test_the_migrations_match_the_models():
    call_command("makemigrations", check=True, dry_run=True)


def test_every_package_ships_its_types():
    packages = {path.parent for path in ROOT.glob("*/__init__.py")} - {ROOT / "tests", ROOT / "benchmarks"}
    assert [package.name for package in packages if not (package / "py.typed").exists()] == []


def test_a_late_import_of_aggregation_cannot_deadlock_with_another_threads(pytestconfig):
    """Python locks a submodule before its package, whose own import then wants that lock."""
    code = "import sys, aggregation; print(*sys.modules)"
    loaded = set(subprocess.check_output([sys.executable, "-c", code], text=True).split())
    files = [
        file
        for top in ("corpora", "game", "linking", "research", "shellnouns")
        for file in (pytestconfig.rootpath / top).rglob("*.py")
    ]
    late = {
        name
        for file in files
        for name in re.findall(r"^ +from (aggregation\.[\w.]+)", file.read_text(), re.MULTILINE)
    }
    assert ("aggregation.adaptive" in late, late & loaded) == (True, set())
