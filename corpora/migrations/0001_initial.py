import django.db.models.deletion
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models

import corpora.models.tasks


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
            name="Decision",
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
                    "expert",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="decisions",
                        to=settings.AUTH_USER_MODEL,
                    ),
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
                    "counted",
                    models.PositiveIntegerField(default=0, help_text="Those of them that are not left out."),
                ),
                (
                    "claims",
                    models.PositiveIntegerField(
                        default=0, help_text="Those that count, and its open assignments."
                    ),
                ),
                (
                    "priority",
                    models.FloatField(
                        default=1000.0, help_text="The adaptive policy deals the highest first."
                    ),
                ),
                (
                    "confident",
                    models.BooleanField(default=False, help_text="The adaptive policy wants no more of it."),
                ),
                ("retired", models.BooleanField(default=False, help_text="An owner took it out of play.")),
                (
                    "decision",
                    models.OneToOneField(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="standing_on",
                        to="corpora.decision",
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
        migrations.AddField(
            model_name="decision",
            name="item",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="decisions", to="corpora.item"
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
                            ("snapshot", "Snapshot"),
                            ("statistics", "Statistics"),
                            ("find", "Find"),
                            ("ranker", "Ranker"),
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
                    "user",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="jobs",
                        to=settings.AUTH_USER_MODEL,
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
                (
                    "left_out",
                    models.BooleanField(
                        default=False, help_text="Kept, but not aggregated; see `corpora.trust`."
                    ),
                ),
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
                (
                    "is_open",
                    models.BooleanField(
                        default=True, help_text="Until the sentence is adjudicated or retired."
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
                    models.TextField(
                        default="{}", help_text="JSON: fields of the file that mean nothing to us."
                    ),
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
                    "sharpest_doubt",
                    models.FloatField(help_text="About its most doubtful span; see `adjudication`."),
                ),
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
                    "kind",
                    models.CharField(
                        choices=[("spans", "Spans"), ("shell-nouns", "Shell Nouns")],
                        default="spans",
                        max_length=16,
                    ),
                ),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("importing", "Importing"),
                            ("open", "Open"),
                            ("paused", "Paused"),
                            ("archived", "Archived"),
                        ],
                        default="importing",
                        max_length=16,
                    ),
                ),
                (
                    "audience",
                    models.CharField(
                        choices=[
                            ("anyone", "Anyone: it is listed on the front page"),
                            ("link", "Whoever has its secret link"),
                            ("nobody", "Nobody yet: only its team, as a preview"),
                        ],
                        default="anyone",
                        max_length=16,
                    ),
                ),
                (
                    "key",
                    models.CharField(
                        default=corpora.models.tasks.new_key,
                        help_text="The secret in its link.",
                        max_length=32,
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
                (
                    "policy",
                    models.CharField(
                        choices=[
                            ("fixed", "Fixed: every sentence gets that many"),
                            ("adaptive", "Adaptive: that many at most, the most doubtful first"),
                        ],
                        default="fixed",
                        max_length=16,
                    ),
                ),
                (
                    "confidence",
                    models.FloatField(
                        default=0.95, help_text="At which the adaptive policy retires an item."
                    ),
                ),
                (
                    "check_share",
                    models.FloatField(
                        default=0.2, help_text="Of the items dealt, how many are hidden checks."
                    ),
                ),
                ("trust_bar", models.FloatField(default=0.3)),
                (
                    "second_chance",
                    models.BooleanField(default=True, help_text="A first lapse leads back to the tutorial."),
                ),
                ("countries", models.JSONField(default=list, help_text="Two-letter codes; empty for all.")),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "last_live_item",
                    models.PositiveBigIntegerField(
                        default=0, help_text="Later ones are still being imported."
                    ),
                ),
                ("sentences_in_play", models.PositiveBigIntegerField(default=0)),
                ("judgements_stored", models.PositiveBigIntegerField(default=0)),
                (
                    "judgements_collected",
                    models.PositiveBigIntegerField(default=0, help_text="Of those that are wanted."),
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
        migrations.CreateModel(
            name="Snapshot",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("file", models.CharField(max_length=64)),
                ("sha256", models.CharField(max_length=64)),
                ("size", models.PositiveBigIntegerField()),
                ("datasheet", models.JSONField()),
                (
                    "job",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.PROTECT, related_name="snapshot", to="corpora.job"
                    ),
                ),
                (
                    "run",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="snapshots",
                        to="corpora.run",
                    ),
                ),
                (
                    "task",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="snapshots",
                        to="corpora.task",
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
        migrations.CreateModel(
            name="Report",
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
                        choices=[("dashboard", "Dashboard"), ("evaluation", "Evaluation")], max_length=16
                    ),
                ),
                (
                    "basis",
                    models.CharField(help_text="What it read; see `statistics.basis`.", max_length=100),
                ),
                ("data", models.JSONField()),
                ("created_at", models.DateTimeField()),
                ("rests_until", models.DateTimeField()),
                (
                    "task",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="reports",
                        to="corpora.task",
                    ),
                ),
            ],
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
            name="Membership",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "role",
                    models.CharField(
                        choices=[
                            ("owner", "Owner: manages and adjudicates"),
                            ("researcher", "Researcher: reads and exports"),
                        ],
                        max_length=16,
                    ),
                ),
                (
                    "user",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="memberships",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "task",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="members",
                        to="corpora.task",
                    ),
                ),
            ],
        ),
        migrations.AddField(
            model_name="job",
            name="task",
            field=models.ForeignKey(
                null=True, on_delete=django.db.models.deletion.CASCADE, related_name="jobs", to="corpora.task"
            ),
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
        migrations.CreateModel(
            name="Batch",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("token", models.CharField(default=corpora.models.tasks.new_key, max_length=32, unique=True)),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("offered", "Offered"),
                            ("working", "Working"),
                            ("abandoned", "Abandoned"),
                            ("finished", "Finished"),
                            ("screened-out", "Screened Out"),
                        ],
                        default="offered",
                        max_length=16,
                    ),
                ),
                (
                    "qualifying",
                    models.PositiveSmallIntegerField(default=0, help_text="How many checks come first."),
                ),
                (
                    "qualified",
                    models.PositiveSmallIntegerField(default=0, help_text="How many of them are answered."),
                ),
                ("size", models.PositiveSmallIntegerField(default=0)),
                ("done", models.PositiveSmallIntegerField(default=0)),
                ("skips_left", models.PositiveSmallIntegerField(default=2)),
                ("started_at", models.DateTimeField(null=True)),
                ("active_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("ended_at", models.DateTimeField(null=True)),
                (
                    "player",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="batches",
                        to="corpora.player",
                    ),
                ),
                (
                    "task",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="batches", to="corpora.task"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Annotator",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("judgements", models.PositiveIntegerField()),
                ("exact", models.FloatField()),
                ("rates", models.JSONField(help_text="`aggregation.AnnotatorRates`.")),
                (
                    "mistakes",
                    models.JSONField(
                        help_text="Their commonest kinds, each with its share of their wrong marks."
                    ),
                ),
                (
                    "player",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="corpora.player"
                    ),
                ),
                (
                    "task",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="annotators",
                        to="corpora.task",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Trust",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("trusted", "Trusted"),
                            ("retraining", "Retraining"),
                            ("stopped", "Stopped"),
                        ],
                        default="trusted",
                        max_length=16,
                    ),
                ),
                ("checks", models.PositiveIntegerField(default=0)),
                ("right", models.PositiveIntegerField(default=0)),
                ("possible", models.PositiveIntegerField(default=0)),
                (
                    "lapses",
                    models.PositiveSmallIntegerField(
                        default=0, help_text="How often they fell below the bar."
                    ),
                ),
                (
                    "player",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="trusts",
                        to="corpora.player",
                    ),
                ),
                (
                    "task",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="trusts",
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
        migrations.AddIndex(
            model_name="flag",
            index=models.Index(condition=models.Q(("is_open", True)), fields=["item"], name="open_flags"),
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
        migrations.AddIndex(
            model_name="silver",
            index=models.Index(fields=["run", "-sharpest_doubt", "item"], name="most_doubtful"),
        ),
        migrations.AddConstraint(
            model_name="silver",
            constraint=models.UniqueConstraint(models.F("run"), models.F("item"), name="one_silver_a_pair"),
        ),
        migrations.AddConstraint(
            model_name="report",
            constraint=models.UniqueConstraint(models.F("task"), models.F("kind"), name="one_report_a_kind"),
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
        migrations.AddConstraint(
            model_name="membership",
            constraint=models.UniqueConstraint(
                models.F("task"), models.F("user"), name="one_membership_a_pair"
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
            index=models.Index(fields=["task", "-priority", "id"], name="next_doubtful_item"),
        ),
        migrations.AddIndex(
            model_name="item",
            index=models.Index(fields=["task", "role", "id"], name="items_by_role"),
        ),
        migrations.AddConstraint(
            model_name="item",
            constraint=models.CheckConstraint(
                condition=models.Q(("counted__lte", models.F("claims"))), name="vote_is_claimed"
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
        migrations.AddIndex(
            model_name="annotator",
            index=models.Index(fields=["task", "exact", "id"], name="annotators_by_exactness"),
        ),
        migrations.AddIndex(
            model_name="annotator",
            index=models.Index(fields=["task", "judgements", "id"], name="annotators_by_work"),
        ),
        migrations.AddConstraint(
            model_name="annotator",
            constraint=models.UniqueConstraint(
                models.F("task"), models.F("player"), name="one_record_a_pair"
            ),
        ),
        migrations.AddConstraint(
            model_name="trust",
            constraint=models.UniqueConstraint(models.F("task"), models.F("player"), name="one_trust_a_pair"),
        ),
    ]
