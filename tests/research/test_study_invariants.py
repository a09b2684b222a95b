"""Workers come, go and return while an owner changes a study, in any order. The money must stay right."""

import csv
import os
from collections import Counter, defaultdict
from contextlib import suppress
from decimal import Decimal

import pytest
from django.contrib.auth.models import User
from django.db import transaction
from django.test import Client
from hypothesis import Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, rule, run_state_machine_as_test

from corpora.crowd import trust
from corpora.models import Batch, Judgement, Task
from game.rules import Refusal
from research.models import Submission
from tests.support.consistency import check_counts, check_trust
from tests.support.studies import RIGHT, WRONG, PaidWorker, go_idle, study

tabs = st.sampled_from([("ann", "ann-1"), ("ann", "ann-2"), ("bo", "bo-1"), ("cy", "cy-1"), ("di", "di-1")])
TERMS = [
    *[{"budget": each} for each in ("0.80", "1.70", "5")],
    *[{"pay": "0.75"}, {"bonus": "0"}, {"fee_percent": 0}, {"screened_out_code": ""}],
]
reached = Counter()


class Study(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.undo_everything = transaction.savepoint()
        terms = {
            "qualifying": 1,
            "first_size": 2,
            "later_size": 2,
            "fee_percent": 33,
            "budget": Decimal("1.70"),
        }
        self.study = study(screened_out_code="OUT", screened_out_pay=Decimal("0.10"), **terms)
        self.page, self.owner = f"/console/tasks/tale/studies/{self.study.pk}/", Client()
        self.owner.force_login(User.objects.create_superuser("owner"))
        self.workers, self.open_tabs, self.states = {}, {}, {}
        self.made_in = defaultdict(set)  # The judgements of each batch, as seen from outside.

    def teardown(self):
        transaction.savepoint_rollback(self.undo_everything)

    @rule(tab=tabs)
    def arrive(self, tab):
        worker = self.workers[tab] = PaidWorker(self.study, *tab)
        worker.agree()
        self.open_tabs[tab] = worker.sit()
        self.open_tabs[tab].play()

    @rule(tab=tabs, answer=st.sampled_from([RIGHT, RIGHT, WRONG]), rounds=st.integers(1, 3))
    def answer_in_the_open_tab(self, tab, answer, rounds):
        if tab not in self.workers:
            self.arrive(tab)
        guest, before = self.open_tabs[tab], set(Judgement.objects.values_list("pk", flat=True))
        for _ in range(rounds):
            with suppress(Refusal):
                if guest.view["type"] == "round":
                    guest.finish(answer)
            guest.play()
        self.made_in[self.workers[tab].batch.pk] |= (
            set(Judgement.objects.values_list("pk", flat=True)) - before
        )

    @rule()
    def let_everyone_idle(self):
        go_idle()

    @rule(button=st.sampled_from([{"lists": ""}, {"release": ""}, {"open": "no"}, {"open": "yes"}]))
    def press(self, button):
        assert self.owner.post(self.page, button).status_code == 302

    @rule(tab=tabs)
    def pay_unfinished(self, tab):
        if tab in self.workers:
            self.press({"pay": self.workers[tab].batch.submission.pk})

    @rule(tab=tabs, change=st.sampled_from([trust.exclude, trust.include]))
    def exclude_or_include(self, tab, change):
        if tab in self.workers:
            change(self.study.task, self.workers[tab].batch.player)

    @rule(change=st.sampled_from(TERMS))
    def change_the_terms(self, change):
        form = self.owner.get(f"{self.page}terms/").context["form"]
        self.owner.post(f"{self.page}terms/", {field.name: field.value() for field in form} | change)

    @invariant()
    def work_that_is_used_is_paid_for(self):
        for batch in Batch.objects.exclude(state__in=Batch.FUNDED):
            assert not Judgement.objects.filter(pk__in=self.made_in[batch.pk], left_out=False)
            reached.update(unpaid_work=bool(self.made_in[batch.pk]))
        check_trust(task := Task.objects.get())
        check_counts(task)

    @invariant()
    def the_budget_is_never_passed_and_the_totals_equal_the_files(self):
        shown = self.owner.get(self.page).context
        assert shown["spent"] + shown["reserved"] <= shown["study"].budget
        assert shown["spent"] == sum(round(each["total"], 2) for each in shown["payouts"])
        pay = dict(Submission.objects.values_list("platform_id", "pay"))
        for totals in (each for each in shown["payouts"] if each["payout"]):
            approvals, bonuses = (
                list(
                    csv.reader(self.owner.get(f"{self.page}{name}-{totals['payout']}.csv").text.splitlines())
                )
                for name in ("approvals", "bonuses")
            )
            assert (totals["approvals"], totals["bonuses"]) == (len(approvals), len(bonuses))
            assert round(totals["approved"], 2) == sum(pay[row[0]] for row in approvals)
            assert round(totals["in_bonuses"], 2) == sum(Decimal(row[1]) for row in bonuses)
            reached.update(lists=1)

    @invariant()
    def an_ended_batch_never_changes(self):
        for pk, state in Batch.objects.values_list("pk", "state"):
            before = self.states.setdefault(pk, state)
            assert before == state or before not in Batch.ENDED
            self.states[pk] = state


@pytest.mark.django_db
def test_used_work_is_paid_the_budget_holds_and_totals_equal_files():
    scripted, ann, bo = Study(), ("ann", "ann-1"), ("bo", "bo-1")
    for step in (
        lambda: scripted.answer_in_the_open_tab(ann, RIGHT, 2),
        lambda: scripted.answer_in_the_open_tab(bo, WRONG, 1),
        scripted.let_everyone_idle,
        lambda: scripted.press({"release": ""}),
        lambda: scripted.answer_in_the_open_tab(ann, RIGHT, 1),
        lambda: scripted.pay_unfinished(ann),
        lambda: scripted.press({"lists": ""}),
    ):
        step()
        scripted.work_that_is_used_is_paid_for()
        scripted.the_budget_is_never_passed_and_the_totals_equal_the_files()
    scripted.teardown()
    examples = int(os.environ.get("EXAMPLES", 8))
    run_state_machine_as_test(
        Study, settings=settings(max_examples=examples, stateful_step_count=25, phases=[Phase.generate])
    )
    assert all(reached[name] for name in ("unpaid_work", "lists"))
