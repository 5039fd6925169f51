"""A round as a study."""

import math
import re
from collections.abc import Iterator
from dataclasses import replace
from typing import IO

import polars as pl
from django.db.models import F, Sum

from annotations.models import Round, Task
from annotations.rubrics import Criterion as RubricCriterion
from stats.exports import parts
from stats.queries import moment
from stats.round_tables import RoundTables
from stats.round_texts import round_texts
from stats.study import (
    ITEMS,
    RATINGS,
    VOTES,
    Criterion,
    Design,
    Ending,
    Measure,
    Plan,
    Score,
    Study,
)

State = Task.State
_ROWS_PER_TEXT = 10  # what a response is reckoned to weigh


def round_study(round: Round, *, texts: bool = True) -> Study:
    """Without `texts`, `Study.texts` says only which prompts a bot saw in training.

    Its figures are those of one moment. It takes no lock, so raters never wait for it.
    """
    with moment():
        round = Round.objects.get(pk=round.pk)
        words = round_texts(round)
        tables = RoundTables(round, words.arms)
        known = pl.concat(words.batches()) if texts else words.seen(words.prompts)
        return replace(_outline(round, tables), **tables.read(tables.positions), texts=known)


def write_round(file: IO[bytes], round: Round, *, texts: bool) -> None:
    """Writes the same study in parts, with one in memory at a time."""
    with moment():
        parts.write_parts(file, _parts(Round.objects.get(pk=round.pk), texts))


def _parts(round: Round, texts: bool) -> Iterator[Study]:
    words = round_texts(round)
    tables = RoundTables(round, words.arms)
    outline, cases = _outline(round, tables), words.cases_per_prompt
    ratings = cases * tables.columns * len(outline.criteria) * round.raters_per_prompt
    step = max(1, parts.PART_ROWS // (ratings + _ROWS_PER_TEXT * words.arms + 1))
    for start in range(0, math.ceil(len(tables.positions) / cases) or 1, step):
        own = tables.read(range(start * cases, (start + step) * cases))
        known = (words.of if texts else words.seen)(range(start, start + step))
        yield replace(outline, **own, texts=known)


def _outline(round: Round, tables: RoundTables) -> Study:
    """All but its tables."""
    places = round.cases.aggregate(all=Sum(F("needed") + F("withheld"), default=0))["all"]
    return Study(
        title=round.name,
        design=Design.SIDE_BY_SIDE if round.is_paired else Design.RATING,
        criteria=tuple(_criterion(each, round.is_paired) for each in round.rubric.criteria),
        bots=tuple(round.arms.values_list("name", flat=True)),
        raters=tuple(tables.raters["pseudonym"]),
        ratings=RATINGS.to_frame(),
        items=ITEMS.to_frame(),
        primary=Measure(round.primary_criterion, Score(round.primary_score)),
        plan=Plan(round.plan),
        ending=_ending(round),
        live_chat=round.is_live,
        excluded=tuple(tables.raters.filter(pl.col("exclusion") != "").drop("id").iter_rows()),
        simulated=round.simulated,
        seed=round.seed,
        notes=_notes(round),
        budget=places * tables.columns,
        judge=tables.judge.name if tables.judge else "",
        judge_decides=round.judge_decides,
    )


def _criterion(criterion: RubricCriterion, paired: bool) -> Criterion:
    instructions = f"{criterion.question} {criterion.instructions}".strip()
    if paired:
        return Criterion(criterion.name, VOTES, instructions=instructions)
    names = tuple(label.name for label in criterion.labels)
    numeric = all(re.fullmatch(r"[-+]?[0-9]+(\.[0-9]+)?", name) for name in names)
    values = tuple(map(float, names)) if numeric else None
    return Criterion(
        criterion.name,
        names,
        acceptable=tuple(label.name for label in criterion.labels if label.acceptable),
        # Numbers that run against the rubric's order, as ranks do, must not turn the mean around.
        values=values if values and list(values) == sorted(set(values)) else None,
        instructions=instructions,
    )


def _ending(round: Round) -> Ending:
    if round.status != Round.Status.CLOSED:
        return Ending.OPEN
    if not round.settled and (round.filled < round.places or _waived_unseen(round)):
        return Ending.EARLY
    return Ending.EXTENDED if round.extended else Ending.AS_PLANNED


def _waived_unseen(round: Round) -> bool:
    """Giving up prompts that no rater ever dealt with is stopping short, whatever it is called."""
    dealt_with = round.tasks.filter(quiz=None).exclude(state=State.LAPSED).values("case")
    given_up = round.cases.filter(needed=0, withheld=0).exclude(pk__in=dealt_with)
    return round.waived > 0 and given_up.exists()


def _notes(round: Round) -> tuple[str, ...]:
    late = round.tasks.filter(state=State.SPARE, rater__exclusion="").count()
    unblinded = round.tasks.filter(state__in=[State.DONE, State.SPARE], unblinded=True)
    named = unblinded.count() if round.is_live else 0
    withdrawn = round.raters.filter(withdrawn=True).count()
    counts = {
        "Places that no remaining rater could fill, waived and so missing": round.waived,
        "Tasks left out because their place was filled or closed when they came in": late,
        "Conversations left out because a bot named itself": named,
        "Raters who withdrew, whose ratings were erased": withdrawn,
    }
    pilot = ["This is a pilot. Its ratings enter no other round's results."] * round.is_pilot
    return (*pilot, *round.notes, *(f"{what}: {n:,}." for what, n in counts.items() if n))
