import json
import socket
import sqlite3
import subprocess
import sys

import pytest

from spans.formats.jsonl import to_record
from tests.support.client import Client
from tests.support.corpus import record, toy_sentences, write_lines
from tests.support.crowd import judged
from tests.support.site import eventually


def lines(done):
    return [json.loads(line) for line in done.stdout.splitlines()]


def test_train_detect_and_evaluate_need_no_database(site):
    for name, seed in [("train", 0), ("dev", 1), ("test", 2)]:
        write_lines(site.folder / name, map(to_record, toy_sentences(100, seed)))
    assert "dev F1" in site.run("train", "train", "--dev", "dev", "--kind", "bilstm", "-o", "model").stderr
    site.run("detect", "test", "--model", "model", "-o", "found")
    assert json.loads(site.run("evaluate", "found", "--json").stdout)["f1"] > 90
    assert not (site.folder / "home").exists()


def test_a_lone_expert_stands_beside_a_detector_that_was_added_to_the_file(site, english_model):
    line = record("The wolf saw a fox", players=["The wolf saw [a fox]"] + ["[The wolf] saw a fox"] * 2)
    write_lines(site.folder / "crowd.jsonl", [line])
    site.run("detect", "crowd.jsonl", "--as-detector", "np", "-o", "both.jsonl")
    done = site.run("aggregate", "both.jsonl", "--expert", "p0", "--expert", "nobody")
    (found,) = lines(done)
    assert (found["spans"], len(found["detectors"]["np"])) == ([[3, 5, "", 1.0]], 2)
    assert '"nobody" judged no sentence' in done.stderr
    assert '"np" had no say' in done.stderr


def test_the_quick_kind_trains_without_dev_and_the_learner_says_when_it_stays_out(site, tiny_encoder):
    write_lines(site.folder / "crowd.jsonl", map(to_record, judged(toy_sentences(10), 2)))
    site.run(
        "train", "crowd.jsonl", "--kind", "quick", "--encoder", tiny_encoder, "--epochs", 1, "-o", "model"
    )
    assert (site.folder / "model" / "detector.json").exists()
    assert "--dev" in site.run("train", "crowd.jsonl", "--kind", "dep", "-o", "other", status=1).stderr
    assert "learner did not vote" in site.run("aggregate", "crowd.jsonl", "--lang", "zu", "--learn").stderr


def test_aggregate_and_agreement(site):
    crowd = [*map(to_record, judged(toy_sentences(60), 5)), record("no votes", note=1)]
    write_lines(site.folder / "crowd", crowd)
    found = lines(site.run("aggregate", "crowd", "--lang", "zu", "--annotators", "rates"))
    assert [line["tokens"] for line in found] == [line["tokens"] for line in crowd]
    assert (found[-1]["spans"], found[-1]["note"]) == ([], 1)
    assert len((site.folder / "rates").read_text().splitlines()) == 12
    assert (
        "needs a parse"
        in site.run("aggregate", "crowd", "--lang", "zu", "--method", "madge", status=1).stderr
    )
    assert 30 < json.loads(site.run("agreement", "crowd", "--json").stdout)["pairwise"]["f1"] < 70
    assert "unitizing" in site.run("agreement", "crowd").stdout


def test_import_and_export_need_no_server(site, english_model):
    write_lines(
        site.folder / "in", [record("A fox ran .", players=["[A fox] ran ."] * 2), record("It hid .")]
    )
    assert "2 sentences and 2 judgements" in site.run("import", "in", "--task", "tale").stderr
    assert ["spans" in line for line in site.export("tale")] == [False, False]
    judged_line, other = site.export("tale", "--refresh")
    assert ([span[:2] for span in judged_line["spans"]], "spans" in other) == ([[0, 2]], False)
    assert [set(line["detectors"]) for line in (judged_line, other)] == [{"compact", "dep"}] * 2


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("convert bad.jsonl --to conllu", "bad.jsonl, line 2: "),
        ("convert bad.jsonl --to conllu -o kept", "bad.jsonl, line 2: "),
        ("convert missing --to jsonl", "missing: there is no such file"),
        ("convert kept --to pdf", '"pdf" is not a format'),
        ("convert kept --to jsonl -o no/such/folder", "No such file or directory"),
        ("detect kept --model nope", 'there is no detector "nope"'),
        ("evaluate kept", "nothing to score"),
        ("import bad.jsonl --task tale", "bad.jsonl, line 2: "),
        ("export --task tale", 'there is no task "tale"'),
    ],
)
def test_bad_input_gets_its_cause_and_no_half_result(site, arguments, message):
    write_lines(site.folder / "bad.jsonl", [record("fine"), {"tokens": ["a"], "gold": [[0, 5]]}])
    kept = write_lines(site.folder / "kept", [record("fine")]).read_text()
    done = site.run(*arguments.split(), status=1)
    assert (message in done.stderr, done.stdout, (site.folder / "kept").read_text()) == (True, "", kept)


def test_a_format_of_several_files_goes_to_a_folder_a_zip_or_one_name(site):
    write_lines(site.folder / "two", [record("[a] b", gold=True, doc=doc) for doc in ("x/y", "X y")])
    for output in ("folder", "packed.zip"):
        site.run("convert", "two", "--to", "brat", "-o", output)
        assert [line["gold"] for line in lines(site.run("convert", output, "--to", "jsonl"))] == [
            [[0, 1, ""]]
        ] * 2
    assert "name a folder" in site.run("convert", "two", "--to", "brat", "-o", "one.ann", status=1).stderr
    (site.folder / "one.txt").write_text("Someone's source.")
    refused = site.run("convert", "folder/x_y.ann", "--to", "brat", "-o", "one.ann", status=1)
    assert ("would be changed" in refused.stderr, (site.folder / "one.ann").exists()) == (True, False)
    site.run("convert", "folder/x_y.ann", "--to", "brat", "-o", "my copy.ann", "--label", "NP")
    assert (site.folder / "my copy.ann").read_text() == "T1\tNP 0 1\ta\n"
    assert (site.folder / "my copy.txt").read_text() == "a b "


def test_games_go_on_during_a_large_import(site):
    site.load("tale", [record(f"line {number}") for number in range(300)])
    write_lines(site.folder / "large", (record(f"more {number}") for number in range(40_000)))
    command = [*site.program, "import", "large", "--task", "tale"]
    database = sqlite3.connect(site.folder / "home/tileattack.sqlite3")

    def is_staging():
        return (
            300
            < database.execute("SELECT max(id) FROM corpora_item WHERE task_id = 1").fetchone()[0]
            < 40_000
        )

    with Client(site.start(), "tale") as client:
        with subprocess.Popen(command, env=site.environment, cwd=site.folder) as importing:
            eventually(is_staging)
            assert client.play()["tokens"][0] == "line"
            assert (client.finish((0, 2))["phase"], is_staging()) == ("finished", True)
            importing.kill()
        assert len(site.export("tale")) == 300
    eventually(
        lambda: (
            not database.execute("SELECT count(*) FROM corpora_sentence WHERE text LIKE 'more%'").fetchone()[
                0
            ]
        )
    )
    database.close()


def test_a_taken_port_is_reported(site):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "try --port" in site.run("serve", "--port", taken.getsockname()[1], status=1).stderr


def test_manage_offers_our_commands_and_djangos(site, pytestconfig):
    site.program = (sys.executable, pytestconfig.rootpath / "manage.py")
    assert "no issues" in site.run("check").stdout
    assert lines(site.run("convert", write_lines(site.folder / "in", [record("a")]), "--to", "jsonl"))[0][
        "tokens"
    ] == ["a"]


def test_the_web_process_loads_no_model(site):
    script = (
        "import sys, tileattack.asgi, tileattack.urls, tileattack.cli;"
        "print(*{'torch', 'spacy', 'transformers'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], env=site.environment, text=True) == "\n"
