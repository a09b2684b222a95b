import json
from zipfile import ZipFile

import pytest
from django.utils import timezone

from corpora.crowd import trust
from corpora.models import Flag, Judgement, Player, Run, Snapshot, Task
from corpora.results import adjudication, freshness, reports, runs, snapshots
from game.scores import leaderboard, settling
from spans.formats.jsonl import to_record
from tests.support.corpus import exported, record, store, toy_sentences, work
from tests.support.crowd import judged
from tests.support.table import Clock, Guest, play_alone

pytestmark = pytest.mark.django_db(transaction=True)

CONSOLE = "/console/tasks/tale"


def lines(task, **choices):
    return [json.loads(line) for line in exported(task, **choices).splitlines()]


def aggregated(records, **options):
    task = store(records, **options)
    runs.aggregate(task)
    return Task.objects.get(pk=task.pk)


def test_excluding_a_random_clicker_deletes_nothing_and_can_be_undone(admin_client):
    task = aggregated(map(to_record, judged(toy_sentences(80), 5)))
    before = lines(task)
    reports.compute(task, "dashboard")
    worst = admin_client.get(f"{CONSOLE}/annotators/?order=exact").context["page"].rows[0]
    assert (worst.player.pseudonym, worst.exact < 0.3) == ("p0", True)

    admin_client.post(f"{CONSOLE}/annotators/", {"exclude": worst.player_id})
    freshness.refresh_here(task)
    read = runs.judgements_read(Task.objects.get().published_run_id)
    assert len(read) == Judgement.objects.count() - worst.judgements < 400
    after = lines(task)
    assert not any("p0" in line["annotations"] for line in after)
    assert sum("p0" in line.get("excluded_annotations", ()) for line in after) == worst.judgements

    admin_client.post(f"{CONSOLE}/annotators/", {"include": worst.player_id})
    freshness.refresh_here(task)
    assert lines(task) == before


def test_with_everyone_excluded_there_is_no_silver():
    task = aggregated([record("a fox", players=["[a fox]"])])
    trust.exclude(task, Player.objects.get())
    runs.aggregate(task)
    assert "spans" not in lines(task)[0]


class TestAdjudication:
    @pytest.fixture
    def task(self):
        sure, split = ["[a fox] ran"] * 4, ["[a fox] ran", "a [fox] ran"] * 2
        return aggregated(
            [
                record("a fox ran", players=sure),
                record("[a] fox ran", players=split, gold=True),
                record("a b"),
            ]
        )

    def test_flags_come_first_and_then_doubt(self, task):
        sure, split, unjudged = task.items.order_by("pk")
        Flag.objects.create(item=unjudged, player=Player.objects.first(), reason="tiles")
        assert [adjudication.waiting(task, place) for place in range(4)] == [unjudged, split, sure, None]
        adjudication.set_retired(task, unjudged, True)
        assert (adjudication.waiting(task), Task.objects.get().judgements_remaining) == (split, 2)
        guest = Guest(task, Clock())
        assert [guest.round()["tokens"][1] for _ in range(2)] + [guest.play()["type"]] == [
            "fox",
            "fox",
            "exhausted",
        ]

    def test_a_decision_overrides_silver_names_its_expert_and_spares_the_evaluation(self, task, admin_client):
        before, item = lines(task), adjudication.waiting(task)
        address = f"{CONSOLE}/sentences/{item.pk}/decide/"
        for bad in ("{", '[[0, 9, ""]]', '[[0, 2, ""], [1, 3, ""]]', '[[0, 1, "X"]]', "[[0.5, 1]]", "7"):
            assert admin_client.post(address, {"spans": bad}).status_code == 400
        admin_client.post(address, {"spans": '[[2, 3, ""]]'})
        line = lines(task, threshold=1)[1]
        assert (line["spans"], line["gold"], line["role"]) == ([[2, 3, "", 1]], [[2, 3, ""]], "adjudicated")
        assert (line["adjudicated"]["by"], line["earlier_gold"]["spans"]) == ("admin", [[0, 1, ""]])
        assert (adjudication.waiting(task) != item, reports.compute(task, "evaluation").data["gold"]) == (
            True,
            1,
        )
        admin_client.post(address, {"undo": ""})
        assert lines(task) == before

    def test_it_settles_the_rounds_again(self, admin_client):
        task = store([record("a fox", detectors={"d": "[a fox]"})])
        play_alone(task, Clock(), "a [fox]")
        settling.settle_due()
        admin_client.post(f"{CONSOLE}/sentences/{task.items.get().pk}/decide/", {"spans": '[[1, 2, ""]]'})
        settling.settle_due()
        assert (leaderboard.top(task)[0].standing.points, task.items.get().status) == (2, "adjudicated")


def test_a_snapshot_keeps_its_bytes_and_its_run(admin_client):
    task = store(map(to_record, judged(toy_sentences(40), 3)))
    asked = {"format": "jsonl", "threshold": 0.9, "snapshot": ""}
    assert "needs a licence" in admin_client.post(f"{CONSOLE}/publish/", asked).text
    admin_client.post(f"{CONSOLE}/publish/", asked | {"licence": "CC0"})
    work()
    snapshot = Snapshot.objects.get()
    published = snapshots.file_of(snapshot).read_bytes()

    play_alone(task, Clock())
    runs.aggregate(task)
    runs.prune(timezone.now() + 2 * Run.PIN)
    assert (snapshots.file_of(snapshot).read_bytes(), snapshot.run.silver.count()) == (published, 40)
    with ZipFile(snapshots.file_of(snapshot)) as archive:
        spans = [span for line in archive.open("tale.jsonl") for span in json.loads(line)["spans"]]
        sheet, prose = json.loads(archive.read("datasheet.json")), archive.read("DATASHEET.md").decode()
    assert 0 < len(spans) == sheet["counts"]["silver_spans"] < sum(len(line["spans"]) for line in lines(task))
    assert (min(span[3] for span in spans) >= 0.9, sheet["counts"]["judgements"]) == (True, 120)
    assert all(words in prose for words in ("CC0", "method `spans`", "Pairwise span F1 is", "tileattack 0."))
