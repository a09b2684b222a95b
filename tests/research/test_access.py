import re

import pytest
from django.contrib.auth.models import User
from django.test import Client
from django.urls import reverse

from corpora.crowd.access import Visitor
from corpora.importing import TaskOptions, uploads
from corpora.models import Job, Judgement, Task
from corpora.results import exports, reports, runs
from game import urls as game_urls
from game.models import Round
from game.scores import leaderboard
from game.sockets import protocol
from research.console import urls
from research.models import Token
from research.studies import reservations
from research.studies.platforms import Arrival
from tests.support.corpus import record, store, work
from tests.support.table import Clock, Guest, play_alone

pytestmark = pytest.mark.django_db(transaction=True)

SHELL_NOUNS_ONLY = ("anaphors", "anaphor", "method", "ratings")
OWNERS_ONLY = (
    *("adjudicate", "decide", "upload", "task-settings", "set-state", "study-terms"),
    *("undo-import", "remove", "delete-task"),
)


def person(name, task=None, role=None):
    user, client = User.objects.create_user(name, is_staff=role != "researcher"), Client()
    client.force_login(user)
    if task:
        task.members.create(user=user, role=role)
    client.user = user
    return client


@pytest.fixture
def secret():
    """A private task with one of everything, and the ids of those."""
    task = store([record("hush now"), record("[hush]", gold=True, role="tutorial")], title="Hush")
    play_alone(task, Clock(), "[hush]")
    runs.aggregate(task)
    Task.objects.update(audience="link")
    export = exports.queue(task, exports.Choices(), None, refresh=False)
    reports.COMPUTE.enqueue(task, report="evaluation")
    work()
    study = task.studies.create(name="Hush", platform="prolific", budget=1)
    reservations.offer(study, Arrival("ann", "1"))
    study.submissions.update(payout=1)
    ids = {"item_id": task.items.first().pk, "round_id": Round.objects.get().pk, "job_id": export.pk}
    return Task.objects.get(), ids | {
        "slug": "tale",
        "upload": "a" * 32,
        "study_id": study.pk,
        "document_id": task.corpus.documents.get().pk,
        "import_id": task.corpus.imports.get().pk,
        "name": "bonuses",
        "number": 1,
        "row_id": 1,
        "key": "guess",
        "anaphor_id": 1,
    }


def addresses(patterns, ids, having):
    return {
        reverse(route.name, kwargs={name: ids[name] for name in route.pattern.converters}): route.name
        for route in patterns
        if having & set(route.pattern.converters)
    }


def test_another_team_finds_no_page(secret):
    _, ids = secret
    rival = person("rival", store([record("ours")], "own"), "owner")
    for address in addresses([*urls.urlpatterns, *game_urls.urlpatterns], ids, {"slug", "job_id"}):
        assert {rival.get(address).status_code, rival.post(address).status_code} - {405} == {404}, address
    # Nor by its ids under their own task's name.
    for address in addresses(
        urls.urlpatterns, ids | {"slug": "own"}, {"item_id", "round_id", "job_id", "study_id", "import_id"}
    ):
        assert 404 in {rival.get(address).status_code, rival.post(address).status_code}, address
    assert all("Hush" not in rival.get(page).text for page in ("/", "/console/", "/console/upload/"))
    assert (
        "Select a valid choice"
        in rival.post("/console/upload/", {"title": "T", "copy_of": secret[0].pk}).text
    )
    assert rival.get("/console/people/").status_code == 403


def test_a_researcher_reads_and_exports_but_changes_nothing(secret):
    task, ids = secret
    researcher = person("reader", task, "researcher")
    for address, name in addresses(urls.urlpatterns, ids, {"slug"}).items():
        assert researcher.get(address).status_code == (
            404
            if name in SHELL_NOUNS_ONLY
            else 403
            if name in OWNERS_ONLY
            else 405
            if name == "retry"
            else 200
        )
        assert researcher.post(address, {"format": "csv"}).status_code == (
            404 if name in SHELL_NOUNS_ONLY else {"publish": 302, "download": 405}.get(name, 403)
        ), name


def test_every_api_route_needs_a_token_that_still_stands_and_a_place_on_the_team(secret, client):
    _, ids = secret
    rival = person("rival").user
    revoked, token = (Token.issue(rival, name) for name in ("old", "new"))
    Token.objects.filter(name="old").delete()
    routes = client.get("/api/openapi.json").json()["paths"]
    assert len(routes) > 8
    for route, methods in routes.items():
        address = re.sub(r"{(\w+)}", lambda name: str(ids[name[1]]), route)
        for method in methods:
            for headers in ({}, {"Authorization": f"Bearer {revoked}"}):
                assert client.generic(method, address, headers=headers).status_code == 401
            if "{slug}" in route or "{job_id}" in route:
                is_upload = (method, route) == ("post", "/api/tasks/{slug}/imports")  # The name is taken.
                body = {} if is_upload else {"data": "{}", "content_type": "application/json"}
                answer = client.generic(method, address, headers={"Authorization": f"Bearer {token}"}, **body)
                assert answer.status_code == (400 if is_upload else 404), route
    assert client.get("/api/tasks", headers={"Authorization": f"Bearer {token}"}).json()["items"] == []


def test_an_upload_cannot_land_in_a_task_that_took_its_name_meanwhile():
    rival = person("rival").user
    uploads.store_piece("a" * 32, "a.jsonl", 0, [b'{"tokens": ["hush"]}'])
    job = uploads.queue(
        uploads.IMPORT, "a" * 32, TaskOptions("tale", owner_id=rival.pk, must_be_new=True), {}
    )
    assert person("other").get(f"/console/imports/{job.pk}/").status_code == 404
    task = store([record("hush")])
    work()
    assert ("is taken" in Job.objects.get(pk=job.pk).error, task.items.count()) == (True, 1)


def test_a_preview_does_not_tell_of_another_teams_text(secret):
    uploads.store_piece("a" * 32, "a.jsonl", 0, [b'{"tokens": ["hush", "now"]}'])
    store([record("hush now")], "private")
    job = uploads.queue(uploads.PREVIEW, "a" * 32, TaskOptions("new", owner_id=person("rival").user.pk), {})
    work()
    assert Job.objects.get(pk=job.pk).result["notices"] == []


def test_a_secret_link_admits_until_it_is_replaced(secret, client):
    task, _ = secret
    assert [
        client.get("/play/tale/", query).status_code for query in ({"key": "é"}, {"key": task.key}, {})
    ] == [404, 200, 200]
    assert task.key in client.get("/play/tale/invite/").url
    person("owner", task, "owner").post("/console/tasks/tale/settings/", {"new_key": ""})
    assert client.get("/play/tale/").status_code == 404


def test_a_pause_lets_a_round_finish_and_deals_no_more():
    task = store([record("one"), record("two")])
    guest, owner = Guest(task, Clock()), person("owner", task, "owner")
    guest.play()
    owner.post("/console/tasks/tale/state/", {"state": "paused"})
    assert (guest.round()["phase"], guest.play()) == ("finished", {"type": "closed"})
    owner.post("/console/tasks/tale/state/", {"state": "archived"})
    assert owner.get("/console/tasks/tale/upload/").status_code == 403
    owner.post("/console/tasks/tale/state/", {"state": "open"})
    assert guest.ask(protocol.Play())["tokens"] == ["two"]


def test_a_preview_counts_for_nothing():
    task = store([record("a fox", detectors={"d": "[a fox]"})])
    guest = Guest(task, Clock())
    guest.visit.visitor = Visitor(person("owner", task, "owner").user, wants_preview=True)
    assert (guest.round("[a fox]")["result"]["outcome"], guest.view["votes"]) == ("won", False)
    assert (Judgement.objects.count(), leaderboard.top(task)) == (0, [])
    assert play_alone(task, Clock())["opponent"]["kind"] == "pipeline"


def test_a_task_keeps_an_owner():
    task = store([record("a")])
    owner, _ = person("ann", task, "owner"), person("bo")
    address = "/console/tasks/tale/settings/"
    assert "at least one owner" in owner.post(address, {"username": "ann", "remove": ""}).text
    owner.post(address, {"username": "bo", "role": "owner"})
    owner.post(address, {"username": "ann", "remove": ""})
    assert (task.members.get().user.username, owner.get(address).status_code) == ("bo", 404)
