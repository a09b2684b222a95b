"""Saving, revising and asking in the workbench, and its suggestions."""

import pytest

from corpora import managing
from corpora.crowd import colleagues
from corpora.models import Assignment, Judgement, Task, Trust
from corpora.results import adjudication, reports
from corpora.revising import correcting, undoing
from game.learner import material
from spans import Notices
from tests.support.consistency import check_everything, let_workers_finish
from tests.support.corpus import add, datasheet_of, lines_of, marks, record, store, written
from tests.support.table import Clock, Guest, play_alone
from tests.support.workbench import Annotator

pytestmark = pytest.mark.django_db

RIGHT, SHORT = "[a fox] met [the goat]", "a [fox] met [the goat]"


def rows(notation):
    return [list(span) for span in marks(notation)]


def tale(count=3, suggestions="never", wanted=2, **fields):
    task = store([record(f"{RIGHT} n{n}", **fields) for n in range(count)], judgements_wanted=wanted)
    colleagues.change_settings(task, suggestions=suggestions)
    return task


def test_a_revision_supersedes_the_earlier_judgement_which_stays_in_the_record():
    ann = Annotator(task := tale(wanted=1), "ann")
    first = ann.page()["rows"][0]
    for notation in (SHORT, SHORT, RIGHT, RIGHT):  # Each is sent twice, as after a lost reply.
        ann.send(first, notation)
    let_workers_finish()
    line = lines_of(task)[0]
    assert (line["annotations"], line["superseded_annotations"]) == (
        {ann.pseudonym: rows(RIGHT)},
        {ann.pseudonym: [rows(SHORT)]},
    )
    assert ([span[:3] for span in line["spans"]], task.judgements_collected) == (rows(RIGHT), 1)
    assert (ann.page()["rows"][0]["marks"], ann.page()["current"]) == (marks(RIGHT), first["id"] + 1)
    own = ann.client.get("/accounts/me/data.json").json()
    assert (own["superseded_judgements"][0]["spans"], own["workbench"][0]["seconds"]) == (rows(SHORT), 8)
    check_everything(task)


def test_the_game_and_the_workbench_share_each_quota():
    ann, clock = Annotator(task := tale(wanted=1), "ann"), Clock()
    first, second, third = ann.page()["rows"]
    ann.send(second, action="open")
    ann.send(first, action="open")  # Moving on frees the other sentence.
    assert [play_alone(task, clock, RIGHT)["votes"] for _ in range(3)] == [True, True, False]
    for action in ("open", "save"):
        assert "Others have given this sentence" in ann.refusal(second, RIGHT, action)
    assert [row["state"] for row in ann.page()["rows"]] == ["open", "closed", "closed"]
    ann.send(first, RIGHT)
    assert [len(line["annotations"]) for line in lines_of(task)] == [1, 1, 1]
    assert (ann.page(), third["state"], Assignment.objects.count()) == (None, "open", 0)


def test_one_person_can_have_the_game_and_the_workbench_open_at_once():
    ann, clock = Annotator(task := tale(2), "ann"), Clock()
    first, second = ann.page()["rows"]
    ann.send(first, action="open")
    playing = Guest(task, clock, player=ann.user.player)
    assert playing.play()["tokens"] == second["tokens"]
    ann.send(first, RIGHT)
    ann.send(first, action="open")
    assert Assignment.objects.get().item_id == second["id"]
    ann.send(second, SHORT)
    playing.finish(RIGHT)
    assert [line["annotations"] for line in lines_of(task)] == [
        {ann.pseudonym: rows(n)} for n in (RIGHT, SHORT)
    ]
    let_workers_finish()
    check_everything(task)


def test_a_question_goes_to_the_adjudicator_and_the_annotator_sees_the_answer(admin_user):
    ann = Annotator(task := tale(), "ann")
    first, second, third = ann.page()["rows"]
    ann.send(first, SHORT, "unsure")
    ann.send(first, SHORT)  # She has made up her mind.
    ann.send(second, SHORT, "unsure")
    ann.send(third, "", "unsure")
    assert [bool(line.get("annotations")) for line in lines_of(task)] == [True, True, False]
    assert [adjudication.waiting(task, n).pk for n in range(2)] == [second["id"], third["id"]]
    adjudication.decide(task, adjudication.waiting(task), marks(RIGHT), admin_user)
    page = ann.page(f"documents/{task.corpus.documents.get().pk}/")
    assert [(row["state"], row["marks"]) for row in page["rows"]] == [
        ("saved", marks(SHORT)),
        ("answered", marks(RIGHT)),
        ("asked", []),
    ]
    assert "takes no more answers" in ann.refusal(second, RIGHT)
    listed = ann.client.get(f"{ann.start}documents/").text
    assert all(words in listed for words in ("Answered", "Waiting", "Nothing is waiting for you"))


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"spans": '[[0, 9, ""]]'}, "not in this sentence"),
        ({"spans": '[[0, 2, ""], [1, 3, ""]]'}, "overlaps"),
        ({"spans": '[[0, 2, "PER"]]'}, "has no labels"),
        ({"spans": "{"}, "JSON list"),
        ({"suggestion": "made-up"}, "not one that this site made"),
        ({"action": "burn"}, "open, save or unsure"),
    ],
)
def test_a_bad_answer_is_refused_with_its_cause(fields, cause):
    ann = Annotator(tale(), "ann")
    assert cause in ann.refusal(ann.page()["rows"][0], **fields)
    assert not Judgement.objects.exists()


def test_work_is_never_saved_for_someone_else_or_in_a_paused_task():
    ann, bo = Annotator(task := tale(), "ann"), Annotator(task, "bo")
    first = ann.page()["rows"][0]
    bo.send(first, RIGHT, user=ann.user.pk, expect=(403,))
    assert "no longer yours" in bo.refusal(first, RIGHT)
    managing.set_state(task, "paused")
    assert (ann.refusal(first, RIGHT), ann.page()) == ("This task is paused.", None)
    assert not Judgement.objects.exists()


def test_a_sentence_that_is_corrected_while_it_is_open_keeps_its_answer_and_suggestion():
    ann = Annotator(task := tale(suggestions="always", detectors={"d": SHORT}), "ann")
    first = ann.page()["rows"][0]
    ann.send(first, action="open")
    correcting.correct(task, first["id"], "split", 3, "", None, Notices())
    ann.send(first, RIGHT)
    assert "corrected or removed" in ann.refusal(first, SHORT)
    let_workers_finish()
    assert [(line["annotations"], line["assisted"]) for line in lines_of(task)[:2]] == [
        ({ann.pseudonym: [[0, 2, ""]]}, {ann.pseudonym: {"detector": "d", "spans": [[start, 2, ""]]}})
        for start in (1, 0)
    ]


def test_a_check_looks_like_any_sentence_and_its_revision_is_what_trust_reads():
    lines = [record(f"{RIGHT} n{n}", gold=True, role="check") for n in range(6)]
    ann = Annotator(task := store([*lines, record(RIGHT)]), "ann")
    page = ann.page()["rows"]
    assert {(row["state"], *row["marks"]) for row in page} == {("open",)}
    ann.send(page[0], "a fox [met]")
    ann.send(page[0], RIGHT)
    let_workers_finish()
    assert Trust.objects.get().score == 1
    for row in page[1:5]:
        ann.send(row, "[a] [fox] [met] [the] [goat]")
    assert "cannot go on" in ann.refusal(page[5], RIGHT)
    assert (ann.page(), "set aside" in ann.client.get(f"{ann.start}documents/").text) == (None, True)
    ann.client.post(f"{ann.start}documents/")
    assert ann.finish_document(RIGHT) == "tale"
    let_workers_finish()
    check_everything(task)


def test_a_long_document_comes_in_pages_and_opens_where_the_work_is(monkeypatch):
    monkeypatch.setattr("game.workbench.views.SENTENCES_A_PAGE", 2)
    ann = Annotator(tale(5), "ann")
    ann.finish_document()
    page = ann.page()
    assert (page["firstNumber"], page["elsewhere"]) == (3, {"done": 2, "left": 1})
    assert ann.page(f"documents/{page['document']}/?sentence={page['after']}")["firstNumber"] == 5


class TestSuggestions:
    def test_none_unless_the_owner_allows_and_then_for_one_person_only(self):
        task = tale(40, detectors={"d": SHORT})
        ann, bo = Annotator(task, "ann"), Annotator(task, "bo")

        def offered(who):
            return sum(row["suggestion"] is not None for row in who.page()["rows"])

        assert offered(ann) == 0
        colleagues.change_settings(task, suggestions="half", percent_twice=100)
        assert 10 < offered(ann) < 30
        colleagues.change_settings(task, suggestions="always")
        assert (offered(ann), offered(bo)) == (40, 0)

    def test_the_judgement_export_and_datasheet_have_what_was_shown(self):
        ann = Annotator(task := tale(suggestions="always", detectors={"d": SHORT}), "ann")
        first, second, _ = ann.page()["rows"]
        task.items.get(pk=first["id"]).detections.update(spans=[[2, 3, "", 1]])  # It has learned since.
        ann.send(first, RIGHT)
        ann.send(first, SHORT, suggestion="")
        ann.send(second, RIGHT, suggestion="")
        assert "not one that this site made" in ann.refusal(second, suggestion=first["suggestion"]["signed"])
        let_workers_finish()
        shown = {ann.pseudonym: {"detector": "d", "spans": rows(SHORT)}}
        assert [line.get("assisted") for line in lines_of(task)] == [shown, None, None]
        written(task, "brat", notices := Notices())
        assert any("1 judgement began from a detector" in each for each in notices)
        assert "suggestions of the detector d: 1 of 2" in datasheet_of(task)[1]

    @pytest.mark.parametrize("is_attached", [False, True])
    def test_they_come_along_into_another_task(self, is_attached):
        assisted = {"p0": {"detector": "d", "spans": rows(SHORT)}}
        line = record(RIGHT, doc="a", players=[RIGHT], assisted=assisted)
        task = store([record(RIGHT, doc="a") if is_attached else line])
        add([line])
        add([record(RIGHT, doc="a", players=[SHORT])], replace=True)
        assert "assisted" not in lines_of(task)[0]
        undoing.undo(task, None)
        assert lines_of(task)[0]["assisted"] == assisted

    def test_the_learner_is_not_taught_its_own_spans(self):
        ann = Annotator(task := tale(suggestions="always", detectors={"learner": SHORT}), "ann")
        accepted, corrected, _ = ann.page()["rows"]
        ann.send(accepted, SHORT)
        ann.send(corrected, RIGHT)
        assert list(material.gather(task, "learner").sentences) == [corrected["id"]]

    def test_the_dashboard_compares_work_with_and_without(self, admin_client):
        task = tale(4, suggestions="always", detectors={"d": SHORT}, gold=True)
        colleagues.change_settings(task, percent_twice=100)
        ann, bo = Annotator(task, "ann"), Annotator(task, "bo")
        for row, notation in zip(ann.page()["rows"], [SHORT, RIGHT, RIGHT, RIGHT], strict=True):
            ann.send(row, notation, milliseconds=2000)
        bo.finish_document(RIGHT)
        let_workers_finish()
        assisted, unassisted = reports.compute(Task.objects.get(), "dashboard").data["assistance"]
        scored = {"f1": 87.5, "count": 4}
        assert assisted == {"judgements": 4, "seconds": 2, "marks": 2, "unchanged": 0.25} | {
            "known": scored,
            "others": scored,
        }
        assert (unassisted["seconds"], unassisted["known"]["f1"], "others" in unassisted) == (4, 100, False)
        assert "87.5" in admin_client.get("/console/tasks/tale/").text
