"""What becomes of a batch's money and answers, and what its worker and the researcher read of it."""

from decimal import Decimal
from importlib import import_module

import pytest
from django.apps import apps

from corpora.crowd import trust
from corpora.models import Batch, Judgement, Task, Trust
from research.models import Study, Submission
from research.studies import payouts, reservations
from tests.support.studies import RIGHT, WRONG, PaidWorker, go_idle, study

pytestmark = pytest.mark.django_db(transaction=True)

STUDIES = "/console/tasks/tale/studies/"


def page_of(pilot):
    return f"{STUDIES}{pilot.pk}/"


def begun(pilot, name="ann"):
    worker = PaidWorker(pilot, name)
    worker.agree()
    worker.sit().round(RIGHT)
    return worker


def used():
    return Judgement.objects.filter(left_out=False).count()


@pytest.mark.parametrize("sign_of_life", ["a page", "a mark", "a tap"])
def test_a_worker_who_is_back_keeps_their_place(sign_of_life):
    pilot = study(budget=Decimal("0.60"), qualifying=0)
    worker = PaidWorker(pilot)
    worker.agree()
    guest = worker.sit()
    guest.play()
    go_idle()
    if sign_of_life == "a page":
        worker.open()
    elif sign_of_life == "a mark":
        guest.mark(RIGHT)
    else:
        assert worker.client.post(f"{worker.address}active/").status_code == 204
    assert ("are taken" in PaidWorker(pilot, "bo").agree().text, worker.batch.state) == (True, "working")


def test_a_worker_stopped_by_the_checks_is_told_so_and_paid(admin_client):
    pilot = study(checks=8, qualifying=0, first_size=9)
    Task.objects.update(check_share=1, second_chance=False)
    pilot.task.refresh_from_db()
    worker = PaidWorker(pilot)
    assert len(worker.work(WRONG)) == 5
    assert all(words in worker.open().text for words in ("had a known answer", "will not be used", "DONE"))
    shown = admin_client.get(page_of(pilot))
    assert ("Stopped by the checks" in shown.text, shown.context["spent"]) == (True, Decimal("0.60"))


def test_an_excluded_worker_is_told_so_and_paid_even_before_their_first_answer(admin_client):
    pilot = study(screened_out_code="OUT")
    worker = PaidWorker(pilot)
    worker.agree()
    trust.exclude(pilot.task, worker.batch.player)
    assert all(words in worker.open().text for words in ("researcher has ended your part", "cc=DONE"))
    assert "Excluded" in admin_client.get(page_of(pilot)).text


def test_a_screen_out_costs_what_the_platform_pays_for_it(admin_client):
    pilot = study(screened_out_code="OUT", screened_out_pay=Decimal("0.10"), fee_percent=50)
    PaidWorker(pilot, "ann").work(RIGHT)
    PaidWorker(pilot, "bo").work(WRONG)
    shown = admin_client.post(page_of(pilot), {"lists": ""}, follow=True)
    assert ("Approvals</a> (0.40) for 1" in shown.text, payouts.approvals(pilot, 1)) == (True, "ann-1\n")
    assert shown.context["spent"] == Decimal("0.90") + Decimal("0.45")


def test_a_budget_below_one_batch_is_refused(admin_client):
    study()
    terms = {field.name: field.value() or "" for field in admin_client.get(f"{STUDIES}new/").context["form"]}
    terms |= {"name": "Small", "pay": "1.00", "bonus": "0.50", "fee_percent": 20}
    assert (
        "One first batch costs 1.80" in admin_client.post(f"{STUDIES}new/", terms | {"budget": "1.79"}).text
    )
    assert admin_client.post(f"{STUDIES}new/", terms | {"budget": "1.80"}).status_code == 302


def test_an_idle_batch_is_released_and_can_then_be_paid_as_it_is(admin_client):
    pilot = study(qualifying=0)
    worker, pay = begun(pilot), {"pay": Submission.objects.get().pk}
    assert "its worker is back" in admin_client.post(page_of(pilot), pay, follow=True).text
    reservations.set_open(pilot, False)
    go_idle()
    admin_client.post(page_of(pilot), {"release": ""})
    assert (reservations.committed(pilot), used(), Judgement.objects.count()) == (0, 0, 1)
    assert worker.client.post(f"{worker.address}active/").status_code == 409

    trust.include(pilot.task, worker.batch.player)
    Study.objects.update(budget=Decimal("0.50"))
    assert "needs 0.10 USD more" in admin_client.post(page_of(pilot), pay, follow=True).text
    assert (worker.batch.state, used()) == ("abandoned", 0)

    Study.objects.update(budget=1)
    for _ in range(2):
        admin_client.post(page_of(pilot), pay)
    assert (reservations.committed(pilot), used(), "cc=DONE" in worker.open().text) == (
        Decimal("0.60"),
        1,
        True,
    )


def test_a_stored_mechanical_turk_study_opens_but_no_new_one_is_offered(admin_client):
    pilot = study(qualifying=0)
    worker = PaidWorker(pilot, "A1", "3X")
    worker.work()
    Study.objects.update(platform="mturk")
    Submission.objects.update(hit_id="H1")
    assert "Mechanical Turk has closed" in admin_client.post(page_of(pilot), {"lists": ""}, follow=True).text
    assert admin_client.get(f"{page_of(pilot)}approvals-1.csv").text.splitlines()[1] == "3X,H1,A1,x"
    for page in (worker.open(), PaidWorker(pilot, workerId="A2", assignmentId="4Y").page):
        assert (page.status_code, "Mechanical Turk has closed" in page.text) == (200, True)
    assert "platform=mturk" not in admin_client.get(STUDIES).text
    assert "has closed" in admin_client.get(f"{STUDIES}new/?platform=mturk", follow=True).text


def test_an_upgrade_says_why_the_stored_batches_ended():
    pilot = study(qualifying=0, fee_percent=33)
    players = [begun(pilot, name).batch.player for name in ("ann", "bo", "cy", "di")]
    Batch.objects.update(state="finished")
    Batch.objects.filter(player=players[3]).update(done=3)
    for player, lapsed_on_score in zip(players, (True, False), strict=False):
        Trust.objects.create(task=pilot.task, player=player, state="stopped", lapsed_on_score=lapsed_on_score)
    Submission.objects.update(screened_out_cost=0)
    for name in (
        "corpora.migrations.0014_fill_states_of_batches",
        "research.migrations.0004_fill_screened_out_costs",
    ):
        import_module(name).fill(apps, None)
    assert [each.state for each in Batch.objects.order_by("pk")] == [
        "stopped",
        "excluded",
        "cut-short",
        "finished",
    ]
    assert {each.screened_out_cost for each in Submission.objects.all()} == {Decimal("0.27")}
