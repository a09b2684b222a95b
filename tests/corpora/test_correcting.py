"""A correction replaces a sentence, and carries over all that still fits."""

import json

import pytest
from django.apps import apps
from django.contrib.auth.models import User

from accounts import personal_data
from corpora.crowd import trust
from corpora.models import Detection, Detector, Flag, Item, Player, Task, Trust
from corpora.results import adjudication, reports
from corpora.revising import correcting, labels, undoing
from game import tutorial
from spans import InputError, Notices, Span
from tests.support.consistency import check_everything, let_workers_finish
from tests.support.corpus import exported, marks, record, store, work
from tests.support.correcting import correct, current, judgements, shown
from tests.support.shell_nouns import demo_task
from tests.support.table import Clock, Guest

pytestmark = pytest.mark.django_db(transaction=True)

RUN_ON = "[a fox] ran [a crow] sang"
ACROSS = "a fox [ran a crow] sang"


def settled():
    let_workers_finish()
    check_everything(task := Task.objects.get())
    return task


def lines():
    return [json.loads(line) for line in exported(Task.objects.get()).splitlines()]


def everything():
    models = apps.get_app_config("corpora").get_models()
    return {model: list(model.objects.order_by("pk").values()) for model in models}


def test_a_split_carries_every_layer_and_renumbers_the_document():
    layers = {"gold": True, "role": "training", "players": [RUN_ON, ACROSS], "detectors": {"d": RUN_ON}}
    store(
        [record("first"), record(RUN_ON, **layers, genre="fable"), record("last"), record("on", doc="other")]
    )
    old = current()[1]
    notices = correct(1, "split", 3)
    assert notices == ["1 of 2 judgements no longer fits, so its place reopens"]
    settled()
    assert [(line["sent"], line["tokens"][0]) for line in lines()] == [
        *((0, "first"), (1, "a"), (2, "a"), (3, "last"), (0, "on"))
    ]
    for half in lines()[1:3]:
        assert (half["gold"], half["role"]) == ([[0, 2, ""]], "training")
        assert (half["annotations"], half["detectors"]) == ({"p0": [[0, 2, ""]]}, {"d": [[0, 2, "", 1]]})
        assert half["spans"][0][:2] == [0, 2]
    assert [line.get("genre") for line in lines()[1:3]] == ["fable", None]
    old.refresh_from_db()
    assert (old.status, old.judgements.count(), shown(old, old.gold)) == ("replaced", 2, RUN_ON)


def test_a_join_undoes_a_split_and_keeps_only_those_who_judged_both_halves():
    store([record(RUN_ON, gold=True, players=[RUN_ON]), record("[it] hid", players=["[it] hid"] * 2)])
    before = lines()[0]
    assert correct(0, "split", 3) + correct(0, "join") == []
    assert lines()[0] == before
    notices = correct(0, "join")
    assert judgements() == [[f"{RUN_ON} [it] hid"]]
    assert (notices[0][:17], "gold covers only one" in notices[1]) == ("1 of 2 judgements", True)
    assert settled().judgements_remaining == 4


def test_a_place_reopens_for_the_player_whose_answer_was_lost_and_for_no_one_whose_was_kept():
    task, clock = store([record(RUN_ON)], judgements_wanted=2), Clock()
    for notation in (RUN_ON, ACROSS):
        (guest := Guest(task, clock)).round(notation)
        guest.leave()
    kept = Guest(task, clock, player=Player.objects.earliest("pk"))
    kept.leave()
    correct(0, "join-tokens", 3)
    correct(0, "join-tokens", 0)
    assert judgements() == [[r"[a\ fox] ran [a\ crow] sang", r"a\ fox [ran a\ crow] sang"]]
    correct(0, "split", 2)
    assert kept.play() == {"type": "exhausted"}
    kept.leave()
    assert [guest.round()["votes"], guest.round()["votes"], guest.play()["type"]] == [True, True, "exhausted"]
    task = settled()
    assert task.judgements_remaining == 0
    assert reports.compute(task, "dashboard").data["last_week"] == 3  # Two halves of one, and two new ones.
    assert [row["tokens"] for row in personal_data.collect(kept.player, None)["judgements"]] == [
        ["a", "fox", "ran", "a", "crow", "sang"]
    ]


def test_a_decision_is_carried_and_can_still_be_undone_and_labels_keep_their_stored_names():
    task = store([record("[teh fox]A ran", players=["[teh fox]A ran"])], labels=["A"])
    expert = User.objects.create_user("expert")
    adjudication.decide(task, current()[0], [Span(1, 2, "A")], expert, "training")
    adjudication.decide(task, current()[0], [Span(0, 2, "A")], expert)
    labels.rename(task, "A", "B")
    correct(0, "fix", 0, "the")
    (item,) = current()
    saves = item.decisions.order_by("pk").values_list("role", "spans")
    assert list(saves) == [("training", [[1, 2, "A"]]), ("", [[0, 2, "A"]])]
    assert (lines()[0]["spans"], lines()[0]["adjudicated"]["by"]) == ([[0, 2, "B", 1]], "expert")
    assert len(personal_data.collect(None, expert)["decisions"]) == 2
    assert adjudication.undo(settled(), item)
    assert (current()[0].status, current()[0].gold) == ("in-play", [[1, 2, "A"]])


@pytest.mark.parametrize("step", [("fix", 1, "vixen"), ("split", 3), ("join",)])
@pytest.mark.parametrize("role", adjudication.GOLD_ROLES)
def test_gold_from_the_editor_can_be_undone_and_saved_again_after_a_correction(role, step):
    task = store([record(RUN_ON), record("it hid")])
    for item in current():
        adjudication.decide(task, item, [Span(0, 1)], None)
        for _ in range(1 if role == "evaluation" else 2):
            adjudication.decide(task, item, [Span(0, 2)], None, role)
    store([record(f"more {number}", doc="more") for number in range(200)])
    assert correct(0, *step) + correct(0, "fix", 0, "the") == []
    adjudication.undo(task, item := current()[0])
    assert (current()[0].gold, bool(current()[0].decision)) == (None, role == "evaluation")
    adjudication.decide(task, item, [Span(1, 2)], None, role)
    assert (current()[0].gold, current()[0].role) == ([[1, 2, ""]], role)
    settled()


@pytest.mark.parametrize("is_undone", [False, True])
def test_undoing_a_save_after_a_correction_restores_the_imported_gold_unless_that_was_undone(is_undone):
    store([record(RUN_ON)])
    task = store([record(RUN_ON, gold=True, role="training")])
    adjudication.decide(task, current()[0], [], None, "tutorial", "Look")
    correct(0, "split", 3)
    if is_undone:
        undoing.undo(task, None)
    adjudication.undo(task, current()[1])
    restored = (None, "evaluation", "") if is_undone else ([[0, 2, ""]], "training", "")
    assert [(item.gold, item.role, item.hint) for item in current()] == [([], "tutorial", "Look"), restored]
    settled()


def test_a_check_does_not_return_to_the_gold_that_a_lost_decision_had_corrected():
    task = store([record(RUN_ON, gold=True, role="check")])
    adjudication.decide(task, current()[0], marks(ACROSS), None)
    assert "gold is left out with the decision" in correct(0, "split", 3)[1]
    assert [(item.status, item.gold) for item in current()] == [("in-play", None)] * 2


def test_an_answer_to_a_check_counts_once_however_the_check_is_cut():
    task = store([record(RUN_ON, gold=True, role="check")])
    guest = Guest(task, Clock())
    guest.play()
    guest.move("mark", Span(2, 3))
    guest.move("withdraw", Span(2, 3))
    guest.finish(RUN_ON)
    for step in [("split", 3), ("fix", 1, "vixen"), ("join",)]:
        correct(0, *step)
        settled()
        assert list(Trust.objects.values_list("checks", "right", "possible")) == [(1, 4, 5)]


def test_work_from_before_a_retraining_stays_left_out_in_its_copy():
    checks = [record(f"{RUN_ON} c{n}", gold=True, role="check") for n in range(5)]
    task = store([record(RUN_ON), *checks])
    guest = Guest(task, Clock())
    Task.objects.update(check_share=0)
    guest.round(RUN_ON)
    trust.fail(task, guest.player)
    tutorial.enrol(task, guest.player, finished=True)
    correct(0, "fix", 1, "vixen")
    # Reinstating a player takes back only what they did since their fresh start.
    Trust.objects.update(state="stopped", lapsed_on_score=True, lapses=2)
    trust.RESCORE.enqueue(task)
    settled()
    assert (Trust.objects.get().state, current()[0].judgements.get().left_out) == ("trusted", True)
    trust.include(task, guest.player)
    assert current()[0].counted == 1


@pytest.mark.parametrize(
    ("reasons", "returns"), [(["tiles"], True), ([], False), (["not-a-sentence", "offensive"], False)]
)
def test_a_retired_sentence_returns_only_if_it_was_flagged_as_broken_and_for_nothing_else(reasons, returns):
    task = store([record(RUN_ON)])
    for reason in reasons:
        Flag.objects.create(item=current()[0], player=Guest(task, Clock()).player, reason=reason)
    adjudication.set_retired(task, current()[0], True)
    (notice,) = correct(0, "split", 3)
    assert ("back in play" if returns else "stays out of play") in notice
    assert [item.status for item in current()] == ["in-play" if returns else "retired"] * 2
    assert list(current()[1].flags.values_list("reason", flat=True)) == reasons[1:]
    settled()


def test_parses_and_detections_are_redone(english_model):
    store(
        [record("The fox ran The crow sang", detectors={"imported": "The fox ran [The crow] sang"})],
        language="en",
    )
    work()
    correct(0, "split", 3)
    assert lines()[1]["detectors"].keys() == {"imported"}
    work()
    second = lines()[1]
    assert (second["parse"]["pos"], second["detectors"]["compact"][0][:2]) == (
        ["DET", "NOUN", "VERB"],
        [0, 2],
    )


def test_a_detector_that_learned_from_either_sentence_gets_no_vote_on_their_join():
    store([record("a fox", detectors={"own": "[a fox]"}), record("ran", detectors={"own": "ran"})])
    Detector.objects.update(kind="compact", source="gold", folder="x")
    Detection.objects.filter(item=current()[1]).update(votes=False)
    correct(0, "join")
    assert list(current()[0].detections.values_list("votes", "spans")) == [(False, [[0, 2, "", 1]])]


def test_a_file_that_replaces_a_retired_sentence_leaves_it_out_of_play():
    task = store([record("teh fox", players=["[teh fox]"]), record("It hid")])
    adjudication.set_retired(task, current()[0], True)
    store([record("the fox"), record("It hid")], replace=True)
    assert ([item.status for item in current()], judgements()[0]) == (["retired", "in-play"], ["[the fox]"])
    settled()


def test_the_tutorial_keeps_its_order():
    step = {"gold": True, "role": "tutorial"}
    task = store([record(RUN_ON, **step, hint="Two of them"), record("[it] hid", **step)])
    correct(0, "split", 3)
    assert [(step["tokens"][1], step["hint"]) for step in tutorial.steps(task)] == [
        *(("fox", "Two of them"), ("crow", ""), ("hid", ""))
    ]


def test_a_refused_correction_stores_nothing():
    long = record(" ".join(["no"] * 1999), doc="tale")
    task = store([record(RUN_ON, players=[ACROSS], doc="tale"), long, record("alone", doc="other")])
    first, before = current()[0].pk, everything()
    for index, step, cause in [
        (0, ("shuffle",), "not a correction"),
        (0, ("join",), "at most 2,000 tokens"),
        (1, ("join",), "last sentence of its document"),
        (2, ("fix", 0, ""), "only word"),
    ]:
        with pytest.raises(InputError, match=cause):
            correct(index, *step)
    with pytest.raises(correcting.WouldLoseAnswers, match="1 of 1 judgement no longer fits"):
        correcting.correct(task, first, "split", 3, "", None, Notices(), may_lose_answers=False)
    assert everything() == before

    correct(0, "fix", 0, "the")
    with pytest.raises(InputError, match="already been corrected"):
        correcting.correct(task, first, "fix", 0, "the", None, Notices())


def test_a_shell_noun_task_cannot_be_corrected():
    with pytest.raises(InputError, match="shell-nouns task cannot"):
        correcting.correct(demo_task(), Item.objects.latest("pk").pk, "join", 0, "", None, Notices())
