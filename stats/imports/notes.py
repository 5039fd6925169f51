"""What the report says about how a file was read.

Notes go into pseudonymous exports, so headers and sheets that may be raters' names stay out.
"""

from collections.abc import Iterator, Sequence
from functools import partial

from evalsite.tables import Table, listed, shown
from stats.imports import labels, names
from stats.imports.columns import Columns
from stats.imports.options import Layout
from stats.imports.ratings import Cells
from stats.imports.votes import is_tie
from stats.report.figures import counted
from stats.study import Criterion

_LAYOUTS = {
    Layout.CRITERIA: "the criteria are",
    Layout.RATERS: "each of these columns is a rater:",
    Layout.BOTS: "each of these columns is a bot:",
    Layout.COUNTS: "each of these columns counts a label:",
}


def how_it_was_read(
    table: Table, columns: Columns, cells: Cells, criteria: Sequence[Criterion]
) -> list[str]:
    scales = _about_votes(cells, columns) if columns.holds_votes else _about_scales(criteria)
    return [
        *_assumed(cells, columns),
        *_about_columns(table, columns),
        *_about_sheets(table),
        *scales,
    ]


def _about_columns(table: Table, columns: Columns) -> Iterator[str]:
    named = {
        "the prompt": [columns.prompt],
        "the sides" if len(columns.bots) == 2 else "the bot": columns.bots,
        "the item": columns.item,
        "the rater": [columns.rater],
        "the criterion": [columns.criterion],
        "how many ratings a row stands for": [columns.count],
    }
    parts = [
        f"{part} from {listed(found)}"
        for part, headers in named.items()
        if (found := [n for n in headers if n])
    ]
    private = columns.layout is Layout.RATERS
    show = partial(_positions, table) if private else partial(listed, most=6)
    if columns.layout is Layout.ITEMS:
        parts += ["each row is a rater"] * (not columns.rater)
        span = " to ".join(dict.fromkeys(map(shown, (columns.cells[0], columns.cells[-1]))))
        parts.append(f"the labels from {counted(len(columns.cells), 'column')}, {span}")
    elif columns.layout is Layout.CRITERIA and len(columns.cells) == 1:
        parts.append(f"the label from {show(columns.cells)}")
    else:
        parts.append(f"{_LAYOUTS[columns.layout]} {show(columns.cells)}")
    yield f"How the file was read: {'; '.join(parts)}."
    if unused := columns.others(table.columns):
        yield f"Columns not used: {show(unused)}."


def _positions(table: Table, columns: Sequence[str]) -> str:
    numbers = [f"column {table.columns.index(name) + 1}" for name in columns[:6]]
    return ", ".join(numbers) + (f" and {len(columns) - 6:,} more" if columns[6:] else "")


def _about_sheets(table: Table) -> Iterator[str]:
    if table.sheets and not table.sheet:
        yield "The sheets with the same columns were read as one table."
    elif table.sheet and table.alike_sheets:
        yield f"Only sheet {table.sheets.index(table.sheet) + 1} of {len(table.sheets)} was read."
    elif table.sheet and table.sheets[1:]:
        yield f"Of {len(table.sheets)} sheets, {shown(table.sheet)} was read."


def _about_scales(criteria: Sequence[Criterion]) -> Iterator[str]:
    by_scale: dict[str, list[str]] = {}
    for criterion in criteria:
        order = "worst first" if criterion.ordered else "taken to have no order"
        by_scale.setdefault(f"{order}: {listed(criterion.labels, 12)}", []).append(criterion.name)
    for scale, each in by_scale.items():
        yield f"Labels{f' of {listed(each)}' * (len(by_scale) > 1)}, {scale}."


def _about_votes(cells: Cells, columns: Columns) -> Iterator[str]:
    if columns.choices:
        yield "Votes for {} count as left, and for {} as right.".format(
            *map(shown, columns.choices)
        )
    written = labels.spellings(dict.fromkeys(cells.frame["cell"].unique(maintain_order=True), 1))
    if len(ties := list(filter(is_tie, written))) > 1:
        yield f"{listed(ties)} all count as one label, a tie."


def _assumed(cells: Cells, columns: Columns) -> Iterator[str]:
    by_place = (columns.layout is Layout.ITEMS or columns.choices) and not columns.bots
    if by_place and cells.bots and all(map(names.is_place, cells.bots)):
        where = 'end each question with its bots, as in "(GRU vs LSTM)"'
        yield (
            f"Each of {listed(cells.bots)} is taken to be one bot in every question. If responses "
            "were shuffled, the bots' scores mean nothing: "
            f"{where if columns.choices else 'rename the columns for the real bots'}."
        )
