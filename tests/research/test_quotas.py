"""Twenty at once, each on a database connection of their own. CI runs these on Postgres too."""

import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from datetime import timedelta
from decimal import Decimal

import pytest
from django.db import connection
from django.utils import timezone

from corpora.crowd import assignments, experts, rulings, suspects
from corpora.items.loading import load_items
from corpora.models import Assignment, Batch, Item, Judgement, Task
from game.models import Seat
from research.models import Worker
from research.studies import reservations
from spans import InputError
from tests.support.consistency import check_counts
from tests.support.nuisance import INSTANT, Crowd, first_three
from tests.support.studies import RIGHT, WRONG, PaidWorker, study
from tests.support.table import Clock, Guest

pytestmark = pytest.mark.django_db(transaction=True)

CROWD = 20


def at_once(work):
    gate = threading.Barrier(CROWD)

    def run(number):
        try:
            gate.wait()
            return work(number)
        finally:
            connection.close()

    with ThreadPoolExecutor(CROWD) as pool:
        return list(pool.map(run, range(CROWD)))


def counted():
    return Counter(
        Judgement.objects.filter(left_out=False, item__role="evaluation").values_list("item", flat=True)
    )


@pytest.mark.parametrize("policy", ["fixed", "adaptive"])
def test_thirty_judgements_are_wanted_and_thirty_are_made(policy):
    pilot = study(others=10, wanted=3, qualifying=0, first_size=1)
    Task.objects.update(policy=policy)
    workers = [PaidWorker(pilot, f"w{number}") for number in range(CROWD)]
    for worker in workers:
        worker.agree()
    Batch.objects.update(size=10)
    at_once(lambda number: workers[number].work())
    assert list(counted().values()) == [3] * 10
    assert (Task.objects.get().judgements_collected, Assignment.objects.count()) == (30, 0)


def test_a_study_never_passes_its_budget():
    pilot = study(qualifying=0, first_size=1, fee_percent=25, budget=Decimal("5.99"))
    done = at_once(lambda number: PaidWorker(pilot, f"w{number}").work())
    assert (sum(map(bool, done)), reservations.committed(pilot)) == (7, Decimal("5.25"))


def test_a_rush_is_not_paid_for_work_that_is_not_there():
    pilot = study(others=3, wanted=2, qualifying=0)
    at_once(lambda number: PaidWorker(pilot, f"w{number}").agree())
    assert Batch.objects.filter(state="working").count() == 2


def test_one_person_in_twenty_tabs_has_one_place():
    pilot = study()
    at_once(lambda _: PaidWorker(pilot).agree())
    assert (Worker.objects.count(), Batch.objects.count(), reservations.committed(pilot)) == (
        1,
        1,
        Decimal("0.60"),
    )


def test_abandoned_leases_return_and_late_answers_do_not_overfill():
    pilot = study(others=10, wanted=2, qualifying=0, first_size=1)
    guests = []
    for number in range(CROWD):
        worker = PaidWorker(pilot, f"w{number}")
        worker.agree()
        guests.append(worker.sit())
        guests[-1].play()
    assert Assignment.objects.count() == CROWD
    assignments.release_expired(timezone.now() + timedelta(hours=1))
    Batch.objects.update(active_at=timezone.now() - timedelta(hours=1))
    at_once(lambda n: guests[n].finish(RIGHT) if n % 2 else PaidWorker(pilot, f"new{n}").work())
    assert max(counted().values()) == 2


def test_many_losing_trust_at_once_leave_the_counts_true():
    pilot = study(others=12, checks=6, wanted=10, qualifying=0, first_size=6)
    workers = [PaidWorker(pilot, f"w{number}") for number in range(CROWD)]
    for worker in workers:
        worker.agree()
    Batch.objects.update(size=12)
    Task.objects.update(check_share=0.35, second_chance=False)
    at_once(lambda number: workers[number].work(WRONG if number % 2 else RIGHT))
    assert pilot.task.trusts.filter(state="stopped").count() > 3
    check_counts(pilot.task)
    assert counted() == +Counter(dict(Item.objects.in_play().values_list("pk", "claims")))
    assert max(counted().values()) <= 10


def test_twenty_volunteers_at_once_pair_off_and_fill_no_item_past_its_number():
    task = study(others=4, checks=0, wanted=4).task
    Task.objects.update(audience="anyone")
    clock = Clock()
    guests = [Guest(task, clock) for _ in range(CROWD)]
    at_once(lambda number: guests[number].play())
    assert {guest.look()["opponent"]["kind"] for guest in guests} == {"human"}
    assert (Seat.objects.count(), Seat.objects.filter(votes=True).count()) == (CROWD, 16)
    at_once(lambda number: guests[number].finish(RIGHT))
    assert list(counted().values()) == [4] * 4


def test_two_who_ask_at_the_same_moment_always_meet():
    task, gate = study(others=30, checks=0).task, threading.Barrier(2)
    Task.objects.update(audience="anyone")

    def ask(guest):
        gate.wait()
        guest.play()
        connection.close()

    for _ in range(15):
        guests = [Guest(task, Clock()) for _ in range(2)]
        with ThreadPoolExecutor(2) as pool:
            list(pool.map(ask, guests))
        assert Seat.objects.filter(player__in=[guest.player for guest in guests]).count() == 2


def test_counts_stay_true_while_scripts_play_and_an_owner_and_workers_deal_with_them():
    crowd = Crowd(24, wanted=6)
    scripts = [crowd.play(first_three, 10, INSTANT) for _ in range(4)]
    suspects.review(crowd.task)

    def act(number):
        task, player = crowd.task, scripts[number % 4].player
        if number < 8:
            guest = Guest(task, clock := Clock(), player=player if number < 4 else None)
            for _ in range(6):
                clock.advance(5)
                if guest.play().get("phase") == "playing":
                    guest.finish("[a b c]")
        elif number < 12:
            with suppress(InputError):  # Another has just ruled on the group.
                rulings.undo(task, rulings.rule(task, "fast", excludes=number % 2 == 0).pk)
        elif number < 14:
            for is_expert in (True, False):
                experts.set_expert(task, player, is_expert)
        else:
            for group in ("blind:all", None):
                results = [
                    (each, dict.fromkeys(each.judgement_ids if group else (), group))
                    for each in load_items(task)
                ]
                suspects.store_discounts(task, results)
                suspects.review(task)

    at_once(act)
    check_counts(crowd.task)
    suspects.review(crowd.task)
    assert suspects.of(crowd.task).filter(suspect="fast").count() >= 40
