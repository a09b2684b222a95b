"""Gazetteers and the language model, from the command line."""

import json

from tests.support.corpus import record, write_lines
from tests.support.language_model import KEY
from tests.support.site import Site

TEXT = "[Ann]PER left [York]LOC"


def lines_in(done):
    return [json.loads(line) for line in done.stdout.splitlines()]


def test_both_are_added_survive_a_backup_and_are_removed(site, llm_server, tmp_path):
    site.environment |= llm_server.environment
    site.load("tale", [record(f"{TEXT} n{n}", players=[TEXT]) for n in range(3)], "--labels=PER,LOC")
    (site.folder / "places.txt").write_text("york\n")
    (site.folder / "bad.jsonl").write_text('{"label": "LOC", "pattern": [{"SIZE": 1}]}')
    refused = site.run("detectors", "--task=tale", "--llm=2", "--gazetteer=bad.jsonl", status=1)
    assert ("bad.jsonl, line 1" in refused.stderr, llm_server.requests) == (True, [])
    done = site.run("detectors", "--task=tale", "--llm=2", "--gazetteer=places.txt", "--label=LOC")
    assert all(words in done.stderr for words in ("leaves this site", "sent: 2 of 2", "Added the gazetteer"))
    site.run("backup", "all.zip")
    assert not any(KEY.encode() in path.read_bytes() for path in (site.folder / "home").glob("*.sqlite3*"))

    (tmp_path / "copy").mkdir()
    copy = Site(tmp_path / "copy", **llm_server.environment)
    copy.run("restore", site.folder / "all.zip")
    copy.load("tale", [record("York slept", doc="new")])
    copy.run("detectors", "--task=tale", "--llm=9")
    assert len(llm_server.answered) == len(set(llm_server.answered)) == 4
    assert copy.export("tale")[-1]["detectors"] == {"places": [[0, 1, "LOC", 1]], "llm": [[0, 1, "PER", 1]]}
    left = copy.run("detectors", "--task=tale", "--remove=llm", "--remove=places")
    assert left.stdout.split() == ["Detector", "Origin", "Mode"]


def test_detect_runs_both_on_files(site, llm_server):
    site.environment |= llm_server.environment
    texts = write_lines(
        site.folder / "texts.jsonl", [record(TEXT), record(TEXT), record("Bob"), record("Cy")]
    )
    (site.folder / "places.csv").write_text("phrase,label\nYork,LOC\n")
    assert lines_in(site.run("detect", texts, "--gazetteer=places.csv"))[0]["spans"] == [[2, 3, "LOC", 1]]
    llm_server.script = lambda text: 401 if text == "Bob" else '["Ann", "Eve"]'
    done = site.run("detect", texts, "--llm=3", "--labels=PER", "--as-detector=m", status=1)
    assert [line.get("detectors") for line in lines_in(done)] == [{"m": [[0, 1, "PER", 1]]}] * 2 + [None] * 2
    assert all(words in done.stderr for words in ("not in the sentence: 1", "refused the key"))
