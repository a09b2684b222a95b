"""A form that is sent twice, by a double tap or a reload, is carried out once."""

import re
from concurrent.futures import ThreadPoolExecutor
from copy import deepcopy

import pytest
from django.contrib.auth.models import User
from django.db import connection
from django.test import Client

from corpora.models import Player, Task
from research.models import Token
from tests.support.corpus import record, store

pytestmark = pytest.mark.django_db

SIGN_UP = {"username": "wren", "password1": "tiles-all-day", "password2": "tiles-all-day"}


@pytest.fixture
def browser():
    return Client(enforce_csrf_checks=True)


def filled_in(browser, page, **fields):
    token = re.search(r'name="csrfmiddlewaretoken" value="(\w+)"', browser.get(page).text)[1]
    return fields | {"csrfmiddlewaretoken": token}


def twin_of(browser):
    """The same browser as it is now. It never gets the answers to what the original sends later."""
    twin = Client(enforce_csrf_checks=True)
    twin.cookies = deepcopy(browser.cookies)
    return twin


def name_of(browser):
    return browser.get("/accounts/me/data.json").json().get("account", {}).get("username")


@pytest.mark.django_db(transaction=True)
def test_signing_up_twice_at_once_makes_one_account_and_keeps_the_guest(browser):
    store([record("a")])
    browser.get("/play/tale/")
    form = filled_in(browser, "/accounts/sign-up/", **SIGN_UP)
    twins = [twin_of(browser) for _ in range(3)]

    def send(twin):
        try:
            return twin.post("/accounts/sign-up/", form).status_code
        finally:
            connection.close()

    with ThreadPoolExecutor(len(twins)) as pool:
        assert list(pool.map(send, twins)) == [302] * 3
    assert twins[0].post("/accounts/sign-up/", form).status_code == 302  # Now with the new cookies.
    assert (list(map(name_of, twins)), Player.objects.get().nickname) == (["wren"] * 3, "wren")


def test_changing_a_password_twice_leaves_its_owner_logged_in(browser):
    browser.force_login(User.objects.create_user("wren", password="the-old-one"))
    new = {"old_password": "the-old-one", "new_password1": "a-fresh-one", "new_password2": "a-fresh-one"}
    form = filled_in(browser, "/accounts/password/", **new)
    for each in (browser, twin_of(browser), browser):
        assert (each.post("/accounts/password/", form).url, name_of(each)) == ("/accounts/me/", "wren")


def test_another_browser_never_gets_the_answer(browser):
    form, stranger = filled_in(browser, "/accounts/sign-up/", **SIGN_UP), Client(enforce_csrf_checks=True)
    browser.post("/accounts/sign-up/", form)
    stranger.get("/accounts/sign-up/")
    assert (stranger.post("/accounts/sign-up/", form).status_code, name_of(stranger)) == (403, None)


def test_what_is_meant_twice_is_done_twice(browser, admin_user):
    store([record("a")])
    browser.force_login(admin_user)
    for _ in range(2):
        form = filled_in(browser, "/console/tokens/", name="laptop")
        assert [browser.post("/console/tokens/", form).status_code for _ in range(2)] == [302, 302]
    assert Token.objects.count() == 2
    for state in ("paused", "open", "paused"):
        browser.post("/console/tasks/tale/state/", form | {"state": state})
        assert Task.objects.get().state == state


def test_a_repeated_wrong_password_counts_each_time(browser):
    form = filled_in(browser, "/accounts/log-in/", username="wren", password="guess")
    assert [browser.post("/accounts/log-in/", form).status_code for _ in range(5)] == [200] * 4 + [429]
