"""Make the small database that later releases must be able to restore. `scripts/keep-database` runs this."""

import json
import tempfile
from importlib.metadata import version
from pathlib import Path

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
FURNISH = """
from django.contrib.auth.models import User
from corpora import jobs, tasks
from corpora.models import Job, Membership, Task
task, owner = Task.objects.get(slug="tale"), User.objects.create(username="owner", is_superuser=True)
Membership.objects.create(task=task, user=owner, role="owner")
choices = {"format": "jsonl", "layer": None, "threshold": 0}
job = Job.objects.create(kind="snapshot", task=task, arguments={"choices": choices, "licence": "CC0"})
jobs.drain(Job.objects.filter(pk=job.pk), tasks.perform)
"""
PAID_WORK = """
import random
from django.utils import timezone
from corpora import runs
from corpora.models import Task
from research.studies import places, platforms
from shellnouns import asking, rating
from spans import Span
task, now = Task.objects.get(slug="shell-nouns"), timezone.now()
Task.objects.filter(pk=task.pk).update(judgements_wanted=1)
task.refresh_from_db()
study = task.studies.create(name="Pilot", platform="prolific", consent="?", budget=5, first_size=30)
for person in ("one", "two"):
    batch = places.offer(study, platforms.Arrival(person, person)).batch
    places.start(batch.token, now)
    while turn := asking.next_turn(task, batch.player, batch, now, random.Random(0)):
        question, gold = turn.question, turn.question.item.gold
        guess = [*question.options[0], ""] if question.options else [*question.anaphor.span[:2], "-1"]
        asking.submit(task, batch.player, batch, question, Span(*(gold[0] if gold else guess)), now)
    runs.aggregate(task)
rating.draw(task, runs.aggregate(task).pk, 1, random.Random(0))
sampled = task.anaphors.exclude(sampled=None)[0].sampled
task.judges.create(name="A").ratings.create(sampled=sampled, grade="perfectly")
"""
SLUGS = ("tale", "shell-nouns")


def lived_in(site):
    """Imported judgements, a round, runs, an account, a snapshot, and a study on the shell-noun demo."""
    site.load("tale", LINES)
    with Client(site.start(), "tale") as ann, Client(site, "tale") as bo:
        paired(ann, bo)
        ann.finish((0, 2))
        bo.finish((0, 2), (3, 4))
    site.stop()
    site.run("manage", "shell", "-c", FURNISH + PAID_WORK)
    return ann


if __name__ == "__main__":
    # With the key given, no key file goes into the backup.
    with tempfile.TemporaryDirectory() as folder, Site(Path(folder), TILEATTACK_SECRET_KEY="unused") as made:
        lived_in(made)
        name = version("tileattack")
        made.run("backup", RELEASES.resolve() / f"{name}.zip")
        exports = {slug: made.export(slug) for slug in SLUGS}
        (RELEASES / f"{name}.json").write_text(json.dumps(exports) + "\n")
