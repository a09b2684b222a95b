import json
from contextlib import suppress

import pytest
from django.contrib.auth.models import User
from django.db import transaction
from django.test import Client
from hypothesis import given
from hypothesis import strategies as st

from corpora import managing
from corpora.models import Decision, Detection, Import, Item, Judgement, Task
from corpora.results import adjudication, reports
from corpora.revising import labels
from spans import InputError
from tests.support.consistency import check_everything, let_workers_finish
from tests.support.corpus import exported, marks, record, store
from tests.support.shell_nouns import demo_task

pytestmark = pytest.mark.django_db(transaction=True)

TOWN, LAND = "[Ann]PER left [Rome]GPE", "[Ann]PER left [Rome]LOC"
PAGE, API = "/console/tasks/tale/labels/", "/api/tasks/tale/labels"


@pytest.fixture
def task():
    line = record(TOWN, gold=True, players=[TOWN, TOWN, LAND])
    line["detectors"] = {"d": [[2, 3, "GPE", 0.9], [2, 3, "LOC", 0.2]]}
    made = store([line, record("[Oslo]GPE froze")], labels=["PER", "GPE", "LOC"])
    adjudication.decide(made, made.items.latest("pk"), marks("[Oslo]GPE froze"), None)
    let_workers_finish()
    return Task.objects.get()


def lines(task):
    return [json.loads(line) for line in exported(task).splitlines()]


def stored_spans():
    layers = [model.objects.order_by("pk").values_list("spans") for model in (Judgement, Detection, Decision)]
    return [list(rows) for rows in (*layers, Item.objects.order_by("pk").values_list("gold"))]


def settings_of(task):
    task.refresh_from_db()
    return labels.listed(task), task.former_labels


def test_a_rename_shows_in_every_layer_at_once_and_can_be_renamed_back(task, admin_client):
    before, stored = exported(task), stored_spans()
    labels.rename(task, "GPE", "TOWN")
    labels.rename(task, "TOWN", "CITY")
    assert task.former_labels == {"GPE": "CITY", "TOWN": "CITY"}
    assert exported(task) == before.replace("GPE", "CITY")
    assert "CITY" in exported(task, "bio")
    for address in ("/api/tasks/tale/judgements", f"/console/tasks/tale/sentences/{task.items.first().pk}/"):
        page = admin_client.get(address).text
        assert ("CITY" in page, "GPE" in page) == (True, False)

    labels.rename(task, "CITY", "GPE")
    assert (exported(task), task.labels, stored_spans()) == (before, ["PER", "GPE", "LOC"], stored)


def test_a_merge_is_aggregated_and_undoing_it_gives_the_marks_back(task):
    labels.define(task, "GPE", "A town.", ["in [Rome]"])
    before, stored, settings = exported(task), stored_spans(), settings_of(task)
    for _ in range(2):
        labels.merge(task, "GPE", "LOC")
        assert lines(task)[0]["detectors"] == {"d": [[2, 3, "LOC", 0.9]]}
        let_workers_finish()
        check_everything(task)
        assert "GPE" not in exported(task)
        assert lines(task)[0]["spans"][1][3] > json.loads(before.splitlines()[0])["spans"][1][3]

        labels.unmerge(task, "GPE")
        let_workers_finish()
        check_everything(task)
        assert (exported(task), stored_spans(), settings_of(task)) == (before, stored, settings)


def test_undoing_a_merge_also_gives_back_the_marks_of_earlier_names(task):
    labels.rename(task, "GPE", "TOWN")
    labels.merge(task, "TOWN", "LOC")
    labels.rename(task, "LOC", "PLACE")
    labels.merge(task, "PLACE", "PER")
    assert labels.listed(task)[0][3:] == (["GPE", "LOC", "PLACE", "TOWN"], ["PLACE"])
    with pytest.raises(InputError, match='part of "PLACE"'):
        labels.unmerge(task, "TOWN")
    labels.unmerge(task, "PLACE")
    labels.unmerge(task, "TOWN")
    assert (task.labels, task.former_labels) == (["PER", "TOWN", "PLACE"], {"GPE": "TOWN", "LOC": "PLACE"})


def test_after_any_changes_undoing_every_merge_tells_the_labels_apart_again(task):
    names = st.sampled_from(["PER", "GPE", "LOC", "A", "B"])

    @given(st.lists(st.tuples(st.sampled_from(["rename", "merge", "unmerge"]), names, names), max_size=15))
    def change(steps):
        with transaction.atomic():
            for action, name, other in steps:
                with suppress(InputError):
                    getattr(labels, action)(task, *[name, other][: 1 if action == "unmerge" else 2])
                assert {*task.former_labels.values()} <= {*task.labels} - {*task.former_labels}
            task.refresh_from_db()
            while merged := [name for label in labels.listed(task) for name in label.merged]:
                labels.unmerge(task, merged[0])
            assert sorted(map(task.present_label, ["PER", "GPE", "LOC"])) == sorted(task.labels)
            transaction.set_rollback(True)

    change()


@pytest.mark.parametrize(
    ("change", "arguments", "cause"),
    [
        (labels.add, ["PER"], 'now count as "WHO"; rename "WHO" back'),
        (labels.add, ["GPE"], 'undo the merge of "GPE"'),
        (labels.add, [" LOC "], "already has"),
        (labels.add, [" "], "needs a name"),
        (labels.add, ["A,B"], "comma"),
        (labels.add, ["A" * 51], "at most 50"),
        (labels.add, ["A\0"], "U.0000"),
        (labels.add, ["ORG", "\ud800"], "U.D800"),
        (labels.rename, ["LOC", "WHO"], "merge the two"),
        (labels.rename, ["LOC", "PER"], 'now count as "WHO"'),
        (labels.rename, ["LOC", "GPE"], "undo the merge"),
        (labels.rename, ["PER", "X"], "no longer a label"),
        (labels.merge, ["LOC", "LOC"], "into itself"),
        (labels.merge, ["LOC", "ORG"], 'no label "ORG"; it has WHO, LOC'),
        (labels.unmerge, ["PER"], "not a merged label"),
        (labels.define, ["LOC", None, ["a"] * 21], "at most 20 examples"),
    ],
)
def test_a_bad_change_names_its_cause_and_stores_nothing(change, arguments, cause):
    task = store([record("a b")], labels=["PER", "GPE", "LOC"])
    labels.rename(task, "PER", "WHO")
    labels.merge(task, "GPE", "LOC")
    before = list(Task.objects.values())
    with pytest.raises(InputError, match=cause):
        change(task, *arguments)
    assert list(Task.objects.values()) == before


def test_nothing_changes_during_an_import_in_an_archive_or_in_a_kind_without_labels():
    with pytest.raises(InputError, match="has no labels"):
        labels.add(demo_task(), "ORG")
    task = store([record("a b")], labels=["PER"])
    Import.objects.create(corpus=task.corpus)
    with pytest.raises(InputError, match="being imported"):
        labels.add(task, "ORG")
    managing.set_state(task, "archived")
    with pytest.raises(InputError, match="archived"):
        labels.define(task, "PER", "Someone.")


def test_unlabelled_marks_take_the_first_label_and_gold_is_scored_as_before(admin_client):
    task = store([record("[Ann]person left", gold=True, players=["[Ann] left"] * 2)], language="en")
    Detection.objects.create(item=task.items.get(), detector="dep", spans=[[0, 1, "", 0.9]])
    task.jobs.all().delete()
    assert "every mark that has none" in admin_client.get(PAGE).text
    refused = admin_client.post(API, {"name": "NP"}, "application/json")
    assert (refused.status_code, "shipped detectors" in refused.json()["detail"]) == (400, True)

    admin_client.post(API, {"name": "NP", "confirm": True}, "application/json")
    admin_client.post(API, {"name": "VP"}, "application/json")
    let_workers_finish()
    task.refresh_from_db()
    (line,) = lines(task)
    assert (line["annotations"]["p0"], line["spans"][0][:3]) == ([[0, 1, "NP"]], [0, 1, "NP"])
    assert (line["gold"], "detectors" in line, task.best_detector) == ([[0, 1, "person"]], False, "")
    assert reports.compute(task, "evaluation").data["errors"]["kinds"] == []


def test_the_api_makes_every_change(task, admin_client):
    def post(action, **body):
        return admin_client.post(API + action, body, "application/json").json()

    post("", name="A/B", definition="Either.", examples=["[a] or b"])
    post("/define", name="A/B", definition="Both.")
    post("/rename", name="A/B", to="AB")
    assert post("/merge", name="GPE", into="AB")["labels"][-1] == {
        "name": "AB",
        "definition": "Both.",
        "examples": ["[a] or b"],
        "former_names": ["A/B", "GPE"],
        "merged": ["GPE"],
    }
    assert post("/unmerge", name="GPE") == admin_client.get(API).json()
    assert "no merge to undo" in post("/unmerge", name="GPE")["detail"]
    assert admin_client.get("/api/tasks/tale").json()["labels"] == ["PER", "GPE", "LOC", "AB"]


def test_the_console_keeps_what_was_typed_and_shows_it_as_text(task, admin_client, client):
    markup = '<x-hush a="b">'
    admin_client.post(PAGE, {"change": "add", "to": markup})
    entry = {"change": "define", "name": markup, "definition": markup, "examples": f"[{markup}]\r\n\r\nb ]"}
    assert admin_client.post(PAGE, entry).status_code == 302
    assert labels.listed(Task.objects.get())[-1].examples == [f"[{markup}]", "b ]"]
    refused = admin_client.post(PAGE, entry | {"examples": "long" * 100}).text
    assert ("An example is at most 300" in refused, "long" * 100 in refused) == (True, True)
    for page in (refused, client.get("/play/tale/").text, client.get("/play/tale/labels/").json()["guide"]):
        assert ("<mark>&lt;x-hush" in page, markup in page) == (True, False)


def test_a_researcher_reads_the_labels_but_cannot_change_them(task):
    reader, user = Client(), User.objects.create_user("reader")
    managing.set_role(task, user, "researcher")
    reader.force_login(user)
    assert ("GPE" in (page := reader.get(PAGE).text), "<form" in page) == (True, False)
    statuses = [
        reader.get(API).status_code,
        reader.post(PAGE, {"change": "add", "to": "ORG"}).status_code,
        reader.post(API, {"name": "ORG"}, "application/json").status_code,
        reader.put("/api/tasks/tale/language", {"language": "fr"}, "application/json").status_code,
    ]
    assert statuses == [200, 403, 403, 403]


def test_the_console_adds_a_first_label_only_once_that_is_confirmed(admin_client):
    task, sent = store([record("a fox")]), {"change": "add", "to": "PER"}
    assert ("tick the box" in admin_client.post(PAGE, sent).text, Task.objects.get().labels) == (True, [])
    assert "The label is added." in admin_client.post(PAGE, sent | {"confirm": "on"}, follow=True).text
    admin_client.post(PAGE, sent | {"to": "LOC"})
    task.refresh_from_db()
    assert task.labels == ["PER", "LOC"]
    changed = admin_client.post(PAGE, {"change": "language", "to": "tr"}, follow=True)
    assert "The language is now" in changed.text


def test_an_unknown_labels_error_lists_only_the_present_names():
    task = store([record("a fox")], labels=["PER"])
    labels.rename(task, "PER", "PERSON")
    with pytest.raises(InputError, match="has only PERSON;"):
        store([record("a fox", players=["[a fox]ORG"])])
