from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("annotations", "0002_pauses_and_notes")]

    operations = [
        migrations.AddField(
            "round",
            "deleted",
            models.BooleanField(default=False, help_text="Hidden, while a job clears it away."),
        ),
    ]
