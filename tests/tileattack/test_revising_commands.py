import json

from tests.corpora.test_attaching import LAYERS, as_rows, story
from tests.support.corpus import record, write_lines


def test_a_corpus_is_added_to_and_taken_back_on_the_command_line(site):
    site.load("tale", story() + story(doc="hare", texts=["A hare ."]))
    write_lines(site.folder / "gold.jsonl", story("gold"))
    write_lines(site.folder / "crowd.jsonl", story("annotations"))
    tale = ["--task", "tale"]
    assert "Attached 3 judgements" in site.run("import", "crowd.jsonl", *tale, "--dry-run").stderr
    site.run("import", "gold.jsonl", *tale, "--as-detector", "model")
    site.run("import", "gold.jsonl", "crowd.jsonl", *tale)
    lines = site.export("tale", "--refresh")
    assert [line.keys() >= {"gold", "annotations", "detectors", "spans"} for line in lines] == [True] * 3 + [
        False
    ]

    asked = site.run("undo-import", *tale, status=1).stderr
    assert ("3 judgements" in asked, "give --yes" in asked) == (True, True)
    site.run("undo-import", *tale, "--yes")
    assert ["(undone)" in line for line in site.run("imports", *tale).stdout.splitlines()] == [
        True,
        False,
        False,
    ]
    site.run("remove", *tale, "--doc", "hare", "--yes")
    assert [
        line.keys() & {"gold", "annotations", "detectors", "spans"}
        for line in site.export("tale", "--refresh")
    ] == [{"detectors"}] * 3
    site.run("remove", *tale, "--yes")
    assert 'there is no task "tale"' in site.run("export", *tale, status=1).stderr


def test_aggregate_joins_the_same_sentence_only_when_asked(site):
    resplit = [record("A fox ran . It hid in a wood . Then it slept .", players=["[A fox]"])]
    files = [write_lines(site.folder / f"{n}.jsonl", lines) for n, lines in enumerate([*LAYERS, resplit])]
    assert len(site.run("aggregate", *files).stdout.splitlines()) == 13
    lines = [json.loads(line) for line in site.run("aggregate", *files, "--merge").stdout.splitlines()]
    assert [(line["gold"], set(line["annotations"])) for line in lines] == [
        (rows, {"ann", "bo", "p0"}) for rows in as_rows()
    ]
