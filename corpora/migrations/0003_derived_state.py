import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("corpora", "0002_pools"),
    ]

    operations = [
        migrations.CreateModel(
            name="CheckAnswer",
            fields=[
                (
                    "judgement",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        serialize=False,
                        to="corpora.judgement",
                    ),
                ),
                (
                    "withdrawn",
                    models.PositiveSmallIntegerField(
                        default=0, help_text="Marks that were made and taken back."
                    ),
                ),
            ],
        ),
        migrations.RemoveIndex(
            model_name="flag",
            name="open_flags",
        ),
        migrations.RemoveIndex(
            model_name="item",
            name="next_doubtful_item",
        ),
        migrations.RemoveField(
            model_name="flag",
            name="is_open",
        ),
        migrations.AddField(
            model_name="item",
            name="status",
            field=models.CharField(
                choices=[
                    ("in-play", "In Play"),
                    ("check", "Check"),
                    ("tutorial", "Tutorial"),
                    ("adjudicated", "Adjudicated"),
                    ("retired", "Retired"),
                ],
                default="in-play",
                max_length=16,
            ),
        ),
        migrations.AddField(
            model_name="task",
            name="report_revision",
            field=models.PositiveBigIntegerField(default=0, help_text="Rises whenever reports must be."),
        ),
        migrations.AddField(
            model_name="trust",
            name="fresh_after",
            field=models.PositiveBigIntegerField(
                default=0, help_text="The id of their last judgement before they were retrained."
            ),
        ),
        migrations.AddField(
            model_name="trust",
            name="lapsed_on_score",
            field=models.BooleanField(default=False, help_text="So a corrected score can reinstate them."),
        ),
        migrations.AlterField(
            model_name="annotator",
            name="mistakes",
            field=models.JSONField(default=list, help_text="Their commonest errors, each with its share."),
        ),
        migrations.AlterField(
            model_name="annotator",
            name="rates",
            field=models.JSONField(
                default=dict, help_text="Figures for the Annotators page, such as `exact`."
            ),
        ),
        migrations.AlterField(
            model_name="detector",
            name="comparison",
            field=models.JSONField(
                default=dict, help_text="Its F1 beside the best detector's, when trained."
            ),
        ),
        migrations.AlterField(
            model_name="document",
            name="digest",
            field=models.BigIntegerField(db_index=True, help_text="A hash of its text, to detect a repeat."),
        ),
        migrations.AlterField(
            model_name="item",
            name="claims",
            field=models.PositiveIntegerField(
                default=0, help_text="Counted judgements plus open assignments."
            ),
        ),
        migrations.AlterField(
            model_name="item",
            name="confident",
            field=models.BooleanField(
                default=False, help_text="The adaptive policy needs no more judgements."
            ),
        ),
        migrations.AlterField(
            model_name="item",
            name="counted",
            field=models.PositiveIntegerField(default=0, help_text="How many of them are not left out."),
        ),
        migrations.AlterField(
            model_name="item",
            name="pool",
            field=models.PositiveSmallIntegerField(
                default=0,
                help_text="0 to 4. The task's kind sorts its items into pools, and says which to deal from.",
            ),
        ),
        migrations.AlterField(
            model_name="item",
            name="retired",
            field=models.BooleanField(default=False, help_text="It was taken out of play."),
        ),
        migrations.AlterField(
            model_name="job",
            name="group",
            field=models.CharField(
                blank=True, db_index=True, help_text="Shared by the jobs of one progress bar.", max_length=32
            ),
        ),
        migrations.AlterField(
            model_name="job",
            name="kind",
            field=models.CharField(help_text="The name of its `jobs.JobType`.", max_length=16),
        ),
        migrations.AlterField(
            model_name="judgement",
            name="left_out",
            field=models.BooleanField(
                default=False, help_text="Kept, but not aggregated; see `crowd.trust`."
            ),
        ),
        migrations.AlterField(
            model_name="report",
            name="basis",
            field=models.CharField(help_text="The state of the task that it describes.", max_length=100),
        ),
        migrations.AlterField(
            model_name="report",
            name="kind",
            field=models.CharField(max_length=16),
        ),
        migrations.AlterField(
            model_name="report",
            name="rests_until",
            field=models.DateTimeField(help_text="It is not recomputed before this time."),
        ),
        migrations.AlterField(
            model_name="sentence",
            name="extra",
            field=models.TextField(default="{}", help_text="JSON: the file's other fields, kept for export."),
        ),
        migrations.AlterField(
            model_name="silver",
            name="sharpest_doubt",
            field=models.FloatField(help_text="The doubt about its most doubtful span."),
        ),
        migrations.AlterField(
            model_name="snapshot",
            name="run",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="snapshots",
                to="corpora.run",
            ),
        ),
        migrations.AlterField(
            model_name="task",
            name="check_share",
            field=models.FloatField(default=0.2, help_text="The share of deals that are hidden checks."),
        ),
        migrations.AlterField(
            model_name="task",
            name="confidence",
            field=models.FloatField(
                default=0.95, help_text="An adaptive task stops dealing an item this sure."
            ),
        ),
        migrations.AlterField(
            model_name="task",
            name="judgements_collected",
            field=models.PositiveBigIntegerField(default=0, help_text="Those within the quotas."),
        ),
        migrations.AlterField(
            model_name="task",
            name="kind",
            field=models.CharField(
                default="spans", help_text="The name of its `kinds.TaskKind`.", max_length=16
            ),
        ),
        migrations.AlterField(
            model_name="task",
            name="last_live_item",
            field=models.PositiveBigIntegerField(
                default=0, help_text="Items with higher ids are hidden, as their import has not finished."
            ),
        ),
        migrations.AlterField(
            model_name="task",
            name="revision",
            field=models.PositiveBigIntegerField(
                default=0, help_text="Rises whenever silver must be redone."
            ),
        ),
        migrations.AlterField(
            model_name="task",
            name="second_chance",
            field=models.BooleanField(default=True, help_text="Failing the checks once means retraining."),
        ),
        migrations.AlterField(
            model_name="trust",
            name="possible",
            field=models.PositiveIntegerField(default=0, help_text="Points that they could have earned."),
        ),
        migrations.AlterField(
            model_name="trust",
            name="right",
            field=models.PositiveIntegerField(default=0, help_text="Points earned on the checks."),
        ),
        migrations.AddIndex(
            model_name="item",
            index=models.Index(fields=["task", "status", "pool", "-claims", "id"], name="next_in_pool"),
        ),
        migrations.AddIndex(
            model_name="item",
            index=models.Index(fields=["task", "status", "-priority", "id"], name="next_by_priority"),
        ),
        migrations.AddField(
            model_name="checkanswer",
            name="trust",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="answers", to="corpora.trust"
            ),
        ),
    ]
