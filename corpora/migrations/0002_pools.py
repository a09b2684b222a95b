from typing import Any

from django.db import migrations, models


def date_reopened_flags(apps: Any, schema_editor: object) -> None:
    """A flag is now open if it is no older than its item's decision. Flagging again used to keep the date."""
    flags = apps.get_model("corpora", "Flag").objects
    reopened = flags.filter(is_open=True, created_at__lt=models.F("item__decision__created_at"))
    for pk, decided_at in list(reopened.values_list("pk", "item__decision__created_at")):
        flags.filter(pk=pk).update(created_at=decided_at)


class Migration(migrations.Migration):
    dependencies = [("corpora", "0001_initial")]

    operations = [
        migrations.RunPython(date_reopened_flags),
        migrations.RemoveIndex("item", "next_item"),
        migrations.RenameField("item", "level", "pool"),
    ]
