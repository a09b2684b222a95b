"""The judges of a shell-noun task's sample, as an owner manages them."""

import json
import random

import pytest
from django.test import Client

from corpora.models import Task
from corpora.results import runs
from shellnouns import rating
from shellnouns.models import Rating, Sampled
from tests.support.corpus import written
from tests.support.shell_nouns import Annotator, demo_task

pytestmark = pytest.mark.django_db(transaction=True)

PAGE = "/console/tasks/nouns/rating/"


@pytest.fixture
def task():
    made = demo_task(judgements_wanted=1, check_share=0)
    for _ in range(2):
        Annotator().answer_all()
        runs.aggregate(made)
    made.refresh_from_db()
    rating.draw(made, made.published_run_id, 1, random.Random(0))
    return Task.objects.get()


def link_of(judge):
    judge.refresh_from_db()
    return f"/rate/?pass={judge.token}"


def test_a_rating_is_stored_for_the_answer_on_the_page_even_if_another_comes_next(task):
    judge = task.judges.create(name="A")
    shown = Sampled.objects.exclude(pk=rating.next_for(judge).pk).first()
    Client().post(link_of(judge), {"sampled": shown.pk, "grade": "perfectly"})
    assert Rating.objects.get().sampled == shown
    gone = Client().post(link_of(judge), {"sampled": 10**6, "grade": "perfectly"})
    assert (gone.status_code, "was not stored" in gone.text) == (400, True)


def test_a_judge_is_renamed_and_their_link_replaced(task, admin_client):
    judge, _ = (task.judges.create(name=name) for name in "AB")
    old = link_of(judge)
    assert "Another judge" in admin_client.post(PAGE, {"judge": judge.pk, "name": "B"}, follow=True).text
    admin_client.post(PAGE, {"judge": judge.pk, "name": "Ann"})
    assert (link_of(judge), judge.name) == (old, "Ann")
    admin_client.post(PAGE, {"judge": judge.pk, "name": "", "revoke": ""})
    assert [Client().get(each).status_code for each in (old, link_of(judge))] == [404, 200]


def test_a_removed_judges_ratings_are_kept_but_not_reported(task, admin_client):
    judges = [task.judges.create(name=name) for name in "AB"]
    for each in judges:
        rating.rate(each, Sampled.objects.earliest("pk"), "perfectly", None)

    def after(button):
        admin_client.post(PAGE, {"judge": judges[1].pk, button: ""})
        lines = map(json.loads, written(task, "jsonl").splitlines())
        names = [each["judge"] for line in lines for each in line["ratings"]]
        return names, len(rating.comparisons(task)), Client().get(link_of(judges[1])).status_code

    assert [after(button) for button in ("remove", "remove", "restore")] == [
        *[(["A"], 0, 404)] * 2,
        (["A", "B"], 1, 200),
    ]
