"""Votes that only name the response chosen, as forms record them, with no columns for sides."""

import re
from dataclasses import replace

from evalsite.tables import listed
from stats.imports import labels, names
from stats.imports.columns import Columns, Sample
from stats.imports.options import Layout, Options, Question
from stats.imports.votes import is_tie, vote_words

_SIDES = {
    key: side for key, side in vote_words(("option 1", "option 2")).items() if not key.isdigit()
}
_THIRD = re.compile(r"(\w+ )?c|\w+ 3|third")
_PLAIN_TIES = {"tie", "tied", "draw", "no preference"}  # "both" or "none" may be any category
_WON = re.compile(r"(?i) ((is |was )?better|wins)$")


def with_choices(columns: Columns, sample: Sample, options: Options) -> Columns:
    """Sets `choices` if the cells are votes. A report has one design, so a mixed form asks."""
    if columns.bots or options.unordered or columns.layout in (Layout.BOTS, Layout.COUNTS):
        return columns
    wanted = options.layout is Layout.VOTES
    rated = [name for name in columns.cells if labels.are_graded(sample.usage(name))]
    voted = tuple(name for name in columns.cells if name not in set(rated))
    choices = _two_bots(voted, columns, sample, options)
    if not choices and wanted:
        raise Question(
            f"The votes in {sample.table.name} do not name two bots. They are written "
            f"{listed(labels.spellings(sample.cells(voted or columns.cells)), 8)}.",
            "Name each side's column with --bot, or give --labels LEFT,TIE,RIGHT.",
            "labels",
        )
    if not choices:
        return columns
    if wanted or (not options.layout and 2 * len(rated) < len(voted)) or not rated:
        return replace(columns, cells=voted, choices=choices)
    if options.layout:
        return replace(columns, cells=tuple(rated))
    raise Question(
        f"{sample.table.name} has both votes, such as {listed(voted[:1])}, and ratings, such as "
        f"{listed(rated[:1])}. A report covers one kind. Which?",
        f"Give --layout votes for the votes, or --layout {columns.layout} for the ratings.",
        "layout",
    )


def _side(key: str) -> str | None:
    """The word before the letter may be in any language, as in "Antwort A"."""
    return _SIDES.get(re.sub(r"^\w+ (?=[ab]$)", "", key))


def _two_bots(
    voted: tuple[str, ...], columns: Columns, sample: Sample, options: Options
) -> tuple[str, ...]:
    cells, wanted = sample.cells(voted), options.layout is Layout.VOTES
    counts = labels.usage(cells)
    named = {labels.label_key(t): t for t in labels.spellings(cells) if not is_tie(t)}
    sided = {key: side for key in named if (side := _side(key))}
    sides = {side: _WON.sub("", named[key]) for key, side in sided.items()}
    chooses = wanted or 2 * sum(map(names.asks_which, voted)) > len(voted)
    chooses |= not _PLAIN_TIES.isdisjoint(counts)
    if (
        len(sides) == 2
        and labels.mostly(counts, [*sided, *filter(is_tie, counts)])
        and not any(map(_THIRD.fullmatch, named))
    ):
        # Outside a form, a bare A and B may as well be grades or categories.
        if chooses or columns.layout is Layout.ITEMS or names.is_bot(sides["left"]):
            return sides["left"], sides["right"]
    elif len(named) == 2 and (chooses or any(map(names.is_bot, named.values()))):
        return tuple(named.values())
    elif wanted and options.labels and len(given := labels.split_labels(options.labels[0])) > 1:
        return given[0], given[-1]
    return ()
