"""From a folder of French text to the learner as the opponent. The players are simulated."""

import json
import random

from playwright.sync_api import expect

from tests.support.client import Client
from tests.support.encoders import save_tiny_encoder
from tests.support.pages import audit, button, expect_opponent, upload_page

LABELS = dict.fromkeys(["renard", "corbeau", "hérisson"], "BÊTE") | dict.fromkeys(["Lyon", "Nîmes"], "VILLE")
OTHER_WORDS = ["Le", "Un", "vieux", "petit", "dort", "chante", "mange", "à", "vers", "hier", "souvent", "."]


def sentence(rng):
    choices = ["Le Un", "vieux petit", "renard corbeau hérisson", "dort chante mange", "à vers", "Lyon Nîmes"]
    words = [rng.choice(each.split()) for each in choices]
    return " ".join(words + rng.sample(["hier", "souvent"], rng.randrange(3))) + "."


def test_french_text_with_labels_of_its_own_ends_with_the_learner_as_opponent(site, visitor, tmp_path):
    rng, folder = random.Random(0), tmp_path / "contes"
    folder.mkdir()
    for name in ("printemps", "été", "automne", "hiver"):
        (folder / f"{name}.txt").write_text("\n\n".join(sentence(rng) for _ in range(15)), encoding="utf-8")
    site.environment["TILEATTACK_ENCODER"] = save_tiny_encoder(tmp_path / "encodeur", [*LABELS, *OTHER_WORDS])

    admin = upload_page(site, visitor)
    admin.locator("input[type=file]").first.set_input_files(sorted(folder.iterdir()))
    admin.get_by_label("Name of the task").fill("Contes")
    admin.get_by_label("Language").fill("fr")
    button(admin, "Upload").click()
    admin.get_by_label("Spans with my own labels").check(timeout=60_000)
    admin.get_by_label("Your own labels").fill("BÊTE, VILLE")
    admin.get_by_label("Judgements for each sentence").fill("1")
    expect(admin.get_by_label("Learn from the players")).to_be_checked()
    expect(admin.get_by_text("It uses the model “encodeur” on this server")).to_be_visible()
    button(admin, "Import").click()
    expect(admin.get_by_text("Stored 4 documents and 60 sentences")).to_be_visible()
    admin.goto(f"{site.url}/console/tasks/contes/detectors/")
    expect(admin.get_by_text("The learner starts once 30 sentences")).to_be_visible(timeout=90_000)

    with Client(site, "contes") as player:
        for _ in range(30):
            view = player.play()
            assert view["opponent"]["kind"] == "none"
            words = enumerate(view["tokens"])
            player.finish(*((at, at + 1, LABELS[word]) for at, word in words if word in LABELS))
    expect(admin.get_by_role("img", name="Learning curve")).to_be_visible(timeout=180_000)
    expect(admin.locator(".badge", has_text="opponent")).to_be_visible()
    audit(admin)

    expect_opponent(visitor(f"{site.url}/play/contes/", phone=True), "pipeline")
    lines = list(map(json.loads, site.run("predictions", "--task", "contes").stdout.splitlines()))
    found = {(line["tokens"][start], label) for line in lines for start, _, label, _ in line["spans"]}
    assert (len(lines), found) == (30, set(LABELS.items()))
