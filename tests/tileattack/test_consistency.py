"""People play and an owner changes things, in any order. Everything derived must match a recomputation.

Add each new operation on a task as a rule here. Set EXAMPLES in the environment for a longer search.
"""

import json
import os
import random
from collections import Counter
from contextlib import suppress
from itertools import count
from unittest.mock import patch
from urllib.parse import urlencode

import pytest
from django.contrib.auth.models import User
from django.db import transaction
from django.forms.models import model_to_dict
from django.test import Client
from django.utils import timezone
from hypothesis import Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)

from corpora.crowd import appeals, assignments, colleagues, experts, haste, rulings, suspects, trust
from corpora.jobs import running
from corpora.models import Appeal, Detector, EarlierJudgement, Item, Judgement, Player, Sentence, Task, Trust
from corpora.results import adjudication, changes, queues, updates
from corpora.revising import duplicates, removing, undoing
from corpora.voters import modes
from game import tutorial
from game.rules import Refusal
from research.console.settings_views import TaskForm
from spans import InputError, Notices, Span, matching
from tests.support.consistency import (
    check_counts,
    check_everything,
    check_updated_silver,
    is_check,
    is_in_play,
    let_workers_finish,
)
from tests.support.corpus import add, lines_of, marks, record, store
from tests.support.large import shrink_limits
from tests.support.table import Clock, Guest
from tests.support.workbench import Annotator

CONSOLE = "/console/tasks/tale"
RIGHT, WRONG = "[a fox] met [the goat]", "a [fox met] the goat"
answers = st.sampled_from(
    [RIGHT, WRONG, "[a fox] met the goat", "[a [fox]] met [the goat]", "a fox met the goat"]
)
guests, indexes = st.integers(0, 3), st.integers(0, 99)
LABELS = st.sampled_from("ABC")
SETTINGS = {
    "judgements_wanted": [1, 2, 4],
    "policy": ["fixed", "adaptive", "story"],
    "confidence": [0.5, 0.95],
    "overlap": ["flat", "nested", "crossing"],
    "trust_bar": [0, 0.3, 0.9],
    "second_chance": [True, False],
}
CORRECTIONS = [
    *[("split", 2, ""), ("split", 4, ""), ("join", 0, ""), ("join-tokens", 0, ""), ("join-tokens", 1, "")],
    *[("split-token", 1, "f ox"), ("fix", 1, "vixen"), ("fix", 2, "had met"), ("delete", 0, "")],
]
LAYERS = [
    {"gold": [[0, 1, ""]]},
    {"gold": [], "role": "check"},
    {"annotations": {"p0": [[0, 1, ""]], "late": []}},
    {"detectors": {"d": [[0, 1, "", 0.7]]}},
]
reached = Counter()


class Site(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.undo_everything = transaction.savepoint()
        self.clock, self.numbers, self.owner = Clock(), count(), Client()
        self.owner.force_login(User.objects.create_superuser("owner"))

    def teardown(self):
        try:
            if Task.objects.exists():
                self.refresh()
                self.delete_the_task()
        finally:
            transaction.savepoint_rollback(self.undo_everything)

    @property
    def task(self):
        return Task.objects.get()

    def item(self, index):
        """Even a replaced one, as a stale page can name it."""
        items = list(self.task.items.exclude(status="removed").order_by("pk"))
        return items[index % len(items)]

    def stored_line(self, index):
        lines = lines_of(self.task)
        return {name: lines[index % len(lines)][name] for name in ("doc", "sent", "tokens")}

    def take_back(self, page, loss):
        """No more judgements go than were announced. Fewer may, as an undo restores what was replaced."""
        before, is_archived = self.task.judgements_stored, self.task.state == "archived"
        answer = self.owner.post(f"{CONSOLE}/{page}", {"judgements": loss.judgements})
        assert answer.status_code == (403 if is_archived else 302)
        assert before - self.task.judgements_stored <= (0 if is_archived else loss.judgements)

    def post(self, page, **fields):
        is_archived = self.task.state == "archived"
        assert self.owner.post(f"{CONSOLE}/{page}/", fields).status_code in (
            (403,) if is_archived else (302, 400)
        )

    def line(self, **fields):
        return record(f"{RIGHT} n{next(self.numbers)}", **fields)

    @initialize(policy=st.sampled_from(SETTINGS["policy"]))
    def make_the_task(self, policy):
        lines = [self.line(gold=True, role="check") for _ in range(5)]
        lines += [
            self.line(),
            self.line(),
            self.line(detectors={"d": RIGHT}),
            self.line(players=[RIGHT, RIGHT]),
        ]
        task = store(lines, judgements_wanted=2)
        Task.objects.update(check_share=0.5, policy=policy)
        colleagues.change_settings(task, suggestions="always")
        self.annotator = Annotator(task, "colleague")
        self.guests = [Guest(task, self.clock) for _ in range(4)]
        for seed, guest in enumerate(self.guests):
            guest.visit.rng = random.Random(seed)
            guest.view = {}
        # One has already failed the checks, which few random sequences would be long enough for.
        self.play(0, WRONG, rounds=5, withdraws=False)
        self.play(1, RIGHT, rounds=7, withdraws=False)

    @rule(who=guests)
    def ask_for_a_round(self, who):
        guest = self.guests[who]
        was_playing = guest.view.get("phase") in ("playing", "waiting")
        if guest.play()["type"] == "searching":
            self.clock.advance(5)
            guest.look()
        if guest.view.get("phase") == "playing" and not was_playing:
            item = self.task.seats.filter(player=guest.player).latest("pk").item
            assert is_in_play(item) or (is_check(item) and not item.retired)

    @rule(
        who=guests,
        answer=answers,
        rounds=st.sampled_from([1, 2, 7]),
        withdraws=st.booleans(),
        seconds=st.sampled_from([0, 9]),
    )
    def play(self, who, answer, rounds, withdraws, seconds=0):
        guest = self.guests[who]
        for _ in range(rounds):
            self.ask_for_a_round(who)
            if guest.view.get("phase") != "playing":
                return
            last = Span(len(guest.view["tokens"]) - 1, len(guest.view["tokens"]))
            for action in ["mark", "withdraw"] * withdraws:
                guest.move(action, last)
            for span in marks(answer):
                with suppress(Refusal):  # It is nested in a flat task, or past a corrected sentence's end.
                    guest.move("mark", span)
            self.clock.advance(seconds)
            guest.move("done")

    @rule(who=guests)
    def skip(self, who):
        if self.guests[who].view.get("phase") == "playing":
            self.guests[who].move("skip")

    @rule(who=guests)
    def appeal(self, who):
        self.play(who, WRONG, rounds=1, withdraws=False)
        seats = self.task.seats.filter(player=self.guests[who].player).exclude(marks=[])
        if seat := seats.order_by("pk").last():
            with suppress(InputError):
                appeals.make(seat.item, seat.player, Span(*seat.marks[0][:3]), timezone.now())

    @rule(index=indexes, answer=answers, action=st.sampled_from(["open", "save", "save", "unsure"]))
    def annotate_in_the_workbench(self, index, answer, action):
        """Often a sentence that the annotator has judged before, as only the first few are chosen."""
        if page := self.annotator.page():
            row = page["rows"][index % min(len(page["rows"]), 8)]
            self.annotator.send(row, answer, action, expect=(200, 409))
            reached.update(revision=EarlierJudgement.objects.exists())

    @rule()
    def let_the_leases_expire(self):
        self.clock.advance(31 * 60)
        assignments.release_expired(self.clock.now)

    @rule(who=guests)
    def do_the_tutorial(self, who):
        tutorial.enrol(self.task, self.guests[who].player, finished=True)

    @rule(
        players=st.lists(answers, max_size=3),
        role=st.sampled_from([None, "evaluation", "training", "check", "adjudicated", "tutorial"]),
    )
    def import_a_file(self, players, role):
        lines = [self.line(players=players, gold=bool(role), role=role or "evaluation")]
        if self.task.state == "archived":
            with pytest.raises(InputError, match="archived"):
                store(lines, language=None)
        else:
            store(lines, language=None)

    @precondition(lambda self: self.task.state != "archived")
    @rule(index=indexes, layer=st.sampled_from(LAYERS), replace=st.booleans(), retyped=st.booleans())
    def attach_a_file_twice(self, index, layer, replace, retyped):
        line, before = self.stored_line(index) | layer, len(lines_of(self.task))
        line["tokens"][-1] += "s" * retyped
        add([line], replace=replace)
        once = lines_of(self.task)
        add([line], replace=replace)
        assert lines_of(self.task) == once
        assert len(once) == before or retyped

    @precondition(lambda self: self.task.state != "archived")
    @rule()
    def import_the_export(self):
        add(before := lines_of(self.task))
        assert lines_of(self.task) == before

    @rule(index=indexes)
    def undo_an_import(self, index):
        """Never the first, so that some sentences are left to play."""
        if later := list(undoing.imports_of(self.task).filter(undone_at=None).order_by("pk"))[1:]:
            source = later[index % len(later)]
            self.take_back(f"imports/{source.pk}/undo/", undoing.plan_undo(self.task, source))

    @rule(index=indexes, under_way=guests)
    def remove_a_document(self, index, under_way):
        self.ask_for_a_round(under_way)
        if later := sorted({line["doc"] for line in lines_of(self.task)} - {"tale"}):
            name = later[index % len(later)]
            self.take_back(f"remove/?{urlencode({'doc': name})}", removing.plan_removal(self.task, [name]))

    @precondition(lambda self: self.task.state != "archived")
    @rule(index=indexes, layer=st.sampled_from(LAYERS))
    def store_a_duplicate_as_the_first_release_did(self, index, layer):
        with patch.object(matching, "sort", lambda chunk, *_, **__: matching.Sorted(new=chunk)):
            add([self.stored_line(index) | layer | {"doc": f"copy{next(self.numbers)}", "sent": 0}])

    @precondition(lambda self: self.task.state != "archived")
    @rule()
    def merge_duplicates(self):
        duplicates.merge(self.task, None, Notices())
        assert duplicates.merge(self.task, None, Notices()) == "No document repeats an earlier one."

    def delete_the_task(self):
        removing.delete_task(self.task)
        let_workers_finish()
        assert not any(model.objects.exists() for model in (Sentence, Item, Judgement))

    @rule(index=indexes, change=st.sampled_from([trust.exclude, trust.include]))
    def exclude_or_include(self, index, change):
        players = list(Player.objects.order_by("pk"))
        change(self.task, players[index % len(players)])

    @rule(index=indexes, is_expert=st.booleans())
    def mark_or_unmark_an_expert(self, index, is_expert):
        players = list(Player.objects.order_by("pk"))
        experts.set_expert(self.task, players[index % len(players)], is_expert)

    @rule(mode=st.sampled_from(Detector.Mode.values))
    def set_the_detectors_mode(self, mode):
        for row in modes.ready(self.task):
            self.post("detectors", row=row.pk, mode=mode)

    @rule(who=guests, action=st.sampled_from([None, "exclude", "clear"]))
    def be_a_nuisance(self, who, action):
        self.play(who, WRONG, rounds=3, withdraws=False)
        suspects.review(self.task)
        for group in rulings.groups(self.task):
            reached.update(suspicion=1)
            if action:
                self.owner.post(f"{CONSOLE}/annotators/", {"page": "", action: group.name})

    @rule(index=indexes)
    def undo_a_ruling(self, index):
        if made := list(rulings.standing(self.task)):
            self.owner.post(f"{CONSOLE}/annotators/", {"page": "", "undo": made[index % len(made)].pk})

    @rule(index=indexes, answer=answers)
    def adjudicate(self, index, answer):
        self.post(f"sentences/{self.item(index).pk}/decide", spans=json.dumps(marks(answer)))

    @rule(index=indexes, answer=answers, role=st.sampled_from(adjudication.GOLD_ROLES))
    def save_gold(self, index, answer, role):
        item = adjudication.waiting(self.task, role=role) if role == "evaluation" else self.item(index)
        if item:
            fields = {"spans": json.dumps(marks(answer)), "role": role, "queue": role, "skipped": 0}
            self.post(f"sentences/{item.pk}/decide", **fields)

    @rule(answer=st.sampled_from([RIGHT, WRONG]))
    def correct_every_check(self, answer):
        for index in range(5):
            self.adjudicate(index, answer)

    @precondition(lambda self: self.task.items.exclude(decisions=None).exists())
    @rule(index=indexes)
    def undo(self, index):
        decided = list(self.task.items.exclude(decisions=None).order_by("pk"))
        self.post(f"sentences/{decided[index % len(decided)].pk}/decide", undo="")

    @rule(index=indexes, retire=st.sampled_from(["yes", "no"]))
    def retire(self, index, retire):
        self.post(f"sentences/{self.item(index).pk}/decide", retire=retire)

    @rule(index=indexes, correction=st.sampled_from(CORRECTIONS), under_way=st.none() | guests)
    def correct(self, index, correction, under_way):
        """Often the very sentence that somebody is playing."""
        item = self.item(index)
        if under_way is not None:
            self.ask_for_a_round(under_way)
            seat = self.task.seats.filter(player=self.guests[under_way].player, finished_at=None).first()
            item = seat.item if seat else item
        action, token, text = correction
        self.post(f"sentences/{item.pk}/correct", action=action, token=token, text=text, confirmed="yes")

    @rule(state=st.sampled_from(["open", "open", "paused", "archived"]))
    def set_state(self, state):
        self.owner.post(f"{CONSOLE}/state/", {"state": state})

    @rule(change=st.sampled_from([(name, value) for name, values in SETTINGS.items() for value in values]))
    def change_a_setting(self, change):
        before = model_to_dict(self.task, TaskForm.Meta.fields)
        self.post("settings", **before | dict([change]) | {"countries": "", "save": ""})
        expected = before if self.task.state == "archived" else before | dict([change])
        assert model_to_dict(self.task, TaskForm.Meta.fields) == expected

    @rule(change=st.sampled_from(["add", "rename", "merge", "unmerge"]), name=LABELS, to=LABELS)
    def change_the_labels(self, change, name, to):
        page = self.owner.post(f"{CONSOLE}/labels/", {"change": change, "name": name, "to": to})
        assert page.status_code in (200, 302, 403)
        assert {*self.task.former_labels.values()} <= {*self.task.labels} - {*self.task.former_labels}

    @rule(code=st.sampled_from(["xx", "tr"]))
    def change_the_language(self, code):
        self.post("labels", change="language", to=code)

    @rule(who=guests, answer=answers)
    def play_and_update_without_refitting(self, who, answer):
        self.play(who, answer, rounds=2, withdraws=False)
        updates.apply_due()
        reached.update(update=check_updated_silver(self.task) and changes.outdated().exists())

    @rule()
    def refresh(self):
        lapsed = set(Trust.objects.filter(lapsed_on_score=True))
        let_workers_finish()
        check_everything(self.task)
        now_lapsed = set(Trust.objects.filter(lapsed_on_score=True))
        reached.update(copy=Judgement.objects.exclude(original_id=None).exists())
        reached.update(lapse=bool(now_lapsed - lapsed), reinstatement=bool(lapsed - now_lapsed))

    @invariant()
    def silver_is_fresh_or_known_to_be_stale(self):
        updates.apply_due()
        check_updated_silver(self.task)

    @invariant()
    def each_open_appeal_is_in_the_queue_and_on_its_players_profile(self):
        waiting = list(Appeal.objects.open())
        shown = [
            case.appeal for each in self.guests for case in appeals.cases_of(each.player) if case.is_open
        ]
        assert set(shown) == set(waiting)
        assert {each.item_id for each in waiting} <= set(queues.upcoming(self.task, "", 99))

    @invariant()
    def quotas_are_right_at_once(self):
        check_counts(self.task)


@pytest.mark.django_db
def test_everything_derived_matches_a_recomputation(monkeypatch):
    # A heartbeat's own connection would wait for the test's transaction.
    monkeypatch.setattr(running, "HEARTBEAT_SECONDS", 3600)
    shrink_limits(monkeypatch, sample=6, shard=2, few=8)
    # These tasks are too small for the real amounts of evidence.
    for name, value in {"FEWEST": 3, "FEWEST_NEWCOMERS": 2, "PATIENCE": 6}.items():
        monkeypatch.setattr(haste, name, value)
    few = settings(
        max_examples=int(os.environ.get("EXAMPLES", 8)), stateful_step_count=30, phases=[Phase.generate]
    )
    # Few random sequences make a worker stop one player and reinstate another, so this one is scripted.
    scripted = Site()
    scripted.make_the_task("fixed")
    scripted.refresh()
    scripted.play_and_update_without_refitting(2, RIGHT)
    for answer in (WRONG, RIGHT):
        for index in (0, 7):
            scripted.annotate_in_the_workbench(index, answer, "save")
    scripted.correct_every_check(WRONG)
    scripted.teardown()
    run_state_machine_as_test(Site, settings=few)
    assert all(
        reached[name] for name in ("lapse", "reinstatement", "copy", "suspicion", "update", "revision")
    )
