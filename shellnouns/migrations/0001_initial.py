import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models

import corpora.models.tasks
import shellnouns.models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("corpora", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="Scheme",
            fields=[
                (
                    "task",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        serialize=False,
                        to="corpora.task",
                    ),
                ),
                (
                    "nouns",
                    models.JSONField(
                        default=shellnouns.models.default_nouns, help_text="Schmid's class for each."
                    ),
                ),
                ("determiners", models.JSONField(default=shellnouns.models.default_determiners)),
                (
                    "uses_reader",
                    models.BooleanField(default=True, help_text="The ranker's pretrained model."),
                ),
                (
                    "ranker_folder",
                    models.CharField(blank=True, help_text="Empty for the shipped ranker.", max_length=32),
                ),
                (
                    "training",
                    models.JSONField(default=dict, help_text="What it learned from, and how it did."),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Anaphor",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("start", models.PositiveIntegerField()),
                ("end", models.PositiveIntegerField()),
                ("noun", models.TextField()),
                ("digest", models.BigIntegerField()),
                (
                    "dropped",
                    models.CharField(blank=True, help_text="Why; empty if it is kept.", max_length=16),
                ),
                (
                    "reviewed",
                    models.BooleanField(
                        default=False, help_text="A person decided that, so a search leaves it be."
                    ),
                ),
                (
                    "candidates",
                    models.JSONField(
                        help_text="The ten best places in each sentence of its window, best first."
                    ),
                ),
                ("gold", models.JSONField(help_text="A place.", null=True)),
                (
                    "role",
                    models.CharField(
                        choices=[
                            ("evaluation", "Evaluation: the crowd answers it, and is scored"),
                            ("tutorial", "Training: a question with feedback"),
                            ("check", "Check: a hidden test"),
                        ],
                        default="evaluation",
                        max_length=16,
                    ),
                ),
                (
                    "sentence",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="anaphors",
                        to="corpora.sentence",
                    ),
                ),
                (
                    "task",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="anaphors",
                        to="corpora.task",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Judge",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(max_length=50)),
                ("token", models.CharField(default=corpora.models.tasks.new_key, max_length=32, unique=True)),
                (
                    "task",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="judges",
                        to="corpora.task",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Question",
            fields=[
                (
                    "item",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="question",
                        serialize=False,
                        to="corpora.item",
                    ),
                ),
                ("stage", models.PositiveSmallIntegerField(choices=[(1, "Sentence"), (2, "Words")])),
                ("offset", models.SmallIntegerField(help_text="Of its item's sentence.")),
                (
                    "options",
                    models.JSONField(default=list, help_text="At stage two, the spans that are offered."),
                ),
                (
                    "anaphor",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="questions",
                        to="shellnouns.anaphor",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Sampled",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("antecedent", models.JSONField(help_text="A place.")),
                ("confidence", models.FloatField()),
                (
                    "anaphor",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="sampled",
                        to="shellnouns.anaphor",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Rating",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "grade",
                    models.CharField(
                        choices=[
                            ("perfectly", "Perfectly"),
                            ("reasonably", "Reasonably"),
                            ("implicitly", "Implicitly"),
                            ("not-at-all", "Not at all"),
                        ],
                        max_length=16,
                    ),
                ),
                (
                    "antecedent",
                    models.JSONField(help_text="The judge's own place, if it is in the window.", null=True),
                ),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "judge",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="ratings",
                        to="shellnouns.judge",
                    ),
                ),
                (
                    "sampled",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="ratings",
                        to="shellnouns.sampled",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Showing",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("is_open", models.BooleanField(default=True)),
                (
                    "practice",
                    models.JSONField(
                        help_text="The answer to a training question, which is no vote.", null=True
                    ),
                ),
                (
                    "item",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="showings",
                        to="corpora.item",
                    ),
                ),
                (
                    "player",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="showings",
                        to="corpora.player",
                    ),
                ),
            ],
        ),
        migrations.AddIndex(
            model_name="anaphor",
            index=models.Index(fields=["task", "digest"], name="anaphors_by_digest"),
        ),
        migrations.AddConstraint(
            model_name="anaphor",
            constraint=models.UniqueConstraint(
                models.F("sentence"), models.F("start"), models.F("end"), name="one_anaphor_a_span"
            ),
        ),
        migrations.AddConstraint(
            model_name="judge",
            constraint=models.UniqueConstraint(models.F("task"), models.F("name"), name="one_judge_a_name"),
        ),
        migrations.AddConstraint(
            model_name="question",
            constraint=models.UniqueConstraint(
                models.F("anaphor"), models.F("stage"), models.F("offset"), name="one_question_a_sentence"
            ),
        ),
        migrations.AddConstraint(
            model_name="rating",
            constraint=models.UniqueConstraint(
                models.F("sampled"), models.F("judge"), name="one_rating_a_pair"
            ),
        ),
        migrations.AddIndex(
            model_name="showing",
            index=models.Index(
                condition=models.Q(("is_open", True)), fields=["player"], name="open_showings"
            ),
        ),
        migrations.AddConstraint(
            model_name="showing",
            constraint=models.UniqueConstraint(
                models.F("item"), models.F("player"), name="one_showing_a_pair"
            ),
        ),
    ]
