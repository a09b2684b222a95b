import json
from zipfile import ZipFile

from spans.formats.jsonl import to_record
from tests.support.client import Client
from tests.support.corpus import record, toy_sentences, write_lines
from tests.support.crowd import judged
from tests.tileattack.keep_database import RELEASES

RIGHT, WRONG = "[The fox] ran", "The fox [ran]"


def rows_of(done):
    return [line.split() for line in done.stdout.splitlines()[1:]]


def test_an_expert_is_marked_and_a_detector_silenced(site):
    site.load("tale", [record(RIGHT, players=[WRONG, RIGHT, RIGHT], detectors={"d": RIGHT})])
    assert rows_of(site.run("annotators", "--task=tale", "--expert=p0"))[0] == ["p0", "1", "0", "expert"]
    assert rows_of(site.run("detectors", "--task=tale", "--play=d")) == [["d", "imported", "play"]]
    (line,) = site.export("tale", "--refresh")
    assert (line["spans"][0][:2], line["expert_annotators"], "detectors" in line) == ([2, 3], ["p0"], False)
    assert "no annotator 'p9'" in site.run("annotators", "--task=tale", "--not-expert=p9", status=1).stderr
    assert "only one of" in site.run("detectors", "--task=tale", "--vote=d", "--off=d", status=1).stderr


def test_options_are_repeatable_and_a_wrong_name_changes_nothing(site):
    site.load("tale", [record(RIGHT, players=[RIGHT] * 3, detectors=dict.fromkeys("abc", RIGHT))])
    site.run("detectors", "--task=tale", "--off=c", "--off=z", status=1)
    done = site.run("detectors", "--task=tale", "--play=a", "--play=b")
    assert {row[0]: row[2] for row in rows_of(done)} == {"a": "play", "b": "play", "c": "vote"}
    site.run("annotators", "--task=tale", "--expert=p2", "--expert=p9", status=1)
    done = site.run("annotators", "--task=tale", "--expert=p0", "--expert=p1")
    assert [row[3] for row in rows_of(done)] == ["expert", "expert", "trusted"]


def test_a_task_learns_without_a_server_and_its_detector_is_taken_away(site, tiny_encoder):
    lines = [to_record(each) | {"gold": None} for each in judged(toy_sentences(32), 2)]
    site.load("tale", [*lines, record("the shy fox met a crow .")], "--learn", f"--encoder={tiny_encoder}")
    assert "Sentences" in site.run("learn", "--task=tale").stdout
    site.run("save-detector", "--task=tale", "-o", "saved")
    predicted = json.loads(site.run("predictions", "--task=tale").stdout)
    write_lines(site.folder / "new.jsonl", [record("the shy fox met a crow .")])
    detected = json.loads(site.run("detect", "new.jsonl", "--model=saved").stdout)
    assert [row[:2] for row in detected["spans"]] == [row[:2] for row in predicted["spans"]] != []
    assert "leave out --off" in site.run("learn", "--task=tale", "--off", "--encoder=x", status=1).stderr
    site.run("learn", "--task=tale", "--off")
    assert [row[-1] for row in rows_of(site.run("detectors", "--task=tale"))] == ["off"]


def test_a_script_is_found_and_excluded_and_that_is_undone(site):
    site.load("tale", [record(f"{'a long way ' * 30}n{number}") for number in range(10)])
    with Client(site.start(), "tale") as script:
        for _ in range(10):
            script.play()
            script.finish((0, 3))
    site.stop()
    listed = site.run("suspects", "--task=tale").stdout
    assert listed.startswith("fast  1 annotator and 10 judgements: p-")
    for other, reason in [("--clear=fast", "only one of"), ("--exclude=slow", "no group 'slow'")]:
        assert reason in site.run("suspects", "--task=tale", other, "--exclude=fast", status=1).stderr
    excluded = site.run("suspects", "--task=tale", "--exclude=fast")
    assert excluded.stdout == "Ruling 1 excluded 1 annotator of the group fast.\n"
    assert "no group 'fast'" in site.run("suspects", "--task=tale", "--clear=fast", status=1).stderr
    assert site.run("suspects", "--task=tale", "--undo=1").stdout == listed


def test_an_upgrade_keeps_what_each_detector_did(site):
    """The row of "dep" becomes that of a trained one that never took over, so its output has no row."""
    unused = b'"dep-1","dep",false,"gold","folder"'
    with ZipFile(RELEASES / "0.1.0.zip") as old, ZipFile(site.folder / "old.zip", "w") as new:
        for name in old.namelist():
            new.writestr(name, old.read(name).replace(b'"dep","dep",true,"",""', unused))
    site.run("restore", site.folder / "old.zip")
    assert rows_of(site.run("detectors", "--task=demo")) == [
        ["compact", "shipped", "vote"],
        ["dep-1", "trained", "off"],
        ["dep", "imported", "vote"],
    ]
