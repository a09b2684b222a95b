"""What a newcomer meets: a borrowed tutorial, no headings, and solo rounds that pay later."""

import pytest

from corpora.models import Corpus, Enrolment, Player, Task
from game import tutorial
from game.rounds.headings import is_trivial
from game.scores import settling
from tests.support.corpus import record, store
from tests.support.table import Guest, play_alone

pytestmark = pytest.mark.django_db

RIGHT, OFFER = "[A fox] met [the goat] .", "Try the short tutorial"


@pytest.mark.parametrize(
    ("text", "trivial"),
    [
        ("Chapter 1 .", True),
        ("CHAPTER I . Down the Rabbit - Hole .", True),
        ("Early life and first marriage", True),
        ("“ Oh , no ! ”", True),
        ("第 一 章 狐 狸", True),
        ("“ Alice met the White Rabbit by a river . ”", False),
        ("狐 狸 看 见 山 羊 。", False),
        ("the cat in the hat slept", False),
    ],
)
def test_headings_and_tiny_sentences_are_trivial(text, trivial):
    assert is_trivial(text.split()) == trivial


@pytest.mark.parametrize("policy", Task.Policy.values)
def test_trivial_sentences_wait_until_the_first_set_is_over(clock, policy):
    headings = [record(f"Chapter {n} .") for n in range(3)]
    task = store([*headings, *(record(f"The fox number {n} slept well .") for n in range(7))])
    Task.objects.update(policy=policy)
    guest, firsts = Guest(task, clock), []
    while guest.play()["type"] == "round":
        firsts.append(guest.finish()["tokens"][0])
    assert (firsts[:5], firsts.count("Chapter")) == (["The"] * 5, 3)


def test_a_newcomer_gets_a_heading_if_nothing_else_needs_their_vote(clock):
    task = store([record("Chapter 1 ."), record(RIGHT, players=[RIGHT])], judgements_wanted=1)
    assert Guest(task, clock).play()["tokens"][0] == "Chapter"


def english_task(**options):
    store([record(RIGHT)] * 6, **options)
    Corpus.objects.update(language="en")
    return Task.objects.get()


def test_the_demos_tutorial_is_offered_until_it_is_over(client):
    task = english_task()
    page = client.get("/play/tale/").text
    assert ("data-socket" in page, OFFER in page) == (True, True)
    assert "Captain" in client.get("/play/tale/tutorial/").text
    advice = client.get("/play/tale/tutorial/0/", {"start": 1, "end": 2}).json()
    assert (advice["kind"], client.get("/play/tale/tutorial/6/").status_code) == ("bare-noun", 404)
    for fields, state in [
        ({"begun": ""}, None),
        ({}, False),
        ({"finished": ""}, True),
        ({"begun": ""}, True),
    ]:
        client.post("/play/tale/tutorial/", fields)
        assert Enrolment.objects.get().finished_tutorial is state
        assert (OFFER in client.get("/play/tale/").text) == (state is None)
    task.overlap = "flat"
    assert len(tutorial.steps(task)) == 3


def test_the_offer_ends_with_the_first_set_and_needs_english_noun_phrases(client, clock):
    task = english_task()
    for model, change in [(Task, {"labels": ["PER"]}), (Corpus, {"language": "fr"})]:
        before = model.objects.values(*change).get()
        model.objects.update(**change)
        assert OFFER not in client.get("/play/tale/").text
        model.objects.update(**before)
    guest = Guest(task, clock, player=Player.objects.get())
    for _ in range(5):
        assert OFFER in client.get("/play/tale/").text
        guest.round()
    assert OFFER not in client.get("/play/tale/").text


def test_the_points_of_a_solo_round_arrive_with_a_consensus(client, clock):
    task = store([record(RIGHT)])
    client.get("/play/tale/")
    guest = Guest(task, clock, player=Player.objects.get())
    assert guest.round(RIGHT)["you"]["points"] == 0
    guest.leave()
    for _ in range(2):
        assert "Points to come" in client.get("/accounts/me/").text
        play_alone(task, clock, RIGHT)
        settling.settle_due()
    assert "4 points have arrived" in client.post("/play/tale/between-rounds/").text
    assert "<bdi>4</bdi> points" in client.get("/accounts/me/rounds/").text
