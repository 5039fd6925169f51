"""Numbers count as better when higher. Where a file hints otherwise, that would crown the worst."""

import shlex

import polars as pl

from evalsite.tables import shown
from stats.imports import labels, names
from stats.imports.columns import Columns
from stats.imports.options import Layout, Question
from stats.imports.ratings import Cells
from stats.imports.scales import FALLING, RISING, Usage

_FEWEST_RANKINGS = 6  # fewer could be scores that happen to differ


def refuse_unclear_direction(use: Usage, number: int, cells: Cells, columns: Columns) -> None:
    """`number` is the criterion's. Without bots to rank, the direction changes no figure."""
    counts = labels.usage(use.counts)
    if not cells.bots or len(counts) < 2 or not labels.mostly_numbers(counts):
        return
    own = cells.frame.filter(criterion=number)
    titles = [columns.cells[place] for place in own["column"].unique().sort()]
    name = titles[0] if len(titles) == 1 and not columns.criterion else use.name
    # A form's headers quote prompts, in which any word may stand, so most of them must hint.
    hinting = 2 * sum(map(names.may_fall, titles)) > len(titles)
    if names.may_fall(use.name) or (hinting and columns.layout is not Layout.COUNTS):
        hint = "its name"
    elif labels.words_run_against_numbers(counts):
        hint = "its labels"
    elif _are_rankings(own, use):
        hint = "each rater's using 1, 2 and so on once for a prompt"
    else:
        return
    prefix = f"{use.name}=" * (len(cells.criteria) > 1)
    raise Question(
        f"Are higher numbers of {shown(name)} better or worse? To judge by {hint}, they may be "
        "worse, as ranks and counts of errors are.",
        f"Give --labels {shlex.quote(prefix + FALLING)} if they are worse, or --labels "
        f"{shlex.quote(prefix + RISING)} if they are better.",
        "labels",
        prefix + FALLING,
    )


def _are_rankings(own: pl.DataFrame, use: Usage) -> bool:
    """Whether nearly every rater numbered a prompt's bots from 1, with no number twice."""
    numbers = {text: labels.number_in(text) for text in use.counts}
    if min(number for number in numbers.values() if number is not None) != 1:
        return False
    value = pl.col("cell").cast(pl.String).replace_strict(numbers, return_dtype=pl.Float64)
    sets = (
        own.select("prompt", "rater", "bot", value=value)
        .drop_nulls(["prompt", "bot", "value"])
        .unique(["prompt", "rater", "bot"], keep="first")
        .group_by("prompt", "rater")
        .agg(size=pl.len(), top=pl.col("value").max(), different=pl.col("value").n_unique())
        .filter(pl.col("size") > 1)
    )
    ranked = sets.filter(top=pl.col("size"), different=pl.col("size"))
    return ranked.height >= max(0.8 * sets.height, _FEWEST_RANKINGS)
