from decimal import Decimal

import django.db.models.deletion
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models

import corpora.models.tasks


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("corpora", "0001_initial"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Study",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(max_length=100)),
                (
                    "platform",
                    models.CharField(
                        choices=[
                            ("prolific", "Prolific"),
                            ("mturk", "Mechanical Turk"),
                            ("other", "Another platform"),
                        ],
                        max_length=16,
                    ),
                ),
                ("key", models.CharField(default=corpora.models.tasks.new_key, max_length=32, unique=True)),
                ("is_open", models.BooleanField(default=True)),
                ("consent", models.TextField()),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("currency", models.CharField(default="USD", max_length=3)),
                ("pay", models.DecimalField(decimal_places=2, default=Decimal("0.60"), max_digits=10)),
                ("bonus", models.DecimalField(decimal_places=2, default=Decimal("0.60"), max_digits=10)),
                ("fee_percent", models.PositiveSmallIntegerField(default=0)),
                ("budget", models.DecimalField(decimal_places=2, max_digits=10)),
                ("qualifying", models.PositiveSmallIntegerField(default=3)),
                ("first_size", models.PositiveSmallIntegerField(default=3)),
                ("later_size", models.PositiveSmallIntegerField(default=5)),
                ("batches_each", models.PositiveSmallIntegerField(default=20)),
                ("completion_code", models.CharField(blank=True, max_length=64)),
                ("screened_out_code", models.CharField(blank=True, max_length=64)),
                ("declined_code", models.CharField(blank=True, max_length=64)),
                ("needs_signature", models.BooleanField(default=False)),
                ("id_parameter", models.CharField(default="id", max_length=64)),
                ("return_url", models.CharField(blank=True, max_length=500)),
                (
                    "task",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="studies", to="corpora.task"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Token",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(max_length=100)),
                ("digest", models.CharField(max_length=64, unique=True)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "user",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="tokens",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Worker",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "platform",
                    models.CharField(
                        choices=[
                            ("prolific", "Prolific"),
                            ("mturk", "Mechanical Turk"),
                            ("other", "Another platform"),
                        ],
                        max_length=16,
                    ),
                ),
                ("platform_id", models.CharField(max_length=128)),
                (
                    "player",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="worker",
                        to="corpora.player",
                    ),
                ),
                (
                    "task",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="workers",
                        to="corpora.task",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Submission",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("platform_id", models.CharField(max_length=260)),
                ("hit_id", models.CharField(blank=True, max_length=128)),
                ("submit_to", models.CharField(blank=True, max_length=64)),
                ("pay", models.DecimalField(decimal_places=2, default=0, max_digits=10)),
                ("bonus", models.DecimalField(decimal_places=2, default=0, max_digits=10)),
                (
                    "cost",
                    models.DecimalField(
                        decimal_places=2, default=0, help_text="Both, with the platform's fee.", max_digits=10
                    ),
                ),
                ("screened_out_code", models.CharField(blank=True, max_length=64)),
                (
                    "payout",
                    models.PositiveIntegerField(
                        help_text="The number of the lists that it is on.", null=True
                    ),
                ),
                (
                    "batch",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="submission",
                        to="corpora.batch",
                    ),
                ),
                (
                    "study",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="submissions",
                        to="research.study",
                    ),
                ),
                (
                    "worker",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="submissions",
                        to="research.worker",
                    ),
                ),
            ],
        ),
        migrations.AddConstraint(
            model_name="worker",
            constraint=models.UniqueConstraint(
                models.F("task"), models.F("platform"), models.F("platform_id"), name="one_worker_an_id"
            ),
        ),
        migrations.AddConstraint(
            model_name="submission",
            constraint=models.UniqueConstraint(
                models.F("study"), models.F("platform_id"), name="one_submission_an_id"
            ),
        ),
    ]
