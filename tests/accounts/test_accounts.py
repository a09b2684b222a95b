import pytest
from django.contrib.auth.models import User
from django.test import Client

from accounts import first_admin
from corpora.models import Player
from tests.support.corpus import record, store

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
