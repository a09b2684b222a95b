from tests.support.corpus import record, write_lines


def test_a_sentence_is_shown_corrected_and_parsed_without_a_server(site, english_model):
    line = record("Teh fox ran It cannot sing", doc="fable", players=["Teh [fox ran It] cannot sing"])
    site.run("import", write_lines(site.folder / "a.jsonl", [line]), "--task", "tale", "--background")

    def correct(number, *options, status=0):
        return site.run(
            "correct", "--task", "tale", "--doc", "fable", "--sent", number, *options, status=status
        )

    assert correct(0).stdout == "Sentence 0: 0:Teh 1:fox 2:ran 3:It 4:cannot 5:sing\n"
    split = correct(0, "--split", 3, "--background")
    assert split.stdout.splitlines() == ["Sentence 0: 0:Teh 1:fox 2:ran", "Sentence 1: 0:It 1:cannot 2:sing"]
    assert "Notice: 1 of 1 judgement no longer fits" in split.stderr
    assert "1:can 2:not" in correct(1, "--split-token", 1, "can not", "--background").stdout
    correct(0, "--fix", 0, "The")
    first, second = site.export("tale")
    assert (first["parse"]["pos"][0], "compact" in first["detectors"], "parse" in second) == (
        "DET",
        True,
        False,
    )
    assert "only one of" in correct(0, "--join", "--split", 1, status=1).stderr
    assert "its numbers run from 0 to 1" in correct(2, "--join", status=1).stderr
