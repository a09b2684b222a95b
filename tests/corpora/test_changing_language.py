import pytest

from corpora import jobs
from corpora.models import Detection, Detector, Job, Sentence, Task
from corpora.revising.language import set_language
from corpora.voters import detection, modes
from spans import InputError, language
from spans.language import parser_prefix
from tests.support.consistency import check_everything, let_workers_finish
from tests.support.corpus import exported, record, store
from tests.support.shell_nouns import demo_task
from tests.support.table import Clock, play_alone

pytestmark = pytest.mark.django_db(transaction=True)

FOX = "[The fox] ran"
FILES_PARSE = {"heads": [1, -1], "deps": ["nsubj", "root"], "pos": ["PRON", "VERB"]}


@pytest.fixture
def task(english_model):
    lines = [record(FOX, players=[FOX], detectors={"own": FOX}), record("She left", parse=FILES_PARSE)]
    return store(lines, language="en")


def voters():
    return set(Detection.objects.values_list("detector", flat=True))


def parses():
    return list(Sentence.objects.order_by("pk").values_list("parse", flat=True))


def test_parses_and_shipped_detectors_follow_the_language_there_and_back(task):
    modes.choose_opponent(task, "dep", "high-f1")
    let_workers_finish()
    play_alone(task, Clock(), "[a] b")
    let_workers_finish()
    before = exported(task)

    assert "Cleared 1 parse " in set_language(task, "tr").summary
    assert (parses(), voters(), task.playing_detector) == ([None, FILES_PARSE], {"own"}, "own")
    assert set_language(task, "tr") == ('The language is already "tr".', None)
    let_workers_finish()
    check_everything(task)
    assert "publishes no model" in str(detection.DETECT.of(task).latest("pk").result)

    set_language(task, "en")
    let_workers_finish()
    check_everything(task)
    assert (exported(task), task.best_detector, task.awaits_model) == (before, "compact", False)


def test_a_job_that_began_in_the_old_language_stores_nothing(task, monkeypatch):
    def change_while_parsing(sentences, code, parse=language.with_parses):
        set_language(Task.objects.get(), "tr")
        return parse(sentences, code)

    with monkeypatch.context() as patched:
        patched.setattr(language, "with_parses", change_while_parsing)
        jobs.drain(Job.objects.all())
    let_workers_finish()
    assert (parses(), voters()) == ([None, FILES_PARSE], {"own"})


def test_a_detector_trained_here_goes_on_voting_but_its_parses_are_not_stored(task, settings, tmp_path):
    settings.DETECTOR_FOLDER = tmp_path
    row = Detector.objects.create(task=task, name="dep-1", kind="dep", source="gold", folder="a")
    detection.load(task.detectors.get(name="dep")).save(detection.folder_of(row))
    Task.objects.update(best_detector="dep-1")
    set_language(task, "tr")
    let_workers_finish()
    assert (parses(), voters()) == ([None, FILES_PARSE], {"own", "dep-1"})
    set_language(task, "en")
    assert task.best_detector == "dep-1"


def test_a_failure_leaves_everything_as_it_was(task, monkeypatch):
    let_workers_finish()
    before = exported(task)
    monkeypatch.setattr(detection, "queue_pending", lambda task: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        set_language(task, "fr")
    task.refresh_from_db()
    assert (exported(task), task.corpus.language) == (before, "en")


def test_the_console_and_the_api_change_it_and_a_labelled_task_gets_no_shipped_detector(admin_client):
    task = store([record(FOX)], labels=["PER"])
    page = "/console/tasks/tale/labels/"
    assert "not a language code" in admin_client.post(page, {"change": "language", "to": "French"}).text
    assert admin_client.post(page, {"change": "language", "to": " FR"}).status_code == 302
    assert admin_client.get("/api/tasks/tale").json()["language"] == "fr"
    changed = admin_client.put("/api/tasks/tale/language", {"language": "en"}, "application/json").json()
    assert changed == {"language": "en", "summary": 'The language is now "en".'}
    assert not task.detectors.exists()


def test_a_kind_says_which_languages_it_takes():
    with pytest.raises(InputError, match="is in English"):
        set_language(demo_task(), "fr")


@pytest.mark.parametrize(("code", "model"), [("sl", "sl_core_news_sm"), ("zh", "zh_core_web_sm")])
def test_only_a_published_model_is_advised(code, model):
    assert language.how_to_install(code).endswith(f"spacy download {model}")
    assert "download" not in language.how_to_install("xx") + language.how_to_install("tr")


def test_the_parses_of_replaced_sentences_are_not_counted(task):
    let_workers_finish()
    parsed = Sentence.objects.get(parse__parser__startswith=parser_prefix("en"))
    parsed.pk, parsed.state = None, Sentence.State.REPLACED
    parsed.save()
    assert "Cleared 1 parse " in set_language(task, "tr").summary
    assert parses()[-1] is None
