import sqlite3
import subprocess
import sys
import sysconfig
import urllib.request
import venv
from contextlib import closing
from pathlib import Path

from tests.support.client import Client
from tests.support.corpus import record, write_lines
from tests.support.site import Site, eventually

SET_UP = "import django, tileattack.celery; django.setup()"


def test_the_wheel_serves_from_anywhere(tmp_path, pytestconfig):
    def run(*command):
        subprocess.run(command, check=True, capture_output=True, cwd=pytestconfig.rootpath)

    run(sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path)
    venv.create(tmp_path / "env")
    python = tmp_path / "env/bin/python"
    run(
        sys.executable,
        "-m",
        "pip",
        "--python",
        python,
        "install",
        "--no-deps",
        "--no-index",
        *tmp_path.glob("*.whl"),
    )
    # The dependencies are borrowed. A .pth file does not bring that folder's own link to the checkout.
    next((tmp_path / "env").glob("lib/*/site-packages")).joinpath("borrowed.pth").write_text(
        sysconfig.get_path("purelib")
    )
    where = subprocess.check_output(
        [python, "-c", "import game; print(game.__file__)"], cwd=tmp_path, text=True
    )
    assert Path(where).is_relative_to(tmp_path)

    with Site(tmp_path, program=[tmp_path / "env/bin/tileattack"]) as site:
        site.start()
        for path in ("/", "/static/js/play.js", "/static/css/board.css"):
            with urllib.request.urlopen(site.url + path) as response:
                assert response.status == 200
        with Client(site, "demo") as client:
            assert client.play()["opponent"]["kind"] == "pipeline"
            client.finish((0, 2))
        eventually(lambda: "spans" in site.export("demo")[0])
        assert (
            '"spans":[[0,2'
            in site.run(
                "detect", "--model", "dep", write_lines(tmp_path / "one", site.export("demo")[:1])
            ).stdout
        )


def test_a_killed_worker_is_replaced_and_sigterm_stops_it(site):
    site.start()
    (worker,) = eventually(lambda: site.workers)
    worker.kill()
    site.load("tale", [record("a fox", players=["[a fox]"])])
    eventually(lambda: "spans" in site.export("tale")[0])
    workers = site.workers
    site.stop()
    assert {worker.is_running() for worker in workers} == {False}


def test_a_second_server_on_the_same_home_is_refused_until_the_first_has_gone(site):
    site.start()
    assert "already running" in site.run("serve", "--port", 0, status=1).stderr
    site.kill()
    site.start()


def test_a_new_database_has_the_schema_that_the_migrations_make(tmp_path):
    def schema_after(name, *command):
        (folder := tmp_path / name).mkdir()
        subprocess.run(
            [sys.executable, *command], env=Site(folder).environment, check=True, capture_output=True
        )
        with closing(sqlite3.connect(folder / "home/tileattack.sqlite3")) as database:
            return described(database)

    replayed = schema_after("replayed", "manage.py", "migrate")
    assert (
        schema_after("created", "-c", f"{SET_UP}; from tileattack import schema; schema.migrate()")
        == replayed
    )


def described(database):
    """Without the order of columns, which depends on history."""
    tables = [name for (name,) in database.execute("SELECT name FROM sqlite_master WHERE type = 'table'")]
    return {
        "columns": {
            name: {row[1:] for row in database.execute(f"PRAGMA table_info({name})")} for name in tables
        },
        "keys": {
            name: {row[2:] for row in database.execute(f"PRAGMA foreign_key_list({name})")} for name in tables
        },
        "indexes": {sql for (sql,) in database.execute("SELECT sql FROM sqlite_master WHERE type = 'index'")},
        "migrations": set(database.execute("SELECT app, name FROM django_migrations")),
    }
