import pytest
from django.contrib.auth.models import User
from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse

from corpora import jobs, runs, tasks
from corpora.models import Job, Task
from research import urls
from research.exports import export
from spans.errors import Notices
from tests.support.corpus import record, store
from tests.support.table import Clock, play_alone

pytestmark = pytest.mark.django_db(transaction=True)


@pytest.mark.parametrize("route", urls.urlpatterns, ids=lambda route: str(route.pattern))
def test_only_admins_get_in(client, route):
    store([record("secret")])
    examples = {"slug": "tale", "job_id": 1, "format": "jsonl"}
    address = reverse(route.name, kwargs={name: examples[name] for name in route.pattern.converters})
    assert client.get(address).url.startswith("/accounts/log-in/")
    client.force_login(User.objects.create_user("player"))
    assert (client.get(address).status_code, client.post(address).status_code) == (403, 403)


def test_a_bad_upload_shows_its_line_and_stores_nothing(admin_client, settings):
    upload = SimpleUploadedFile("<b>.jsonl", b'{"tokens": ["a"]}\n{"tokens": 1}\n')
    address = admin_client.post("/console/upload/", {"title": "Tale", "uploads": upload}).url
    jobs.drain(Job.objects.all(), tasks.perform)
    assert "&lt;b&gt;.jsonl, line 2: &quot;tokens&quot; must be a list" in admin_client.get(address).text
    assert (Task.objects.exists(), list(settings.UPLOAD_FOLDER.iterdir())) == (False, [])


def test_a_failed_job_can_be_tried_again(admin_client):
    store([record("a")])
    Job.objects.update(state="failed", error="out of memory")
    assert "out of memory" in admin_client.get("/console/").text
    admin_client.post("/console/tasks/tale/retry/")
    assert Job.objects.get().state == "queued"


def test_an_export_shows_pseudonyms_and_never_mixes_gold_with_silver():
    task = store([record("a fox ran"), record("[it] hid", gold=True)])
    assert "Entity=(e1--1)" in "".join(export(task, "conllu", Notices()))
    play_alone(task, Clock(), "[a fox] ran", name="Wren")
    runs.aggregate(task)
    first, second = export(task, "conllu", Notices())
    assert ("probability:" in first, "Entity=" in second, "# annotated = no" in second) == (True, False, True)
    lines = "".join(export(task, "jsonl", Notices()))
    assert ('"p-' in lines, "Wren" in lines) == (True, False)


def test_an_admin_changes_a_tasks_rules(admin_client):
    store([record("a")])
    admin_client.post(
        "/console/tasks/tale/settings/", {"title": "T", "guidelines": "<b>Cats", "overlap": "flat"}
    )
    assert Task.objects.values_list("overlap", "glints").get() == ("flat", False)
    assert "&lt;b&gt;Cats" in admin_client.get("/play/tale/").text
