import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("corpora", "0006_fill_revisions"),
    ]

    operations = [
        migrations.AddField(
            model_name="run",
            name="model",
            field=models.BinaryField(help_text="The fitted model, if its kind of task keeps one.", null=True),
        ),
        migrations.AddField(
            model_name="run",
            name="size",
            field=models.PositiveBigIntegerField(default=0, help_text="How many judged items it read."),
        ),
        migrations.AddField(
            model_name="run",
            name="untested_detectors",
            field=models.JSONField(default=list, help_text="Those that were set to vote, but had no say."),
        ),
        migrations.AddField(
            model_name="silver",
            name="basis",
            field=models.BigIntegerField(
                help_text="A checksum of which votes it was computed from.", null=True
            ),
        ),
        migrations.AddField(
            model_name="task",
            name="refit_revision",
            field=models.PositiveBigIntegerField(
                default=0, help_text="The revision of the latest change that only a new run can take in."
            ),
        ),
        migrations.CreateModel(
            name="Change",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "revision",
                    models.PositiveBigIntegerField(help_text="The task's revision just after the change."),
                ),
                (
                    "applied_at",
                    models.DateTimeField(help_text="When an update dealt with it.", null=True),
                ),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "item",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="corpora.item"
                    ),
                ),
                (
                    "task",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="changes",
                        to="corpora.task",
                    ),
                ),
            ],
            options={
                "indexes": [
                    models.Index(fields=["task", "revision"], name="changes_in_order"),
                    models.Index(
                        condition=models.Q(("applied_at", None)),
                        fields=["task", "id"],
                        name="changes_to_apply",
                    ),
                ],
            },
        ),
    ]
