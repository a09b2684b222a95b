"""Nuisance players, all simulated: whose work is suspect, and what an owner can do about it."""

import random
import re

import pytest
from django.utils import timezone

from accounts import personal_data
from corpora.crowd import experts, haste, rulings, suspects, trust
from corpora.items.loading import load_items
from corpora.models import Batch, Job, Judgement, Task
from corpora.results import changes, reports, runs
from corpora.revising import correcting, removing
from game import rules
from spans import InputError, Notices, Span, scoring
from spans.span import spans_from_rows
from tests.support import nuisance
from tests.support.consistency import check_counts, check_everything, let_workers_finish
from tests.support.corpus import add, datasheet_of, lines_of, store, toy_sentences, written
from tests.support.nuisance import CAREFUL, INSTANT, Crowd, at_random, fallible, first_three, honest

CONSOLE = "/console/tasks/tale"
HABITS = [getattr(nuisance, name) for name in ("last_token", "whole_sentence", "every_token", "nothing")]


def settled(crowd):
    let_workers_finish()
    check_everything(crowd.task)
    return {group.name: set(group.annotators) for group in rulings.groups(crowd.task)}


def too_fast(crowd):
    suspects.review(crowd.task)
    return {name for group in rulings.groups(crowd.task) if group.name == "fast" for name in group.annotators}


def names(*guests):
    return {guest.player.pseudonym for guest in guests}


def f1_of_silver(task):
    judged = (line for line in lines_of(task) if "spans" in line)
    return scoring.score(
        (spans_from_rows(each["spans"]), spans_from_rows(each["gold"])) for each in judged
    ).f1


def text_of(page):
    return " ".join(re.sub("<[^>]+>", " ", page.text).split())


class TestTheRule:
    def answers(self, strategy, count, witnessed=0):
        rng = random.Random(1)

        def extents(spans):
            return {span[:2] for span in spans} or {(0, 0)}

        return [
            haste.Answer(
                each.number,
                len(each.tokens),
                extents(strategy(each.gold, len(each.tokens), rng)),
                extents(each.gold) if each.number < witnessed else set(),
            )
            for each in toy_sentences(count)
        ]

    @pytest.mark.parametrize("witnessed", [0, 2, 12])
    @pytest.mark.parametrize("strategy", [first_three, *HABITS])
    def test_marking_the_same_places_whatever_the_text_is_no_honest_work(self, strategy, witnessed):
        assert not haste.looks_honest(self.answers(strategy, 12, witnessed))

    @pytest.mark.parametrize("strategy", [honest, fallible, at_random])
    def test_varied_marks_get_the_benefit_of_the_doubt_for_a_while(self, strategy):
        assert haste.looks_honest(self.answers(strategy, 29))
        assert not haste.looks_honest(self.answers(strategy, 30))

    @pytest.mark.parametrize("count", [10, 50])
    def test_witnesses_tell_right_marks_from_random_ones(self, count):
        assert haste.looks_honest(self.answers(fallible, count, witnessed=10))
        assert not haste.looks_honest(self.answers(at_random, count, witnessed=10))

    def test_a_habit_must_be_right_nearly_always(self):
        def skimmed(empty):
            return [haste.Answer(n, 30, {(0, 0)}, {(0, 0) if n < empty else (n, n + 1)}) for n in range(20)]

        assert (haste.looks_honest(skimmed(18)), haste.looks_honest(skimmed(13))) == (True, False)

    @pytest.mark.parametrize(
        ("tokens", "marks", "seconds", "is_hasty"),
        [(3, 0, 0.6, False), (4, 1, 1, False), (20, 0, 1, True), (20, 3, 1.5, True), (20, 3, 2, False)],
    )
    def test_the_least_time_grows_with_the_sentence_and_the_marks(self, tokens, marks, seconds, is_hasty):
        hand = rules.Hand({Span(n, n + 1): 0 for n in range(marks)})
        hand.play(rules.Move(rules.Action.DONE, None, seconds))
        assert rules.is_hasty(rules.Board(tokens), hand) == is_hasty


@pytest.mark.django_db
class TestWhoIsTooFast:
    def test_it_takes_ten_hasty_answers(self):
        crowd = Crowd(12)
        guest = crowd.play(first_three, 9, INSTANT)
        assert too_fast(crowd) == set()
        crowd.play(first_three, 1, INSTANT, guest)
        assert (too_fast(crowd), crowd.task.judgements_collected) == (names(guest), 0)

    def test_a_slip_now_and_then_is_not_sustained_but_a_change_of_heart_is(self):
        crowd, guest = Crowd(44), None
        for _ in range(11):
            guest = crowd.play(nuisance.nothing, 1, INSTANT, crowd.play(honest, 2, CAREFUL, guest))
        assert too_fast(crowd) == set()
        crowd.play(nuisance.nothing, 10, INSTANT, guest)
        assert (too_fast(crowd), crowd.task.judgements_collected) == (names(guest), 22)

    def test_right_answers_at_machine_speed_count_where_a_detector_confirms_them(self):
        crowd = Crowd(32, detector=True, wanted=2)
        crowd.play(fallible, 32, INSTANT)
        guesser = crowd.play(at_random, 12, INSTANT)
        assert (too_fast(crowd), crowd.task.judgements_collected) == (names(guesser), 32)

    def test_the_suspicion_lifts_when_an_unhurried_player_confirms_the_marks(self):
        crowd = Crowd(30, wanted=1)
        quick = crowd.play(honest, 30, INSTANT)
        assert (settled(crowd), crowd.task.percent_complete) == ({"fast": names(quick)}, 0)
        crowd.play(fallible, 8, CAREFUL)
        assert (settled(crowd), crowd.task.percent_complete) == ({}, 100)

    def test_passing_the_checks_is_a_sign_of_honest_work(self):
        crowd = Crowd(40, wanted=1, check_share=0.5)
        add([line | {"role": "check"} for line in nuisance.toy_lines(5)], replace=True)
        crowd.play(honest, 40, INSTANT)
        assert (too_fast(crowd), crowd.task.percent_complete) == (set(), 100)

    def test_a_ring_cannot_vouch_for_itself_with_a_few_slow_answers(self):
        crowd = Crowd(20)
        ring = [crowd.play(first_three, 14, INSTANT, crowd.play(first_three, 6, CAREFUL))]
        ring.append(crowd.play(first_three, 20, INSTANT))
        assert too_fast(crowd) == names(*ring)

    @pytest.mark.parametrize(("strategy", "detector"), [(first_three, False), (at_random, True)])
    def test_fresh_guests_are_judged_together_and_an_honest_one_is_spared(self, strategy, detector):
        crowd = Crowd(20, wanted=2, detector=detector)
        ring = [crowd.play(strategy, 1, INSTANT) for _ in range(23)]
        crowd.play(honest, 1, INSTANT)
        crowd.play(strategy, 1, CAREFUL)
        assert too_fast(crowd) == set()
        ring += [crowd.play(strategy, 1, INSTANT) for _ in range(6)]
        caught = too_fast(crowd)
        assert caught <= names(*ring)
        assert len(caught) >= (20 if detector else 29)  # A guess may be right.

    def test_fresh_guests_on_fewer_than_ten_sentences_are_no_evidence(self):
        crowd = Crowd(9)
        for _ in range(27):
            crowd.play(first_three, 1, INSTANT)
        assert (too_fast(crowd), crowd.task.percent_complete) == (set(), 100)

    def test_a_classroom_that_agrees_completes_the_task(self):
        crowd = Crowd(20)
        for _ in range(30):
            crowd.play(honest, 2, 3)
        assert (settled(crowd), crowd.task.percent_complete) == ({}, 100)

    def test_imported_judgements_are_not_timed(self):
        task = store([line | {"annotations": {"ann": [[0, 3, ""]]}} for line in nuisance.toy_lines(12)])
        let_workers_finish()
        assert (rulings.groups(task), suspects.REVIEW.of(task).exists()) == ([], False)

    def test_the_suspicion_follows_a_correction_and_goes_with_the_evidence(self):
        crowd = Crowd(6, wanted=1)
        later = [line | {"doc": "later"} for line in nuisance.toy_lines(11)[6:]]
        add(later)
        crowd.gold |= {tuple(line["tokens"]): line["gold"] for line in later}
        guest = crowd.play(first_three, 11, INSTANT)
        assert settled(crowd) == {"fast": names(guest)}
        correcting.correct(crowd.task, crowd.task.items.earliest("pk").pk, "fix", 1, "odd", None, Notices())
        assert (crowd.task.judgements_collected, suspects.of(crowd.task).count()) == (0, 11)
        removing.remove_documents(crowd.task, ["later"])
        assert (settled(crowd), crowd.task.percent_complete) == ({}, 100)

    def test_a_task_is_reviewed_again_only_after_a_change(self):
        crowd = Crowd(10)
        crowd.play(first_three, 10, INSTANT)
        settled(crowd)
        Task.objects.update(review_after=timezone.now())
        suspects.queue_due(timezone.now())
        assert not Job.objects.filter(state="queued")


@pytest.mark.django_db
class TestWhatFollows:
    def test_three_guests_who_mark_the_first_three_tokens_of_everything(self, admin_client):
        crowd = Crowd(100, detector=True)
        ring = [crowd.play(first_three, 100, 0.33) for _ in range(3)]
        assert crowd.task.percent_complete == 100
        assert (settled(crowd), crowd.task.percent_complete) == ({"fast": names(*ring)}, 0)
        page = text_of(admin_client.get(f"{CONSOLE}/"))
        assert "300 judgements are suspect" in page
        assert ("Too fast: 3 annotators" in page, "Every sentence has its" in page) == (True, False)

        report = reports.compute(crowd.task, "dashboard").data
        assert (report["depth"], report["players_short"]) == ([100, 0, 0, 0], 3)
        table = text_of(admin_client.get(f"{CONSOLE}/annotators/")).partition("typical errors")[2]
        assert (table.count("Suspect, too fast: 100 judgements"), "%" in table) == (3, False)
        assert all(line["annotations"].keys() == names(*ring) for line in lines_of(crowd.task))
        assert personal_data.collect(ring[0].player, None)["suspect_judgements"] == {"tale": 100}

        newcomer = crowd.play(honest, 1, CAREFUL)
        assert (newcomer.view["votes"], crowd.task.judgements_collected) == (True, 1)
        crowd.play(fallible, 30, CAREFUL, newcomer)
        admin_client.post(f"{CONSOLE}/annotators/", {"exclude": "fast", "page": ""})
        assert (settled(crowd), crowd.task.judgements_collected) == ({}, 31)
        assert f1_of_silver(crowd.task) > 80
        assert all(line["excluded_annotations"].keys() == names(*ring) for line in lines_of(crowd.task))

    def test_a_suspect_game_is_not_replayed(self):
        crowd = Crowd(10)
        crowd.play(first_three, 10, INSTANT)
        too_fast(crowd)
        assert crowd.play(honest, 1, CAREFUL).view["opponent"]["kind"] == "none"

    def test_silver_that_rests_on_suspect_work_is_not_played(self):
        crowd = Crowd(10, wanted=5)
        for _ in range(2):
            crowd.play(first_three, 10, INSTANT)
        settled(crowd)
        assert crowd.play(honest, 10, CAREFUL).view["opponent"]["kind"] == "none"
        assert crowd.play(honest, 1, CAREFUL).view["opponent"]["kind"] == "replay"
        rulings.rule(crowd.task, "fast", excludes=False)
        assert crowd.play(honest, 1, CAREFUL).view["opponent"]["kind"] == "silver"

    def test_publishing_warns_of_it(self, admin_client):
        def notices(format="jsonl", **choices):
            written(crowd.task, format, found := Notices(), **choices)
            return " ".join(found)

        crowd = Crowd(10)
        crowd.play(first_three, 10, INSTANT)
        crowd.play(honest, 2, CAREFUL)
        settled(crowd)
        assert "10 suspect judgements; an owner can exclude" in notices()
        assert "suspect" not in notices("bio", layer="gold")
        assert "10 judgements are suspect" in admin_client.get(f"{CONSOLE}/publish/").text
        sheet, prose = datasheet_of(crowd.task)
        assert (sheet["counts"]["suspect_judgements"], "another: 10 of 12." in prose) == (10, True)
        rulings.rule(crowd.task, "fast", excludes=True)
        assert (
            "suspect"
            not in notices() + admin_client.get(f"{CONSOLE}/publish/").text.partition("Snapshots")[0]
        )

    def test_it_is_no_part_of_the_agreement(self):
        crowd = Crowd(10, wanted=4)
        for strategy, seconds in [(first_three, INSTANT), (honest, CAREFUL)] * 2:
            crowd.play(strategy, 10, seconds)
        settled(crowd)
        assert reports.compute(crowd.task, "dashboard").data["agreement"]["pairwise"]["f1"] == 100

    def test_the_dashboards_cards_count_the_same_work(self, admin_client):
        crowd = Crowd(10)
        crowd.play(first_three, 10, INSTANT)
        trust.exclude(crowd.task, crowd.play(honest, 1, CAREFUL).player)
        crowd.play(honest, 3, CAREFUL)
        settled(crowd)
        figures = reports.compute(crowd.task, "dashboard").data
        assert (figures["annotators"], figures["calibration"]["checked"]) == (1, figures["kept_spans"])
        assert "A few are a start, and about 100 are best" in admin_client.get(f"{CONSOLE}/").text

    def test_suspect_work_makes_no_adaptive_item_confident(self):
        crowd = Crowd(12, policy="adaptive", confidence=0.5)
        for _ in range(3):
            crowd.play(first_three, 12, INSTANT)
        runs.aggregate(crowd.task)
        assert crowd.task.percent_complete == 100
        settled(crowd)
        assert (crowd.task.percent_complete, crowd.play(honest, 1, CAREFUL).view["votes"]) == (0, True)
        rulings.rule(crowd.task, "fast", excludes=False)
        assert (settled(crowd), crowd.task.percent_complete) == ({}, 100)

    def test_a_slow_ring_is_found_by_the_model_once_others_have_seen_its_sentences(self, admin_client):
        crowd = Crowd(24, wanted=5)
        ring = [crowd.play(first_three, 24, CAREFUL) for _ in range(3)]
        assert settled(crowd) == {}
        for _ in range(2):
            crowd.play(fallible, 24, CAREFUL)
        ((group, members),) = settled(crowd).items()
        assert (group[:6], members, crowd.task.percent_complete) == ("blind:", names(*ring), 40)
        assert "Ignoring the text: 3 annotators" in admin_client.get(f"{CONSOLE}/").text
        rated = {each.player.pseudonym: each.exact for each in crowd.task.annotators.all()}
        assert max(rated.pop(name) for name in members) < 0.3 < min(rated.values())
        listed = admin_client.get(f"{CONSOLE}/annotators/", {"group": group}).context["annotators"]
        assert {row.player.pseudonym for row, _, _ in listed} == members

        ruling = rulings.rule(crowd.task, group, excludes=True)
        assert settled(crowd) == {}
        rulings.undo(crowd.task, ruling.pk)
        assert settled(crowd) == {group: members}

    def test_copies_of_imported_answers_fill_one_slot(self):
        lines, rng = nuisance.toy_lines(60), random.Random(0)
        for line in lines:
            line["annotations"] = {name: fallible(line["gold"], 0, rng) for name in ("ann", "bo", "cy")}
            sloppy = [span for span in line["gold"] if rng.random() < 0.6]
            line["annotations"] |= dict.fromkeys(["x", "y", "z"], sloppy)
        task = store(lines, judgements_wanted=6)
        let_workers_finish()
        check_everything(task)
        (group,) = rulings.groups(task)
        assert (group.reason.title, len(group.members), set(group.members) < {*"xyz"}) == (
            "copied answers",
            2,
            True,
        )
        assert Task.objects.get().judgements_collected == 4 * 60

    def test_discounts_are_stored_without_making_silver_stale(self, django_assert_num_queries):
        answers = {"annotations": {"ann": [], "bo": []}}
        task = store([line | answers for line in nuisance.toy_lines(3)], judgements_wanted=2)
        runs.aggregate(task)
        results = [(each, {"bo": "blind:bo"}) for each in load_items(task)]
        suspects.store_discounts(task, results)
        assert (Task.objects.get().judgements_collected, changes.outdated().exists()) == (3, False)
        with django_assert_num_queries(1):
            suspects.store_discounts(task, results)
        suspects.store_discounts(task, [(each, {}) for each, _ in results[1:]])
        assert Task.objects.get().judgements_collected == 5
        check_counts(task)

    def test_suspicion_leaves_a_paid_workers_batch_alone(self):
        crowd = Crowd(10)
        guest = crowd.play(first_three, 10, INSTANT)
        Batch.objects.create(task=crowd.task, player=guest.player, state="finished", size=10, done=10)
        before = list(Batch.objects.values())
        assert too_fast(crowd) == names(guest)
        rulings.rule(crowd.task, "fast", excludes=True)
        assert list(Batch.objects.values()) == before


@pytest.mark.django_db
class TestRulings:
    @pytest.fixture
    def crowd(self):
        crowd = Crowd(10, wanted=2)
        crowd.ring = [crowd.play(first_three, 10, INSTANT) for _ in range(2)]
        too_fast(crowd)
        return crowd

    @pytest.mark.parametrize(
        ("action", "complete", "state"), [("exclude", 0, "stopped"), ("clear", 100, "trusted")]
    )
    def test_a_ruling_is_made_once_and_undone_once(self, crowd, admin_client, action, complete, state):
        def post_twice(**fields):
            first, second = (
                admin_client.post(f"{CONSOLE}/annotators/", fields | {"page": "dashboard"}, follow=True)
                for _ in range(2)
            )
            assert ("nothing more was done" in first.text, "nothing more was done" in second.text) == (
                False,
                True,
            )
            return text_of(first)

        page = post_twice(**{action: "fast"})
        assert ("are suspect" in page, "2 annotators (too fast)" in page) == (False, True)
        assert (settled(crowd), crowd.task.percent_complete) == ({}, complete)
        assert list(crowd.task.trusts.values_list("state", flat=True)) == [state] * 2

        assert "20 judgements are suspect" in post_twice(undo=crowd.task.rulings.get().pk)
        assert (settled(crowd), crowd.task.percent_complete) == ({"fast": names(*crowd.ring)}, 0)

    def test_a_cleared_players_later_work_counts_too(self):
        crowd = Crowd(22, wanted=1)
        guest = crowd.play(first_three, 10, INSTANT)
        too_fast(crowd)
        rulings.rule(crowd.task, "fast", excludes=False)
        crowd.play(first_three, 12, INSTANT, guest)
        assert (settled(crowd), crowd.task.percent_complete) == ({}, 100)

    def test_undoing_leaves_alone_a_member_who_was_since_excluded_by_name(self, crowd):
        ruling = rulings.rule(crowd.task, "fast", excludes=True)
        trust.exclude(crowd.task, crowd.ring[0].player)
        rulings.undo(crowd.task, ruling.pk)
        assert settled(crowd) == {"fast": names(crowd.ring[1])}

    def test_one_ruling_excludes_a_fresh_guest_for_each_round(self):
        crowd = Crowd(15, wanted=2)
        ring = [crowd.play(first_three, 1, INSTANT) for _ in range(30)]
        assert settled(crowd) == {"fast": names(*ring)}
        ruling = rulings.rule(crowd.task, "fast", excludes=True)
        assert (settled(crowd), Judgement.objects.filter(left_out=False).count()) == ({}, 0)
        rulings.undo(crowd.task, ruling.pk)
        assert settled(crowd) == {"fast": names(*ring)}

    def test_an_experts_work_is_never_suspect(self, crowd):
        experts.set_expert(crowd.task, crowd.ring[0].player, True)
        assert (too_fast(crowd), crowd.task.judgements_collected) == (names(crowd.ring[1]), 10)
        experts.set_expert(crowd.task, crowd.ring[0].player, False)
        assert (settled(crowd), crowd.task.judgements_collected) == ({"fast": names(*crowd.ring)}, 0)

    def test_another_tasks_ruling_cannot_be_undone(self, crowd):
        ruling = rulings.rule(crowd.task, "fast", excludes=True)
        with pytest.raises(InputError, match="no ruling"):
            rulings.undo(store(nuisance.toy_lines(1), "other"), ruling.pk)

    def test_a_researcher_sees_the_warning_but_cannot_rule(self, crowd, client, django_user_model):
        crowd.task.members.create(
            user=(user := django_user_model.objects.create_user("ro")), role="researcher"
        )
        client.force_login(user)
        page = text_of(client.get(f"{CONSOLE}/"))
        assert ("are suspect" in page, "Exclude all" in page) == (True, False)
        assert client.post(f"{CONSOLE}/annotators/", {"exclude": "fast", "page": ""}).status_code == 403
        assert client.post("/api/tasks/tale/suspects/clear", {}, "application/json").status_code == 403

    def test_the_api_lists_rules_and_undoes(self, crowd, admin_client):
        def post(action, **body):
            return admin_client.post(f"/api/tasks/tale/suspects/{action}", body, "application/json")

        (group,) = (before := admin_client.get("/api/tasks/tale/suspects").json())["groups"]
        assert (group["group"], set(group["annotators"]), group["judgements"]) == (
            "fast",
            names(*crowd.ring),
            20,
        )
        assert {
            each["suspect"] for each in admin_client.get("/api/tasks/tale/judgements").json()["items"]
        } == {"fast"}
        assert [
            each["suspect"] for each in admin_client.get("/api/tasks/tale/annotators").json()["items"]
        ] == [10, 10]
        for action in ("exclude", "clear"):
            (ruling,) = (after := post(action, group="fast").json())["rulings"]
            assert (after["groups"], ruling["annotators"], ruling["excludes"]) == ([], 2, action == "exclude")
            assert [post(action, group=name).status_code for name in ("fast", "\0\ud800")] == [400, 400]
            assert post("undo", ruling=ruling["id"]).json() == before
            assert post("undo", ruling=ruling["id"]).status_code == 400
