"""Every route of the site, found from its URL patterns, so that a new one is walked without being listed."""

import re

import pytest
from django.apps import apps
from django.contrib.auth.models import User
from django.test import Client

from corpora.models import Player, Task
from corpora.results import exports, reports, runs
from corpora.revising import correcting
from game.models import Round
from research.studies import reservations
from research.studies.platforms import Arrival
from shellnouns.models import Question, Sampled
from spans import Notices, Sentence, Span
from tests.support.corpus import record, store, work
from tests.support.linking import Linker, linking_task
from tests.support.shell_nouns import demo_task
from tests.support.table import Clock, Guest
from tests.tileattack.surface import routes

pytestmark = pytest.mark.django_db(transaction=True)

# It is in every text that a user can write.
MARKUP = """<x-hush a="b">'"""
ANYONES = {
    *("", "translations.js", "api/openapi.json"),
    *(
        f"accounts/{page}/"
        for page in ("sign-up", "log-in", "log-out", "reset", "reset/sent", "me", "me/delete")
    ),
    *(
        "accounts/me/data.json",
        "accounts/me/appeals/withdraw/",
        "accounts/me/rounds/",
        "accounts/deleted/",
        "accounts/reset/<uidb64>/<token>/",
    ),
}
ANY_ACCOUNTS = {"accounts/password/", "api/tasks"}
ANY_TEAMS = {"console/", "console/tokens/", "console/upload/<slug:upload>/", "api/uploads/<upload>"}


def address(route, ids):
    return "/" + re.sub(r"<(?:\w+:)?(\w+)>", lambda name: str(ids[name[1]]), route)


@pytest.fixture
def private(settings, tmp_path):
    """A private task of each kind, with one of everything. Returns the ids of those, for each task."""
    settings.EXPORT_FOLDER, settings.UPLOAD_FOLDER = tmp_path / "exports", tmp_path / "uploads"
    nouns = demo_task()
    answer = [[0, 1, MARKUP]]
    line = {"doc": MARKUP, "tokens": [MARKUP, "ran"], "gold": answer, "annotations": {MARKUP: answer}}
    tale = store([line | {"detectors": {MARKUP: answer}}, line | {"role": "tutorial", "hint": MARKUP}])
    guest = Guest(tale, Clock(), MARKUP)
    guest.round()
    correcting.correct(tale, tale.items.latest("pk").pk, "fix", 1, MARKUP, None, Notices())
    question = Question.objects.first()
    nouns.corpus.documents.filter(sentences=question.item.sentence).update(name=MARKUP)
    sentence = question.item.sentence
    sentence.tokens[0] = MARKUP
    sentence.save()
    Sampled.objects.create(anaphor=question.anaphor, antecedent=[0, 0, 1], confidence=1)
    marked = Sentence([MARKUP, MARKUP], doc=MARKUP, gold=[Span(0, 1), Span(1, 2)])
    linking_task([marked])
    Linker().play(lambda played: {"1-2": "0-1"})
    Task.objects.update(title=MARKUP, guidelines=MARKUP, audience="link")

    ids = []
    for task in Task.objects.all():
        runs.aggregate(task)
        for name in ("dashboard", "evaluation"):
            reports.compute(task, name)
        study = task.studies.create(name=MARKUP, consent=MARKUP, platform="prolific", budget=9)
        batch = reservations.offer(study, Arrival("ann", "1")).batch
        study.submissions.update(payout=1)
        ids.append(
            {"slug": task.slug, "item_id": task.items.earliest("pk").pk, "round_id": Round.objects.get().pk}
            | {"job_id": exports.queue(task, exports.Choices(), None, refresh=False).pk, "study_id": study.pk}
            | {
                "anaphor_id": question.anaphor_id,
                "document_id": task.corpus.documents.earliest("pk").pk,
                "name": "bonuses",
                "number": 1,
                "row_id": 1,
                "import_id": task.corpus.imports.get().pk,
                "upload": "a" * 32,
                "uidb64": "MQ",
            }
            | {"key": study.key, "token": batch.token, "pass": task.judges.create(name=MARKUP).token}
        )
    work()
    return ids


def stored():
    models = (model for model in apps.get_models() if not model.__module__.startswith(("django", "axes")))
    return {model: list(model.objects.order_by("pk").values()) for model in models if model is not Player}


@pytest.mark.parametrize("who", ["stranger", "player", "researcher of another team"])
def test_an_outsider_is_refused_wherever_they_are_not_expected_and_changes_nothing(private, who):
    client, allowed, user = Client(), ANYONES, User.objects.create_user("outsider")
    if who != "stranger":
        allowed = allowed | ANY_ACCOUNTS
    if who.startswith("researcher"):
        store([record("ours")], "own").members.create(user=user, role="researcher")
        allowed = allowed | ANY_TEAMS
    before, walked = stored(), list(routes())
    assert len(walked) > 60
    for ids in private:
        for route in walked:
            for method in ("GET", "POST", "PUT") if route not in allowed else ("GET",):
                if who != "stranger":
                    client.force_login(user)
                # They know every id, but no secret.
                guessed = address(route, ids | {"key": "guess", "token": "guess"})
                page = client.generic(method, f"{guessed}?name=a", "{}", "application/json")
                is_refused = page.status_code in (401, 403, 404, 405, 410) or "/log-in/" in page.get(
                    "Location", ""
                )
                assert (is_refused or route in allowed, page.status_code < 500) == (True, True), (
                    method,
                    route,
                )
                assert "x-hush" not in page.text, (method, route)
    assert stored() == before


def test_markup_stays_text_on_every_page(private, admin_client):
    showing = set()
    for ids in private:
        for route in routes():
            for query in ({"pass": ids["pass"]},) if route == "rate/" else ({}, {"preview": ""}):
                page = admin_client.get(address(route, ids), query, follow=True)
                assert page.status_code < 500, route
                if page["Content-Type"].startswith("text/html"):
                    assert ("<x-hush" in page.text, 'a="b"' in page.text) == (False, False), route
                    assert "script-src 'self';" in page["Content-Security-Policy"]
                    showing |= {route} if "x-hush" in page.text else set()
    assert len(showing) > 25
