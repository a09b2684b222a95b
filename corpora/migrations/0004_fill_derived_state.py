from typing import Any

from django.db import migrations
from django.db.models import Case, Count, IntegerField, Max, Q, Sum, When
from django.db.models.functions import Least


def fill_items(apps: Any, schema_editor: object) -> None:
    items = apps.get_model("corpora", "Item").objects
    # A decision used to be copied into the item's gold. Imported gold that it replaced is an earlier decision.
    items.filter(role="adjudicated", decision__isnull=False).update(role="evaluation", gold=None)
    items.filter(Q(decision__isnull=False) | Q(role="adjudicated", gold__isnull=False)).update(
        status="adjudicated"
    )
    items.filter(role="check", gold__isnull=False).update(status="check")
    items.filter(role="tutorial").update(status="tutorial")
    items.filter(retired=True).update(status="retired")

    for task in apps.get_model("corpora", "Task").objects.all():
        live, wanted = items.filter(task=task, pk__lte=task.last_live_item), task.judgements_wanted
        within_quota = Case(
            When(confident=True, then=wanted), default=Least("counted", wanted), output_field=IntegerField()
        )
        totals = live.filter(status="in-play").aggregate(
            sentences=Count("pk"), collected=Sum(within_quota, default=0)
        )
        task.sentences_in_play, task.judgements_collected = totals["sentences"], totals["collected"]
        task.last_live_item = live.aggregate(last=Max("pk", default=0))["last"]  # Shell-noun tasks had 2**62.
        task.save()


def fill_trust(apps: Any, schema_editor: object) -> None:
    """A trust score covers the player's latest answers to checks, as many as it has counted."""
    judgements, answers = (apps.get_model("corpora", name) for name in ("Judgement", "CheckAnswer"))
    for record in apps.get_model("corpora", "Trust").objects.all():
        theirs = judgements.objects.filter(player=record.player_id, item__task=record.task_id)
        latest = theirs.filter(item__role="check", item__gold__isnull=False).order_by("-pk")[: record.checks]
        answers.objects.bulk_create(answers(judgement=each, trust=record) for each in latest)
        if record.state == "trusted":
            record.fresh_after = theirs.filter(left_out=True).aggregate(last=Max("pk", default=0))["last"]
            record.save()


class Migration(migrations.Migration):
    dependencies = [("corpora", "0003_derived_state")]

    operations = [migrations.RunPython(fill_items), migrations.RunPython(fill_trust)]
