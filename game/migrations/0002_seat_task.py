from typing import Any

from django.db import migrations, models
from django.db.models import OuterRef, Subquery
from django.db.models.functions import Coalesce


def fill(apps: Any, schema_editor: object) -> None:
    seats, items = apps.get_model("game", "Seat").objects, apps.get_model("corpora", "Item").objects
    seats.update(task=Subquery(items.filter(pk=OuterRef("item")).values("task")))
    seats.filter(finished_at__isnull=False, settled_votes=-1).update(needs_settling=True)

    judgement = apps.get_model("corpora", "Judgement").objects.filter(pk=OuterRef("judgement"))
    seat = seats.filter(item=OuterRef("item"), player=OuterRef("player"))
    withdrawn = judgement.annotate(withdrawn=Subquery(seat.values("withdrawn"))).values("withdrawn")
    apps.get_model("corpora", "CheckAnswer").objects.update(withdrawn=Coalesce(Subquery(withdrawn), 0))


class Migration(migrations.Migration):
    dependencies = [("corpora", "0004_fill_derived_state"), ("game", "0001_initial")]

    operations = [
        migrations.AddField(
            "seat", "task", models.ForeignKey("corpora.task", models.CASCADE, null=True, db_index=False)
        ),
        migrations.AddField("seat", "needs_settling", models.BooleanField(default=False)),
        migrations.RunPython(fill),
    ]
