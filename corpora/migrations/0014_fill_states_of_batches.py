"""Say why each stopped player was stopped, and why each short batch ended."""

from typing import Any

from django.db import migrations
from django.db.models import Exists, F, OuterRef


def fill(apps: Any, schema_editor: object) -> None:
    batches, trusts = (apps.get_model("corpora", name).objects for name in ("Batch", "Trust"))
    theirs = {"task": OuterRef("task"), "player": OuterRef("player")}
    stopped = trusts.filter(state="stopped")
    screened_out = batches.filter(**theirs, state="screened-out")
    stopped.filter(~Exists(screened_out), lapsed_on_score=False).update(is_excluded=True)

    short = batches.filter(state="finished", done__lt=F("size"))
    short.filter(Exists(stopped.filter(**theirs, is_excluded=True))).update(state="excluded")
    short.filter(Exists(stopped.filter(**theirs))).update(state="stopped")
    short.update(state="cut-short")


class Migration(migrations.Migration):
    dependencies = [("corpora", "0013_states_of_batches")]

    operations = [migrations.RunPython(fill, migrations.RunPython.noop)]
