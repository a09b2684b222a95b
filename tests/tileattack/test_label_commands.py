import json

from tests.support.corpus import record

FOX = "[The fox] ran"


def test_labels_are_added_defined_renamed_and_merged(site):
    site.load("tale", [record(FOX, players=[FOX])])

    def labels(*options, status=0):
        return site.run("labels", "--task", "tale", *options, status=status)

    assert "every mark that has none" in labels("--add", "NP", status=1).stderr
    labels("--add", "NP", "--yes")
    labels("--add", "BEAST", "--definition", "An animal.", "--example", "[A crow] sang")
    labels("--define", "BEAST", "--example", "[A hare] hid", "--example", "two [owls]")
    labels("--merge", "NP", "BEAST")
    assert labels("--rename", "BEAST", "動物").stdout.splitlines() == [
        *("動物", "  An animal.", "  Example: [A hare] hid", "  Example: two [owls]"),
        *("  Formerly: (no label), BEAST", "  Merged in: NP"),
    ]
    assert site.export("tale", "--refresh")[0]["spans"][0][:3] == [0, 2, "動物"]
    assert json.loads(labels("--unmerge", "NP", "--json").stdout)["labels"][0]["former_names"] == [""]
    assert "only one of" in labels("--add", "A", "--unmerge", "B", status=1).stderr
    assert "--definition" in labels("--define", "NP", status=1).stderr


def test_the_language_is_set_and_the_text_parsed_without_a_server(site, english_model):
    site.load("tale", [record(FOX)])
    assert "will vote" in site.run("set-language", "--task", "tale", "en").stderr
    assert site.export("tale")[0]["detectors"].keys() == {"compact", "dep"}
    assert "publishes no model" in site.run("set-language", "--task", "tale", "tr").stderr
    assert site.export("tale")[0].keys().isdisjoint({"detectors", "parse"})
    assert "not a language code" in site.run("set-language", "--task", "tale", "Turkish", status=1).stderr
