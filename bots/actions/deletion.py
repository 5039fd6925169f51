"""Deleting corpora, bots, prompt sets and response sets, unless something depends on them.

Each is hidden in the transaction that checks its dependants, and then emptied in short ones.
"""

from collections.abc import Sequence
from typing import Any
from uuid import uuid4

from django.db import transaction
from django.db.models import QuerySet

from bots.models import Bot, Corpus, PromptSet, ResponseSet, TrainingRun
from bots.training.vectors import release_vectors
from evalsite.accounts import audit
from evalsite.accounts.models import User
from evalsite.accounts.projects import delete_folder, project_folder
from evalsite.erasing import erase_gently
from evalsite.errors import UserError
from evalsite.jobs import queueing
from evalsite.jobs.models import Job
from evalsite.jobs.running import Progress
from evalsite.tables import listed, shown

QUICK_ROWS = 20_000


def delete_corpus(corpus: Corpus, user: User | None = None) -> None:
    with transaction.atomic():
        _refuse_if_used(corpus.name, "bot", corpus.bots.values_list("name", flat=True))
        audit.record(corpus.project_id, user, "deleted", f"the corpus {corpus}")
        corpus.delete()
    delete_folder(corpus.folder)


def delete_bot(bot: Bot, user: User | None = None) -> None:
    """With its response sets and files."""
    vectors = TrainingRun.objects.filter(bot=bot).values_list("vectors", flat=True).first()
    with transaction.atomic():
        _refuse_if_used(bot.name, "round", _rounds(Bot.objects.filter(pk=bot.pk)))
        audit.record(bot.project_id, user, "deleted", f"the bot {bot}")
        for job in Job.objects.filter(project=bot.project_id, link=bot.get_absolute_url()):
            queueing.cancel(job)
        hidden = _hide(bot.response_sets.all())
        this = Bot.objects.filter(pk=bot.pk)
        if hidden:
            # Now it is like a bot of an unfinished upload: unseen, and gone with its last set.
            this.update(kind=Bot.Kind.UPLOADED, name=uuid4().hex, corpus=None, sealed_key="")
        else:
            this.delete()
    delete_folder(f"{project_folder(bot.project_id)}/bots/{bot.pk}")
    release_vectors(vectors)
    _clear_away(bot.project_id, hidden, [])


def delete_prompt_set(prompt_set: PromptSet, user: User | None = None) -> None:
    """With its response sets."""
    with transaction.atomic():
        _refuse_if_used(prompt_set.name, "round", _rounds(prompt_set.response_sets.all()))
        audit.record(prompt_set.project_id, user, "deleted", f"the prompt set {prompt_set}")
        PromptSet.objects.filter(pk=prompt_set.pk).update(complete=False)
        hidden = _hide(prompt_set.response_sets.all())
    _clear_away(prompt_set.project_id, hidden, [prompt_set])


def delete_response_set(response_set: ResponseSet, user: User | None = None) -> None:
    with transaction.atomic():
        this = ResponseSet.objects.filter(pk=response_set.pk)
        _refuse_if_used(response_set.name, "round", _rounds(this))
        subject = f"the responses of {response_set} to {response_set.prompt_set}"
        audit.record(response_set.project_id, user, "deleted", subject)
        hidden = _hide(this)
    _clear_away(response_set.project_id, hidden, [])


def _clear_away(
    project_id: int, response_sets: Sequence[ResponseSet], prompt_sets: Sequence[PromptSet]
) -> None:
    holders = [*prompt_sets, *(response_set.prompt_set for response_set in response_sets)]
    if sum(prompt_set.size for prompt_set in holders) <= QUICK_ROWS:
        discard_drafts(response_sets, prompt_sets)
    else:
        queueing.enqueue(
            project_id,
            discard_hidden,
            title="Clear away what was deleted",
            response_set_ids=[response_set.pk for response_set in response_sets],
            prompt_set_ids=[prompt_set.pk for prompt_set in prompt_sets],
        )


def discard_hidden(
    progress: Progress, response_set_ids: list[int], prompt_set_ids: list[int]
) -> None:
    hidden = {"project": progress.job.project_id, "complete": False}
    discard_drafts(
        list(ResponseSet.objects.filter(pk__in=response_set_ids, **hidden)),
        list(PromptSet.objects.filter(pk__in=prompt_set_ids, **hidden)),
    )


def discard_drafts(response_sets: Sequence[ResponseSet], prompt_sets: Sequence[PromptSet]) -> None:
    """Remove hidden sets, and the bots that were known only by them."""
    for draft in (*response_sets, *prompt_sets):
        erase_gently(type(draft)._default_manager.filter(pk=draft.pk))
    if bots := {response_set.bot_id for response_set in response_sets}:
        unanswering = Bot.objects.filter(pk__in=bots).exclude(kind__in=Bot.ANSWERING)
        unanswering.filter(response_sets=None).delete()


def _rounds(used: QuerySet[Any]) -> QuerySet[Any, str]:
    return used.filter(arms__isnull=False).values_list("arms__round__name", flat=True).distinct()


def _refuse_if_used(name: str, kind: str, users: QuerySet[Any, str]) -> None:
    if names := sorted(users):
        several = len(names) > 1
        raise UserError(
            f"{shown(name)} cannot be deleted, as it is used by the {kind}{'s' * several} "
            f"{listed(names, 5)}. Delete {'those' if several else 'that'} first."
        )


def _hide(response_sets: QuerySet[ResponseSet]) -> list[ResponseSet]:
    hidden = list(response_sets.select_related("job", "prompt_set"))
    for response_set in hidden:
        if response_set.job:
            queueing.cancel(response_set.job)
    response_sets.update(complete=False, decoding_definition=None)
    return hidden
