"""Adding to a corpus and taking things back, in the console and the API."""

import ast
import re
from html import unescape

import pytest
from django.contrib.auth.models import User
from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import Client

from corpora.models import Import, Job, Task
from corpora.results import exports, snapshots
from corpora.revising.removing import Loss
from frontend.templatetags.names import FIELDS, with_api_fields, without_flags
from research.api.schemas import ExportIn, ImportIn
from research.console.export_views import PublishForm
from research.console.upload_forms import SetUpForm, UploadForm
from tests.corpora.test_attaching import STORY, as_rows, layer_of, story
from tests.support import studies
from tests.support.consistency import let_workers_finish
from tests.support.corpus import add, lines_of, store, work, write_lines
from tests.support.table import Clock, play_alone

pytestmark = pytest.mark.django_db(transaction=True)

PAGE, API = "/console/tasks/tale", "/api/tasks/tale"


@pytest.fixture
def upload(tmp_path):
    return lambda lines: SimpleUploadedFile("more.jsonl", write_lines(tmp_path / "more", lines).read_bytes())


def words(page):
    return " ".join(unescape(re.sub("<[^>]+>", " ", page.text)).split())


def test_the_preview_says_what_is_new_what_attaches_and_what_conflicts(admin_client, upload):
    task = store([*story("gold")[:1], *story()[1:]])
    before = lines_of(task)
    lines = story("gold", texts=["A [fox] ran .", *STORY[1:], "It woke ."])
    address = admin_client.post(f"{PAGE}/upload/", {"uploads": upload(lines)}).url
    work()
    page = words(admin_client.get(address))
    assert "New sentences 1 Already there 3 Conflicts 1 It attaches 3 gold spans to 2 sentences." in page
    assert ("see the field “Replace what conflicts”" in page, " --" in page) == (True, False)
    assert (lines_of(task), Import.objects.count()) == (before, 1)

    for _ in range(2):  # A double tap.
        admin_client.post(address, {"upload": "", "replace": "on", "role": "check", "confirm": ""})
    work()
    assert (layer_of(task, "gold")[0], set(layer_of(task, "role"))) == ([[1, 2, ""]], {"check"})
    assert Import.objects.count() == 2


def test_the_preview_does_not_count_a_corrected_sentence_as_new(admin_client, upload):
    store(story())
    fields = {"uploads": upload(story(texts=["A box ran .", *STORY[1:]])), "replace": "on"}
    address = admin_client.post(f"{PAGE}/upload/", fields).url
    work()
    page = admin_client.get(address)
    assert ("New sentences 0 Corrected 1 Already there 2" in words(page), page.context["may_import"]) == (
        True,
        1,
    )


def test_neither_button_of_the_preview_loses_what_was_typed(admin_client, upload):
    address = admin_client.post("/console/upload/", {"title": "Old", "uploads": upload(story("gold"))}).url
    work()
    typed = {"upload": "", "title": "New", "language": "fr", "kind": "own", "labels": "", "audience": "link"}
    admin_client.post(address, typed | {"as_detector": "model", "again": ""})
    work()
    page = admin_client.get(address)
    shown = {field.name: field.value() for form in ("form", "set_up") for field in page.context[form]}
    assert [shown[name] for name in ("title", "language", "kind", "audience")] == ["New", "fr", "own", "link"]
    assert "at least one label" not in page.text
    typed |= {"title": "Newest", "language": "de", "kind": "phrases", "as_detector": "model", "confirm": ""}
    admin_client.post(address, typed)
    work()
    task = Task.objects.get()
    assert (task.slug, task.corpus.language, task.audience, task.best_detector) == (
        "newest",
        "de",
        "link",
        "model",
    )


def test_every_flag_that_a_message_names_is_a_field_in_the_console(pytestconfig, admin_user):
    files = [file for top in ("spans", "corpora") for file in (pytestconfig.rootpath / top).rglob("*.py")]
    constants = [
        n for file in files for n in ast.walk(ast.parse(file.read_text())) if isinstance(n, ast.Constant)
    ]
    messages = [n.value for n in constants if re.search(r"[ (]--[a-z]", str(n.value)) and "`" not in n.value]
    assert (len(messages) > 15, [m for m in map(without_flags, messages) if "--" in m]) == (True, [])
    task = store(story())
    forms = [UploadForm(task=each, user=admin_user) for each in (None, task)] + [PublishForm(None, task, "")]
    labels = {field.label for form in forms for field in form} | {"What each field holds"}
    labels |= {field.label for field in SetUpForm.base_fields.values()}
    assert {name.split(":")[0] for name in FIELDS.values()} <= labels


def test_undo_says_how_many_judgements_go_and_can_be_pressed_twice(admin_client):
    task = store(story())
    add(story("annotations"))
    address = re.search(r'href="([^"]+/undo/)"', admin_client.get(f"{PAGE}/imports/").text)[1]
    assert "This removes 3 judgements." in words(admin_client.get(address))
    assert [admin_client.post(address, {"judgements": 3}).url for _ in range(2)] == [f"{PAGE}/imports/"] * 2
    assert (layer_of(task, "annotations"), "undone" in admin_client.get(f"{PAGE}/imports/").text) == (
        [None] * 3,
        True,
    )


def test_removing_asks_again_if_someone_has_played_meanwhile(admin_client):
    task, address = store(story("annotations", doc="a&b")), f"{PAGE}/remove/?doc=a%26b"
    assert "3 sentences and 3 judgements" in words(admin_client.get(address))
    play_alone(task, Clock())
    page = words(admin_client.post(address, {"judgements": 3}))
    assert ("nothing was changed" in page, "4 judgements" in page, len(lines_of(task))) == (True, True, 3)
    assert "Removed 1 document." in admin_client.post(address, {"judgements": 4}, follow=True).text
    assert (lines_of(task), 'no document "a&b"' in words(admin_client.post(address))) == ([], True)
    let_workers_finish()
    for page in ("", "evaluation/", "sentences/", "annotators/", "adjudicate/", "detectors/", "publish/"):
        admin_client.get(f"{PAGE}/{page}")
        let_workers_finish()
        assert admin_client.get(f"{PAGE}/{page}").status_code == 200


def test_a_deleted_task_keeps_its_snapshots_and_its_workers_are_paid(admin_client):
    study = studies.study(checks=0)
    studies.PaidWorker(study).work()
    midway = studies.PaidWorker(study, "bo")
    midway.agree()
    (guest := midway.sit()).round(studies.RIGHT)
    job = snapshots.queue(study.task, exports.Choices(), "CC0", None)
    let_workers_finish()
    download = f"{PAGE}/publish/{job.pk}/file/"
    before = b"".join(admin_client.get(download))

    assert admin_client.post(f"{PAGE}/delete/", {"judgements": 4}).url == "/console/"
    assert ["Deleted the task" in admin_client.get("/console/").text for _ in range(2)] == [True, False]
    let_workers_finish()
    assert (admin_client.get(f"{PAGE}/").status_code, admin_client.get("/api/tasks").json()["items"]) == (
        404,
        [],
    )
    assert (guest.play()["type"] != "round", "DONE" in midway.open().text) == (True, True)
    store(story())  # Another task takes the name.
    assert b"".join(admin_client.get(download)) == before
    record = re.search(r'deleted tasks: <a href="([^"]+)"', admin_client.get("/console/").text)[1]
    assert "SHA-256" in admin_client.get(record).text
    assert admin_client.post(f"{record}state/", {"state": "open"}).status_code == 404
    page = re.search(r'href="([^"]+)">Workers and pay', admin_client.get(record).text)[1]
    approvals = re.search(
        r'href="([^"]+)">Approvals', admin_client.post(page, {"lists": ""}, follow=True).text
    )[1]
    assert admin_client.get(approvals).text.split() == ["ann-1", "bo-1"]


def test_the_api_previews_attaches_and_takes_back(admin_client, upload):
    def post(path, **body):
        return admin_client.post(f"{API}/{path}", body, "application/json")

    task = store(story() + story(doc="hare", texts=["A hare ."]))
    for preview in (True, False):
        fields = {"files": upload(story("gold")), "as_detector": "model", "preview": preview}
        job = admin_client.post(f"{API}/imports", fields).json()
        work()
        result = admin_client.get(f"/api/jobs/{job['id']}").json()["result"]
        assert (result["effect"]["layers"] if preview else result["summary"][9:27]) == "3 detector answers"
    assert [row[:3] for row in layer_of(task, "detectors")[0]["model"]] == as_rows()[0]
    _, latest = admin_client.get(f"{API}/imports").json()["items"]
    assert result["import"] == latest["id"]
    undo = f"imports/{latest['id']}/undo"
    assert (latest["files"], post(undo).json()["done"]) == (["more.jsonl"], False)
    assert [post(undo, confirm=True).status_code for _ in range(2)] == [200, 400]
    assert layer_of(task, "detectors") == [None] * 4

    post("merge-duplicates")
    work()
    assert Job.objects.get(kind="find-duplicates").result["summary"] == "No document repeats an earlier one."
    assert post("remove", documents=[], confirm=True).status_code == 400
    assert post("remove", documents=["hare"], confirm=True).json()["sentences"] == 1
    assert post("delete").json() == Loss(3, 0)._asdict() | {"done": False}
    assert [post("delete", confirm=True).status_code for _ in range(2)] == [200, 404]


def test_the_apis_notices_name_its_own_fields(admin_client, upload):
    store(story("gold"))
    fields = {"files": upload(story("gold", texts=["A [fox] ran ."])), "preview": True}
    job = admin_client.post(f"{API}/imports", fields).json()
    work()
    result = admin_client.get(f"/api/jobs/{job['id']}").json()["result"]
    assert (result["notices"][0].endswith("see `replace`"), result["effect"]["layers"]) == (True, "")
    named = {re.match(r"see `(\w+)", with_api_fields(f"see {flag}"))[1] for flag in FIELDS}
    assert named <= {*ImportIn.model_fields, *ExportIn.model_fields}


def test_a_researcher_sees_the_imports_and_takes_nothing_back():
    task, client = store(story()), Client()
    client.force_login(task.members.create(user=User.objects.create_user("reader"), role="researcher").user)
    assert [
        "tale.jsonl" in client.get(f"{top}/imports{end}").text for top, end in [(PAGE, "/"), (API, "")]
    ] == [True] * 2
    undo = f"imports/{Import.objects.get().pk}/undo"
    refused = [client.post(f"{PAGE}/{page}/?doc=story") for page in ("imports", undo, "remove", "delete")]
    body = {"confirm": True, "documents": ["story"]}
    refused += [
        client.post(f"{API}/{path}", body, "application/json")
        for path in (undo, "remove", "delete", "merge-duplicates")
    ]
    assert {page.status_code for page in refused} == {403}
