import pytest

from corpora.models import Detection, Job, Task
from corpora.results import changes
from corpora.revising import undoing
from corpora.voters import modes
from tests.support.consistency import check_everything, let_workers_finish
from tests.support.corpus import add, datasheet_of, lines_of, record, store
from tests.support.table import Clock, play_alone

pytestmark = pytest.mark.django_db

FOX, PAGE = "[The fox] ran home", "/console/tasks/tale/detectors/"


@pytest.fixture
def task():
    task = store([record(FOX, players=[FOX], detectors={"a": FOX, "b": "The fox ran [home]"})])
    let_workers_finish()
    return task


def voters(task):
    let_workers_finish()
    check_everything(task)
    return set(lines_of(task)[0].get("detectors", ()))


def opponent(task):
    task.refresh_from_db()
    task.items.get().rounds.all().delete()  # Or the last game would be replayed.
    play_alone(task, Clock())
    return task.items.get().rounds.get().script_source


def test_only_a_detector_that_votes_is_in_silver_and_exports(task, admin_client):
    row, before = task.detectors.get(name="a").pk, lines_of(task)
    for mode, is_stale, voting in [
        ("play", True, {"b"}),
        ("play", False, {"b"}),
        ("off", False, {"b"}),
        ("vote", True, {"a", "b"}),
    ]:
        page = admin_client.post(PAGE, {"row": row, "mode": mode}, follow=True)
        assert f'value="{mode}" aria-pressed="true"' in page.text.partition(f'id="detector-{row}"')[2]
        assert (changes.stale().exists(), voters(task)) == (is_stale, voting)
    assert lines_of(task) == before
    assert admin_client.post(PAGE, {"row": row, "mode": "shout"}).status_code == 404


def test_the_page_and_the_datasheet_say_which_detectors_have_no_say_yet(task, admin_client):
    sheet, prose = datasheet_of(task)
    assert (sheet["untested_detectors"], "had tested them: a, b." in prose) == (["a", "b"], True)
    assert admin_client.get(PAGE).text.count("no say yet") == 2
    store([record(f"{FOX} n{n}", players=[FOX, FOX], detectors={"a": FOX}) for n in range(20)])
    assert datasheet_of(task)[0]["untested_detectors"] == ["b"]
    page = admin_client.get(PAGE).text
    assert (page.count("no say yet"), page.count(">votes<")) == (1, 1)


@pytest.mark.parametrize(
    ("a", "b", "source"), [("play", "vote", "detector a"), ("off", "play", "detector b"), ("off", "off", "")]
)
def test_a_detector_that_is_off_does_not_play(task, admin_client, a, b, source):
    for name, mode in {"a": a, "b": b}.items():
        modes.set_mode(task, name, mode)
    assert opponent(task) == source
    assert getattr(modes.opponent(task), "name", "") == source.removeprefix("detector ")
    page = admin_client.get(PAGE).text
    assert ("solo rounds" in page, "The best one (a)" in page) == (not source, a != "off")


def test_trying_a_detector_as_the_opponent_does_not_make_it_vote(task, admin_client):
    modes.set_mode(task, "b", "off")
    admin_client.post(PAGE, {"choose": "", "detector": "b", "setting": "high-f1"})
    assert (voters(task), opponent(task)) == ({"a"}, "detector b")
    modes.set_mode(task, "b", "off")
    assert Task.objects.get().opponent_detector == ""


def test_one_that_is_off_is_not_run_until_it_is_switched_on(english_model):
    task = store([record(FOX, players=[FOX])], language="en")
    modes.set_mode(task, "compact", "off")
    assert (voters(task), Detection.objects.count()) == ({"dep"}, 1)
    run = Task.objects.get().published_run_id
    modes.set_mode(task, "compact", "play")
    assert (voters(task), Detection.objects.count(), task.published_run_id) == ({"dep"}, 2, run)


def test_an_imported_detector_keeps_its_mode_until_its_import_is_undone(task):
    add([record(FOX, detectors={"c": FOX})])
    modes.set_mode(task, "c", "off")
    add([record("A crow sang", detectors={"c": "[A crow] sang"})])
    assert not any("c" in line.get("detectors", ()) for line in lines_of(task))
    for names in (["a", "b", "c"], ["a", "b"]):
        undoing.undo(task, None)
        assert [row.name for row in modes.ready(task)] == names


def test_the_api_lists_and_sets_modes(task, admin_client):
    def put(**body):
        return admin_client.put("/api/tasks/tale/detectors/mode", body, "application/json").json()

    task.detectors.create(name="dep-1", source="gold", mode="off", job=Job.objects.first())  # Still learning.
    assert put(name="b", mode="play") == admin_client.get("/api/tasks/tale/detectors").json()
    assert put(name="a", mode="off")["detectors"] == [
        {"name": "a", "origin": "imported", "mode": "off"},
        {"name": "b", "origin": "imported", "mode": "play"},
    ]
    assert "it has a, b" in put(name="dep-1", mode="vote")["detail"]
    assert "choose from vote, play, off" in put(name="a", mode="on")["detail"]
