import json
from zipfile import ZipFile

import pytest

import aggregation
from accounts import personal_data
from corpora.crowd import annotators, experts, trust
from corpora.models import Judgement, Player, Snapshot, Task
from corpora.results import changes, exports, reports, runs, snapshots
from spans import InputError, formats
from tests.corpora.test_trust import RIGHT, WRONG, play_on, task_with_checks
from tests.support.consistency import check_everything, let_workers_finish
from tests.support.corpus import add, exported, lines_of, marks, record, store, work
from tests.support.shell_nouns import demo_task
from tests.support.table import Clock, Guest

pytestmark = pytest.mark.django_db

PAGE = "/console/tasks/tale/annotators/"


@pytest.fixture
def task():
    """Three annotators outvote "p0" on the first sentence, and judge the second without them."""
    crowd = {f"p{number}": marks(RIGHT) for number in (1, 2, 3)}
    task = store([record(RIGHT, players=[WRONG, *[RIGHT] * 3]), record(f"{RIGHT} on", annotations=crowd)])
    let_workers_finish()
    return task


def silver_of(task):
    let_workers_finish()
    check_everything(task)
    return [[tuple(span[:3]) for span in line["spans"]] for line in lines_of(task)]


def test_an_expert_is_marked_and_unmarked_in_the_console(task, admin_client):
    reports.compute(task, "dashboard")
    lone = annotators.named(task, "p0").pk
    for button, first, parameters in [("expert", WRONG, ["p0"]), ("not-expert", RIGHT, None)]:
        for is_new in (True, False):
            page = admin_client.post(PAGE, {button: lone}, follow=True)
            assert changes.stale().exists() == is_new
            assert silver_of(task) == [marks(first), marks(RIGHT)]
        assert ("Unmark expert" in page.text) == (button == "expert")
        assert Task.objects.get().published_run.parameters.get("experts") == parameters


def test_an_export_names_the_experts_so_that_its_silver_can_be_reproduced(task, tmp_path, settings):
    experts.set_expert(task, annotators.named(task, "p0"), True)
    settings.SNAPSHOT_FOLDER = tmp_path
    snapshots.queue(task, exports.Choices(), "CC0", None)
    work()
    with ZipFile(snapshots.file_of(Snapshot.objects.get())) as archive:
        assert "did not overturn: p0." in archive.read("DATASHEET.md").decode()
        assert json.loads(archive.read("datasheet.json"))["run"]["parameters"]["experts"] == ["p0"]

    (file := tmp_path / "tale.jsonl").write_text(exported(task))
    sentences = list(formats.read(file))
    assert [each.extra.get("expert_annotators") for each in sentences] == [["p0"], None]
    again = aggregation.aggregate(sentences, overlap=task.overlap, experts=["p0"])
    assert again.spans == [pytest.approx(each.spans, abs=1e-3) for each in sentences]

    other = add(file, slug="other", language="xx")[0].task
    runs.aggregate(other)
    assert "expert_annotators" not in exported(other)


def test_the_checks_stop_an_expert_only_once_they_are_unmarked():
    task = task_with_checks(second_chance=False, others=8, checks=8, check_share=0.5)
    guest = Guest(task, Clock())
    assert play_on(guest, WRONG)["reason"] == "stopped"
    experts.set_expert(task, guest.player, True)
    assert play_on(guest, WRONG)["type"] == "exhausted"
    trust.fail(task, guest.player)
    assert (Judgement.objects.filter(left_out=False).count(), task.trusts.get().score) == (16, 0)
    let_workers_finish()
    check_everything(task)

    experts.set_expert(task, guest.player, False)
    assert (guest.play()["reason"], Judgement.objects.filter(left_out=False).count()) == ("stopped", 0)
    assert task.trusts.get().lapses == 1


def test_excluding_an_expert_unmarks_them_and_marking_includes_them_again(task):
    experts.set_expert(task, player := annotators.named(task, "p0"), True)
    trust.exclude(task, player)
    assert (silver_of(task)[0], experts.names(task)) == (marks(RIGHT), [])
    experts.set_expert(task, player, True)
    assert silver_of(task)[0] == marks(WRONG)


def test_an_expert_who_deletes_their_account_is_known_by_their_new_pseudonym():
    task = store([record(RIGHT)])
    (guest := Guest(task, Clock())).round(RIGHT)
    experts.set_expert(task, guest.player, True)
    let_workers_finish()
    personal_data.erase(guest.player, None)
    let_workers_finish()
    assert (
        lines_of(task)[0]["expert_annotators"] == [Player.objects.get().pseudonym] != [guest.player.pseudonym]
    )


def test_the_api_marks_an_expert(task, admin_client):
    def put(**body):
        return admin_client.put("/api/tasks/tale/annotators/expert", body, "application/json")

    assert [put(annotator=name).json()["experts"] for name in ("p1", "p0")] == [["p1"], ["p0", "p1"]]
    assert put(annotator="p1", expert=False).json() == {"experts": ["p0"]}
    assert admin_client.get("/api/tasks/tale/annotators?limit=1").json()["items"] == [
        {"annotator": "p0", "judgements": 1, "suspect": 0, "state": "trusted", "expert": True}
    ]
    elsewhere = Guest(store([record(RIGHT)], "other"), Clock())
    elsewhere.round()
    for name in ("nobody", "\0", "\ud800", elsewhere.player.pseudonym):
        assert "has no annotator" in put(annotator=name).json()["detail"]


def test_a_shell_noun_task_has_no_experts():
    with pytest.raises(InputError, match="has no experts"):
        experts.set_expert(demo_task(), Player.objects.create(pseudonym="p"), True)
