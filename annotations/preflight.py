"""What a researcher should know before launching. None of it forbids a launch."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import lru_cache
from statistics import fmean

from django.db.models import Avg, Case, Q, When
from django.db.models.functions import Length

from annotations.blinding import name_pattern
from annotations.drafts import Entrant
from annotations.models import Round
from annotations.planner import Forecast, forecast
from bots.models import Prompt, Response, ResponseSet

# Bots that are worth comparing are seldom further apart than this.
PLAUSIBLE_GAP = 0.15
PROMPTS_NAMED = 5
RESPONSES_SAMPLED = 500
# A bot stands out if the share of its responses with such spacing is this far above another's.
TELLING_SPACING = 0.3
SPACED = Q(*(Q(text__contains=f" {mark}") for mark in (".", ",", "?", "!", "' ")), _connector=Q.OR)

FAULTS = {
    "empty": "is empty on {}. Raters will see a blank.",
    "named": "names itself on {}, so raters can tell who wrote it.",
    "cut_off": "was cut off at the length limit on {}.",
}


@dataclass(frozen=True)
class Outlook:
    arms: int
    forecast: Forecast
    warnings: tuple[str, ...]


@dataclass(frozen=True)
class _Scan:
    length: float  # of a response, on average
    faults: tuple[str, ...]
    spaced: float = 0  # the share of responses with a space before punctuation


def entrants_of(round: Round) -> list[Entrant]:
    if round.is_live:
        return [arm.bot for arm in round.arms.select_related("bot")]
    response_sets = ResponseSet.objects.filter(arms__round=round).order_by("arms__position", "pk")
    return list(response_sets.select_related("bot", "prompt_set"))


def look_ahead(round: Round, entrants: Sequence[Entrant]) -> Outlook:
    """The round need not be saved."""
    scans = _scans([each for each in entrants if isinstance(each, ResponseSet)])
    sizes = {each.prompt_set_id: each.prompt_set.size for each in scans}
    arms = len({entrant.name for entrant in entrants})
    length = fmean([scan.length for scan in scans.values()] or [0])
    expected = forecast(round, arms, sum(sizes.values()), length)
    warnings = [
        f"“{each.name}”" + f" in “{each.prompt_set.name}”" * (len(sizes) > 1) + f" {fault}"
        for each, scan in scans.items()
        for fault in scan.faults
    ]
    if not round.even_out:
        warnings += _spacing_warnings(scans)
    # A lead in votes spans twice the range of a share: 65% against 35% is 30 points.
    if expected.gap > PLAUSIBLE_GAP * (2 if round.is_paired else 1):
        unit = "conversations" if round.is_live else "prompts"
        warnings.insert(
            0, f"Too few {unit} to show a plausible gap, so it may well end with no winner."
        )
    return Outlook(arms, expected, tuple(warnings))


def _spacing_warnings(scans: dict[ResponseSet, _Scan]) -> list[str]:
    spaced = {each.name: scan.spaced for each, scan in scans.items() if each.complete}
    if not spaced or max(spaced.values()) - min(spaced.values()) < TELLING_SPACING:
        return []
    return [
        f"“{max(spaced, key=spaced.__getitem__)}” puts spaces before punctuation, so raters can "
        "tell it apart. “Even out case and spacing”, under More settings, hides that."
    ]


def _scans(response_sets: list[ResponseSet]) -> dict[ResponseSet, _Scan]:
    complete = [each for each in response_sets if each.complete]
    notes = {each: _note_on(each.pk, each.created_at, *_names(each)) for each in complete}
    if unread := [each for each, note in notes.items() if not note]:
        for each, scan in _scan(unread).items():
            notes[each].append(scan)
    unfinished = _Scan(0, ("has not answered every prompt yet, so it cannot be checked.",))
    return {each: notes[each][0] if each.complete else unfinished for each in response_sets}


@lru_cache(maxsize=1000)
def _note_on(response_set_id: int, created_at: datetime, *names: str) -> list[_Scan]:
    """Where a set's scan is kept. It never changes, so editing the form does not read it again.

    `created_at` tells apart two sets that have had the same id.
    """
    return []


def _names(response_set: ResponseSet) -> tuple[str, ...]:
    return response_set.name, response_set.bot.name


def _scan(response_sets: list[ResponseSet]) -> dict[ResponseSet, _Scan]:
    """In two queries, however many sets there are."""
    responses = Response.objects.filter(response_set__in=response_sets, sample=0)
    patterns = {each.pk: name_pattern(_names(each)) for each in response_sets}
    numbers: dict[int, dict[str, list[int]]] = {pk: {f: [] for f in FAULTS} for pk in patterns}
    suspect = Case(
        *(When(_might_be_faulty(each), then=True) for each in response_sets), default=False
    )
    for pk, position, text, cut_off in (
        responses.filter(suspect)
        .values_list("response_set", "prompt__position", "text", "cut_off")
        .iterator()
    ):
        named = patterns[pk].search(text)
        verdicts = {"empty": not text.strip(), "named": named, "cut_off": cut_off}
        for fault in filter(verdicts.get, FAULTS):
            numbers[pk][fault].append(position + 1)
    first = Prompt.objects.filter(
        prompt_set__in={each.prompt_set_id for each in response_sets},
        position__lt=RESPONSES_SAMPLED,
    )
    sample = responses.filter(prompt__in=first).values_list("response_set")
    means = list(
        sample.annotate(
            length=Avg(Length("text")), spaced=Avg(Case(When(SPACED, then=1), default=0))
        )
    )
    lengths = {pk: length for pk, length, _ in means}
    spaced = {pk: share for pk, _, share in means}
    return {
        each: _Scan(
            lengths.get(each.pk, 0),
            tuple(
                FAULTS[fault].format(_prompts(at)) for fault, at in numbers[each.pk].items() if at
            ),
            spaced.get(each.pk, 0),
        )
        for each in response_sets
    }


def _might_be_faulty(response_set: ResponseSet) -> Q:
    """Lets the database pass over most responses, many times faster than the pattern could."""
    suspect = Q(text="") | Q(cut_off=True)
    for space in " \t\r\n\u00a0\u3000":
        suspect |= Q(text__startswith=space)
    for name in set(_names(response_set)):
        stem = re.search(r"[A-Za-z]+|[0-9]+", name)
        # SQLite ignores the case of ASCII letters only.
        if not (stem and name.isascii()):
            return Q(response_set=response_set)
        suspect |= Q(text__icontains=stem[0])
    return Q(response_set=response_set) & suspect


def _prompts(numbers: list[int]) -> str:
    named = ", ".join(map(str, sorted(numbers)[:PROMPTS_NAMED])) + ", …" * (
        len(numbers) > PROMPTS_NAMED
    )
    return f"prompt {named}" if len(numbers) == 1 else f"{len(numbers):,} prompts ({named})"
