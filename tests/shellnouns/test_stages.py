import re
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import connection

from corpora.crowd import trust
from corpora.items import editing
from corpora.kinds import AnsweredCheck
from corpora.models import Assignment, Item, Judgement, Player, Task, Trust
from corpora.results import runs
from game.models import Round
from shellnouns import asking, results
from shellnouns.models import Question, Showing
from spans import Span
from tests.support.shell_nouns import PAGE, Annotator, always_previous, demo_task, only, rightly, vote
from tests.support.studies import PaidWorker

pytestmark = pytest.mark.django_db

TEACHER = "Her teacher could not"


def retire(items):
    for item in items:
        editing.revise(item.task, item.pk, retired=True)


def second_stage():
    return Question.objects.filter(stage=2, item__retired=False).first()


def test_stage_one_offers_the_window_after_three_paragraphs(client):
    task = demo_task()
    only(task, TEACHER)
    page = client.get("/play/nouns/", follow=True).text
    assert re.findall(r'name="choice" value="(.+?)"', page) == [
        "-4",
        "-3",
        "-2",
        "-1",
        "0",
        "1",
        "none",
        "combination",
    ]
    assert [word in page for word in ("engineer", "ninety")] == [True, False]
    assert "ninety" in client.get(re.search(r'href="(.+?/text/)"', page)[1]).text
    assert Annotator().client.get(f"{PAGE}{Showing.objects.get().pk}/text/").status_code == 404


@pytest.mark.parametrize(
    ("choices", "offset"),
    [
        ([-1, -1, 0, "none"], -1),
        ([0, 0, 0, -2], 0),
        ([-1, -1, -1], None),
        ([-1, -1, 0, 0], None),
        ([-1, -2, -3, 0], None),
        (["none", "none", "none", -1], None),
        (["combination"] * 4, None),
    ],
)
def test_an_item_moves_on_with_all_its_votes_a_half_and_one_sentence(choices, offset):
    task = demo_task()
    only(task, TEACHER)
    vote(task, *choices)
    assert (second_stage() and second_stage().offset) == offset
    assert (Task.objects.get().sentences_in_play, Round.objects.count()) == (1 + (offset is not None), 0)


def test_trust_weighs_the_votes_and_a_lost_vote_closes_stage_two():
    task = demo_task()
    only(task, TEACHER)
    vote(task, -1, -1, 0, 0)
    for player, right in zip(Player.objects.order_by("pk"), (10, 10, 7, 7), strict=True):
        Trust.objects.create(task=task, player=player, right=right, possible=10)
    run = runs.aggregate(task)
    assert next(results.load(task, run.pk)).stages[1].confidence == round(20 / 34, 4)
    witness = Annotator()
    witness.answer()
    assert witness.asked[0].stage == 2

    trust.exclude(task, Player.objects.earliest("pk"))
    runs.aggregate(task)
    assert (second_stage(), witness.look()) == (None, None)  # They have seen what the crowd chose.
    vote(task, 0)
    assert (second_stage().offset, Judgement.objects.count()) == (0, 6)


def test_stage_two_shuffles_the_candidates_and_takes_free_words():
    task = demo_task()
    only(task, TEACHER)
    vote(task, -1, -1, -1, -1)
    people = [Annotator() for _ in range(3)]
    orders = [
        person.look() and [option["value"] for option in person.page.context["options"]] for person in people
    ]
    assert 1 < len(orders[0]) <= 10
    assert (len({tuple(sorted(order)) for order in orders}), len(set(map(tuple, orders))) > 1) == (1, True)

    for wrong in ({"choice": "0-99"}, {"choice": "own", "start": 3, "end": 99}, {"choice": "own"}):
        assert people[0].answer(**wrong).status_code == 400
    for person in people:
        person.answer(choice="own", start=4, end=14)
    vote(task, "none")
    result = next(results.load(task, Task.objects.get().published_run_id))
    assert (result.antecedent(), result.confidence) == ([-1, 4, 14], 0.75)


def test_a_reload_keeps_the_question_and_a_second_click_adds_nothing():
    retire(demo_task(check_share=0.25).items.filter(role="tutorial"))
    person = Annotator()
    assert len({person.look().pk for _ in range(8)}) == 1
    question = person.look()
    for _ in range(2):
        person.client.post(PAGE, {"number": person.page.context["turn"].number} | rightly(question))
    assert (Judgement.objects.count(), Assignment.objects.count()) == (1, 0)


def test_training_comes_first_with_feedback_and_is_no_vote():
    demo_task(check_share=0)
    person = Annotator()
    assert "Not quite" in person.client.get(person.answer(choice="combination").url).text
    assert "That is right" in person.client.get(person.answer().url).text
    person.answer_all()
    assert [question.item.role for question in person.asked[:5]] == ["tutorial"] * 4 + ["evaluation"]
    assert Judgement.objects.count() == len(person.asked) - 4


def test_always_choosing_the_previous_sentence_fails_the_training_twice():
    demo_task()
    person = Annotator().answer_all(always_previous)
    assert "practise a little more" in person.page.text
    person.client.post(f"{PAGE}again/")
    assert "Thank you for taking part" in person.answer_all(always_previous).page.text
    assert (len(person.asked), Judgement.objects.count()) == (8, 0)


def test_always_choosing_the_previous_sentence_fails_the_hidden_checks():
    task = demo_task(check_share=1, second_chance=False)
    retire(task.items.filter(role="tutorial"))
    person = Annotator().answer_all(always_previous)
    assert (len(person.asked), Trust.objects.get().state) == (5, "stopped")
    assert not Judgement.objects.filter(left_out=False).exists()


def test_care_at_stage_two_does_not_excuse_guessing_at_stage_one():
    task = demo_task()

    def answered(stage, times, answer=None):
        item = Item.objects.checks().filter(question__stage=stage).first()
        return [
            AnsweredCheck(
                item.pk, item.sentence.tokens, answer or item.known_answer(), item.known_answer(), 0
            )
        ] * times

    assert asking.score_checks(task, answered(2, 45) + answered(1, 5, [Span(0, 1, "combination")])) == (
        90,
        100,
        True,
    )
    assert asking.score_checks(task, answered(2, 45) + answered(1, 5)) == (100, 100, False)


def test_a_check_page_is_like_any_other_and_offers_its_gold():
    task = demo_task(judgements_wanted=1, check_share=0)
    retire(task.items.filter(role="tutorial"))
    Annotator().answer_all()
    runs.aggregate(task)
    shapes = []
    for share in (1, 0):
        Task.objects.update(check_share=share)
        person = Annotator()
        question = person.look()
        assert (question.stage, question.item.is_check) == (2, bool(share))
        shapes.append(set(re.findall(r"<(\w+)|([\w-]+)=", person.page.text)))
        assert not re.search("gold|check\\b", person.page.text)
    assert shapes[0] == shapes[1]
    for question in Question.objects.filter(stage=2, item__role="check"):
        start, end = question.anaphor.gold[1:]
        assert any(abs(start - a) + abs(end - b) <= 2 for a, b in question.options)


@pytest.mark.django_db(transaction=True)
def test_twenty_at_once_give_each_question_its_number_and_no_more():
    task = demo_task(check_share=0, judgements_wanted=3)
    retire(task.items.filter(role="tutorial"))

    def answer_all(_):
        # The test client's record of templates is shared between threads, so the page itself is read.
        client = Annotator().client
        while item := re.search(r'name="number" value="(\d+)"', client.get(PAGE).text):
            client.post(PAGE, {"number": item[1], "choice": "none"})
        connection.close()

    with ThreadPoolExecutor(20) as pool:
        list(pool.map(answer_all, range(20)))
    assert set(Item.objects.in_play().values_list("judged", flat=True)) == {3}


def test_a_paid_worker_trains_qualifies_answers_and_is_handed_back():
    task = demo_task(check_share=0)
    study = task.studies.create(name="S", platform="prolific", consent="?", budget=9, completion_code="DONE")
    worker = PaidWorker(study)
    worker.agree()
    person = Annotator(f"?pass={worker.batch.token}")
    person.client = worker.client
    person.answer_all()
    roles = [question.item.role for question in person.asked]
    assert (roles, "cc=DONE" in person.page.text) == (
        ["tutorial"] * 4 + ["check"] * 3 + ["evaluation"] * 3,
        True,
    )


def test_a_preview_stores_nothing(admin_client):
    demo_task(audience="nobody")
    first = admin_client.get("/play/nouns/?preview", follow=True).context["question"]
    assert admin_client.post(f"{PAGE}?preview", {"choice": 0}, follow=True).context["question"].pk > first.pk
    assert (Player.objects.count(), Annotator().client.get(PAGE).status_code) == (0, 404)


def test_an_owners_pardon_is_a_fresh_start():
    task = demo_task(check_share=1, second_chance=False)
    retire(task.items.filter(role="tutorial"))
    person = Annotator().answer_all(always_previous)
    trust.include(task, Player.objects.get())
    person.answer()
    assert (person.asked[-1].item.is_check, Trust.objects.get().state) == (True, "trusted")


def test_a_qualification_that_runs_out_of_balanced_checks_is_judged_all_the_same():
    task = demo_task()
    retire(task.items.filter(role="tutorial"))
    others = [item.pk for item in Item.objects.checks().filter(question__stage=1) if item.gold[0][2] != "-1"]
    retire(task.items.filter(pk__in=others[1:]))
    worker = PaidWorker(task.studies.create(name="S", platform="prolific", consent="?", budget=9))
    worker.agree()
    person = Annotator(f"?pass={worker.batch.token}").answer_all(lambda _: {"choice": "combination"})
    assert (len(person.asked), worker.batch.state) == (2, "screened-out")
