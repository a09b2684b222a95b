import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("corpora", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="Round",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "opponent",
                    models.CharField(
                        choices=[
                            ("human", "Human"),
                            ("silver", "Silver AI"),
                            ("replay", "Replay AI"),
                            ("pipeline", "Pipeline AI"),
                            ("none", "Solo round"),
                        ],
                        max_length=16,
                    ),
                ),
                (
                    "script",
                    models.JSONField(default=list, help_text="A bot's marks: [start, end, label, time]."),
                ),
                (
                    "script_source",
                    models.TextField(blank=True, help_text="The run, seat or detector that the bot plays."),
                ),
                (
                    "friendly",
                    models.BooleanField(default=False, help_text="The two met through an invitation."),
                ),
                (
                    "preview",
                    models.BooleanField(default=False, help_text="One of the task's team trying it out."),
                ),
                ("paid", models.BooleanField(default=False, help_text="Part of a worker's batch.")),
                (
                    "glints",
                    models.BooleanField(default=True, help_text="Whether matches showed before Done."),
                ),
                ("started_at", models.DateTimeField()),
                (
                    "item",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="rounds", to="corpora.item"
                    ),
                ),
                (
                    "replayed_player",
                    models.ForeignKey(
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="corpora.player",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Seat",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("votes", models.BooleanField(help_text="Whether finishing makes a judgement.")),
                ("finished_at", models.DateTimeField(null=True)),
                (
                    "outcome",
                    models.CharField(
                        blank=True,
                        choices=[("won", "won"), ("lost", "lost"), ("draw", "draw"), ("skipped", "skipped")],
                        max_length=8,
                    ),
                ),
                ("points", models.IntegerField(default=0)),
                (
                    "marks",
                    models.JSONField(
                        default=list, help_text="As they finally stood: [start, end, label, time]."
                    ),
                ),
                (
                    "opposing",
                    models.JSONField(
                        default=list, help_text="The marks that it was scored against, likewise."
                    ),
                ),
                ("opposing_points", models.IntegerField(default=0)),
                ("withdrawn", models.PositiveSmallIntegerField(default=0)),
                ("detector_stood_in", models.BooleanField(default=False)),
                (
                    "set_outcomes",
                    models.JSONField(default=list, help_text="Of its set of five; its own once it ends."),
                ),
                ("streak", models.PositiveIntegerField(default=0, help_text="Wins in a row, likewise.")),
                ("settled_points", models.IntegerField(default=0, help_text="What the leaderboard counts.")),
                (
                    "settled_votes",
                    models.IntegerField(default=-1, help_text="The item's judgements when last settled."),
                ),
                (
                    "accuracy",
                    models.FloatField(help_text="F1 against the answer that settled it.", null=True),
                ),
                (
                    "confirmed",
                    models.JSONField(default=list, help_text="Right marks that the opponent missed."),
                ),
                (
                    "has_news",
                    models.BooleanField(default=False, help_text="The player has yet to hear of those."),
                ),
                (
                    "item",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="seats", to="corpora.item"
                    ),
                ),
                (
                    "player",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="seats",
                        to="corpora.player",
                    ),
                ),
                (
                    "round",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="seats", to="game.round"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Move",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("client_id", models.CharField(max_length=64)),
                (
                    "action",
                    models.CharField(
                        choices=[
                            ("mark", "mark"),
                            ("withdraw", "withdraw"),
                            ("done", "done"),
                            ("skip", "skip"),
                        ],
                        max_length=8,
                    ),
                ),
                ("start", models.PositiveIntegerField(null=True)),
                ("end", models.PositiveIntegerField(null=True)),
                ("label", models.TextField(blank=True)),
                ("at", models.FloatField()),
                (
                    "seat",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="moves",
                        to="game.seat",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Standing",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "period",
                    models.PositiveIntegerField(help_text="An ISO week such as 202652, or 0 for all time."),
                ),
                ("points", models.IntegerField(default=0)),
                ("won", models.PositiveIntegerField(default=0)),
                ("lost", models.PositiveIntegerField(default=0)),
                ("draw", models.PositiveIntegerField(default=0)),
                (
                    "player",
                    models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, to="corpora.player"),
                ),
                (
                    "task",
                    models.ForeignKey(
                        db_index=False, on_delete=django.db.models.deletion.CASCADE, to="corpora.task"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Unsettled",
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
                        db_index=False, on_delete=django.db.models.deletion.CASCADE, to="corpora.item"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Presence",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "connection",
                    models.CharField(
                        blank=True, help_text="The latest socket; empty once it shut.", max_length=32
                    ),
                ),
                (
                    "seen_at",
                    models.DateTimeField(help_text="When the player last came, left or asked for a round."),
                ),
                ("waiting_until", models.DateTimeField(null=True)),
                ("room", models.CharField(blank=True, help_text="An invitation's code.", max_length=64)),
                (
                    "player",
                    models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, to="corpora.player"),
                ),
                (
                    "task",
                    models.ForeignKey(
                        db_index=False, on_delete=django.db.models.deletion.CASCADE, to="corpora.task"
                    ),
                ),
            ],
            options={
                "indexes": [
                    models.Index(fields=["task", "seen_at"], name="recently_seen"),
                    models.Index(fields=["task", "waiting_until"], name="waiting"),
                ],
                "constraints": [
                    models.UniqueConstraint(models.F("task"), models.F("player"), name="one_presence_a_pair")
                ],
            },
        ),
        migrations.AddIndex(
            model_name="seat",
            index=models.Index(fields=["player", "finished_at"], name="seats_in_order"),
        ),
        migrations.AddIndex(
            model_name="seat",
            index=models.Index(
                condition=models.Q(("has_news", True)), fields=["player"], name="seats_with_news"
            ),
        ),
        migrations.AddConstraint(
            model_name="seat",
            constraint=models.UniqueConstraint(
                models.F("player"), models.F("item"), name="nobody_plays_an_item_twice"
            ),
        ),
        migrations.AddConstraint(
            model_name="move",
            constraint=models.UniqueConstraint(
                models.F("seat"), models.F("client_id"), name="one_move_an_id"
            ),
        ),
        migrations.AddConstraint(
            model_name="move",
            constraint=models.CheckConstraint(
                condition=models.Q(("start", None), ("start__lt", models.F("end")), _connector="OR"),
                name="move_span_not_empty",
            ),
        ),
        migrations.AddIndex(
            model_name="standing",
            index=models.Index(fields=["task", "period", "-points", "id"], name="leaderboard"),
        ),
        migrations.AddConstraint(
            model_name="standing",
            constraint=models.UniqueConstraint(
                models.F("task"), models.F("period"), models.F("player"), name="one_standing_a_board"
            ),
        ),
    ]
