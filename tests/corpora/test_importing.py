import json
from collections import Counter
from datetime import timedelta

import pytest
from django.apps import apps
from django.core.management import call_command
from django.utils import timezone

from corpora import importing
from corpora.importing import TaskOptions, import_files, staging
from corpora.models import Detection, Item, Sentence, Task
from game import demo
from spans import Document, InputError, formats
from spans.formats import Source
from tests.support import corpus
from tests.support.corpus import record, store, write_lines

pytestmark = pytest.mark.django_db

MANY = [record(f"line {number}", players=["[line] x"]) for number in range(600)]


def everything():
    return {model.__name__: model.objects.count() for model in apps.get_app_config("corpora").get_models()}


def exported(task):
    return [json.loads(line) for line in corpus.exported(task).splitlines()]


def test_what_goes_in_comes_out():
    lines = [
        {
            "doc": "b",
            "sent": 4,
            "tokens": ["🦊", " "],
            "spaces": [False, True],
            "gold": [[0, 1, "X"]],
            "role": "check",
        },
        {"doc": "a", "sent": 0, "tokens": list("abc"), "spaces": [True] * 3, "note": {"kept": True}}
        | {"annotations": {"w1": [[0, 2, ""], [1, 3, ""]], "w2": []}, "detectors": {"d": [[0, 1, "", 0.25]]}},
        {"doc": "b", "sent": 9, "tokens": ["x"], "spaces": [True], "text": "x\r\n"},
    ]
    assert exported(store(lines)) == lines


def test_a_bad_file_among_good_ones_stores_nothing(tmp_path):
    before = everything()
    files = [
        write_lines(tmp_path / "good.jsonl", MANY),
        write_lines(tmp_path / "bad.jsonl", [*MANY, {"tokens": []}]),
    ]
    with pytest.raises(InputError, match=r"bad\.jsonl, line 601"):
        import_files([Source(file) for file in files], TaskOptions("tale"))
    assert everything() == before


@pytest.mark.parametrize("task_exists", [True, False])
@pytest.mark.parametrize("killed", [True, False])
def test_an_import_cut_short_never_shows_and_leaves_nothing(
    tmp_path, monkeypatch, client, task_exists, killed
):
    if task_exists:
        store([record("first")])
    before = everything()

    def interrupt(done, total):
        assert Item.objects.live().count() == task_exists
        assert client.get("/play/tale/leaderboard/").status_code == (200 if task_exists else 404)
        if killed:
            monkeypatch.setattr(staging, "discard", lambda imports: None)
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        import_files([Source(write_lines(tmp_path / "many.jsonl", MANY))], TaskOptions("tale"), interrupt)
    monkeypatch.undo()
    assert (everything() != before) == killed
    importing.discard_abandoned(timezone.now() + timedelta(minutes=1))
    assert everything() == before


def test_the_same_file_is_skipped_and_the_same_name_is_not():
    store([record("one")])
    store([record("one")])
    assert [line["doc"] for line in exported(store([record("two")]))] == ["tale", "tale (2)"]


def test_a_document_is_recognised_in_another_file_and_format(tmp_path):
    store([record("A fox ran", doc="a"), record("It hid", doc="b")])
    (tmp_path / "more.csv").write_text("id,text\na,A  fox ran\nc,It hid\nd,New\n")
    imported = import_files([Source(tmp_path / "more.csv")], TaskOptions("tale"))
    assert [line["doc"] for line in exported(imported.task)] == ["a", "b", "d"]
    assert (imported.known, imported.sentences) == (2, 1)

    source = Source(tmp_path / "more.csv", "more.csv")
    assert import_files([source], TaskOptions("other")).sentences == 3
    assert list(source.notices) == [
        'this text is already in the task "tale" (3 times, first at more.csv, "a")'
    ]


def test_documents_stay_whole_and_apart_over_batches_and_files(tmp_path):
    names = ["x", "x (2)", "x"]
    first = [record(f"one {n}", doc="x") for n in range(600)]
    second = [record(f"two {n}", doc=names[n // 600]) for n in range(1800)]
    files = [write_lines(tmp_path / name, lines) for name, lines in [("a", first), ("b", second)]]
    task = import_files([Source(file) for file in files], TaskOptions("tale", language="xx")).task
    assert Counter(line["doc"] for line in exported(task)) == {"x": 600, "x (2)": 1200, "x (2) (2)": 600}


def test_brat_texts_with_equal_annotations_are_not_taken_for_one(tmp_path):
    for name, text in [("a", "Ann left."), ("b", "Ann came.")]:
        (tmp_path / f"{name}.txt").write_text(text)
        (tmp_path / f"{name}.ann").write_text("T1\tPER 0 3\tAnn\n")
    assert import_files([Source(tmp_path)], TaskOptions("tale")).gold == 2


def test_labels_come_from_judgements_and_not_from_gold():
    assert store([record("[a]X", gold=True)], "plain").labels == []
    assert store([record("a b", players=["[a]PER [b]LOC"])], "named").labels == ["LOC", "PER"]
    with pytest.raises(
        InputError, match='line 1: a judgement has the label "PER", but the task has no labels'
    ):
        store([record("a", players=["[a]PER"])], "plain")


@pytest.mark.parametrize(
    ("text", "options", "names"),
    [
        ("the cat sat", {"language": None}, ["compact", "dep"]),
        ("the cat sat", {"language": "en", "labels": ["PER"]}, []),
        ("the cat sat", {"language": "en", "overlap": "flat"}, []),
        ("the cat sat", {"language": "fr"}, []),
        ("le chat dort " * 30, {"language": None}, []),
    ],
)
def test_only_english_noun_phrase_tasks_get_the_shipped_detectors(text, options, names):
    assert sorted(store([record(text)], **options).detectors.values_list("name", flat=True)) == names


@pytest.mark.parametrize(
    ("lines", "options", "message"),
    [
        ([record("a")], {"slug": "a b"}, "cannot name a task"),
        ([record("a")], {"language": "English"}, "not a language code"),
        ([record("a")], {"role": "test"}, "not a role"),
        ([record("a " * 2001)], {}, "line 1: .* the limit is 2,000"),
    ],
)
def test_refusals(lines, options, message):
    with pytest.raises(InputError, match=message):
        store(lines, **options)
    assert not Task.objects.exists()


def test_the_demo_is_its_texts_parsed_and_detected():
    demo.load()
    demo.load()
    assert Sentence.objects.filter(parse__isnull=False).count() == Sentence.objects.count() >= 100
    assert Detection.objects.filter(detector="compact").count() == Sentence.objects.count()
    texts = {file.stem: file.read_text(encoding="utf-8") for file in demo.FILE.with_name("texts").iterdir()}
    *stories, tutorial = Document.group(formats.read(demo.FILE))
    assert {document.name: document.text for document in stories} == texts
    assert [s.gold for s in tutorial.sentences] == [
        s.gold for s in formats.read(demo.FILE.with_name("tutorial.jsonl"))
    ]


def test_the_migrations_match_the_models():
    call_command("makemigrations", check=True, dry_run=True, verbosity=0)
    assert Task.objects.count() == 0
