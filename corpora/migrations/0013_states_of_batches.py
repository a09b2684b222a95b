from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("corpora", "0012_workbench"),
    ]

    operations = [
        migrations.AddField(
            model_name="batch",
            name="judgement_ids",
            field=models.JSONField(default=list, help_text="As first given; see `FIRST_VERSION`."),
        ),
        migrations.AddField(
            model_name="trust",
            name="is_excluded",
            field=models.BooleanField(default=False, help_text="An owner stopped them, and not the checks."),
        ),
        migrations.AlterField(
            model_name="batch",
            name="state",
            field=models.CharField(
                choices=[
                    ("offered", "Offered"),
                    ("working", "Working"),
                    ("abandoned", "Lost its place"),
                    ("finished", "Finished"),
                    ("cut-short", "Ran out of work"),
                    ("screened-out", "Screened out"),
                    ("stopped", "Stopped by the checks"),
                    ("excluded", "Excluded"),
                    ("paid-unfinished", "Paid unfinished"),
                ],
                default="offered",
                max_length=16,
            ),
        ),
    ]
