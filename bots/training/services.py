"""Starting a training run."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import PurePath
from typing import Any

from django.core.files import File
from django.db import transaction

from bots.models import Bot, Corpus, TrainingRun
from bots.naming import free_name, require_free_bot_name
from bots.neural.settings import ARCHITECTURES, Settings
from bots.training.job import train
from bots.training.vectors import release_vectors, store_vectors
from evalsite.accounts.audit import record
from evalsite.accounts.models import Project, User
from evalsite.accounts.projects import delete_folder
from evalsite.errors import UserError
from evalsite.jobs.models import Job, Queue
from evalsite.jobs.queueing import enqueue


def start_training(
    corpus: Corpus,
    name: str,
    settings: Settings,
    user: User | None = None,
    vectors: File | None = None,
    after: Iterable[Job] = (),
) -> TrainingRun:
    """Creates the bot and queues its training. Work that needs the bot can wait for `run.job`."""
    name, stored = require_free_bot_name(corpus.project, name), ""
    if vectors:
        from bots.neural.vectors import check_vector_size

        check_vector_size(vectors, settings.embedding_size)
        # Before the first write, so that no lock is held while gigabytes are copied.
        stored = store_vectors(corpus.project_id, vectors)
    try:
        with transaction.atomic():
            run = add_run(corpus.project, name, settings, corpus)
            run.vectors = stored
            run.vectors_name = PurePath(vectors.name or "").name if vectors else ""
            run.job = enqueue(
                corpus.project_id,
                train,
                title=f"Train {run.bot}",
                link=run.bot.get_absolute_url(),
                queue=Queue.GPU,
                after=after,
                run_id=run.pk,
            )
            run.save()
            record(corpus.project_id, user, "started training", run.bot.name)
    except UserError:
        release_vectors(stored)
        raise
    return run


@transaction.atomic
def add_run(
    project: Project, name: str, settings: Settings, corpus: Corpus | None = None
) -> TrainingRun:
    name = require_free_bot_name(project, name)
    bot = project.bots.create(name=name, kind=Bot.Kind.NEURAL, corpus=corpus)
    return TrainingRun.objects.create(bot=bot, settings_definition=settings.as_dict())


@contextmanager
def new_run(
    project: Project, name: str, settings: Settings, corpus: Corpus | None = None
) -> Iterator[TrainingRun]:
    """A new bot, removed again if the block fails.

    It is no transaction: copying gigabytes under SQLite's one write lock would hold up raters.
    """
    run = add_run(project, name, settings, corpus)
    try:
        yield run
    except BaseException:
        delete_folder(run.folder)
        run.bot.delete()
        raise


def with_changes(base: Settings, changes: Mapping[str, Any], vectors: File | None) -> Settings:
    """Pretrained vectors set the embedding size, unless it is among the changes."""
    if vectors:
        from bots.neural.vectors import vector_size

        changes = {"embedding_size": vector_size(vectors), **changes}
    return base.changed(changes)


def default_name(project: Project, settings: Settings) -> str:
    return free_name(
        ARCHITECTURES[settings.architecture], project.bots.values_list("name", flat=True)
    )
