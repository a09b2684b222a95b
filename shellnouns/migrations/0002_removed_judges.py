from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("shellnouns", "0001_initial"),
    ]

    operations = [
        migrations.AddField(
            model_name="judge",
            name="is_removed",
            field=models.BooleanField(default=False, help_text="Their ratings are kept, but not reported."),
        ),
    ]
