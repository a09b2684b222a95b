import json
from datetime import timedelta

import pytest
from django.apps import apps
from django.utils import timezone
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.django import TestCase

from corpora import importing
from corpora.crowd import trust
from corpora.importing import TaskOptions, attaching, import_files, staging
from corpora.models import Import, Player, Task
from corpora.results import adjudication
from corpora.revising import labels, undoing
from game import demo
from spans import InputError, formats, merging
from spans.formats import Source
from tests.support.consistency import check_corpus, check_counts, check_everything, let_workers_finish
from tests.support.corpus import add, exported, lines_of, marks, record, store, write_lines, written
from tests.support.correcting import correct
from tests.support.table import Clock, play_alone

pytestmark = pytest.mark.django_db

STORY = ["[A fox] ran .", "[It] hid in [a wood] .", "Then [it] slept ."]


def story(layer=None, doc="story", name="ann", texts=STORY):
    """The story's lines, with the brackets as the given layer."""
    lines = [record(text, doc=doc, sent=number) for number, text in enumerate(texts, 1)]
    for line, text in zip(lines, texts, strict=True):
        line |= {layer: marks(text) if layer == "gold" else {name: marks(text)}} if layer else {}
    return lines


def layer_of(task, layer):
    return [line.get(layer) for line in lines_of(task)]


def as_rows(texts=STORY):
    return [[list(span) for span in marks(text)] for text in texts]


def rows_stored():
    return {model.__name__: model.objects.count() for model in apps.get_app_config("corpora").get_models()}


LAYERS = [
    story("detectors", name="model"),
    story("gold"),
    story("annotations"),
    story("annotations", name="bo"),
]


@pytest.mark.parametrize("at_once", [True, False])
def test_guesses_gold_and_two_batches_of_judgements_are_one_document(at_once):
    for files in [[story(), *LAYERS]] if at_once else [[file] for file in (story(), *LAYERS)]:
        imported, notices = add(*files, language="xx")
        assert notices == []
    task = imported.task
    assert (task.sentences_in_play, task.judgements_stored, task.best_detector) == (3, 6, "model")
    assert layer_of(task, "gold") == as_rows()
    assert layer_of(task, "annotations") == [{"ann": rows, "bo": rows} for rows in as_rows()]
    let_workers_finish()
    check_everything(task)


def test_the_same_files_twice_change_nothing():
    task = add(story(), *LAYERS, language="xx")[0].task
    before = rows_stored(), exported(task)
    for file in (story(), *LAYERS):
        imported, notices = add(file, replace=True)
        assert (imported.known, notices, str(imported)[:18]) == (3, [], "Nothing was stored")
    assert (rows_stored(), exported(task)) == before


@pytest.mark.parametrize("format", sorted(formats.WRITABLE))
def test_gold_attaches_from_every_format_that_can_be_written(format, tmp_path):
    labelled = [text.replace("]", "]X") for text in STORY]
    source = store(story("gold", texts=labelled), "source")
    file = tmp_path / f"other{formats.WRITABLE[format].suffix}"
    file.write_bytes(data := written(source, format, layer="gold"))
    file = file.rename(file.with_suffix(".zip")) if data.startswith(b"PK") else file
    task = store(story())
    assert add(file)[0].sentences == 0
    assert [[row[:2] for row in rows] for rows in layer_of(task, "gold")] == [
        [row[:2] for row in rows] for rows in as_rows()
    ]


def test_spans_travel_to_other_tokens_and_other_sentence_ends():
    task = store(story(texts=["Ann 's dog barked .", "It is well-fed ."]))
    other = [record("[[Ann's] dog]", gold=True), record("barked . [It] is [well - fed] .", gold=True)]
    assert add(other)[1] == []
    assert layer_of(task, "gold") == as_rows(["[[Ann 's] dog] barked .", "[It] is [well-fed] ."])


def test_an_answer_that_does_not_fit_the_tokens_is_left_out_whole():
    task = store(story(texts=["It is well-fed ."]))
    _, notices = add([record("It is well - fed .", players=["[It] is [well] - fed", "[It]"])])
    assert notices == [
        "a judgement has a span that does not fit the tokens or the sentence's ends, so it is left out"
    ]
    assert layer_of(task, "annotations") == [{"p1": [[0, 1, ""]]}]


def test_a_repeated_text_is_placed_by_its_neighbours_or_not_at_all():
    task = store(story(texts=["Yes .", "A fox ran .", "Yes .", "It hid ."]))
    assert add([record("[Yes] .", gold=True)])[1] == [f"{merging.AMBIGUOUS}, so its spans are not stored"]
    add([record("[Yes] .", gold=True), record("[It] hid .", gold=True)])
    assert layer_of(task, "gold") == [None, None, [[0, 1, ""]], [[0, 1, ""]]]


def test_a_new_document_keeps_its_own_copy_of_a_stock_phrase():
    header = ["All rights are reserved by the publisher .", "Do not copy ."]
    task = store(story(texts=[*header, "A fox ran ."]))
    add(story(doc="next", texts=[*header, "A hare sat .", "It ate .", "It left ."]))
    add(story("gold", doc="last", texts=[header[1], "[A crow] flew .", "[It] sang ."]))
    assert [line["doc"] for line in lines_of(task)] == ["story"] * 3 + ["next"] * 5 + ["last"] * 3


def test_more_sentences_join_their_document_in_order():
    first, second, third = story()
    task = store([first, third, record("The end", doc="other")])
    add([second, first])
    assert [(line["doc"], line["sent"]) for line in lines_of(task)][:3] == [("story", n) for n in (1, 2, 3)]


def texts_of(task):
    check_corpus(task)
    return [" ".join(line["tokens"]) for line in lines_of(task)]


@pytest.mark.parametrize("doc", ["story", None])
@pytest.mark.parametrize("places", [[0], [1], [1, 2], [0, 2, 5], [3, 4]])
def test_inserted_sentences_take_their_place_in_reading_order(doc, places):
    def lines(texts):
        return [record(text) | ({"doc": doc} if doc else {}) for text in texts]

    task = add([*lines(STORY), record("The end", doc="other")], language="xx")[0].task
    before, edited = texts_of(task), texts_of(task)[:3]
    for place, text in zip(places, ["Rain fell all day", "Why ?", "Nobody knew of that"], strict=False):
        edited.insert(place, text)
    imported, notices = add(lines(edited))
    assert (imported.sentences, notices, texts_of(task)) == (len(places), [], [*edited, "The end"])
    assert [line["sent"] for line in lines_of(task)][:-1] == list(range(len(edited)))
    undoing.undo(task, None)
    assert texts_of(task) == before


def test_a_text_that_is_imported_again_closes_around_the_sentences_that_were_kept():
    texts = ["A fox ran .", "It hid It slept .", "Rain fell .", "[A crow] sang .", "Night came .", "The end"]
    task = store(story(texts=texts))
    add(story("gold", texts=texts)[3:4])
    correct(1, "split", 2)
    undoing.undo(task, Import.objects.earliest("pk").pk)
    add(story(texts=texts))
    assert texts_of(task) == [" ".join(line["tokens"]) for line in story(texts=texts)]


def test_a_file_can_insert_and_correct_at_once_and_its_gold_replaces_the_stored_gold():
    task = store(story("gold"))
    edited = ["Rain fell all day", "A [box] ran .", *STORY[1:]]
    imported, notices = add(story("gold", texts=edited), replace=True)
    assert (imported.sentences, imported.corrected, "Corrected 1 sentence." in str(imported)) == (1, 1, True)
    assert notices == [
        f"{merging.CHANGED_TEXT}, which it replaces",
        f"{merging.OTHER_GOLD}, which is replaced",
    ]
    assert (texts_of(task)[:2], layer_of(task, "gold")) == (
        ["Rain fell all day", "A box ran ."],
        as_rows(edited),
    )


CONFLICTS = {
    merging.OTHER_GOLD: story("gold", texts=["A [fox] ran ."]),
    merging.OTHER_ANSWER: story("annotations", texts=["A [fox] ran ."]),
    merging.OTHER_DETECTION: story("detectors", name="model", texts=["A [fox] ran ."]),
    merging.CHANGED_TEXT: story(texts=["A box ran ."]),
}


@pytest.mark.parametrize("cause", CONFLICTS)
def test_a_conflict_keeps_what_is_stored_unless_it_is_replaced_and_undo_restores_it(cause):
    task = add(story(), *LAYERS, language="xx")[0].task
    let_workers_finish()
    before = lines_of(task)
    imported, notices = add(CONFLICTS[cause])
    assert (imported.attached["conflicts"], notices[0].startswith(cause), lines_of(task)) == (1, True, before)

    add(CONFLICTS[cause], replace=True)
    let_workers_finish()
    after = lines_of(task)
    assert (len(after), after[0] != before[0], after[0]["annotations"].keys()) == (3, True, {"ann", "bo"})
    assert "[[1, 2," in json.dumps(after[0]) or after[0]["tokens"][1] == "box"
    check_counts(task)

    undoing.undo(task, None)
    let_workers_finish()
    assert [line | {"spans": 0} for line in lines_of(task)] == [line | {"spans": 0} for line in before]
    check_everything(task)


def test_no_file_replaces_what_a_player_marked_in_the_site():
    task = store(story(texts=STORY[:1]))
    play_alone(task, Clock(), "[A fox]")
    name = Player.objects.get().pseudonym
    _, notices = add(story("annotations", name=name, texts=["A [fox] ran ."]), replace=True)
    assert (layer_of(task, "annotations"), len(notices)) == ([{name: [[0, 2, ""]]}], 1)


def test_a_tasks_own_export_adds_nothing_to_it_and_makes_an_equal_task(tmp_path):
    demo.load()
    task = Task.objects.get()
    first, second = (line | {"annotations": {"ann": [[0, 1]], "bo": []}} for line in lines_of(task)[:2])
    add([first, second], slug="demo")
    play_alone(task, Clock())
    trust.exclude(task, Player.objects.get(pseudonym="bo"))
    adjudication.decide(task, task.items.earliest("pk"), marks("a [b]"), None)
    let_workers_finish()
    before = lines_of(task)
    file = write_lines(tmp_path / "export.jsonl", before)
    imported, _ = add(file, slug="demo")
    assert (imported.sentences, +imported.attached, lines_of(task)) == (0, {}, before)
    copy = add(file, slug="copy")[0].task
    let_workers_finish()
    assert [line | {"spans": 0} for line in lines_of(copy)] == [line | {"spans": 0} for line in before]


def test_a_file_with_a_labels_former_name_agrees_with_what_is_stored():
    lines = story("annotations", texts=["[Rome]GPE fell"])
    labels.rename(task := store(lines), "GPE", "LOC")
    for each in (lines, lines_of(task)):
        assert +add(each)[0].attached == {}


@pytest.mark.parametrize("layer", ["gold", "annotations", "detectors"])
def test_any_layer_can_be_stored_as_a_detectors(layer):
    task = store(story())
    add(story(layer), as_detector="model")
    assert layer_of(task, "detectors") == [{"model": [[*row, 1] for row in rows]} for rows in as_rows()]
    assert (layer_of(task, "gold"), task.judgements_stored) == ([None] * 3, 0)
    with pytest.raises(InputError, match="several annotators"):
        add([record("A fox ran .", players=["[A]", "A"])], as_detector="model")


@pytest.mark.parametrize("moment", ["staging", "finishing"])
def test_a_killed_attachment_shows_nothing_and_leaves_nothing(moment, monkeypatch, tmp_path):
    task = store(story("gold"))
    before = rows_stored(), lines_of(task)
    lines = story("annotations", texts=[*STORY[:2], "Then [it] wept .", "It woke ."])
    lines[0]["gold"], apply = [], attaching.apply

    def die(*_):
        monkeypatch.setattr(staging, "discard", lambda imports: None)
        raise KeyboardInterrupt

    monkeypatch.setattr(attaching, "apply", lambda *given: die(apply(*given)))
    source = Source(write_lines(tmp_path / "more.jsonl", lines))
    with pytest.raises(KeyboardInterrupt):
        import_files(
            [source], TaskOptions("tale", replace=True), die if moment == "staging" else lambda *_: None
        )
    monkeypatch.undo()
    assert (lines_of(task), rows_stored() == before[0]) == (before[1], False)
    importing.discard_abandoned(timezone.now() + timedelta(minutes=1))
    assert (rows_stored(), lines_of(task)) == before


TEXTS = st.lists(st.sampled_from(["a", "b", "cd", "é", "."]), min_size=1, max_size=3)
FILES = st.lists(st.tuples(st.sampled_from(["x", "y", None]), TEXTS), min_size=1, max_size=6)


class Properties(TestCase):
    @settings(max_examples=40)
    @given(st.lists(FILES, min_size=1, max_size=3))
    def test_whatever_came_before_a_file_again_and_the_own_export_store_nothing(self, files):
        for file in files:
            lines = [
                {"tokens": tokens, "gold": [[0, 1]]} | ({"doc": doc} if doc else {}) for doc, tokens in file
            ]
            task = add(lines, language="xx")[0].task
            before = lines_of(task)
            add(lines)
            add(before)
            assert lines_of(task) == before
