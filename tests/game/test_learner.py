"""A task's learner, with a tiny encoder and simulated players."""

import json
import shutil
from dataclasses import replace
from datetime import timedelta
from io import BytesIO
from zipfile import ZipFile

import pytest
from django.contrib.auth.models import User
from django.utils import timezone

import detectors
from aggregation import learning
from corpora import managing
from corpora.models import Detection, Job, Task
from corpora.results import adjudication, exports
from corpora.revising import labels, undoing
from corpora.voters import detection, modes
from detectors.kinds.quick import model
from game.learner import budget, material, predicting, scheduling, state
from game.learner.status import status_of
from game.models import Learner, Round
from spans import Span
from spans.formats.jsonl import to_record
from tests.support.consistency import check_everything, let_workers_finish
from tests.support.corpus import add, datasheet_of, lines_of, store, toy_sentences, work
from tests.support.crowd import judged
from tests.support.table import Guest, play_alone

pytestmark = pytest.mark.django_db

PAGE = "/console/tasks/tale/detectors/"


@pytest.fixture(autouse=True)
def _tiny_model(settings, tmp_path, tiny_encoder, monkeypatch):
    settings.ENCODER, settings.DETECTOR_FOLDER = tiny_encoder, tmp_path / "detectors"
    monkeypatch.setattr(model, "RECIPE", replace(model.RECIPE, epochs=1, learning_rate=2e-2))
    monkeypatch.setattr(predicting, "AHEAD", 2)


def crowd(count, seed=0, players=2, labels=("", ""), **fields):
    sentences = judged(toy_sentences(count, seed, labels), players, seed=seed)
    return [to_record(replace(each, gold=None)) | fields for each in sentences]


def texts(count, seed=9):
    return [to_record(replace(each, gold=None)) for each in toy_sentences(count, seed)]


def tick(task, after=timedelta(0)):
    """Do what beat and the workers would, and return the types of the learner's jobs that ran."""
    done = []
    for _ in range(8):
        scheduling.queue_due(timezone.now() + after)
        if not (
            queued := list(scheduling.jobs_of(task).filter(state="queued").values_list("kind", flat=True))
        ):
            break
        done += queued
        work()
    let_workers_finish()
    task.refresh_from_db()
    return done


def opponent(task, clock):
    play_alone(task, clock)
    return Round.objects.latest("pk").script_source


def test_it_becomes_the_opponent_by_itself_reads_only_ahead_and_keeps_learning(clock, admin_client):
    task = store(crowd(29) + texts(60), learns=True, judgements_wanted=2)
    assert tick(task) == ["load-encoder", "lesson"]
    assert ("once 30 sentences" in admin_client.get(PAGE).text, task.detectors.count()) == (True, 0)
    assert tick(task) == []

    add(crowd(1, seed=1))
    assert "lesson" in tick(task)
    assert Detection.objects.filter(item__judged=0).count() == 5 * predicting.AHEAD
    managing.change_settings(task, judgements_wanted=1)
    for _ in range(3 * predicting.AHEAD):
        assert opponent(task, clock) == "detector learner"
        assert tick(task) == ["learner-predict"]

    first = detection.folder_of(state.detector_of(task))
    add(crowd(20, seed=2))
    assert "lesson" in tick(task)
    assert [size for size, _ in status_of(task).curve] == [30, 56]
    assert detection.folder_of(state.detector_of(task)) != first
    assert "Learning curve" in admin_client.get(PAGE).text
    check_everything(task)


def test_a_vote_never_comes_from_a_model_that_learned_from_its_sentence(monkeypatch, clock):
    """Each head answers with one span, and with none for a sentence that it has seen."""

    class Telltale:
        def __init__(self, training):
            self.seen = {tuple(each.tokens) for each in training.train}

        def candidates(self, sentences):
            return [{} if tuple(each.tokens) in self.seen else {Span(0, 2): 0.9} for each in sentences]

        def save(self, folder):
            return {}

    monkeypatch.setattr(model, "train", Telltale)
    task = store(crowd(30) + texts(20), learns=True, judgements_wanted=1)
    tick(task)
    assert opponent(task, clock) == "detector learner"
    played = Round.objects.get().item
    Learner.objects.update(must_relearn=True)
    assert "lesson" in tick(task)
    votes = Detection.objects.filter(item__judged__gt=0, votes=True)
    assert (votes.count(), votes.filter(item=played).exists()) == (31, True)
    assert all(each.spans for each in votes)


def test_it_learns_from_known_answers_but_not_from_evaluation_gold_or_its_own_glints(clock):
    lines = [to_record(each) for each in toy_sentences(4, seed=5)]
    roles = ["training", "check", "evaluation", "evaluation"]
    answered = [line | {"role": role} for line, role in zip(lines, roles, strict=True)]
    answered[3]["annotations"] = {"ann": [[0, 1]]}
    task = store(
        answered + texts(1, 6) + crowd(30) + texts(20), learns=True, judgements_wanted=1, audience="anyone"
    )
    training, check, hidden, judged_too, decided = task.items.order_by("pk")[:5]
    for item in (hidden, decided):
        adjudication.decide(task, item, [Span(0, 1)], None)
    managing.change_settings(task, check_share=0)
    tick(task)

    for tries_marks in (False, True):
        (guest := Guest(task, clock)).play()
        guest.move("mark", Span(0, 1))
        if tries_marks:
            guest.move("withdraw", Span(0, 1))
        guest.finish()
        guest.leave()
    honest, probed = (each.item for each in Round.objects.order_by("pk"))
    taught = material.gather(task, "learner").sentences
    with_gold = {pk: each.gold for pk, each in taught.items() if each.gold is not None}
    assert with_gold == {item.pk: item.known_answer() for item in (training, check, decided)}
    assert [item.pk in taught for item in (judged_too, honest, hidden, probed)] == [True, True, False, False]
    assert not any(each.detectors for each in taught.values())
    Learner.objects.update(must_relearn=True)
    tick(task)
    assert [item.detections.get().votes for item in (honest, probed)] == [True, False]


@pytest.mark.parametrize(("rival_is_good", "best"), [(True, "old"), (False, "learner")])
def test_it_takes_over_only_from_a_worse_detector_and_unticking_hands_back(rival_is_good, best, admin_client):
    sentences = [replace(each, annotations={"a": each.gold, "b": each.gold}) for each in toy_sentences(40)]
    lines = [to_record(s) | {"detectors": {"old": s.gold if rival_is_good else [[0, 1]]}} for s in sentences]
    task = store(lines, learns=True)
    tick(task)
    assert (task.best_detector, state.detector_of(task).comparison["rival"]) == (best, "old")
    assert ("it has taken over" in admin_client.get(PAGE).text) == (best == "learner")

    managing.change_settings(task, learns=False)
    assert (tick(task), task.best_detector, modes.opponent(task).name) == ([], "old", "old")
    for _ in range(2):
        admin_client.post(f"{PAGE}learn/")
    assert (tick(task).count("lesson"), task.best_detector) == (1, best)


def test_its_vote_is_in_silver_and_exports_only_while_it_helps(monkeypatch):
    task, teach = store(crowd(40), learns=True), learning.teach
    for helps in (False, True, False):
        verdict = {"objection": None if helps else "it is no help"}
        monkeypatch.setattr(
            learning, "teach", lambda *a, verdict=verdict, **k: replace(teach(*a, **k), **verdict)
        )
        Learner.objects.update(must_relearn=True)
        tick(task)
        check_everything(task)
        assert {"learner" in line.get("detectors", ()) for line in lines_of(task)} == {helps}
        sheet, prose = datasheet_of(task)
        assert ("learner" in sheet, "out of fold" in prose) == (helps, helps)


def test_it_follows_a_renamed_label_and_forgets_an_import_that_is_undone(
    clock, django_capture_on_commit_callbacks
):
    task = store(texts(20), learns=True, labels=["BEAST", "PLACE"], judgements_wanted=1)
    add(crowd(40, labels=("BEAST", "PLACE")))
    tick(task)
    labels.rename(task, "BEAST", "ANIMAL")
    assert "lesson" in tick(task)
    assert detection.load(row := state.detector_of(task)).scheme.labels == ["ANIMAL", "PLACE"]

    undoing.undo(task, None)
    with django_capture_on_commit_callbacks() as callbacks:
        tick(task)
    [callback() for callback in callbacks if "delete_model_later" in callback.__qualname__]
    assert (task.best_detector, Detection.objects.count(), status_of(task).state) == ("", 0, "waiting")
    assert (opponent(task, clock), detection.folder_of(row).exists()) == ("", False)


def test_without_the_model_the_task_plays_and_the_console_says_why(settings, tiny_encoder, clock, client):
    settings.ENCODER = "/srv/models/absent"
    task = store(crowd(30) + texts(10), learns=True, judgements_wanted=1)
    assert (tick(task), tick(task), opponent(task, clock)) == (["load-encoder"], [], "")
    scheduling.queue_due(timezone.now() + scheduling.RETRY_AFTER)
    assert Job.objects.get(kind="load-encoder").state == "queued"
    work()

    owner = User.objects.create_user("owner")
    task.members.create(user=owner, role="owner")
    client.force_login(owner)
    for page in (PAGE, "/console/tasks/tale/"):
        text = client.get(page).text
        assert ("plays without learning" in text, "absent" in text, "/srv" in text) == (True, True, False)

    def save_settings():
        form = client.get("/console/tasks/tale/settings/").context["form"]
        values = {field.name: field.value() for field in form} | {"encoder": tiny_encoder, "save": ""}
        assert client.post("/console/tasks/tale/settings/", values).status_code == 302
        return tick(task)

    assert save_settings() == []  # Only the site's owner may name a folder.
    User.objects.update(is_superuser=True)
    assert (save_settings()[:2], task.best_detector) == (["load-encoder", "lesson"], "learner")


def test_a_lost_folder_is_made_again_and_a_detector_of_the_same_name_is_kept(clock):
    task = store(crowd(30, detectors={"learner": [[0, 1]]}) + texts(30), learns=True, judgements_wanted=1)
    tick(task)
    assert Detection.objects.filter(detector="learner", source__isnull=False).count() == 30
    shutil.rmtree(detection.folder_of(state.detector_of(task)))
    detection._load.cache_clear()  # As after a restart.
    assert opponent(task, clock) == "detector learner-2"
    assert tick(task)[:2] == ["learner-predict", "lesson"]
    assert detection.load(state.detector_of(task)).kind == "quick"


def test_a_large_task_is_taught_from_its_latest_work_and_catches_up_within_its_share(monkeypatch, settings):
    monkeypatch.setattr(material, "MOST_JUDGED", 30)
    task = store(crowd(50), learns=True)
    Learner.objects.create(task=task, predictions_rest_until=timezone.now() + timedelta(minutes=1))
    assert (tick(task), Detection.objects.count()) == (["load-encoder", "lesson"], 30)
    assert (tick(task, timedelta(minutes=2)), Detection.objects.count()) == (["learner-predict"], 50)

    monkeypatch.setattr(budget.time, "thread_time", iter([0, 200]).__next__)
    Learner.objects.update(must_relearn=True, lessons_rest_until=timezone.now())
    with budget.charged(task, budget.LESSONS):
        pass
    # 200 CPU-seconds at a quarter of a core.
    assert budget.rest_owed(budget.LESSONS, timezone.now()).total_seconds() == pytest.approx(800, abs=30)
    for seconds, is_queued in [(100, False), (300, True)]:
        scheduling.queue_due(timezone.now() + timedelta(seconds=seconds))
        assert Job.objects.filter(kind="lesson", state="queued").exists() == is_queued


def test_an_owner_downloads_the_detector_and_its_predictions_and_trains_a_rival(admin_client, tmp_path):
    gold = [to_record(each) | {"role": "training"} for each in toy_sentences(35, seed=3)]
    held_out = [to_record(each) for each in toy_sentences(40, seed=4)]
    task = store(crowd(5) + gold + held_out, learns=True)
    tick(task)
    address = f"{PAGE}{state.detector_of(task).pk}"
    ZipFile(BytesIO(admin_client.get(f"{address}/download/").content)).extractall(tmp_path)
    downloaded = detectors.load(tmp_path / "tale-learner")

    pages = [admin_client.post(f"{address}/predictions/", follow=True) for _ in range(2)]
    assert "They are not silver" in pages[1].text
    work()
    lines = list(
        map(json.loads, exports.file_of(Job.objects.get(kind="predictions")).read_text().splitlines())
    )
    assert [(line["tokens"], line["predicted_by"]) for line in lines] == [
        (line["tokens"], "learner") for line in held_out
    ]
    assert [sorted(Span(*row[:3]) for row in line["spans"]) for line in lines] == [
        sorted(found) for found in downloaded.detect(toy_sentences(40, seed=4))
    ]

    api = "/api/tasks/tale"
    assert ZipFile(BytesIO(admin_client.get(f"{api}/detectors/file").content)).testzip() is None
    assert "it has learner" in admin_client.post(f"{api}/predictions", {"name": "x"}, "application/json").text
    assert admin_client.put(f"{api}/learning", {"learn": True}, "application/json").json()["learns"]

    admin_client.post(PAGE, {"train": ""})
    work()
    comparison = task.detectors.get(name="quick-1").comparison
    assert (comparison["rival"], comparison["sentences"] > 35) == ("learner", True)


def test_an_archived_task_and_a_learner_that_is_switched_off_do_not_learn():
    task = store(crowd(30), learns=True)
    tick(task)
    Learner.objects.update(must_relearn=True)
    modes.set_mode(task, "learner", "off")
    assert (tick(task), "switched off" in status_of(task).summary) == ([], True)
    modes.set_mode(task, "learner", "play")
    scheduling.queue_due(timezone.now())
    Task.objects.update(state="archived")
    folder = state.detector_of(task).folder
    work()
    assert state.detector_of(task).folder == folder
