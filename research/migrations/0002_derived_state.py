from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("research", "0001_initial"),
    ]

    operations = [
        migrations.AlterField(
            model_name="submission",
            name="payout",
            field=models.PositiveIntegerField(help_text="The number of its payment lists.", null=True),
        ),
    ]
