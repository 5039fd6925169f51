"""Builds all that a rater's browser learns of a task. Nothing here names or numbers a bot."""

from collections.abc import Sequence
from dataclasses import dataclass
from string import ascii_uppercase

from django.utils.safestring import SafeString

from annotations.assignment import column_order
from annotations.blinding import even_out
from annotations.cases import OTHER_PROMPTS_SHOWN
from annotations.checks import UNSEEN
from annotations.models import Case, Check, Round, Task
from annotations.rating.markdown import render_text
from annotations.rows import one
from bots.models import Prompt, Response

Note = tuple[int, tuple[str, ...]]  # how many other prompts got a response, and some of them
NO_NOTE: Note = (0, ())


@dataclass(frozen=True)
class Line:
    by_bot: bool
    html: SafeString


@dataclass(frozen=True)
class Slot:
    """One anonymous response, or one side of a live chat."""

    letter: str
    lines: tuple[Line, ...]
    repeats: int = 0
    other_prompts: tuple[str, ...] = ()


@dataclass(frozen=True)
class Screen:
    slots: tuple[Slot, ...]
    earlier_turns: tuple[Line, ...] = ()
    prompt: SafeString | None = None
    reference: SafeString | None = None
    turns_taken: int = 0
    turns_left: int = 0


def present(round: Round, task: Task) -> Screen:
    order = bytes(task.order)
    if task.quiz:
        return _check(round, task.quiz, order)
    assert task.case
    return _chat(round, task) if round.is_live else _case(round, task.case, order)


def letter(slot: int) -> str:
    laps, index = divmod(slot, len(ascii_uppercase))
    return ascii_uppercase[index] * (laps + 1)


def _reply(round: Round, text: str) -> Line:
    return Line(True, render_text(even_out(text) if round.even_out else text.strip()))


def _screen(round: Round, prompt: Prompt, slots: Sequence[Slot]) -> Screen:
    turns = prompt.earlier_turns
    earlier = [Line((len(turns) - n) % 2 == 1, render_text(text)) for n, text in enumerate(turns)]
    reference = prompt.reference if round.show_reference else ""
    return Screen(
        tuple(slots),
        tuple(earlier),
        render_text(prompt.text),
        render_text(reference) if reference else None,
    )


def _check(round: Round, check: Check, order: bytes) -> Screen:
    notes = _check_notes(round, check, order)
    slots = [
        Slot(letter(slot), (_reply(round, check.responses[column]),), *notes.get(column, NO_NOTE))
        for slot, column in enumerate(order)
    ]
    prompt = Prompt(text=check.prompt, earlier_turns=check.earlier_turns, reference=check.reference)
    return _screen(round, prompt, slots)


def _check_notes(round: Round, check: Check, order: bytes) -> dict[int, Note]:
    """Its own notes and, so that an unseen item does not stand out, those of a real task.

    Only a response with no right answer borrows one, since a note could change that answer.
    """
    if round.is_live or not round.rubric.repetition_note:
        return {}
    own = {
        column: (len(prompts), tuple(prompts[:OTHER_PROMPTS_SHOWN]))
        for column, prompts in enumerate(check.repeats)
        if prompts
    }
    fillers = [each for each in sorted(order) if not (each in own or check.has_right_answer(each))]
    if not fillers or check.purpose not in UNSEEN:
        return own
    case = round.cases.get(position=check.pk % round.case_count)
    notes, shown = _case_notes(case), column_order(round, case)
    lent = [notes[column] for column in sorted(notes) if column in shown][len(own) :]
    return own | dict(zip(fillers, lent, strict=False))


def _case_notes(case: Case) -> dict[int, Note]:
    prompts = Prompt.objects.in_bulk([pk for note in case.repeats for pk in note[1:]])
    return {
        column: (note[0], tuple(prompts[pk].text for pk in note[1:]))
        for column, note in enumerate(case.repeats)
        if note
    }


def _case(round: Round, case: Case, order: bytes) -> Screen:
    texts = dict(Response.objects.filter(pk__in=case.responses).values_list("pk", "text"))
    replies = [texts[pk] for pk in case.responses]
    notes = _case_notes(case)
    slots = [
        Slot(letter(slot), (_reply(round, replies[column]),), *notes.get(column, NO_NOTE))
        for slot, column in enumerate(order)
    ]
    return _screen(round, one(Prompt, case.prompt_id), slots)


def _chat(round: Round, task: Task) -> Screen:
    turns = list(task.turns.all()) if task.pk else []
    slots = [
        Slot(
            letter(slot),
            tuple(
                line
                for turn in turns
                for line in (
                    Line(False, render_text(turn.message)),
                    _reply(round, turn.replies[column]),
                )
            ),
        )
        for slot, column in enumerate(bytes(task.order))
    ]
    return Screen(tuple(slots), turns_taken=len(turns), turns_left=round.chat_turns - len(turns))
