import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from corpora import managing
from corpora.items.loading import load_items
from corpora.models import Detection, Gazetteer, GazetteerEntries, Item
from corpora.results import adjudication
from corpora.revising import correcting, labels, language, removing, undoing
from corpora.voters import detection, gazetteers, modes
from spans import InputError, Notices, to_brackets
from tests.support.consistency import check_everything, let_workers_finish
from tests.support.corpus import add, datasheet_of, record, store, work
from tests.support.table import Clock, play_alone

pytestmark = pytest.mark.django_db

PAGE, API = "/console/tasks/tale/detectors/other/", "/api/tasks/tale/detectors"
TEXT, NAMES = "[Ann]PER left [New York]LOC", "Ann,per\nNew York,LOC\nYork,LOC\nleft,VERB\n"


def file(text, name="names.csv"):
    return SimpleUploadedFile(name, text.encode())


def upload(task, text, name="names.csv", **options):
    task.refresh_from_db()
    gazetteers.queue_upload(task, file(text, name), **options)


def votes(task, name="names"):
    let_workers_finish()
    check_everything(task)
    task.refresh_from_db()
    sentences = (each.sentence for each in load_items(task))
    return [to_brackets(each.tokens, each.detectors[name]) for each in sentences if name in each.detectors]


@pytest.fixture
def task():
    return store([record(TEXT, players=[TEXT])], labels=["PER", "LOC"], overlap="flat")


def test_an_owner_adds_replaces_and_removes_one_in_the_console(task, admin_client):
    for _ in range(2):
        admin_client.post(PAGE, {"upload": "", "file": file(NAMES)})
        assert (votes(task), task.best_detector) == ([TEXT], "names")
    page = admin_client.get(PAGE).text
    assert "names.csv, line 4: left out 1 phrase" in page
    assert "<bdi>VERB</bdi> (1)" in admin_client.get("/console/tasks/tale/detectors/").text
    admin_client.post(PAGE, {"upload": "", "file": file("york", "<b>.txt"), "name": "names", "label": "PER"})
    assert (votes(task), Gazetteer.objects.count()) == (["Ann left New [York]PER"], 1)
    assert "from <bdi>&lt;b&gt;.txt" in admin_client.get(PAGE).text
    for message in ("Removed names", "has no detector"):
        assert message in admin_client.post(PAGE, {"remove": "names"}, follow=True).text
    assert (votes(task), task.best_detector, GazetteerEntries.objects.count()) == ([], "", 0)


@pytest.mark.parametrize(
    ("text", "fields", "message"),
    [
        ("Ann\nBob", {}, "names.csv, line 1: this phrase has no label"),
        ("Ann,CAT", {}, 'none of its labels ("CAT"); it has PER, LOC'),
        ("Ann", {"label": "CAT"}, 'the task has no label "CAT"'),
        ("Ann,PER", {"name": "dep"}, "the name of another detector"),
        ("Ann,PER", {"name": "a\0"}, "printable"),
        ("Ann,PER", {"encoding": "morse"}, "not the name of an encoding"),
    ],
)
def test_a_bad_list_is_refused_and_stores_nothing(task, admin_client, text, fields, message):
    answer = admin_client.post(f"{API}/gazetteer", {"file": file(text)} | fields)
    assert (answer.status_code, message in answer.json()["detail"]) == (400, True)
    assert not Gazetteer.objects.exists()


def test_a_pattern_that_spacy_refuses_leaves_the_old_list_in_use(task, admin_client):
    def post(pattern):
        sent = file(f'{{"label": "PER", "pattern": [{pattern}]}}', "names.jsonl")
        job = admin_client.post(f"{API}/gazetteer", {"file": sent}).json()
        work()
        return admin_client.get(f"/api/jobs/{job['id']}").json()

    assert post('{"LOWER": "ann"}')["result"]["summary"] == 'Added the gazetteer "names", with 1 phrase.'
    assert "names.jsonl, line 1: spaCy cannot" in post('{"SIZE": 3}')["error"]
    assert "spaCy cannot" in admin_client.get(PAGE).text
    assert Detection.objects.get().spans == [[0, 1, "PER", 1]]
    post('{"LOWER": "left"}')
    assert (votes(task), Gazetteer.objects.count()) == (["Ann [left]PER New York"], 1)
    assert admin_client.post(f"{API}/remove", {"name": "names"}, "application/json").json() == {
        "detectors": []
    }


def test_it_plays_is_proposed_and_earns_its_say():
    task = store([record(TEXT)], labels=["PER", "LOC"], overlap="flat")
    upload(task, NAMES)
    votes(task)
    assert adjudication.draft(task, task.items.get(), next(load_items(task))).source == "detector"
    play_alone(task, Clock())
    assert task.items.get().rounds.get().script_source == "detector names"
    assert datasheet_of(task)[0]["untested_detectors"] == ["names"]
    add([record(f"{TEXT} n{n}", players=[TEXT, TEXT]) for n in range(20)])
    assert (len(votes(task)), datasheet_of(task)[0]["untested_detectors"]) == (21, [])


def test_it_follows_the_tasks_labels_rule_language_and_text(task):
    upload(task, NAMES)
    votes(task)
    labels.rename(task, "PER", "Person")
    labels.merge(task, "LOC", "Person")
    add([record("York slept")])
    assert votes(task) == ["[Ann]Person left [New York]Person", "[York]Person slept"]
    labels.unmerge(task, "LOC")
    labels.add(task, "Verb")
    managing.change_settings(task, overlap="nested")
    language.set_language(task, "fr")
    correcting.correct(task, task.items.latest("pk").pk, "fix", 1, "left", None, Notices())
    assert votes(task) == ["[Ann]Person [left]Verb [New [York]LOC]LOC", "[York]LOC [left]Verb"]


def test_a_task_without_labels_ignores_the_lists_until_it_gets_one_of_them():
    upload(task := store([record(TEXT)], overlap="flat"), NAMES)
    assert votes(task) == ["[Ann] [left] [New York]"]
    labels.add(task, "Thing")
    assert votes(task) == ["[Ann]Thing [left]Thing [New York]Thing"]
    labels.add(task, "LOC")
    assert votes(task) == ["Ann left [New York]LOC"]


def test_a_replaced_one_keeps_its_mode_and_catches_up(task):
    upload(task, NAMES)
    votes(task)
    modes.set_mode(task, "names", "off")
    upload(task, "left,PER")
    assert (votes(task), Detection.objects.count()) == ([], 0)
    modes.set_mode(task, "names", "vote")
    assert votes(task) == ["Ann [left]PER New York"]


def test_a_job_that_is_under_way_stores_nothing_from_a_replaced_list(task, monkeypatch):
    def replace_first(*arguments):
        monkeypatch.undo()
        gazetteers.add(
            task, gazetteers.WordList("names", "new.csv", [gazetteers.gazetteer.Entry("left", "PER")], False)
        )
        detection._detect_page(*arguments)

    upload(task, NAMES)
    monkeypatch.setattr(detection, "_detect_page", replace_first)
    assert votes(task) == ["Ann [left]PER New York"]


def test_removing_the_best_passes_that_on_and_no_undo_brings_it_back(task):
    upload(task, NAMES)
    upload(task, NAMES, "more.csv")
    votes(task)
    add([record(TEXT, detectors={"names": "[Ann]LOC left New York", "d": TEXT})], replace=True)
    with pytest.raises(InputError, match="only a gazetteer or a language model"):
        modes.remove(task, "d")
    modes.remove(task, "names")
    undoing.undo(task, None)
    assert (votes(task), task.best_detector) == ([], "more")
    removing.delete_task(task, None)
    work()
    assert (Item.objects.count(), GazetteerEntries.objects.count()) == (0, 0)
