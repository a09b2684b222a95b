"""Tokens, leaving a team, dismissing a training, and what the console calls things."""

import pytest
from django.contrib.auth.models import User
from django.contrib.sessions.models import Session

from corpora.crowd import trust
from corpora.models import Detector, Job, Player, Task
from corpora.results import reports
from corpora.voters import training
from research.models import Token
from tests.support.corpus import record, store
from tests.support.table import Clock, Guest

pytestmark = pytest.mark.django_db(transaction=True)

CONSOLE, TOKENS = "/console/tasks/tale", "/console/tokens/"


def test_a_reload_makes_no_second_token_and_shows_the_secret_no_more(admin_client):
    made = admin_client.post(TOKENS, {"name": "script"}, follow=True)
    secret = made.context["secret"]
    assert (made.redirect_chain, Token.holder_of(secret).username) == ([(TOKENS, 302)], "admin")
    assert (secret in admin_client.get(TOKENS).text, Token.objects.count()) == (False, 1)
    assert secret not in str(Session.objects.get().get_decoded())


def test_a_new_token_is_not_shown_to_the_next_account_in_the_browser(admin_client):
    admin_client.post(TOKENS, {"name": "script"})
    admin_client.force_login(User.objects.create_user("bo", is_staff=True))
    assert admin_client.get(TOKENS).context["secret"] is None


@pytest.mark.parametrize("has_token", [True, False])
def test_an_owner_who_leaves_their_only_task_can_still_revoke_their_token(client, has_token):
    task, ann = store([record("a")]), User.objects.create_user("ann")
    for user in (ann, User.objects.create_user("bo")):
        task.members.create(user=user, role="owner")
    client.force_login(ann)
    if has_token:
        Token.issue(ann, "script")
    left = client.post(f"{CONSOLE}/settings/", {"username": "ann", "remove": ""}, follow=True)
    assert (left.status_code, "Revoke" in left.text) == (200, has_token)
    if has_token:
        assert TOKENS in client.get("/accounts/me/").text
        client.post(TOKENS, {"name": "another"})
        assert client.post(TOKENS, {"revoke": Token.objects.get().pk}, follow=True).status_code == 200
    assert not Token.objects.exists()


def test_a_dismissed_training_leaves_no_detector(admin_client):
    task = store([record(f"[a fox] n{n}", gold=True, role="training") for n in range(20)])
    Detector.objects.create(task=task, name="left-by-an-old-release", kind="bilstm", source="gold")
    job = training.queue(task, "bilstm", "gold").job
    for state, shown in (("queued", ["bilstm-1"]), ("failed", []), ("failed", [])):
        Job.objects.filter(pk=job.pk).update(state=state)
        admin_client.post(f"{CONSOLE}/retry/", {"job": job.pk, "dismiss": ""})
        assert [row.name for row in admin_client.get(f"{CONSOLE}/detectors/").context["detectors"]] == shown
    assert training.queue(task, "bilstm", "gold").name == "bilstm-1"


def test_sentences_are_filtered_by_the_role_of_their_gold(admin_client):
    roles = {"checks": "check", "tutorial": "tutorial", "evaluation": "evaluation", "training": "training"}
    store([record("none"), *(record(f"[{role}]", gold=True, role=role) for role in roles.values())])
    for name, role in roles.items():
        found = admin_client.get(f"{CONSOLE}/sentences/", {"show": name}).context["found"]
        assert [item.sentence.text.strip() for item in found.items] == [role]


def test_the_badge_tells_who_stopped_a_player(admin_client):
    task = store([record(f"[a fox] met [the goat] n{n}", gold=True, role="check") for n in range(5)])
    Task.objects.update(second_chance=False)
    guest = Guest(task, Clock())
    for _ in range(5):
        guest.round("a [fox met]")
    reports.compute(task, "dashboard")
    assert ">stopped by the checks<" in admin_client.get(f"{CONSOLE}/annotators/").text
    trust.exclude(task, Player.objects.get())
    assert ">excluded<" in admin_client.get(f"{CONSOLE}/annotators/").text


def test_the_dashboard_says_that_it_counts_the_sentences_in_play(admin_client):
    store([record("one"), record("[two]", gold=True, role="check")])
    assert "<dt>Sentences in play</dt><dd>1</dd>" in admin_client.get(f"{CONSOLE}/").text
