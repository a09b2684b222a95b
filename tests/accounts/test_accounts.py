import re
import socket

import pytest
from django.contrib.auth.models import User
from django.test import Client

from accounts import first_admin, recovery
from accounts.forms import SignUpForm
from corpora.models import Judgement, Player
from game.scores import leaderboard
from tests.support.corpus import record, store
from tests.support.table import Clock, Guest

pytestmark = pytest.mark.django_db

FORM = {"username": "wren", "password1": "tiles-all-day", "password2": "tiles-all-day"}


def test_the_first_admin_link_works_once(client):
    link = first_admin.link()
    assert client.post(link[:-3] + "/", FORM).status_code == 410
    assert client.post(link, FORM).url == "/console/"
    assert Client().post(link, FORM | {"username": "second"}).status_code == 410
    assert (User.objects.get().is_staff, first_admin.link()) == (True, None)


def test_signing_up_keeps_the_guest_and_logging_out_lets_go(client):
    store([record("a")])
    client.get("/play/tale/")
    guest = Player.objects.get()
    assert client.post("/accounts/sign-up/?next=//example.org/", FORM).url == "/"
    client.get("/play/tale/")
    assert list(Player.objects.values_list("pk", "nickname", "user__is_staff")) == [(guest.pk, "wren", False)]
    client.post("/accounts/log-out/")
    client.get("/play/tale/")
    assert Player.objects.count() == 2


def log_in(client, password, name="wren", **extra):
    return client.post("/accounts/log-in/", {"username": name, "password": password}, **extra).status_code


@pytest.mark.parametrize(("name", "typed"), [("Ana", "ana"), ("a.n+a", "A.N+A"), ("Émile", "émile")])
def test_a_name_is_the_same_in_any_case(client, name, typed):
    Client().post("/accounts/sign-up/", FORM | {"username": name})
    assert "already exists" in client.post("/accounts/sign-up/", FORM | {"username": typed}).text
    assert [log_in(client, FORM["password1"], each) for each in ("...", typed)] == [200, 302]
    assert [log_in(Client(), "guess", each) for each in (name, typed) * 3][4:] == [429, 429]


def test_a_name_that_is_taken_during_signing_up_is_refused(client):
    form = SignUpForm(FORM)
    assert form.is_valid()
    User.objects.create_user("wren")
    assert form.create_account(client.session) is None
    assert "already exists" in form.errors["username"][0]


def test_a_guest_who_has_played_is_warned_before_logging_in(client):
    task = store([record("a fox")])
    client.get("/play/tale/")
    assert "you will lose" not in client.get("/accounts/log-in/").text
    Guest(task, Clock(), player=Player.objects.get()).round("[a fox]")
    for page in ("/accounts/log-in/", recovery.reset_link(User.objects.create_user("wren"))):
        assert "you will lose" in client.get(page, follow=True).text


def set_password(client, link):
    form = client.get(link, follow=True).redirect_chain[-1][0]
    return client.post(form, {"new_password1": "a-fresh-one", "new_password2": "a-fresh-one"})


def test_guessing_is_throttled_and_an_admins_link_lets_the_owner_in(client, admin_client):
    User.objects.create_user("wren", password="tiles-all-day")
    assert [log_in(client, "guess") for _ in range(5)] == [200] * 4 + [429]
    assert log_in(client, "tiles-all-day") == 429
    assert log_in(Client(), "tiles-all-day", REMOTE_ADDR="127.0.0.2") == 302

    assert "Ask an admin" in client.get("/accounts/reset/").text
    link = admin_client.post("/console/people/", {"username": "Wren", "reset": ""}).context["link"]
    assert set_password(client, link).url == "/accounts/me/"
    assert log_in(Client(), "a-fresh-one") == 302
    assert "has been used" in Client().get(link).text


def test_a_reset_by_email_is_sent_once(client, settings, mailoutbox):
    settings.EMAIL_URL = "smtp://localhost"
    Client().post("/accounts/sign-up/", FORM | {"email": "wren@example.org"})
    for address in ("wren@example.org", "WREN@example.org", "nobody@example.org"):
        assert client.post("/accounts/reset/", {"email": address}).url == "/accounts/reset/sent/"
    (mail,) = mailoutbox
    set_password(client, re.search(r"http://\S+", mail.body)[0])
    assert log_in(Client(), "a-fresh-one") == 302
    settings.ALLOWED_HOSTS = ["*"]
    assert "Ask an admin" in client.get("/accounts/reset/").text


def test_a_reset_email_that_fails_says_so_and_can_be_asked_for_again(client, settings, mailoutbox):
    settings.EMAIL_URL, working = "smtp://localhost", settings.EMAIL_BACKEND
    User.objects.create_user("finch", "finch@example.org", "tiles-all-day")
    with socket.socket() as refusing:  # It is bound, but does not listen.
        refusing.bind(("127.0.0.1", 0))
        settings.EMAIL_HOST, settings.EMAIL_PORT = refusing.getsockname()
        settings.EMAIL_BACKEND = "django.core.mail.backends.smtp.EmailBackend"
        for address in ("finch@example.org", "unknown@example.org"):
            assert "could not be sent" in client.post("/accounts/reset/", {"email": address}).text
    settings.EMAIL_BACKEND = working
    assert client.post("/accounts/reset/", {"email": "finch@example.org"}).url == "/accounts/reset/sent/"
    assert len(mailoutbox) == 1


@pytest.mark.parametrize("signs_up", [True, False])
def test_a_player_takes_their_data_and_leaves_only_their_marks(client, signs_up):
    task = store([record("a fox", detectors={"d": "[a fox]"}), record("a goat", detectors={"d": "[a goat]"})])
    client.get("/play/tale/")
    player = Player.objects.get()
    guest = Guest(task, Clock(), player=player)
    guest.round("[a fox]")
    if signs_up:
        client.post("/accounts/sign-up/", FORM)
        assert "not your password" in client.post("/accounts/me/delete/", {"password": "guess"}).text
    data = client.get("/accounts/me/data.json").json()
    assert ("account" in data, data["judgements"][0]["spans"]) == (signs_up, [[0, 2, ""]])
    assert [move["action"] for move in data["rounds"][0]["moves"]] == ["mark", "done"]

    farewell = client.post("/accounts/me/delete/", {"password": FORM["password1"]}, follow=True)
    assert "have been deleted" in farewell.text
    left = Judgement.objects.get().player
    assert (left.pk, left.nickname, left.pseudonym == player.pseudonym) == (player.pk, "", False)
    guest.round("[a goat]")  # On a socket that was still open.
    assert (User.objects.count(), leaderboard.top(task), client.get("/accounts/me/data.json").json()) == (
        0,
        [],
        {},
    )


def test_the_only_admin_stays(admin_client):
    assert "only admin" in admin_client.post("/accounts/me/delete/", {"password": "password"}).text
