from itertools import permutations

import pytest
from django.apps import apps
from django.utils import timezone

from corpora import jobs, managing
from corpora.models import Document, Import, Item, Judgement, Sentence, Task
from corpora.results import adjudication
from corpora.revising import duplicates, removing, replacing, undoing
from corpora.revising.removing import Loss
from game import demo
from shellnouns import demo as shell_nouns_demo
from spans import InputError, Notices, matching
from tests.corpora.test_attaching import LAYERS, STORY, as_rows, layer_of, story
from tests.support.consistency import check_everything, let_workers_finish
from tests.support.corpus import add, lines_of, marks, record, store
from tests.support.shell_nouns import demo_task
from tests.support.table import Clock, play_alone

pytestmark = pytest.mark.django_db(transaction=True)

HARE = story("annotations", doc="hare", texts=["[A hare] sat .", "[She] ate ."])


def settled(task):
    let_workers_finish()
    check_everything(task)
    return lines_of(task)


def test_undoing_each_import_in_turn_goes_back_through_every_state():
    task, states = store(story()), []
    for file in (*LAYERS, HARE):
        states.append(settled(task))
        add(file)
    for judgements in (2, 3, 3, 0, 0):
        assert undoing.undo(task, None).judgements == judgements
        assert settled(task) == states.pop()
    assert (task.best_detector, undoing.undo(task, None)) == ("", Loss(3, 0))
    assert (settled(task), Sentence.objects.count(), Document.objects.count()) == ([], 0, 0)
    with pytest.raises(InputError, match="no import to undo"):
        undoing.undo(task, None)
    assert add(story("gold"))[0].sentences == 3
    assert [line["doc"] for line in settled(task)] == ["story"] * 3


def test_undo_keeps_what_people_have_worked_on_since_without_the_imports_own_layers():
    task = add(story("gold"), story("annotations"), language="xx")[0].task
    play_alone(task, Clock(), "[A]")
    played = Judgement.objects.get(source=None).item
    adjudication.decide(task, task.items.exclude(pk=played.pk).first(), marks("[It]"), None)
    assert (
        undoing.plan_undo(task, Import.objects.get())
        == undoing.undo(task, None)
        == Loss(1, 3, kept=2, gold=3)
    )
    lines = settled(task)
    assert sorted(len(line.get("annotations", ())) for line in lines) == [0, 1]
    assert [line["gold"] for line in lines if "gold" in line] == [[[0, 1, ""]]]


@pytest.mark.parametrize("order", [(1, 2), (2, 1)])
def test_two_replacing_imports_can_be_undone_in_either_order(order):
    versions = ["[A] fox ran .", "A [fox] ran .", "A fox [ran] ."]
    for text in versions:
        lines = [story("gold", texts=[text])[0] | {"role": "tutorial", "hint": text}]
        task = add(lines, story("annotations", texts=[text]), language="xx", replace=True)[0].task
    ids = list(Import.objects.order_by("pk").values_list("pk", flat=True))
    for undone, left in zip(order, [3 - order[0], 0], strict=True):
        undoing.undo(task, ids[undone])
        (line,), (rows,) = settled(task), as_rows([versions[left]])
        assert (line["gold"], line["annotations"], line["hint"]) == (rows, {"ann": rows}, versions[left])


@pytest.mark.parametrize("order", list(permutations(range(3))))
def test_a_text_and_its_gold_can_be_undone_in_any_order(order):
    golds = [story("gold", texts=[text]) for text in ("[A] fox ran .", "A [fox] ran .")]
    for file in (story(), *golds):
        task = add(file, language="xx", replace=True)[0].task
    ids, left = list(Import.objects.order_by("pk").values_list("pk", flat=True)), {0, 1, 2}
    for index in order:
        before, loss = len(lines_of(task)), undoing.undo(task, ids[index])
        left.remove(index)
        assert len(lines_of(task)) == before - loss.sentences == (3 if 0 in left else bool(left))
    assert settled(task) == []


def test_a_kept_sentence_stays_while_its_text_has_been_imported_again():
    task = store(story())
    gold = add(story("gold")[1:2])[0].number
    undoing.undo(task, Import.objects.earliest("pk").pk)
    add(story())
    assert (undoing.undo(task, gold).sentences, len(lines_of(task))) == (0, 3)
    assert (undoing.undo(task, None).sentences, settled(task)) == (3, [])


def test_a_loss_names_all_that_goes_and_all_that_comes_back():
    task = store(story())
    add(story("gold")[:2], role="check")
    adjudication.decide(task, task.items.last(), [], None)
    assert str(removing.plan_removal(task, ["story"])) == (
        "This removes 3 sentences, 2 gold answers and 1 decision, but no judgements. "
        "The gold includes 2 checks."
    )
    add(story(texts=["A box ran ."]), replace=True)
    assert str(undoing.undo(task, None)) == (
        "This removes no sentences or judgements. It restores the earlier version of 1 sentence."
    )
    add(story("gold", texts=["A [fox] ran ."]), replace=True)
    assert str(undoing.undo(task, None)) == (
        "This removes 1 gold answer, but no judgements. It restores the earlier version of 1 answer."
    )


def test_a_removed_document_is_gone_at_once_and_can_be_imported_again():
    task = add(story("annotations"), HARE, language="xx")[0].task
    before = settled(task)
    assert removing.remove_documents(task, ["hare"]) == Loss(2, 2)
    assert (lines_of(task), task.judgements_stored) == (before[:3], 3)
    with pytest.raises(InputError, match='has no document "hare"'):
        removing.remove_documents(task, ["story", "hare"])
    add(HARE)  # Before the old rows are deleted.
    assert (settled(task), Sentence.objects.count()) == (before, 5)


def test_nothing_goes_if_more_would_than_was_agreed():
    task = store(story("annotations"))
    agreed = removing.plan_removal(task, None).judgements
    play_alone(task, Clock())
    for remove in (lambda: removing.delete_task(task, agreed), lambda: undoing.undo(task, None, 2)):
        with pytest.raises(InputError, match="more judgements would go"):
            remove()
    assert Task.objects.get(slug="tale").judgements_stored == 4


@pytest.mark.parametrize("state", ["open", "archived"])
def test_a_deleted_task_leaves_no_text_and_frees_its_name(state):
    task = add(*LAYERS, language="xx")[0].task
    play_alone(task, Clock(), "[A]")
    settled(task)
    managing.set_state(task, state)
    assert removing.delete_task(task) == Loss(3, 7, gold=3, detections=3)
    again = store(story())
    let_workers_finish()
    assert (again.pk != task.pk, again.judgements_stored, Sentence.objects.count()) == (True, 0, 3)
    assert not any(model.objects.exists() for model in (Judgement, apps.get_model("game.Round")))


def test_a_deleted_demo_stays_deleted():
    demo.load()
    removing.delete_task(Task.objects.get())
    demo.load()
    assert not Task.objects.filter(slug=demo.SLUG).exists()


def test_a_shell_noun_document_goes_with_its_questions():
    task = demo_task()
    anaphors, name = task.anaphors.count(), task.anaphors.filter(dropped="")[0].sentence.document.name
    removing.remove_documents(task, [name])
    assert name not in {line["doc"] for line in lines_of(task)}
    let_workers_finish()
    assert task.sentences_in_play == Item.objects.in_play().count() > 0
    assert 0 < task.anaphors.count() < anaphors
    assert add(shell_nouns_demo.FILE, slug=task.slug)[0].documents == 1


@pytest.fixture
def five_copies(monkeypatch):
    """As the first release stored them: each file apart."""
    with monkeypatch.context() as patched:
        patched.setattr(
            matching, "sort", lambda chunk, *_, **__: matching.Sorted(new=chunk, namesakes={"story"})
        )
        resplit = [record(" ".join(STORY), players=[STORY[0]], doc="other")]
        for file in (story(), *LAYERS[:3], resplit, story(doc="fable", texts=["Oh .", "Ah .", STORY[0]])):
            task = add(file, language="xx")[0].task
    assert task.sentences_in_play == 16
    return task


def test_merging_duplicates_moves_every_layer_to_the_first_copy(five_copies):
    task = five_copies
    play_alone(task, Clock(), "[A]")
    found = duplicates.find(task, jobs.no_progress)
    assert str(found) == "Repeats of earlier text: 10 sentences in 4 documents."
    assert len(lines_of(task)) == 16
    assert duplicates.merge(task, None, Notices()) == "Merged 10 sentences into their first copies."
    lines = settled(task)
    assert [line["doc"] for line in lines] == ["story"] * 3 + ["fable"] * 3
    assert layer_of(task, "gold")[:3] == as_rows()
    assert (lines[1]["annotations"]["p0"], "model" in lines[1]["detectors"]) == ([], True)
    assert duplicates.merge(task, None, Notices()) == "No document repeats an earlier one."
    undoing.undo(task, Import.objects.order_by("pk")[2].pk)
    assert [line.get("gold") for line in settled(task)] == [None] * 6


@pytest.mark.parametrize(
    "operation",
    [
        lambda task: undoing.undo(task, None),
        lambda task: removing.remove_documents(task, ["story"]),
        lambda task: removing.delete_task(task),
        lambda task: duplicates.merge(task, None, Notices()),
    ],
)
def test_an_operation_that_dies_changes_nothing_and_none_runs_during_an_import(
    five_copies, monkeypatch, operation
):
    task, before, announce = five_copies, settled(five_copies), replacing.announce_new_state

    def die(*given):
        announce(*given)
        raise KeyboardInterrupt

    monkeypatch.setattr(replacing, "announce_new_state", die)
    with pytest.raises(KeyboardInterrupt):
        operation(task)
    monkeypatch.undo()
    assert settled(task) == before
    Import.objects.create(corpus=task.corpus, heartbeat_at=timezone.now())
    with pytest.raises(InputError, match="files are being imported"):
        operation(task)
