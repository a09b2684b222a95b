import django.db.models.deletion
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Corpus",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.TextField()),
                ("language", models.CharField(default="en", max_length=8)),
            ],
        ),
        migrations.CreateModel(
            name="Item",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("gold", models.JSONField(null=True)),
                (
                    "role",
                    models.CharField(
                        choices=[
                            ("evaluation", "evaluation"),
                            ("training", "training"),
                            ("tutorial", "tutorial"),
                            ("check", "check"),
                            ("adjudicated", "adjudicated"),
                        ],
                        default="evaluation",
                        max_length=16,
                    ),
                ),
                (
                    "level",
                    models.PositiveSmallIntegerField(
                        default=0, help_text="Its fifth of its import, by length."
                    ),
                ),
                ("judged", models.PositiveIntegerField(default=0, help_text="How many judgements it has.")),
                (
                    "claims",
                    models.PositiveIntegerField(
                        default=0, help_text="Its judgements and its open assignments."
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Run",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("method", models.CharField(max_length=32)),
                ("parameters", models.JSONField(default=dict)),
                (
                    "revision",
                    models.PositiveBigIntegerField(help_text="The task's revision before anything was read."),
                ),
                (
                    "judgement_ids",
                    models.BinaryField(help_text="Exactly what was read; see `runs.judgements_read`."),
                ),
                (
                    "annotators",
                    models.JSONField(
                        default=dict, help_text="Each pseudonym's `aggregation.AnnotatorRates`."
                    ),
                ),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "pinned_until",
                    models.DateTimeField(help_text="It is kept until then, even when it is not published."),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Import",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("files", models.JSONField(default=dict, help_text="Each file's name, by its SHA-256.")),
                (
                    "heartbeat_at",
                    models.DateTimeField(help_text="Empty once the import is being discarded.", null=True),
                ),
                ("finished_at", models.DateTimeField(null=True)),
                (
                    "corpus",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="imports",
                        to="corpora.corpus",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Document",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.TextField()),
                (
                    "digest",
                    models.BigIntegerField(
                        db_index=True, help_text="Of its text, to notice a second upload."
                    ),
                ),
                (
                    "corpus",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="documents",
                        to="corpora.corpus",
                    ),
                ),
                (
                    "source",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="documents",
                        to="corpora.import",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Detection",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("detector", models.TextField()),
                ("spans", models.JSONField()),
                (
                    "votes",
                    models.BooleanField(default=True, help_text="Not if it was trained on this sentence."),
                ),
                (
                    "item",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="detections",
                        to="corpora.item",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Player",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("nickname", models.CharField(blank=True, max_length=150)),
                ("pseudonym", models.TextField()),
                (
                    "erased",
                    models.BooleanField(default=False, help_text="The person has deleted themselves."),
                ),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "user",
                    models.OneToOneField(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="player",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Judgement",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("spans", models.JSONField()),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "item",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="judgements",
                        to="corpora.item",
                    ),
                ),
                (
                    "player",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.RESTRICT,
                        related_name="judgements",
                        to="corpora.player",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Flag",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "reason",
                    models.CharField(
                        choices=[
                            ("not-a-sentence", "It is cut off, or not a sentence"),
                            ("tiles", "The tiles split the words wrongly"),
                            ("language", "It is in another language"),
                            ("offensive", "It is offensive"),
                        ],
                        max_length=16,
                    ),
                ),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "item",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="flags",
                        to="corpora.item",
                    ),
                ),
                (
                    "player",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="flags", to="corpora.player"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Assignment",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("expires_at", models.DateTimeField(db_index=True)),
                (
                    "item",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="assignments",
                        to="corpora.item",
                    ),
                ),
                (
                    "player",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="assignments",
                        to="corpora.player",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Sentence",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("number", models.PositiveIntegerField()),
                ("text", models.TextField()),
                ("tokens", models.JSONField()),
                ("offsets", models.JSONField()),
                ("parse", models.JSONField(null=True)),
                (
                    "extra",
                    models.JSONField(default=dict, help_text="Fields of the file that mean nothing to us."),
                ),
                (
                    "document",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="sentences",
                        to="corpora.document",
                    ),
                ),
            ],
        ),
        migrations.AddField(
            model_name="item",
            name="sentence",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="items", to="corpora.sentence"
            ),
        ),
        migrations.CreateModel(
            name="Silver",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("spans", models.JSONField()),
                (
                    "judged",
                    models.PositiveIntegerField(help_text="How many of the item's judgements the run read."),
                ),
                ("doubt", models.FloatField(help_text="How many spans are expected to be wrong or missing.")),
                (
                    "item",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="silver", to="corpora.item"
                    ),
                ),
                (
                    "run",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="silver",
                        to="corpora.run",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Task",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("slug", models.SlugField(unique=True)),
                ("title", models.CharField(max_length=200)),
                (
                    "state",
                    models.CharField(
                        choices=[("importing", "Importing"), ("open", "Open")],
                        default="importing",
                        max_length=16,
                    ),
                ),
                ("guidelines", models.TextField(blank=True)),
                ("labels", models.JSONField(default=list)),
                (
                    "overlap",
                    models.CharField(
                        choices=[
                            ("nested", "Nested: a mark may sit inside another"),
                            ("flat", "Flat: marks never overlap"),
                            ("crossing", "Crossing: marks may overlap in any way"),
                        ],
                        default="nested",
                        max_length=16,
                    ),
                ),
                ("glints", models.BooleanField(default=True, help_text="Whether matches show before Done.")),
                ("judgements_wanted", models.PositiveSmallIntegerField(default=5)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "last_live_item",
                    models.PositiveBigIntegerField(
                        default=0, help_text="Later ones are still being imported."
                    ),
                ),
                ("best_detector", models.TextField(blank=True)),
                (
                    "opponent_detector",
                    models.TextField(blank=True, help_text="The Pipeline AI, if not the best detector."),
                ),
                (
                    "opponent_setting",
                    models.CharField(
                        choices=[("high-f1", "High F1"), ("high-recall", "High recall")],
                        default="high-f1",
                        max_length=16,
                    ),
                ),
                (
                    "awaits_model",
                    models.BooleanField(default=False, help_text="Some work lacked a spaCy model."),
                ),
                (
                    "revision",
                    models.PositiveBigIntegerField(default=0, help_text="Rises whenever the votes change."),
                ),
                ("aggregate_after", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "corpus",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="tasks", to="corpora.corpus"
                    ),
                ),
                (
                    "published_run",
                    models.OneToOneField(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="published_by",
                        to="corpora.run",
                    ),
                ),
            ],
        ),
        migrations.AddField(
            model_name="run",
            name="task",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="runs", to="corpora.task"
            ),
        ),
        migrations.AddField(
            model_name="player",
            name="imported_into",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="imported_players",
                to="corpora.task",
            ),
        ),
        migrations.CreateModel(
            name="Job",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "kind",
                    models.CharField(
                        choices=[
                            ("preview", "Preview"),
                            ("import", "Import"),
                            ("detect", "Detect"),
                            ("aggregate", "Aggregate"),
                            ("train", "Train"),
                            ("export", "Export"),
                        ],
                        max_length=16,
                    ),
                ),
                ("arguments", models.JSONField(default=dict)),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("queued", "Queued"),
                            ("running", "Running"),
                            ("done", "Done"),
                            ("failed", "Failed"),
                        ],
                        default="queued",
                        max_length=16,
                    ),
                ),
                (
                    "group",
                    models.CharField(
                        blank=True, db_index=True, help_text="Shared by batches.", max_length=32
                    ),
                ),
                ("attempts", models.PositiveSmallIntegerField(default=0)),
                (
                    "stalls",
                    models.PositiveSmallIntegerField(default=0, help_text="How often its worker has died."),
                ),
                ("done", models.PositiveBigIntegerField(default=0)),
                ("total", models.PositiveBigIntegerField(default=0)),
                ("result", models.JSONField(default=dict)),
                ("error", models.TextField(blank=True)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("heartbeat_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "task",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="jobs",
                        to="corpora.task",
                    ),
                ),
            ],
        ),
        migrations.AddField(
            model_name="item",
            name="task",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="items", to="corpora.task"
            ),
        ),
        migrations.CreateModel(
            name="Enrolment",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("finished_tutorial", models.BooleanField()),
                (
                    "player",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="enrolments",
                        to="corpora.player",
                    ),
                ),
                (
                    "task",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="enrolments",
                        to="corpora.task",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Detector",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(max_length=64)),
                ("kind", models.CharField(max_length=16)),
                (
                    "active",
                    models.BooleanField(
                        default=False, help_text="Whether it is run on the task's sentences."
                    ),
                ),
                (
                    "source",
                    models.CharField(
                        blank=True,
                        choices=[("gold", "Training gold"), ("silver", "Confident silver")],
                        help_text="Empty for a shipped one.",
                        max_length=8,
                    ),
                ),
                (
                    "folder",
                    models.CharField(blank=True, help_text="Set once it has been trained.", max_length=32),
                ),
                ("curve", models.JSONField(default=list, help_text="Dev F1 after each epoch.")),
                (
                    "comparison",
                    models.JSONField(default=dict, help_text="How it did against the best one of its time."),
                ),
                (
                    "job",
                    models.OneToOneField(
                        null=True, on_delete=django.db.models.deletion.SET_NULL, to="corpora.job"
                    ),
                ),
                (
                    "task",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="detectors",
                        to="corpora.task",
                    ),
                ),
            ],
        ),
        migrations.AddConstraint(
            model_name="import",
            constraint=models.UniqueConstraint(
                models.F("corpus"), condition=models.Q(("finished_at", None)), name="one_import_at_a_time"
            ),
        ),
        migrations.AddConstraint(
            model_name="document",
            constraint=models.UniqueConstraint(
                models.F("corpus"), models.F("name"), name="one_document_a_name"
            ),
        ),
        migrations.AddConstraint(
            model_name="detection",
            constraint=models.UniqueConstraint(
                models.F("item"), models.F("detector"), name="one_detection_a_pair"
            ),
        ),
        migrations.AddConstraint(
            model_name="judgement",
            constraint=models.UniqueConstraint(
                models.F("item"), models.F("player"), name="one_judgement_a_pair"
            ),
        ),
        migrations.AddConstraint(
            model_name="flag",
            constraint=models.UniqueConstraint(models.F("item"), models.F("player"), name="one_flag_a_pair"),
        ),
        migrations.AddConstraint(
            model_name="assignment",
            constraint=models.UniqueConstraint(
                models.F("item"), models.F("player"), name="one_assignment_a_pair"
            ),
        ),
        migrations.AddConstraint(
            model_name="silver",
            constraint=models.UniqueConstraint(models.F("run"), models.F("item"), name="one_silver_a_pair"),
        ),
        migrations.AddConstraint(
            model_name="player",
            constraint=models.UniqueConstraint(
                models.F("pseudonym"),
                condition=models.Q(("imported_into", None)),
                name="one_player_a_pseudonym",
            ),
        ),
        migrations.AddConstraint(
            model_name="player",
            constraint=models.UniqueConstraint(
                models.F("imported_into"), models.F("pseudonym"), name="one_annotator_a_name"
            ),
        ),
        migrations.AddIndex(
            model_name="job",
            index=models.Index(fields=["state", "heartbeat_at"], name="stalled_jobs"),
        ),
        migrations.AddIndex(
            model_name="item",
            index=models.Index(fields=["task", "level", "-claims", "id"], name="next_item"),
        ),
        migrations.AddIndex(
            model_name="item",
            index=models.Index(
                condition=models.Q(("role", "tutorial")), fields=["task", "id"], name="tutorial_items"
            ),
        ),
        migrations.AddConstraint(
            model_name="item",
            constraint=models.CheckConstraint(
                condition=models.Q(("judged__lte", models.F("claims"))), name="judged_is_claimed"
            ),
        ),
        migrations.AddConstraint(
            model_name="enrolment",
            constraint=models.UniqueConstraint(
                models.F("task"), models.F("player"), name="one_enrolment_a_pair"
            ),
        ),
        migrations.AddConstraint(
            model_name="detector",
            constraint=models.UniqueConstraint(
                models.F("task"), models.F("name"), name="one_detector_a_name"
            ),
        ),
    ]
