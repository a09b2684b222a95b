import django.db.models.deletion
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("corpora", "0004_fill_derived_state"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Attachment",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "layer",
                    models.CharField(
                        choices=[("gold", "Gold"), ("judgement", "Judgement"), ("detection", "Detection")],
                        max_length=16,
                    ),
                ),
                ("player_id", models.BigIntegerField(help_text="Of a judgement.", null=True)),
                ("name", models.TextField(help_text="A detector's name, or the role of gold.")),
                ("spans", models.JSONField()),
                ("hint", models.TextField(blank=True)),
                (
                    "replaces",
                    models.BooleanField(
                        default=False, help_text="The item has another version of this layer."
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Replacement",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("old", models.JSONField(help_text="Item ids, in order.")),
                ("new", models.JSONField(help_text="Item ids, in order.")),
                ("notices", models.JSONField(default=list, help_text="What a correction told its user.")),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
            ],
        ),
        migrations.CreateModel(
            name="Successor",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "item",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="corpora.item"
                    ),
                ),
                (
                    "replacement",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="corpora.replacement",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Superseded",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "layer",
                    models.CharField(
                        choices=[("gold", "Gold"), ("judgement", "Judgement"), ("detection", "Detection")],
                        max_length=16,
                    ),
                ),
                ("name", models.TextField(help_text="A detector's name, or the role of gold.")),
                ("spans", models.JSONField()),
                ("hint", models.TextField(blank=True)),
            ],
        ),
        migrations.RemoveConstraint(
            model_name="document",
            name="one_document_a_name",
        ),
        migrations.AddField(
            model_name="decision",
            name="before",
            field=models.JSONField(
                help_text="The item's earlier values, which undoing it restores.", null=True
            ),
        ),
        migrations.AddField(
            model_name="decision",
            name="role",
            field=models.CharField(
                blank=True, help_text="If it was saved as gold, that gold's role.", max_length=16
            ),
        ),
        migrations.AddField(
            model_name="detection",
            name="source",
            field=models.ForeignKey(
                db_constraint=False,
                db_index=False,
                null=True,
                on_delete=django.db.models.deletion.DO_NOTHING,
                related_name="+",
                to="corpora.import",
            ),
        ),
        migrations.AddField(
            model_name="document",
            name="is_removed",
            field=models.BooleanField(default=False, help_text="It has no current sentence left."),
        ),
        migrations.AddField(
            model_name="import",
            name="summary",
            field=models.TextField(blank=True, help_text="What it stored, in words."),
        ),
        migrations.AddField(
            model_name="import",
            name="undone_at",
            field=models.DateTimeField(null=True),
        ),
        migrations.AddField(
            model_name="import",
            name="user",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                related_name="+",
                to=settings.AUTH_USER_MODEL,
            ),
        ),
        migrations.AddField(
            model_name="item",
            name="gold_source",
            field=models.ForeignKey(
                db_constraint=False,
                db_index=False,
                null=True,
                on_delete=django.db.models.deletion.DO_NOTHING,
                related_name="+",
                to="corpora.import",
            ),
        ),
        migrations.AddField(
            model_name="item",
            name="hint",
            field=models.TextField(
                blank=True, help_text="For a tutorial step. It overrides the one in its file."
            ),
        ),
        migrations.AddField(
            model_name="item",
            name="position",
            field=models.BigIntegerField(default=0, help_text="Exports are ordered by this, and then by id."),
        ),
        migrations.AddField(
            model_name="judgement",
            name="original_id",
            field=models.BigIntegerField(
                help_text="If it was carried over, the first version's id.", null=True
            ),
        ),
        migrations.AddField(
            model_name="judgement",
            name="source",
            field=models.ForeignKey(
                db_constraint=False,
                db_index=False,
                null=True,
                on_delete=django.db.models.deletion.DO_NOTHING,
                related_name="+",
                to="corpora.import",
            ),
        ),
        migrations.AddField(
            model_name="sentence",
            name="digest",
            field=models.BigIntegerField(
                db_index=True, default=0, help_text="See `items.finding.digest_of`."
            ),
        ),
        migrations.AddField(
            model_name="sentence",
            name="source",
            field=models.ForeignKey(
                db_constraint=False,
                db_index=False,
                null=True,
                on_delete=django.db.models.deletion.DO_NOTHING,
                related_name="+",
                to="corpora.import",
            ),
        ),
        migrations.AddField(
            model_name="sentence",
            name="state",
            field=models.CharField(
                choices=[("current", "Current"), ("replaced", "Replaced"), ("removed", "Removed")],
                default="current",
                max_length=8,
            ),
        ),
        migrations.AddField(
            model_name="task",
            name="deleted_at",
            field=models.DateTimeField(help_text="Only its snapshots and records of pay remain.", null=True),
        ),
        migrations.AddField(
            model_name="task",
            name="former_labels",
            field=models.JSONField(
                default=dict, help_text="The present name of each renamed or merged label."
            ),
        ),
        migrations.AddField(
            model_name="task",
            name="label_guide",
            field=models.JSONField(default=dict, help_text="Each label's definition and examples."),
        ),
        migrations.AlterField(
            model_name="document",
            name="corpus",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="documents", to="corpora.corpus"
            ),
        ),
        migrations.AlterField(
            model_name="item",
            name="status",
            field=models.CharField(
                choices=[
                    ("in-play", "In Play"),
                    ("check", "Check"),
                    ("tutorial", "Tutorial"),
                    ("adjudicated", "Adjudicated"),
                    ("retired", "Retired"),
                    ("replaced", "Replaced"),
                    ("removed", "Removed"),
                ],
                default="in-play",
                max_length=16,
            ),
        ),
        migrations.AlterField(
            model_name="sentence",
            name="document",
            field=models.ForeignKey(
                db_index=False,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="sentences",
                to="corpora.document",
            ),
        ),
        migrations.AddIndex(
            model_name="sentence",
            index=models.Index(fields=["document", "number"], name="sentences_in_order"),
        ),
        migrations.AddConstraint(
            model_name="document",
            constraint=models.UniqueConstraint(
                models.F("corpus"),
                models.F("name"),
                condition=models.Q(("is_removed", False)),
                name="one_document_a_name",
            ),
        ),
        migrations.AddField(
            model_name="attachment",
            name="item",
            field=models.ForeignKey(
                db_constraint=False,
                db_index=False,
                on_delete=django.db.models.deletion.DO_NOTHING,
                related_name="+",
                to="corpora.item",
            ),
        ),
        migrations.AddField(
            model_name="attachment",
            name="source",
            field=models.ForeignKey(
                db_index=False,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="+",
                to="corpora.import",
            ),
        ),
        migrations.AddField(
            model_name="replacement",
            name="source",
            field=models.ForeignKey(
                db_constraint=False,
                db_index=False,
                null=True,
                on_delete=django.db.models.deletion.DO_NOTHING,
                related_name="+",
                to="corpora.import",
            ),
        ),
        migrations.AddField(
            model_name="replacement",
            name="task",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="+", to="corpora.task"
            ),
        ),
        migrations.AddField(
            model_name="replacement",
            name="user",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                related_name="+",
                to=settings.AUTH_USER_MODEL,
            ),
        ),
        migrations.AddField(
            model_name="item",
            name="replacement",
            field=models.ForeignKey(
                db_constraint=False,
                db_index=False,
                null=True,
                on_delete=django.db.models.deletion.DO_NOTHING,
                related_name="+",
                to="corpora.replacement",
            ),
        ),
        migrations.AddIndex(
            model_name="item",
            index=models.Index(fields=["task", "position", "id"], name="items_in_order"),
        ),
        migrations.AddField(
            model_name="superseded",
            name="item",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="+", to="corpora.item"
            ),
        ),
        migrations.AddField(
            model_name="superseded",
            name="player",
            field=models.ForeignKey(
                null=True, on_delete=django.db.models.deletion.CASCADE, related_name="+", to="corpora.player"
            ),
        ),
        migrations.AddField(
            model_name="superseded",
            name="replaced_by",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="+", to="corpora.import"
            ),
        ),
        migrations.AddField(
            model_name="superseded",
            name="source",
            field=models.ForeignKey(
                db_constraint=False,
                db_index=False,
                null=True,
                on_delete=django.db.models.deletion.DO_NOTHING,
                related_name="+",
                to="corpora.import",
            ),
        ),
        migrations.AddIndex(
            model_name="attachment",
            index=models.Index(fields=["source", "item"], name="attachments_by_item"),
        ),
        migrations.AddIndex(
            model_name="item",
            index=models.Index(
                condition=models.Q(("gold__isnull", False)), fields=["task", "role"], name="items_with_gold"
            ),
        ),
    ]
