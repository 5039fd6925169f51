"""Stores prompts and ready-made responses: in a hidden draft, which one transaction publishes."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import timedelta
from itertools import chain
from pathlib import Path

from django.db import transaction
from django.utils import timezone

from bots import bulk
from bots.actions.deletion import discard_drafts
from bots.background import note_published
from bots.corpora.reporting import Report, quietly
from bots.models import Bot, Prompt, PromptSet, Response, ResponseSet
from bots.naming import free_name, tidy_name
from bots.sheets.columns import names_prompts, stem
from bots.sheets.reading import read_upload
from bots.sheets.sheet import Layout, NewPrompt, Sheet
from evalsite.accounts.models import Project
from evalsite.errors import UserError
from evalsite.tables import listed, shown

# No import takes this long, so an older draft belongs to a process that was killed.
ABANDONED = timedelta(hours=2)
REFERENCE_BOT = "Reference answers"


@dataclass(frozen=True)
class Imported:
    prompt_set: PromptSet
    response_sets: list[ResponseSet]
    notes: tuple[str, ...]

    @property
    def summary(self) -> str:
        bots = listed([response_set.name for response_set in self.response_sets], 10)
        return f"Read {self.prompt_set.size:,} prompts{bots and f' with responses by {bots}'}."


def import_files(
    project: Project,
    paths: Sequence[Path],
    *,
    name: str = "",
    prompt_set: PromptSet | None = None,
    layout: Layout | None = None,
    report: Report = quietly,
) -> Imported:
    """Make a prompt set, with any responses in the files; or add responses to `prompt_set`."""
    report(0, 0, "Reading")
    sheet = read_upload(paths, layout or Layout(), _prompts_of(prompt_set) if prompt_set else None)
    stems = [stem(path.absolute().name) for path in paths]
    name = name or next(filter(names_prompts, stems), stems[0])[:200]
    source = f"Uploaded as {listed([path.name for path in paths], 6)}."
    return store_sheet(project, sheet, name=name, source=source, into=prompt_set, report=report)


def add_reference_answers(prompt_set: PromptSet) -> ResponseSet:
    """The prompts' reference answers as a response set: the human baseline of a round."""
    if existing := prompt_set.response_sets.visible().filter(bot__kind=Bot.Kind.REFERENCE).first():
        return existing
    prompts = _prompts_of(prompt_set)
    if lacking := [prompt.text for prompt in prompts if not prompt.reference]:
        raise UserError(
            f"{len(lacking):,} of {len(prompts):,} prompts have no reference answer, such as "
            f'{shown(lacking[0])}. Upload the prompts with a full column "reference".'
        )
    sheet = Sheet(prompts, {REFERENCE_BOT: [prompt.reference for prompt in prompts]})
    stored = store_sheet(prompt_set.project, sheet, into=prompt_set, kind=Bot.Kind.REFERENCE)
    return stored.response_sets[0]


def store_sheet(
    project: Project,
    sheet: Sheet,
    *,
    name: str = "",
    source: str = "",
    into: PromptSet | None = None,
    kind: Bot.Kind = Bot.Kind.UPLOADED,
    report: Report = quietly,
) -> Imported:
    """Store all of the sheet or none. With `into`, its prompts are that set's, in order."""
    bots = [tidy_name(bot) for bot in sheet.responses]
    _discard_abandoned(project)
    taken = project.prompt_sets.visible().values_list("name", flat=True)
    prompt_set = into or project.prompt_sets.create(
        name=free_name(name, taken), source=source, size=len(sheet.prompts)
    )
    drafts: list[ResponseSet] = []
    try:
        drafts.extend(_draft(prompt_set, bot, kind) for bot in bots)
        done, total = 0, len(sheet.prompts) * (len(drafts) + (into is None))
        prompts = () if into else _insert_prompts(prompt_set, sheet.prompts)
        for rows in chain(prompts, _insert_responses(prompt_set, drafts, sheet)):
            done += rows
            report(done, total, "Storing")
        _publish(prompt_set, drafts, new=into is None)
    except BaseException:
        discard_drafts(drafts, [] if into else [prompt_set])
        raise
    return Imported(prompt_set, drafts, sheet.notes)


def _prompts_of(prompt_set: PromptSet) -> list[NewPrompt]:
    rows = prompt_set.prompts.order_by("position").values_list(*NewPrompt._fields)
    return [NewPrompt(text, tuple(turns), ref, (), key) for text, turns, ref, _, key in rows]


def _discard_abandoned(project: Project) -> None:
    old = {"complete": False, "created_at__lt": timezone.now() - ABANDONED}
    discard_drafts(
        list(project.response_sets.filter(decoding_definition__isnull=True, **old)),
        list(project.prompt_sets.filter(**old)),
    )


@transaction.atomic
def _draft(prompt_set: PromptSet, name: str, kind: Bot.Kind) -> ResponseSet:
    bots = prompt_set.project.bots
    own = free_name(name, bots.exclude(kind=kind).values_list("name", flat=True))
    bot, _ = bots.get_or_create(name=own, kind=kind)
    taken = prompt_set.response_sets.visible().values_list("name", flat=True)
    return prompt_set.response_sets.create(
        project=prompt_set.project, bot=bot, name=free_name(own, taken)
    )


def _insert_prompts(prompt_set: PromptSet, prompts: Sequence[NewPrompt]) -> Iterator[int]:
    def as_json(texts: tuple[str, ...]) -> str:
        return json.dumps(texts) if texts else "[]"

    rows = (
        (prompt_set.pk, position, text, as_json(turns), reference, as_json(tags), key)
        for position, (text, turns, reference, tags, key) in enumerate(prompts)
    )
    return bulk.insert(Prompt, ("prompt_set", "position", *NewPrompt._fields), rows)


def _insert_responses(
    prompt_set: PromptSet, drafts: Sequence[ResponseSet], sheet: Sheet
) -> Iterator[int]:
    ids = list(prompt_set.prompts.order_by("position").values_list("pk", flat=True))
    rows = (
        (draft.pk, prompt_id, 0, text, False)
        for draft, texts in zip(drafts, sheet.responses.values(), strict=True)
        for prompt_id, text in zip(ids, texts, strict=True)
    )
    yield from bulk.insert(Response, ("response_set", "prompt", "sample", "text", "seen"), rows)


@transaction.atomic
def _publish(prompt_set: PromptSet, drafts: Sequence[ResponseSet], new: bool) -> None:
    prompts = PromptSet.objects.filter(pk=prompt_set.pk, complete=not new)
    responses = ResponseSet.objects.filter(pk__in=[draft.pk for draft in drafts])
    if not prompts.update(complete=True) or responses.update(complete=True) < len(drafts):
        raise UserError(f"{shown(prompt_set.name)} was deleted meanwhile. Upload it again.")
    note_published(prompt_set)
    prompt_set.complete = True
    for draft in drafts:
        draft.complete = True
