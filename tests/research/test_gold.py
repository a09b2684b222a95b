"""Making gold in the editor and through the API, and undoing it."""

import json
import re
import threading
from collections import Counter

import pytest
from django.contrib.auth.models import User
from django.db import connection
from django.test.utils import CaptureQueriesContext

from corpora import managing
from corpora.crowd import judging
from corpora.models import Decision, Import, Item, Player, Task, Trust
from corpora.results import adjudication, queues, reports, runs
from game import tutorial
from spans import InputError
from tests.support.consistency import check_counts, check_everything, let_workers_finish
from tests.support.corpus import exported, marks, record, store
from tests.support.shell_nouns import demo_task
from tests.support.table import Clock, Guest

pytestmark = pytest.mark.django_db(transaction=True)

CONSOLE, API = "/console/tasks/tale", "/api/tasks/tale"
RIGHT, WRONG = "[a fox] met [the goat]", "a [fox met] the goat"
ROLES = ["", *adjudication.GOLD_ROLES]


def plain(count, **fields):
    return store([record(f"{RIGHT} n{number}", **fields) for number in range(count)])


def aggregated(task):
    runs.aggregate(task)
    return Task.objects.get(pk=task.pk)


def post(client, item, **fields):
    return client.post(f"{CONSOLE}/sentences/{item.pk}/decide/", fields, follow=True)


def save(client, item, notation, role="", **fields):
    """Evaluation gold is posted from its queue, and the rest from the sentence's own editor."""
    queue = {"queue": role, "skipped": 0} if role == "evaluation" else {}
    return post(client, item, spans=json.dumps(marks(notation)), role=role, **queue | fields)


def editor(client, item):
    return client.get(f"{CONSOLE}/sentences/{item.pk}/adjudicate/")


def stored():
    return list(Item.objects.order_by("pk").values()), list(Decision.objects.order_by("pk").values())


def words(page):
    return " ".join(re.sub("<[^>]*>", "", page.text).split())


class TestSaving:
    def test_each_role_takes_effect(self, admin_client):
        task = plain(4)
        step, check, lesson, sampled = task.items.order_by("pk")
        save(admin_client, step, RIGHT, "tutorial", hint=" Two <b>animals</b>. ")
        save(admin_client, check, RIGHT, "check", hint="Left over from choosing a tutorial step")
        save(admin_client, lesson, "a fox", "training")
        save(admin_client, sampled, WRONG, "evaluation")
        assert list(task.items.order_by("pk").values_list("status", "role", "hint", "decision")) == [
            ("tutorial", "tutorial", "Two <b>animals</b>.", None),
            ("check", "check", "", None),
            ("in-play", "training", "", None),
            ("in-play", "evaluation", "", None),
        ]
        assert [(each["gold"], each["hint"]) for each in tutorial.steps(task)] == [
            (marks(RIGHT), "Two <b>animals</b>.")
        ]
        assert "<b>animals" not in editor(admin_client, step).text
        lines = [json.loads(line) for line in exported(task).splitlines()]
        assert [len(line["gold"]) for line in lines] == [2, 2, 0, 1]
        assert reports.compute(task, "evaluation").data["gold"] == 1
        check_counts(task)

    def test_undo_restores_each_earlier_state_in_turn(self, admin_client):
        task = store([record(WRONG, gold=True, role="training")])
        task.items.update(gold_source=Import.objects.get(), hint="From the file")
        item, states = task.items.get(), []
        for role in ("", "check", "", "tutorial", "tutorial", "training", ""):
            states.append(stored())
            assert save(admin_client, item, RIGHT, role).status_code == 200
            assert (task.items.get().decision is None) == bool(role)
        while states:
            post(admin_client, item, undo="")
            assert stored() == states.pop()
            check_counts(task)

    def test_a_decision_without_earlier_values_falls_back_to_the_one_before(self):
        task = plain(1)
        first, _ = (adjudication.decide(task, task.items.get(), marks(n), None) for n in (RIGHT, WRONG))
        Decision.objects.update(before=None)
        for standing in (first, None):
            adjudication.undo(task, task.items.get())
            assert task.items.get().decision == standing

    def test_an_undo_takes_back_only_its_own_save(self, admin_client):
        item = plain(1).items.get()
        first, second = (
            save(admin_client, item, each, skipped=0).context["saved"] for each in (RIGHT, WRONG)
        )
        before, refused = stored(), post(admin_client, item, undo="", decision=first.pk, skipped=0)
        assert (refused.status_code, "saved again since" in refused.text, stored()) == (400, True, before)
        for _ in range(2):
            assert post(admin_client, item, undo="", decision=second.pk).status_code == 200
            assert Item.objects.get().decision == first
        reloaded = admin_client.get(f"{CONSOLE}/adjudicate/", {"decided": item.pk, "decision": second.pk})
        assert "Undo" not in reloaded.text

    def test_undos_at_the_same_moment_take_back_one_save(self):
        task = plain(1)
        item, undone = task.items.get(), []
        _, second = (adjudication.decide(task, item, marks(n), None, "check") for n in (RIGHT, WRONG))

        def undo():
            undone.append(adjudication.undo(Task.objects.get(), item, second.pk))
            connection.close()

        threads = [threading.Thread(target=undo) for _ in range(4)]
        for step in (threading.Thread.start, threading.Thread.join):
            list(map(step, threads))
        assert (sorted(undone), item.known_answer()) == ([False, False, False, True], marks(RIGHT))

    def test_an_undo_never_destroys_gold_that_was_imported_since(self):
        task = plain(1)
        adjudication.decide(task, task.items.get(), marks(RIGHT), None, "check")
        task.items.update(gold=marks(WRONG), gold_source=Import.objects.get())
        with pytest.raises(InputError, match="undo that import first"):
            adjudication.undo(task, task.items.get())

    @pytest.mark.parametrize(
        ("fields", "cause"),
        [
            ({"spans": "{}"}, "a JSON list"),
            ({"spans": '[[0, 9, ""]]'}, "which has 6 tokens"),
            ({"spans": '[[0, 2, "X"]]'}, "this task has no labels"),
            ({"spans": '[[0, 2, ""], [0, 2, ""]]'}, "[0, 2] is given twice"),
            ({"spans": '[[0, 2, ""], [1, 3, ""]]'}, "[1, 3] overlaps [0, 2], and this task is nested"),
            ({"role": "adjudicated"}, "choose from tutorial, check"),
            ({"role": "evaluation"}, "only from its own queue"),
            ({"role": "tutorial", "hint": "x" * 501}, "at most 500 characters"),
            ({"role": "tutorial", "hint": "a\0"}, "null character"),
        ],
    )
    def test_bad_input_names_its_cause_and_stores_nothing(self, admin_client, fields, cause):
        item, before = plain(1).items.get(), stored()
        page = post(admin_client, item, **{"spans": "[]", "role": "check"} | fields)
        assert (page.status_code, cause in page.context["problem"], stored()) == (400, True, before)

    def test_during_an_import_gold_waits_and_the_editor_keeps_the_marks(self, admin_client):
        task = plain(1)
        Import.objects.create(corpus=task.corpus)
        page = save(admin_client, task.items.get(), RIGHT, "tutorial", hint="Two")
        assert ("being imported" in page.text, Decision.objects.count()) == (True, 0)
        kept = page.context["position"]["accepted"], page.context["role"], page.context["hint"]
        assert kept == (marks(RIGHT), "tutorial", "Two")
        assert save(admin_client, task.items.get(), RIGHT).status_code == 200

    def test_no_step_or_check_is_saved_that_no_player_would_see(self):
        task = plain(tutorial.MOST_STEPS + 1)
        *steps, last = task.items.order_by("pk")
        for item in [*steps, steps[0]]:
            adjudication.decide(task, item, [], None, "tutorial")
        with pytest.raises(InputError, match="the tutorial is full"):
            adjudication.decide(task, last, [], None, "tutorial")
        adjudication.set_retired(task, last, True)
        with pytest.raises(InputError, match="put it back first"):
            adjudication.decide(task, last, [], None, "check")

    @pytest.mark.parametrize("status", Item.GONE)
    def test_a_sentence_that_is_gone_is_never_proposed_or_saved(self, status, admin_client):
        task = aggregated(plain(1, players=[RIGHT, WRONG]))
        item = task.items.get()
        judging.flag(item, Player.objects.first().pk, "tiles", Clock().now)
        adjudication.decide(task, item, [], None)
        task.items.update(status=status)
        for role in ROLES:
            assert queues.upcoming(task, role, 5) == []
            with pytest.raises(InputError, match="corrected or removed"):
                adjudication.decide(task, item, [], None, role)
        with pytest.raises(InputError, match="corrected or removed"):
            adjudication.undo(task, item)
        assert admin_client.get(f"{CONSOLE}/sentences/").context["found"].items == []

    def test_checks_made_and_undone_while_people_play_keep_everything_consistent(self):
        task, clock = plain(7), Clock()
        early = Guest(task, clock)
        early.play()
        for item in task.items.all():
            adjudication.decide(task, item, marks(RIGHT), None, "check")
        early.finish(RIGHT)
        early.leave()
        careless = Guest(task, clock)
        for _ in range(5):
            careless.round(WRONG)
        let_workers_finish()
        assert Trust.objects.get(player=careless.player).state == "retraining"
        check_everything(task)
        for item in task.items.all():
            adjudication.undo(task, item)
        let_workers_finish()
        assert Trust.objects.get(player=careless.player).state == "trusted"
        check_everything(task)


class TestTheEditor:
    def test_a_check_is_shown_as_one_with_its_gold(self, admin_client):
        task = aggregated(plain(1, gold=True, role="check", players=[WRONG] * 2))
        page = editor(admin_client, task.items.get())
        assert "This sentence is a check. The marks below are its gold." in words(page)
        assert ("a foxgold · 0 of 2" in words(page), "silver" in words(page)) == (True, False)
        assert (page.context["role"], page.context["position"]["accepted"]) == ("check", marks(RIGHT))

    def test_evaluation_gold_is_never_shown(self, admin_client):
        page = editor(admin_client, plain(1, gold=True).items.get())
        assert (page.context["position"]["accepted"], page.context["position"]["proposals"]) == ([], [])
        assert "takes the sentence out of the evaluation" in page.text

    def test_it_names_the_spans_that_a_new_overlap_rule_drops(self, admin_client):
        task = store([record("Bank of England")])
        save(admin_client, task.items.get(), "[Bank of [England]]")
        assert "Saving drops" not in editor(admin_client, task.items.get()).text
        managing.change_settings(task, overlap="flat")
        notice = "overlap rule (flat) forbids 1 span of its decision. Saving drops “England”."
        assert notice in words(editor(admin_client, task.items.get()))

    def test_before_anyone_has_played_it_starts_from_the_best_detector(self, admin_client):
        plain(3, detectors={"poor": WRONG, "good": RIGHT})
        Task.objects.update(best_detector="good")
        for role in ("tutorial", "check", "training"):
            page = admin_client.get(f"{CONSOLE}/adjudicate/", {"queue": role})
            assert (page.context["position"]["accepted"], page.context["role"]) == (marks(RIGHT), role)

    @pytest.mark.parametrize("queue", ROLES)
    def test_a_queue_moves_on_after_a_save_and_comes_back_after_an_undo(self, admin_client, queue):
        aggregated(plain(6, players=[RIGHT, WRONG]))
        place = {"queue": queue, "skipped": 1}
        item = admin_client.get(f"{CONSOLE}/adjudicate/", place).context["item"]
        after = save(admin_client, item, RIGHT, queue or "training", **place).context
        assert after["item"] not in (item, None)
        assert post(admin_client, item, undo="", decision=after["saved"].pk, **place).context["item"] == item

    def test_an_undone_step_comes_back_with_its_marks_and_hint(self, admin_client):
        item, place = plain(1).items.get(), {"queue": "tutorial", "skipped": 0}
        saved = save(admin_client, item, WRONG, "tutorial", hint="Who ran?", **place).context["saved"]
        page = post(admin_client, item, undo="", decision=saved.pk, **place).context
        assert (page["hint"], page["accepted"], page["position"]["unsaved"]) == (
            "Who ran?",
            marks(WRONG),
            True,
        )
        assert Item.objects.values_list("gold", "hint").get() == (None, "")


class TestTheEvaluationSample:
    def test_its_page_holds_nothing_that_anyone_has_marked(self, admin_client):
        task = aggregated(plain(1, players=[RIGHT] * 2, detectors={"zebra": RIGHT}))
        item = task.items.get()
        decision = adjudication.decide(task, item, marks(WRONG), None)
        refused = post(admin_client, item, spans="{", role="evaluation", queue="evaluation", skipped=0)
        for page in (admin_client.get(f"{CONSOLE}/adjudicate/?queue=evaluation"), refused):
            position = json.loads(re.search('id="position"[^>]*>(.*?)</script>', page.text)[1])
            assert (position["tokens"][1], position["accepted"], position["proposals"]) == ("fox", [], [])
            assert not re.search(rf'zebra|\bp0\b|2 of 2|silver \d|sentences/{item.pk}/"', page.text)
        [proposed] = admin_client.get(f"{API}/proposals?role=evaluation").json()["items"]
        assert (proposed["spans"], proposed["source"]) == ([], "")
        save(admin_client, item, RIGHT, "evaluation")
        assert (task.items.get().decision, task.items.get().gold) == (decision, [[0, 2, ""], [3, 5, ""]])

    def test_only_its_next_sentences_are_taken_and_each_only_once(self, admin_client):
        task = plain(40)
        head = queues.upcoming(task, "evaluation", 99)
        assert (len(head), adjudication.waiting(task, 10, "evaluation")) == (10, None)
        outside = save(admin_client, task.items.exclude(pk__in=head).first(), RIGHT, "evaluation")
        assert ("not one of them" in outside.text, outside.context["item"].pk) == (True, head[0])
        item = task.items.get(pk=head[3])
        assert [save(admin_client, item, n, "evaluation").status_code for n in (RIGHT, WRONG)] == [200, 400]
        assert (item.known_answer(), Decision.objects.count()) == (marks(RIGHT), 1)

    def test_its_order_ignores_play_decisions_and_new_sentences(self):
        task = plain(30)
        head = queues.upcoming(task, "evaluation", 10)
        Guest(task, Clock()).round(RIGHT)
        adjudication.decide(task, task.items.get(pk=head[0]), [], None)
        adjudication.set_retired(task, task.items.get(pk=head[1]), True)
        assert queues.upcoming(aggregated(task), "evaluation", 10) == head
        last = task.last_live_item
        task = store([record("one more"), record("and another")])
        still = [pk for pk in queues.upcoming(task, "evaluation", 10) if pk <= last]
        assert still == head[: len(still)]

    def test_it_favours_no_part_of_the_corpus(self):
        task = plain(2000)
        first, fifths = task.items.earliest("pk").pk, Counter()
        for _ in range(60):
            head = queues.upcoming(task, "evaluation", 10)
            task.items.filter(pk__in=head).update(gold=[])
            fifths.update((pk - first) // 400 for pk in head)
        assert (len(fifths), fifths.total(), min(fifths.values()) > 75) == (5, 600, True)


def test_each_role_is_offered_what_suits_it_and_none_the_head_of_the_sample():
    def line(number):
        padding = " and" * (number % 20) + f" n{number}"
        return record(RIGHT + padding, players=[RIGHT, WRONG if number % 7 == 0 else RIGHT] * 2)

    task = aggregated(store([*map(line, range(200)), *(record(f"Chapter {n}") for n in range(5))]))
    offered = {role: task.items.filter(pk__in=queues.upcoming(task, role, 10)) for role in ROLES}
    assert {5 <= len(item.sentence.tokens) <= 12 for item in offered["tutorial"]} == {True}
    assert {item.pool for item in offered["check"]} <= {1, 2, 3}
    assert {item.sentence.number % 7 for item in offered["training"]} == {0}
    for role in ("tutorial", "check", "training"):
        assert (len(offered[role]), {*offered[role]} & {*offered["evaluation"]}) == (10, set())
        flagged = adjudication.waiting(task, role=role)
        judging.flag(flagged, Player.objects.first().pk, "tiles", Clock().now)
        assert flagged.pk not in queues.upcoming(task, role, 300)


class TestFirstSteps:
    def steps(self, client):
        return [step.is_done for step in client.get(f"{CONSOLE}/").context["first_steps"]]

    def test_they_lead_to_the_editor_and_go_once_all_are_done(self, admin_client):
        task = plain(15)
        assert self.steps(admin_client) == [False] * 4
        for step in admin_client.get(f"{CONSOLE}/").context["first_steps"][1:]:
            for _ in range(step.gold.goal):
                page = admin_client.get(step.address).context
                save(admin_client, page["item"], RIGHT, page["queue"].role)
        assert self.steps(admin_client) == [False, True, True, True]
        managing.change_settings(task, guidelines="Mark the animals.")
        assert "trustworthy" not in admin_client.get(f"{CONSOLE}/").text
        adjudication.set_retired(task, task.items.filter(role="check").first(), True)
        assert self.steps(admin_client) == [True, True, False, True]

    def test_they_take_as_many_queries_for_any_task(self, admin_client):
        counts = []
        for slug, size in (("small", 2), ("large", 300)):
            reports.compute(store([record(f"a {n}") for n in range(size)], slug), "dashboard")
            with CaptureQueriesContext(connection) as queries:
                admin_client.get(f"/console/tasks/{slug}/")
            counts.append(len(queries))
        assert counts[0] == counts[1]

    def test_pages_without_gold_lead_an_owner_to_the_editor(self, admin_client, client):
        task = plain(1)
        reports.compute(task, "evaluation")
        client.force_login(task.members.create(user=User.objects.create_user("bo"), role="researcher").user)
        for page, role in (("", "check"), ("evaluation/", "evaluation"), ("detectors/", "training")):
            shown = [
                f"?queue={role}" in each.get(f"{CONSOLE}/{page}").text for each in (admin_client, client)
            ]
            assert shown == [True, False]
        settings = admin_client.get(f"{CONSOLE}/settings/").text
        assert ("?queue=check" in settings, "?queue=tutorial" in settings) == (True, True)


class TestTheApi:
    def send(self, client, item_id, **body):
        return client.post(f"{API}/sentences/{item_id}/decision", body, content_type="application/json")

    @pytest.mark.parametrize("role", ROLES)
    def test_it_proposes_saves_and_undoes(self, admin_client, role):
        aggregated(plain(4, players=[RIGHT, RIGHT, WRONG]))

        def proposed():
            return admin_client.get(f"{API}/proposals", {"role": role, "limit": 4}).json()["items"]

        before, (first, *rest) = stored(), proposed()
        assert (first["tokens"][1], first["source"]) == ("fox", "" if role == "evaluation" else "silver")
        saved = self.send(admin_client, first["id"], spans=marks(RIGHT), role=role)
        assert (saved.status_code, saved.json()["role"], proposed()) == (201, role, rest)
        undo = f"{API}/sentences/{first['id']}/decision?id={saved.json()['id']}"
        assert ([admin_client.delete(undo).status_code for _ in range(2)], stored()) == ([204, 404], before)

    def test_it_refuses_with_the_cause(self, admin_client, client):
        task = plain(20)
        item = task.items.exclude(pk__in=queues.upcoming(task, "evaluation", 10)).first()
        for body, cause in (
            ({}, 'give "spans"'),
            ({"spans": [[-1, 2, ""]]}, "not in this sentence"),
            ({"spans": [], "role": "check", "hint": "Look"}, "only a tutorial step"),
            ({"spans": [], "role": "evaluation"}, "random sample"),
        ):
            refused = self.send(admin_client, item.pk, **body)
            assert (refused.status_code, cause in refused.json()["detail"]) == (400, True)
        assert self.send(admin_client, item.pk, spans=[], role="tutorial", hint="\ud800").status_code < 500
        others = store([record("theirs")], "other").items.get()
        assert [self.send(admin_client, pk, spans=[]).status_code for pk in (others.pk, 10**30)] == [404] * 2
        client.force_login(task.members.create(user=User.objects.create_user("bo"), role="researcher").user)
        assert self.send(client, item.pk, spans=[]).status_code == 403
        assert client.delete(f"{API}/sentences/{item.pk}/decision").status_code == 403
        assert not Decision.objects.exists()

    def test_it_is_only_for_tasks_whose_items_are_sentences(self, admin_client):
        task = demo_task()
        address = f"/api/tasks/{task.slug}"
        for refused in (
            admin_client.get(f"{address}/proposals"),
            admin_client.delete(f"{address}/sentences/{task.items.first().pk}/decision"),
        ):
            assert (refused.status_code, "one by one" in refused.json()["detail"]) == (400, True)
