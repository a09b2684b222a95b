from typing import Any

import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models


def switch_off_inactive(apps: Any, schema_editor: object) -> None:
    """Every stored detection has voted so far, so a detector that has any goes on voting."""
    output = apps.get_model("corpora", "Detection").objects.filter(
        item__task=models.OuterRef("task"), detector=models.OuterRef("name")
    )
    apps.get_model("corpora", "Detector").objects.filter(~models.Exists(output), active=False).update(
        mode="off"
    )


def list_imported_detectors(apps: Any, schema_editor: object) -> None:
    detector = apps.get_model("corpora", "Detector")
    output = apps.get_model("corpora", "Detection").objects.filter(
        item__lte=models.F("item__task__last_live_item")
    )
    named = output.exclude(item__status__in=["replaced", "removed"]).values_list("item__task", "detector")
    detector.objects.bulk_create(
        (
            detector(task_id=task, name=name, source="imported")
            for task, name, _ in named.annotate(first=models.Min("pk")).order_by("first")
        ),
        ignore_conflicts=True,
    )


class Migration(migrations.Migration):
    dependencies = [
        ("corpora", "0007_kept_models"),
    ]

    operations = [
        migrations.CreateModel(
            name="Ruling",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("group", models.TextField(help_text="The group's name at the time.")),
                ("excludes", models.BooleanField()),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
            ],
        ),
        migrations.AddField(
            model_name="detector",
            name="mode",
            field=models.CharField(
                choices=[("vote", "Votes"), ("play", "Only plays"), ("off", "Off")],
                default="vote",
                max_length=4,
            ),
        ),
        migrations.RunPython(switch_off_inactive),
        migrations.RemoveField(model_name="detector", name="active"),
        migrations.AddField(
            model_name="judgement",
            name="discounted",
            field=models.TextField(help_text="If the model gave it no weight, as what group.", null=True),
        ),
        migrations.AddField(
            model_name="judgement",
            name="hasty",
            field=models.BooleanField(
                help_text="Given implausibly fast. Null if it was not timed.", null=True
            ),
        ),
        migrations.AddField(
            model_name="judgement",
            name="suspect",
            field=models.TextField(help_text="If it is suspect, the name of its group.", null=True),
        ),
        migrations.AddField(
            model_name="task",
            name="review_after",
            field=models.DateTimeField(default=django.utils.timezone.now),
        ),
        migrations.AddField(
            model_name="task",
            name="reviewed_revision",
            field=models.PositiveBigIntegerField(default=0, help_text="See `crowd.suspects.review`."),
        ),
        migrations.AddField(
            model_name="trust",
            name="is_expert",
            field=models.BooleanField(
                default=False, help_text="The crowd does not overturn their judgements."
            ),
        ),
        migrations.AlterField(
            model_name="detector",
            name="name",
            field=models.TextField(),
        ),
        migrations.AlterField(
            model_name="detector",
            name="source",
            field=models.CharField(
                blank=True,
                choices=[("gold", "Training gold"), ("silver", "Confident silver"), ("imported", "Imported")],
                help_text="Empty for a shipped one.",
                max_length=8,
            ),
        ),
        migrations.AlterField(
            model_name="item",
            name="counted",
            field=models.PositiveIntegerField(default=0, help_text="Those neither left out nor suspect."),
        ),
        migrations.AddIndex(
            model_name="judgement",
            index=models.Index(
                condition=models.Q(("hasty", True)), fields=["player", "item"], name="hasty_judgements"
            ),
        ),
        migrations.AddIndex(
            model_name="judgement",
            index=models.Index(
                condition=models.Q(("suspect__isnull", False)), fields=["suspect", "item"], name="suspects"
            ),
        ),
        migrations.AddField(
            model_name="ruling",
            name="task",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="rulings", to="corpora.task"
            ),
        ),
        migrations.AddField(
            model_name="trust",
            name="ruling",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                related_name="members",
                to="corpora.ruling",
            ),
        ),
        migrations.RunPython(list_imported_detectors),
    ]
