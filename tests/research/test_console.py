from datetime import timedelta
from urllib.parse import urlencode

import pytest
from django.contrib.auth.models import User
from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse
from django.utils import timezone

from corpora import exports, jobs, runs, tasks, uploads
from corpora.models import Job, Task
from research import urls
from tests.support.corpus import exported, record, store
from tests.support.table import Clock, play_alone

pytestmark = pytest.mark.django_db(transaction=True)


@pytest.mark.parametrize("route", urls.urlpatterns, ids=lambda route: str(route.pattern))
def test_only_admins_get_in(client, route):
    store([record("secret")])
    examples = {"slug": "tale", "job_id": 1, "upload": "a" * 32}
    address = reverse(route.name, kwargs={name: examples[name] for name in route.pattern.converters})
    assert client.get(address).url.startswith("/accounts/log-in/")
    client.force_login(User.objects.create_user("player"))
    assert (client.get(address).status_code, client.post(address).status_code) == (403, 403)


def work():
    jobs.drain(Job.objects.all(), tasks.perform)


def test_a_bad_upload_shows_its_line_and_stores_nothing(admin_client, settings):
    upload = SimpleUploadedFile("a&b.jsonl", b'{"tokens": ["a"]}\n{"tokens": 1}\n')
    address = admin_client.post("/console/upload/", {"title": "Tale", "uploads": upload}).url
    work()
    assert ">a&amp;b.jsonl, line 2: &quot;tokens&quot; must be a list" in admin_client.get(address).text
    admin_client.post(address, {"confirm": ""})
    work()
    admin_client.post(address, {"cancel": ""})
    assert (Task.objects.exists(), list(settings.UPLOAD_FOLDER.iterdir())) == (False, [])


def test_pieces_make_a_file_inside_their_folder_that_is_forgotten_in_time(admin_client, settings):
    def put(name, offset, data, upload="f" * 32):
        query = urlencode({"name": name, "offset": offset})
        return admin_client.put(f"/console/upload/{upload}/?{query}", data).status_code

    statuses = [put("../../a.txt", 0, "One. "), put("../../a.txt", 5, "Tw"), put("/a.txt", 5, "Two.")]
    statuses += [put("a.txt", 99, "gap"), put("a.txt/b", 0, "x"), put("a.txt", 0, "x", upload="other")]
    assert statuses == [204] * 3 + [400] * 3
    assert {path.name: path.read_text() for path in settings.HOME.rglob("*.txt")} == {"a.txt": "One. Two."}
    uploads.discard_forgotten(timezone.now())
    assert uploads.names_in("f" * 32) == ["a.txt"]
    uploads.discard_forgotten(timezone.now() + timedelta(days=2))
    assert (
        "at least one file" in admin_client.post("/console/upload/", {"title": "T", "upload": "f" * 32}).text
    )


def test_an_export_says_what_its_format_could_not_hold(admin_client):
    store([{"tokens": list("abc"), "gold": [[0, 2], [1, 3]]}])
    address = admin_client.post("/console/tasks/tale/export/", {"format": "masxml"}).url
    work()
    page = admin_client.get(address).text
    assert ("cannot hold spans that cross" in page, "tale-masxml.zip" in page) == (True, True)
    exports.discard_old(timezone.now() + timedelta(days=2))
    assert admin_client.get(f"{address}file/").status_code == 404


def test_a_failed_job_can_be_tried_again(admin_client):
    store([record("a")])
    Job.objects.update(state="failed", error="out of memory")
    assert "out of memory" in admin_client.get("/console/").text
    admin_client.post("/console/tasks/tale/retry/")
    assert Job.objects.get().state == "queued"


def test_an_export_shows_pseudonyms_and_never_mixes_gold_with_silver():
    task = store([record("a fox ran"), record("[it] hid", gold=True)])
    assert "Entity=(e1--1)" in exported(task, "conllu")
    play_alone(task, Clock(), "[a fox] ran", name="Wren")
    runs.aggregate(task)
    first, second, _ = exported(task, "conllu").split("\n\n")
    assert ("probability:" in first, "Entity=" in second, "# annotated = no" in second) == (True, False, True)
    lines = exported(task)
    assert ('"p-' in lines, "Wren" in lines) == (True, False)


def test_an_admin_changes_a_tasks_rules(admin_client):
    store([record("a")])
    admin_client.post(
        "/console/tasks/tale/settings/", {"title": "T", "guidelines": "<b>Cats", "overlap": "flat"}
    )
    assert Task.objects.values_list("overlap", "glints").get() == ("flat", False)
    assert "&lt;b&gt;Cats" in admin_client.get("/play/tale/").text
