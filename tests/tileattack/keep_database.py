"""Save a small database and the public surface, to test later releases. `scripts/keep-database` runs this."""

import json
import tempfile
from importlib.metadata import version
from pathlib import Path

from benchmarks.harness.sites import ROOT
from tests.support.client import Client, paired
from tests.support.corpus import record
from tests.support.site import Site

RELEASES = Path(__file__).with_name("releases")
# With what a database might mangle: key order, tiny and huge numbers, nulls, and text beyond the BMP.
ODD = {"zebra": {"long key": None, "b": [1.0, 1e-7, 2**60], "a": "𝔣ox \\ \t 'quoted'"}, "note": "naïve"}
LINES = [
    record(
        "[a fox] met [the old goat]",
        players=["[a fox] met the old goat", "a fox met the old goat"],
        gold=True,
    ),
    record("el zorro 🦊 vio la cabra", detectors={"dep": "[el zorro] 🦊 vio [la cabra]"}, **ODD),
    record("nothing to see here"),
]
PRELUDE = f"""
import sys
from django.conf import settings
sys.path.insert(0, {str(ROOT)!r})
settings.ALLOWED_HOSTS = ["testserver"]
"""
FURNISH = """
from django.contrib.auth.models import User
from corpora import jobs
from corpora.models import Job, Membership, Task
task, owner = Task.objects.get(slug="tale"), User.objects.create(username="owner", is_superuser=True)
Membership.objects.create(task=task, user=owner, role="owner")
choices = {"format": "jsonl", "layer": None, "threshold": 0}
job = Job.objects.create(kind="snapshot", task=task, arguments={"choices": choices, "licence": "CC0"})
jobs.drain(Job.objects.filter(pk=job.pk))
"""
PAID_WORK = """
import random
from django.utils import timezone
from corpora.crowd import batches
from corpora.results import runs
from corpora.models import Task
from research.studies import reservations, platforms
from shellnouns import asking, rating
from spans import Span
task, now = Task.objects.get(slug="shell-nouns"), timezone.now()
Task.objects.filter(pk=task.pk).update(judgements_wanted=1)
task.refresh_from_db()
study = task.studies.create(name="Pilot", platform="prolific", consent="?", budget=5, first_size=30)
for person in ("one", "two"):
    batch = reservations.offer(study, platforms.Arrival(person, person)).batch
    assert reservations.start(batch.token, now) is None
    batch.refresh_from_db()
    player = batch.player
    while batch.state == "working" and (turn := asking.next_turn(task, player, batch, now, random.Random(0))):
        question, gold = turn.question, turn.question.item.gold
        guess = [*question.options[0], ""] if question.options else [*question.anaphor.span[:2], "-1"]
        asking.submit(task, batch.player, batch, question, Span(*(gold[0] if gold else guess)), now)
    batches.end(batch, now)
    runs.aggregate(task)
rating.draw(task, runs.aggregate(task).pk, 1, random.Random(0))
sampled = task.anaphors.exclude(sampled=None)[0].sampled
task.judges.create(name="A").ratings.create(sampled=sampled, grade="perfectly")
"""
CHECKED_LINES = [
    *(record(f"[a fox] met [goat {n}]", gold=True, role="check") for n in range(6)),
    *(record(f"[a fox] met [hare {n}]", detectors={"d": f"[a fox] met [hare {n}]"}) for n in range(12)),
    record("[a fox] met [the wolf]", gold=True, role="adjudicated"),
]
# A careful player, one who fails the checks, a paid worker, a flag, three decisions and an unfinished round.
CHECKED_PLAY = """
from corpora.results import adjudication
from corpora.models import Flag, Trust
from game.scores import settling
from tests.support.studies import PaidWorker
from tests.support.table import Clock, Guest, marks
task, clock = Task.objects.get(slug="checked"), Clock()
Task.objects.filter(pk=task.pk).update(check_share=0.5, second_chance=False)
for answer, rounds in [("[a fox] met [the goat]", 9), ("a [fox met] the goat", 5)]:
    guest = Guest(task, clock)
    for _ in range(rounds):
        guest.play()
        guest.move("mark", Span(4, 5))
        guest.move("withdraw", Span(4, 5))
        guest.finish(answer)
    guest.leave()
study = task.studies.create(name="Pilot", platform="prolific", consent="?", budget=5)
worker = PaidWorker(study)
worker.work("[a fox] met [the goat]")
assert (worker.batch.state, Trust.objects.filter(task=task, state="stopped").count()) == ("finished", 1)
judged = task.items.filter(judged__gt=0).order_by("pk")
check, plain = judged.filter(role="check")[0], judged.filter(role="evaluation")[0]
Flag.objects.create(item=plain, player=guest.player, reason="tiles")
for item in (check, plain, task.items.get(role="adjudicated")):
    adjudication.decide(task, item, marks("[a fox] met the goat"), owner)
adjudication.set_retired(task, task.items.filter(role="evaluation").latest("pk"), True)
assert Guest(task, clock).play()["phase"] == "playing"
runs.aggregate(task)
settling.settle_due()
"""
WITHOUT_LOCAL_PATHS = """
from corpora.models import Import
for each in Import.objects.all():
    each.files = {digest: name.rpartition("/")[2] for digest, name in each.files.items()}
    each.save()
"""
SLUGS = ("tale", "shell-nouns", "checked")


def lived_in(site):
    """Imported judgements, rounds, runs, an account, a snapshot, decisions and a study of each kind."""
    site.load("tale", LINES)
    site.load("checked", CHECKED_LINES)
    with Client(site.start(), "tale") as ann, Client(site, "tale") as bo:
        paired(ann, bo)
        ann.finish((0, 2))
        bo.finish((0, 2), (3, 4))
    site.stop()
    site.run("manage", "shell", "-c", PRELUDE + FURNISH + PAID_WORK + CHECKED_PLAY + WITHOUT_LOCAL_PATHS)
    return ann


if __name__ == "__main__":
    # With the key given, no key file goes into the backup.
    with tempfile.TemporaryDirectory() as folder, Site(Path(folder), TILEATTACK_SECRET_KEY="unused") as made:
        lived_in(made)
        name = version("tileattack")
        made.run("backup", RELEASES.resolve() / f"{name}.zip")
        exports = {slug: made.export(slug) for slug in SLUGS}
        (RELEASES / f"{name}.json").write_text(json.dumps(exports) + "\n")
        describe = f"{PRELUDE}from tests.tileattack import surface; print(surface.as_json())"
        surface = made.run("manage", "shell", "--no-imports", "-c", describe).stdout
        (RELEASES / f"{name}.surface.json").write_text(surface)
