from decimal import Decimal

from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("research", "0002_derived_state"),
    ]

    operations = [
        migrations.AddField(
            model_name="study",
            name="screened_out_pay",
            field=models.DecimalField(blank=True, decimal_places=2, default=Decimal("0"), max_digits=10),
        ),
        migrations.AddField(
            model_name="submission",
            name="screened_out_cost",
            field=models.DecimalField(
                decimal_places=2,
                default=0,
                help_text="That and the bonus, with the platform's fee.",
                max_digits=10,
            ),
        ),
        migrations.AddField(
            model_name="submission",
            name="screened_out_pay",
            field=models.DecimalField(decimal_places=2, default=0, max_digits=10),
        ),
    ]
