"""A screen-out costs at least its bonus and the fee on that. The platform's own rate was never recorded."""

from decimal import ROUND_UP, Decimal
from typing import Any

from django.db import migrations


def fill(apps: Any, schema_editor: object) -> None:
    submissions = apps.get_model("research", "Submission").objects
    for each in list(submissions.filter(bonus__gt=0).select_related("study")):
        cost = (each.bonus * (100 + each.study.fee_percent) / 100).quantize(Decimal("0.01"), ROUND_UP)
        submissions.filter(pk=each.pk).update(screened_out_cost=min(cost, each.cost))


class Migration(migrations.Migration):
    dependencies = [("research", "0003_states_of_batches")]

    operations = [migrations.RunPython(fill, migrations.RunPython.noop)]
