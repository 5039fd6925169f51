"""Importing a bot from its archive. It needs Keras, so pages run it as a job."""

from collections.abc import Sequence
from pathlib import Path

from django.core.files import File
from django.core.files.storage import default_storage
from django.db import transaction

from bots.backends.base import Decoding, Question
from bots.background import Outcome, note_published
from bots.corpora.reporting import Report
from bots.training.services import new_run
from evalsite.accounts.models import Project


def import_bot(project: Project, paths: Sequence[Path], report: Report, name: str) -> Outcome:
    """The bot appears only once it has answered a prompt here."""
    from bots.neural.archive import read_archive

    with paths[0].open("rb") as file:
        trained = read_archive(file)
        report(0, 0, "Trying the bot out")
        from bots.neural.responder import Responder

        list(Responder(trained).answer([Question("Hello")], Decoding()))
        # What an attempt left that was killed while it copied the file.
        project.bots.filter(name=name, corpus=None, training__archive="").delete()
        with new_run(project, name, trained.settings) as run:
            run.vocabulary_size = len(trained.vocabulary.pieces)
            run.parameters = sum(array.size for array in trained.weights.values())
            run.archive = default_storage.save(f"{run.folder}/bot.zip", File(file))
            with transaction.atomic():
                run.save()
                note_published(run.bot)
    return Outcome(run.bot.get_absolute_url())
