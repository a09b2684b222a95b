import itertools
import json
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from django.db import connection
from django.utils import timezone

from corpora import jobs, managing
from corpora.items import editing
from corpora.models import Detection, Job, LanguageModel, Question
from corpora.revising import correcting, labels, undoing
from corpora.voters import asking, language_models, modes
from spans import Notices
from tests.support.consistency import check_everything, let_workers_finish
from tests.support.corpus import add, datasheet_of, lines_of, record, store, work
from tests.support.language_model import KEY, capitalised_words
from tests.support.table import Clock, play_alone

pytestmark = pytest.mark.django_db

PAGE, API = "/console/tasks/tale/detectors/other/", "/api/tasks/tale/detectors/llm"
HOURS = itertools.count(1)


def judged(count):
    lines = [record(text := f"[Ann]PER ate n{n}", players=[text]) for n in range(count)]
    return store(lines, labels=["PER", "LOC"])


def later():
    """Do what beat and the workers would do some time from now, and return the model's row."""
    for _ in range(2):
        language_models.queue_due(timezone.now() + timedelta(hours=next(HOURS)))
        work()
    return LanguageModel.objects.first()


def voters(task):
    let_workers_finish()
    check_everything(task)
    return [line.get("detectors", {}).get("llm") for line in lines_of(task)]


def test_nothing_is_sent_until_an_owner_agrees_and_then_up_to_the_cap(llm_server, admin_client):
    task, server = judged(5), f"parrot at 127.0.0.1:{llm_server.server_port}"
    assert "The text leaves this site" in admin_client.get(PAGE).text
    assert "has changed" in admin_client.post(PAGE, {"ask": "", "cap": 2, "server": "another"}).text
    assert (later(), llm_server.requests) == (None, [])
    llm_server.script = lambda text: json.dumps([["Ann", "PER"], ["Bob", "PER"], ["ate", "VERB"]])
    for cap, sent in [(2, 2), (2, 2), (1, 2), (4, 4)]:
        admin_client.post(PAGE, {"ask": "", "cap": cap, "server": server})
        assert later().asked == len(llm_server.requests) == len(set(llm_server.answered)) == sent
    assert voters(task) == [[[0, 1, "PER", 1]]] * 4 + [None]
    for page in (admin_client.get(path).text for path in (PAGE, PAGE.removesuffix("other/"))):
        assert "not in the sentence</th><td>4<" in page
        assert "reached its cap" in page
    sheet, prose = datasheet_of(task)
    assert (sheet["language_models"], "A language model voted" in prose) == ({"llm": ["parrot"]}, True)
    admin_client.post(PAGE, {"remove": "llm"})
    assert (voters(task), task.best_detector, Question.objects.count()) == ([None] * 5, "", 0)


def test_a_site_without_one_says_what_to_set(admin_client):
    judged(1)
    assert "set TILEATTACK_LLM_URL" in admin_client.get(PAGE).text
    assert "set TILEATTACK_LLM_URL" in admin_client.put(API, {"cap": 1}, "application/json").json()["detail"]
    assert admin_client.get(API).status_code == 404


def test_the_cap_goes_on_what_will_be_dealt_then_on_checks_and_judged_ones(llm_server, monkeypatch):
    monkeypatch.setattr(asking, "AHEAD", 1)
    lines = [record("Judged one", players=["Judged one"]), record("[Check] one", gold=True, role="check")]
    task = store([*lines, *(record(f"Fresh n{n}") for n in range(9))])
    language_models.switch_on(task, 100)
    later()
    assert llm_server.answered == ["Fresh n0", "Check one", "Judged one"]
    task.items.filter(sentence__text__startswith="Judged").update(claims=5, counted=5)
    play_alone(task, Clock())
    assert (task.best_detector, task.items.get(rounds__isnull=False).rounds.get().script_source) == (
        "llm",
        "detector llm",
    )


def test_a_sentence_is_asked_once_whatever_happens_to_the_task(llm_server):
    task = judged(1)
    language_models.switch_on(task, 100)
    later()
    modes.set_mode(task, "llm", "off")
    for undo in (True, False):
        add([record("Bob ate", doc="new")] * 2)
        assert later().asked == (1 if undo else 2)
        modes.set_mode(task, "llm", "vote")
        later()
        if undo:
            undoing.undo(task, None)
    labels.rename(task, "PER", "Person")
    correcting.correct(task, task.items.earliest("pk").pk, "fix", 1, "ran", None, Notices())
    later()
    assert (llm_server.answered, voters(task)) == (["Ann ate n0", "Bob ate"], [[[0, 1, "Person", 1]]] * 3)


def test_asking_again_uses_the_new_guidelines_and_counts_from_zero(llm_server, admin_client):
    language_models.switch_on(task := judged(2), 2)
    later()
    managing.change_settings(task, guidelines="Skip Ann.")
    labels.define(task, "LOC", "A place", ["We saw [Oslo]."])
    llm_server.script = lambda text: "[]"
    assert admin_client.put(API, {"cap": 1, "ask_again": True}, "application/json").json()["asked"] == 0
    later()
    prompt = llm_server.requests[-1]["messages"][0]["content"]
    assert ("Skip Ann." in prompt, "- LOC: A place (such as Oslo)" in prompt) == (True, True)
    assert (voters(task), admin_client.get(API).json()["asked"]) == ([[], None], 1)


def test_it_sees_no_evaluation_gold_and_never_votes_on_an_example(llm_server):
    roles = ("evaluation", "check", "training")
    lines = [record(text := f"[Ann] {role}", gold=True, role=role, players=[text]) for role in roles]
    task = store([*lines, record("Ann training", doc="copy"), record("Ann later")])
    language_models.switch_on(task, 100)
    later()
    assert sorted(llm_server.answered) == ["Ann check", "Ann evaluation", "Ann later"]
    editing.revise(task, task.items.latest("pk").pk, gold=[[0, 1, ""]], role="training")
    add([record("Bob", doc="new")])
    later()
    shown = {each["content"] for request in llm_server.requests for each in request["messages"][1:-1:2]}
    assert shown == {'Sentence: "Ann training"', 'Sentence: "Ann later"'}
    assert [bool(each) for each in voters(task)] == [True, True, False, False, False, True]


@pytest.mark.parametrize(
    ("status", "message", "resumes"),
    [(401, "refused the key", False), (400, "answered 400", False), (503, "answered 503", True)],
)
def test_a_failure_is_shown_and_costs_nothing(llm_server, admin_client, caplog, status, message, resumes):
    language_models.switch_on(task := judged(4), 4)
    llm_server.script = lambda text: status
    model, page = later(), admin_client.get(PAGE).text
    assert (model.asked, model.counts, message in page, voters(task)) == (0, {}, True, [None] * 4)
    assert KEY not in f"{page} {caplog.text} {vars(model)} {list(Job.objects.values())}"
    llm_server.script = capitalised_words
    assert later().asked == 4 * resumes
    language_models.switch_on(task, 4)
    assert (later().error, len(llm_server.answered), all(voters(task))) == ("", 4, True)


def test_one_bad_sentence_or_answer_holds_up_no_other(llm_server):
    language_models.switch_on(task := judged(4), 9)
    llm_server.script = lambda text: {"0": 500, "1": 400, "2": "Sorry"}.get(text[-1], "[]")
    assert (later().counts, voters(task)) == ({"refused": 1, "unreadable": 1}, [None, None, None, []])
    assert len(llm_server.answered) == 2


def test_nothing_goes_to_a_server_that_the_owner_has_not_agreed_to(llm_server, monkeypatch):
    language_models.switch_on(task := judged(1), 9)
    monkeypatch.setenv("TILEATTACK_LLM_MODEL", "owl")
    assert ("now uses owl" in later().error, llm_server.requests) == (True, [])
    language_models.switch_on(task, 9)
    assert later().answered_by == ["owl"]


def test_a_crash_after_sending_is_not_paid_for_twice(llm_server, monkeypatch):
    language_models.switch_on(judged(3), 9)
    with monkeypatch.context() as patch:
        patch.setattr(asking, "_store", None)
        later()
    jobs.retry(Job.objects.all())
    assert (later().asked, len(llm_server.requests), Detection.objects.count()) == (3, 3, 2)


@pytest.mark.django_db(transaction=True)
def test_workers_share_the_cap_and_drop_an_answer_that_comes_after_removal(llm_server):
    def closing(function, *arguments):
        function(*arguments)
        connection.close()

    language_models.switch_on(task := judged(12), 9)
    with ThreadPoolExecutor() as pool:
        queued = [Job.objects.filter(pk=asking.ASK.enqueue(task).pk) for _ in range(3)]
        list(pool.map(closing, [jobs.drain] * 3, queued))
    assert len(llm_server.answered) == len(set(llm_server.answered)) == Detection.objects.count() == 9
    llm_server.script = lambda text: closing(modes.remove, task, "llm") or "[]"
    language_models.switch_on(task, 12)
    assert (later(), len(llm_server.answered), voters(task)) == (None, 10, [None] * 12)
