from django.db import migrations, models


class Migration(migrations.Migration):

    dependencies = [
        ('annotations', '0001_initial'),
    ]

    operations = [
        migrations.AddField(
            model_name='check',
            name='repeats',
            field=models.JSONField(blank=True, default=list, help_text='Per response, the prompts in its repetition note.'),
        ),
        migrations.AddField(
            model_name='round',
            name='paused',
            field=models.BooleanField(default=False, help_text='It outlasts a closing that is undone.'),
        ),
    ]
