import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("corpora", "0004_fill_derived_state"),
        ("game", "0002_seat_task"),
    ]

    operations = [
        migrations.RemoveField(
            model_name="seat",
            name="settled_votes",
        ),
        migrations.AlterField(
            model_name="round",
            name="preview",
            field=models.BooleanField(default=False, help_text="A team member is trying the task out."),
        ),
        migrations.AlterField(
            model_name="seat",
            name="has_news",
            field=models.BooleanField(default=False, help_text="The player has not been shown `confirmed`."),
        ),
        migrations.AlterField(
            model_name="seat",
            name="marks",
            field=models.JSONField(default=list, help_text="The final marks: [start, end, label, time]."),
        ),
        migrations.AlterField(
            model_name="seat",
            name="needs_settling",
            field=models.BooleanField(default=False, help_text="It has finished since the worker looked."),
        ),
        migrations.AlterField(
            model_name="seat",
            name="opposing",
            field=models.JSONField(default=list, help_text="The marks that it was scored against."),
        ),
        migrations.AlterField(
            model_name="seat",
            name="set_outcomes",
            field=models.JSONField(default=list, help_text="The outcomes so far in its set of five."),
        ),
        migrations.AlterField(
            model_name="seat",
            name="streak",
            field=models.PositiveIntegerField(default=0, help_text="Wins in a row so far."),
        ),
        migrations.AlterField(
            model_name="seat",
            name="task",
            field=models.ForeignKey(
                db_index=False,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="seats",
                to="corpora.task",
            ),
        ),
        migrations.AddIndex(
            model_name="seat",
            index=models.Index(
                condition=models.Q(("needs_settling", True)), fields=["id"], name="seats_to_settle"
            ),
        ),
    ]
