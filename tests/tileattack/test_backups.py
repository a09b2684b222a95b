import json
import sqlite3
import subprocess
from contextlib import closing
from itertools import count
from zipfile import ZipFile

import psycopg2
import pytest

from benchmarks.harness import games
from benchmarks.harness.sites import installation
from tests.support import services
from tests.support.backups import check_a_backup_in_mid_game, contents
from tests.support.client import Client
from tests.support.corpus import write_lines
from tests.support.site import Site
from tests.tileattack.keep_database import PRELUDE, RELEASES, SLUGS, lived_in

CHECK_THE_MIGRATED = """
from corpora.crowd import trust
from corpora.models import Flag, Task
from corpora.results import runs
from tests.support import consistency
for task in Task.objects.all():
    consistency.check_counts(task)
task = Task.objects.get(slug="checked")
assert not Flag.objects.open().exists()
assert all(record.answers.count() == record.checks for record in task.trusts.all())
trust.RESCORE.enqueue(task)
runs.aggregate(task)
consistency.let_workers_finish()
consistency.check_everything(task)
"""


def exports_of(site):
    return [site.run("export", "--task", slug).stdout for slug in SLUGS]


@pytest.fixture(scope="module")
def new_site(tmp_path_factory):
    """Makes empty installations, on either database."""
    with services.postgres() as url, closing(psycopg2.connect(url)) as connection:
        connection.autocommit, numbers = True, count()

        def make(database):
            folder, name = tmp_path_factory.mktemp(database), f"site{next(numbers)}"
            if database == "sqlite":
                return Site(folder)
            connection.cursor().execute(f"CREATE DATABASE {name}")
            return Site(folder, DATABASE_URL=f"{url.rpartition('/')[0]}/{name}")

        yield make


@pytest.fixture(scope="module")
def original(new_site):
    with new_site("sqlite") as site:
        site.guest = lived_in(site)
        # As if the newest player had been deleted, and an app's last migrations were yet to be written.
        with closing(sqlite3.connect(site.folder / "home/tileattack.sqlite3")) as database, database:
            database.execute("UPDATE sqlite_sequence SET seq = 700 WHERE name = 'corpora_player'")
        site.exported = exports_of(site)
        site.run("manage", "migrate", "axes", "0004")
        site.backup = site.folder / "backup.zip"
        site.run("backup", site.backup)
        yield site


def test_an_older_embedded_site_moves_to_postgres_with_identical_exports(original, new_site):
    with new_site("postgres") as moved:
        moved.run("restore", original.backup)
        piped = subprocess.run([*moved.program, "backup", "-"], env=moved.environment, capture_output=True)
        (moved.folder / "again.zip").write_bytes(piped.stdout)
        (tables, files), (moved_tables, moved_files) = (
            contents(original.backup),
            contents(moved.folder / "again.zip"),
        )
        assert "axes_accessfailurelog" in moved_tables.keys() - tables.keys()
        ours = [name for name in tables if not name.startswith(("axes", "auth_permission", "django_content"))]
        assert {name: moved_tables[name] for name in ours} == {name: tables[name] for name in ours}
        assert (moved_files, any("snapshots/" in name for name in files)) == (files, True)
        assert exports_of(moved) == original.exported
        assert "holds data" in moved.run("restore", original.backup, status=1).stderr

        # A guest keeps their history, and no id is used twice.
        guest, guest.url = original.guest, moved.start().url
        guest.connect()
        with guest, Client(moved, "tale"):
            guest.send(type="look", round=guest.view["id"])
            assert guest.until(lambda message: True)["phase"] == "finished"
        with (
            closing(psycopg2.connect(moved.environment["DATABASE_URL"])) as database,
            database.cursor() as cursor,
        ):
            cursor.execute("SELECT max(id) FROM corpora_player")
            assert cursor.fetchone() == (701,)


def test_a_damaged_backup_leaves_nothing_behind(original, new_site):
    site = new_site("sqlite")

    def changed(name, change):
        with ZipFile(original.backup) as old, ZipFile(site.folder / "changed.zip", "w") as new:
            for member in old.namelist():
                new.writestr(member, change(old.read(member)) if member == name else old.read(member))
        return site.folder / "changed.zip"

    def refusal(file):
        return site.run("restore", file, status=1).stderr

    (site.folder / "cut.zip").write_bytes(original.backup.read_bytes()[:-200])
    assert "not a whole" in refusal(site.folder / "cut.zip")
    assert "newer release" in refusal(changed("manifest.json", lambda text: text.replace(b"0001_", b"9999_")))
    assert "has 0 of the" in refusal(changed("tables/game_seat.jsonl", lambda rows: b""))
    assert not (site.folder / "home/snapshots").exists()
    assert "Restored" in site.run("restore", original.backup).stderr


def test_an_embedded_site_is_backed_up_in_mid_game(tmp_path):
    with installation(tmp_path, production=False) as site:
        games.stock(site, sentences=300)
        site.start()
        check_a_backup_in_mid_game(site)


@pytest.mark.parametrize("database", ["sqlite", "postgres"])
@pytest.mark.parametrize("kept", sorted(RELEASES.glob("*.zip")), ids=lambda path: path.stem)
def test_a_released_database_migrates_and_exports_what_it_did(new_site, kept, database):
    site = new_site(database)
    site.run("restore", kept)
    for slug, lines in json.loads(kept.with_suffix(".json").read_text()).items():
        exported = site.export(slug)
        assert [{key: now[key] for key in then} for now, then in zip(exported, lines, strict=True)] == lines
    site.run("manage", "shell", "-c", PRELUDE + CHECK_THE_MIGRATED)

    # The migrated sentences are found by their text, and belong to their import.
    before = site.export("tale")
    guesses = [{"tokens": line["tokens"], "gold": [[0, 1]]} for line in before]
    added = site.run(
        "import", write_lines(site.folder / "a.jsonl", guesses), "--task=tale", "--as-detector=new"
    )
    assert f"Attached {len(before)} detector answers" in added.stderr
    for _ in site.run("imports", "--task", "tale").stdout.splitlines():
        site.run("undo-import", "--task", "tale", "--yes")
    played = [{name for name in line.get("annotations", ()) if name.startswith("p-")} for line in before]
    assert [set(line["annotations"]) for line in site.export("tale")] == list(filter(None, played))
