"""An export holds up-to-date silver or says that it does not, and a datasheet describes its own file."""

import json
from zipfile import ZipFile

import pytest

from corpora import jobs
from corpora.crowd import trust
from corpora.models import Job, Player, Run, Snapshot
from corpora.results import adjudication, changes, exports, freshness, runs, snapshots
from spans import Notices
from tests.support.corpus import marks, record, store, work, written

pytestmark = pytest.mark.django_db(transaction=True)

RIGHT, WRONG = "[A fox] ran home .", "A fox [ran] home ."


def notices_of(task, format="jsonl", **choices):
    written(task, format, notices := Notices(), **choices)
    return " ".join(notices)


def lines_of(job):
    return [json.loads(line) for line in exports.file_of(job).read_text().splitlines()]


@pytest.fixture
def task():
    task = store([record(RIGHT, players=[WRONG, WRONG, RIGHT])])
    freshness.refresh_here(task)
    return task


def exclude_the_wrong(task):
    for player in Player.objects.filter(pseudonym__in=["p0", "p1"]):
        trust.exclude(task, player)


@pytest.mark.parametrize(
    "change", [exclude_the_wrong, lambda task: store([record("b c", players=["[b] c"])])]
)
def test_an_export_says_when_its_silver_is_out_of_date(task, change):
    assert "out of date" not in notices_of(task)
    change(task)
    assert "out of date" in notices_of(task)
    assert "out of date" not in notices_of(task, "bio", layer="gold")
    freshness.refresh_here(task)
    assert "out of date" not in notices_of(task)


def test_a_decision_needs_no_new_run(task):
    adjudication.decide(task, task.items.get(), [], None)
    assert "out of date" not in notices_of(task)


def test_the_consoles_export_is_fresh_right_after_an_exclusion(task, admin_client):
    exclude_the_wrong(task)
    admin_client.post("/console/tasks/tale/publish/", {"format": "jsonl"})
    work()
    job = Job.objects.get(kind="export")
    assert ([span[:2] for span in lines_of(job)[0]["spans"]], job.result["notices"]) == ([[0, 2]], [])


def test_a_refresh_waits_for_detection(english_model, admin_client):
    task = store([record(RIGHT, players=[RIGHT])], language="en")
    runs.aggregate(task)
    assert "out of date" in notices_of(task)
    job = exports.queue(task, exports.Choices(), None, refresh=True)
    for _ in range(2):
        jobs.drain(Job.objects.filter(kind="export"))
    job.refresh_from_db()
    assert (job.state, job.attempts) == ("queued", 0)
    assert (
        "Waiting for another job: parsing" in admin_client.get(f"/console/tasks/tale/publish/{job.pk}/").text
    )
    work()
    assert (lines_of(job)[0]["detectors"].keys(), changes.outdated().count()) == ({"compact", "dep"}, 0)


def test_a_refresh_without_workers_does_the_detection_itself(english_model):
    task = store([record(RIGHT, players=[RIGHT])], language="en")
    freshness.refresh_here(task)
    assert (task.items.get().detections.count(), notices_of(task)) == (2, "")


def test_an_export_says_that_detection_failed(task):
    task.jobs.create(kind="detect", state="failed")
    assert "may be incomplete" in notices_of(task)


def test_a_refresh_replaces_a_run_that_was_made_without_the_overlap_rule(task):
    Run.objects.update(parameters={"seed": 0})
    for _ in range(2):
        exports.queue(task, exports.Choices(), None, refresh=True)
        work()
    assert [run.parameters.get("overlap") for run in Run.objects.order_by("pk")] == [None, "nested"]


@pytest.mark.parametrize("players", [[], [WRONG, WRONG]])
def test_a_snapshot_of_the_gold_is_described_as_gold(admin_client, players):
    task = store([record("[a] [b] [c] d e", gold=True, players=players), record("f g")])
    adjudication.decide(task, task.items.latest("pk"), marks("[f g]"), None)
    asked = {"format": "bio", "layer": "gold", "threshold": 0.5, "licence": "CC0", "snapshot": ""}
    admin_client.post("/console/tasks/tale/publish/", asked)
    work()
    with ZipFile(snapshots.file_of(Snapshot.objects.get())) as archive:
        sheet, prose = json.loads(archive.read("datasheet.json")), archive.read("DATASHEET.md").decode()
        assert archive.read("tale.bio").count(b"B") == sheet["counts"]["gold_spans"] == 4
    assert (sheet["layer"], sheet["run"], sheet["agreement"], sheet["threshold"]) == ("gold", None, None, 0)
    assert ("silver" in str(sheet["counts"]), "silver" in prose.lower(), "gold alone" in prose) == (
        False,
        False,
        True,
    )
    assert "4 gold spans" in admin_client.get("/console/tasks/tale/publish/").text


def test_a_snapshot_of_a_layer_that_no_sentence_has_is_refused(task):
    job = snapshots.queue(task, exports.Choices("bio", "gold"), "CC0", None)
    work()
    job.refresh_from_db()
    assert ("nothing to publish" in job.error, Snapshot.objects.count()) == (True, 0)


def test_a_one_layer_export_says_that_sentences_without_gold_look_empty():
    task = store([record("[a] b", gold=True), record("c d")])
    assert "no gold" in notices_of(task, "bio", layer="gold")
