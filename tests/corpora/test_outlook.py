"""The dashboard's estimates: a range, or what is needed first."""

from dataclasses import replace

import pytest

from corpora.items.loading import load_items
from corpora.models import Task
from corpora.results import reports, runs
from game.console.outlook import days_left, outlook
from spans.formats.jsonl import to_record
from spans.scoring import score
from tests.support.corpus import store, toy_sentences, work
from tests.support.crowd import judged

pytestmark = pytest.mark.django_db(transaction=True)
PAGE = "/console/tasks/tale/"


def task_with(checks, answered=60, players=2):
    crowd = judged(toy_sentences(100), players)
    roles = ["check"] * checks + ["evaluation"] * (100 - checks)
    sentences = [replace(each, role=role) for each, role in zip(crowd, roles, strict=True)]
    sentences[answered:] = [replace(each, annotations={}) for each in sentences[answered:]]
    task = store(list(map(to_record, sentences)), judgements_wanted=5)
    runs.aggregate(task)
    work()
    task.refresh_from_db()
    return task, reports.compute(task, "dashboard").data


def test_without_checks_it_says_what_is_needed_and_gives_no_figure(admin_client):
    task_with(checks=0, answered=5, players=1)
    page = admin_client.get(PAGE + "?goal=90").text
    assert "30 gold spans in all, and there are 0" in page
    assert "30 spans in the silver" in page
    assert "More judgements" not in page
    assert 'id="interim"' in page


def test_with_checks_the_range_holds_the_true_f1(admin_client):
    task, figures = task_with(checks=25)
    judged_items = load_items(task, run_id=task.published_run_id)
    scored = [each.sentence for each in judged_items if each.judgement_ids and not each.sentence.is_check]
    low, high = outlook(task, figures, "")["present"]
    assert low < score((each.spans, each.gold) for each in scored).f1 < high < low + 30
    assert f"{low:.0f} to {high:.0f}" in admin_client.get(PAGE + "?goal=nan").text
    assert "Out of reach" in admin_client.get(PAGE + "?goal=100").text


def figures_with(forecast):
    return {"forecast": forecast, "depth": [20, 5], "check_spans": 100, "kept_spans": 100}


def test_a_higher_goal_costs_more_and_unjudged_sentences_come_first():
    task, figures = store([{"tokens": ["a"]}]), figures_with([[0, 0, 70], [20, 0, 65], [120, 0, 85]])
    costs = [outlook(task, figures, goal)["judgements"] for goal in ("60", "75", "", "85", "90")]
    assert costs == [20, 70, 83, 120, None]


def test_it_never_proposes_paying_for_a_lower_f1():
    found = outlook(store([{"tokens": ["a"]}]), figures_with([[0, 0, 89.7], [20, 0, 75], [231, 0, 86]]), "")
    assert (found["goal"], found["judgements"]) == (None, 231)


@pytest.mark.parametrize(
    ("week", "short", "expected"), [([0, 0, 14], 0, None), ([4, 5, 5], 2, None), ([4, 5, 5], 0, 150)]
)
def test_days_left_needs_a_pace_and_enough_players(week, short, expected):
    task = Task(sentences_in_play=100, judgements_wanted=3)
    figures = {"days": [("", count) for count in week], "last_week": 14, "players_short": short}
    assert days_left(task, figures) == expected
