import json
from datetime import timedelta
from urllib.parse import urlencode
from zipfile import ZipFile

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.utils import timezone

from corpora.importing import uploads
from corpora.models import Job, Task
from corpora.results import exports, runs
from game.console import browsing
from tests.support.corpus import exported, record, store, work
from tests.support.table import Clock, Guest, play_alone

pytestmark = pytest.mark.django_db(transaction=True)


def test_a_bad_upload_shows_its_line_and_stores_nothing(admin_client, settings):
    upload = SimpleUploadedFile("a&b.jsonl", b'{"tokens": ["a"]}\n{"tokens": 1}\n')
    address = admin_client.post("/console/upload/", {"title": "Tale", "uploads": upload}).url
    work()
    assert ">a&amp;b.jsonl, line 2: &quot;tokens&quot; must be a list" in admin_client.get(address).text
    admin_client.post(address, {"confirm": ""})
    work()
    admin_client.post(address, {"cancel": ""})
    assert (Task.objects.exists(), list(settings.UPLOAD_FOLDER.iterdir())) == (False, [])


def test_pieces_make_a_file_inside_their_folder_that_is_forgotten_in_time(admin_client, tmp_path):
    def put(name, offset, data, upload="f" * 32):
        query = urlencode({"name": name, "offset": offset})
        return admin_client.put(f"/console/upload/{upload}/?{query}", data).status_code

    statuses = [put("../../a.txt", 0, "One. "), put("../../a.txt", 5, "Tw"), put("/a.txt", 5, "Two.")]
    statuses += [put("a.txt", 99, "gap"), put("a.txt/b", 0, "x"), put("a.txt", 0, "x", upload="other")]
    assert statuses == [204] * 3 + [400] * 3
    assert {path.name: path.read_text() for path in tmp_path.rglob("*.txt")} == {"a.txt": "One. Two."}
    uploads.discard_forgotten(timezone.now())
    assert uploads.names_in("f" * 32) == ["a.txt"]
    uploads.discard_forgotten(timezone.now() + timedelta(days=2))
    assert (
        "at least one file" in admin_client.post("/console/upload/", {"title": "T", "upload": "f" * 32}).text
    )


def test_an_export_says_what_its_format_could_not_hold(admin_client):
    store([{"tokens": list("abc"), "gold": [[0, 2], [1, 3]]}])
    address = admin_client.post("/console/tasks/tale/publish/", {"format": "masxml"}).url
    work()
    page = admin_client.get(address).text
    assert ("cannot hold spans that cross" in page, "tale-masxml.zip" in page) == (True, True)
    exports.discard_old(timezone.now() + timedelta(days=2))
    assert admin_client.get(f"{address}file/").status_code == 404


def test_a_failed_job_can_be_tried_again(admin_client):
    store([record("a")])
    Job.objects.update(state="failed", error="out of memory")
    assert "out of memory" in admin_client.get("/console/tasks/tale/").text
    admin_client.post("/console/tasks/tale/retry/")
    assert Job.objects.get(kind="detect").state == "queued"


def test_an_export_shows_pseudonyms_and_never_mixes_gold_with_silver():
    task = store([record("a fox ran"), record("[it] hid", gold=True)])
    assert "Entity=(e1--1)" in exported(task, "conllu")
    play_alone(task, Clock(), "[a fox] ran", name="Wren")
    runs.aggregate(task)
    first, second, _ = exported(task, "conllu").split("\n\n")
    assert ("probability:" in first, "Entity=" in second, "# annotated = no" in second) == (True, False, True)
    lines = exported(task)
    assert ('"p-' in lines, "Wren" in lines) == (True, False)


def test_an_owner_changes_a_tasks_rules(admin_client):
    store([record("a", players=["[a]"] * 3), record("b")])
    assert Task.objects.get().judgements_remaining == 7
    rules = {
        "title": "T",
        "guidelines": "<b>Cats",
        "overlap": "flat",
        "audience": "anyone",
        "judgements_wanted": 2,
    } | {"policy": "fixed", "confidence": 0.9, "check_share": 0.2, "trust_bar": 0.3}
    admin_client.post("/console/tasks/tale/settings/", rules | {"save": ""})
    task = Task.objects.get()
    assert (task.overlap, task.glints, task.judgements_remaining) == ("flat", False, 2)
    assert "&lt;b&gt;Cats" in admin_client.get("/play/tale/").text


def test_a_second_task_on_the_same_texts_takes_none_of_the_answers(admin_client):
    first = store([record("[Ann] left", gold=True, players=["[Ann] left"])])
    address = admin_client.post("/console/upload/", {"title": "Names", "copy_of": first.pk}).url
    work()
    set_up = {"confirm": "", "kind": "own", "labels": "", "judgements": 3, "audience": "nobody"}
    assert "at least one label" in admin_client.post(address, set_up).text
    admin_client.post(address, set_up | {"kind": "names"})
    work()
    task = Task.objects.get(slug="names")
    assert (task.labels[0], task.overlap, task.audience, task.members.get().role) == (
        "PER",
        "flat",
        "nobody",
        "owner",
    )
    assert set(json.loads(exported(task))) == {"doc", "sent", "tokens", "spaces"}


def test_the_dashboard_says_when_there_are_too_few_players(admin_client):
    task = store([record("a fox"), record("it hid")], judgements_wanted=3)
    clock = Clock()
    clock.advance(-86_400)
    guest = Guest(task, clock)
    guest.round("[a fox]")
    clock.advance(86_400)
    guest.round("[it]")
    admin_client.get("/console/tasks/tale/")
    work()
    page = " ".join(admin_client.get("/console/tasks/tale/").text.split())
    assert (
        "at least 2 more must join" in page,
        "1 of 1 came back" in page,
        "the rest takes" not in page,
    ) == (True,) * 3
    assert not Job.objects.filter(state="queued").exists()


def test_a_search_goes_on_from_window_to_window(monkeypatch):
    monkeypatch.setattr(browsing, "WINDOW", 40)
    task = store([record(f"line {n} {'100%' if n % 3 == 0 else ''}") for n in range(100)])
    numbers, after = [], 0
    while after is not None:
        items, after = browsing.search(task, {"q": "%", "after": after})
        numbers += [item.sentence.number for item in items]
    assert numbers == list(range(0, 100, 3))
    assert browsing.search(task, {"show": "unjudged"}).after == task.items.order_by("pk")[24].pk


def test_the_preview_shows_each_fields_role_and_lets_the_user_change_it(admin_client):
    table = "Satz,von,bis,Art,wer,<b>\nAnn left.,0,3,PER,a,x\nAnn left.,4,8,ACT,b,y\n"
    upload = SimpleUploadedFile("work.csv", table.encode())
    address = admin_client.post("/console/upload/", {"title": "Tale", "uploads": upload}).url

    def preview(**roles):
        fields = list(admin_client.get(address).context["mapping"])
        chosen = {each.name: roles.get(each.label, each.value()) for each in fields}
        admin_client.post(address, chosen | {"again": ""})
        work()
        return admin_client.get(address)

    work()
    failed = admin_client.get(address).text
    assert ("cannot be read" in failed, "&lt;b&gt;</label>" in failed) == (True, True)
    assert (
        preview(Satz="text", von="start", bis="end", Art="label").context["job"].result["counts"]["gold"] == 2
    )
    counts = preview(wer="annotator").context["job"].result["counts"]
    assert (counts["gold"], counts["judgements"]) == (0, 2)
    assert preview(wer="").context["job"].result["counts"]["judgements"] == 0
    preview(wer="annotator")
    admin_client.post(address, {"confirm": "", "kind": "own", "labels": "PER,ACT", "audience": "anyone"})
    work()
    assert json.loads(exported(Task.objects.get()))["annotations"] == {
        "a": [[0, 1, "PER"]],
        "b": [[1, 2, "ACT"]],
    }


def test_the_console_splits_what_has_been_judged(admin_client):
    store([record(f"[a fox] ran{n}", gold=n < 4) | {"doc": f"d{n}"} for n in range(6)])
    choices = {"format": "hf", "only_judged": "on", "split": "2,1,1", "seed": 3}
    assert (
        "is not the shares"
        in admin_client.post("/console/tasks/tale/publish/", choices | {"split": "8"}).text
    )
    admin_client.post("/console/tasks/tale/publish/", choices)
    work()
    archive = ZipFile(exports.file_of(Job.objects.get(kind="export")))
    sizes = {name: len(archive.read(name).splitlines()) for name in archive.namelist()}
    assert sizes == {"train.jsonl": 2, "dev.jsonl": 1, "test.jsonl": 1}
