"""Tables that are first rewritten into one of the usual layouts."""

import json
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

import polars as pl

from evalsite.tables import ROW, Table, listed, name_key
from evalsite.tables.records import records_table
from evalsite.tables.workbooks import EVERY_SHEET
from stats.imports import labels, names, questionnaires
from stats.imports.label_studio import from_label_studio
from stats.imports.options import Options, Question

_HEAD_ROWS = 200


def reshaped(table: Table, options: Options) -> tuple[Table, Options]:
    """Most tables come back as they are."""
    if table.alike_sheets and not options.sheet:
        raise Question(
            f"The sheets {listed(table.alike_sheets)} of {table.name} have the same columns. "
            "Read one of them, or all?",
            f"Give --sheet a name, or '{EVERY_SHEET}' for all. That adds the column \"sheet\", "
            "for --rater sheet, --bot sheet or --criterion sheet.",
            "sheet",
        )
    table, options = from_label_studio(table, options)
    head = table.head(_HEAD_ROWS)
    if questionnaires.starts_as_form(head):
        table = questionnaires.tidied(table, head)
    if options.layout is None and not options.label and _has_labels_down_the_side(head):
        return _turned(table), options
    if nested := next((n for n in table.columns if _holds_scores(head[n])), None):
        return _with_scores_spread(table, nested), options
    return (table, options) if options.bot else _with_sides(table, options)


def _has_labels_down_the_side(head: pl.DataFrame) -> bool:
    """Counts as papers print them: a row per label and a column per bot."""
    side, *others = head.drop(ROW).get_columns()
    keys = labels.usage(Counter(side))
    is_scale = labels.mostly_opinions(keys) and keys.total() == len(keys) > 1
    is_count = (column.str.contains(r"^\s*[\d,]*\s*$").all() for column in others)
    return is_scale and bool(others) and all(is_count)


def _turned(table: Table) -> Table:
    rows, (side, *bots) = table.read(), table.columns
    records = (
        (number, {"bot": bot} | dict(zip(rows[side], rows[bot], strict=True)))
        for number, bot in enumerate(bots, 2)
    )
    return records_table(records, table.name, "Column")


def _holds_scores(column: pl.Series) -> bool:
    name = name_key(column.name).removesuffix("s")
    return name in names.LABEL and column.str.starts_with('{"').any()


def _with_scores_spread(table: Table, nested: str) -> Table:
    """From {"scores": {"fluency": 4}} to a column per criterion."""

    def records() -> Iterator[tuple[int, dict[str, object]]]:
        for frame in table.batches():
            for row in frame.iter_rows(named=True):
                cell = row.pop(nested)
                scores = {nested: cell} if cell else {}
                with suppress(ValueError, RecursionError):  # it stays, as an unknown label
                    scores = json.loads(cell) if cell.startswith("{") else scores
                yield row.pop(ROW), scores | row

    return records_table(records(), table.name, table.unit)


def _with_sides(table: Table, options: Options) -> tuple[Table, Options]:
    """Votes that name the winner and the loser, with no record of which was shown where."""
    winner, loser = table.find(*names.WINNER), table.find("loser")
    has_bots = table.find(*names.BOT, *names.UNSIDED, *(left for left, _ in names.SIDES))
    if not (winner and loser) or has_bots or options.labels or options.unordered:
        return table, options
    sides = [pl.min_horizontal(winner, loser), pl.max_horizontal(winner, loser)]
    added = dict(zip(names.UNSIDED, sides, strict=True))
    scan = table.scan
    table = replace(
        table,
        columns=(*table.columns, *added),
        scan=lambda: (frame.with_columns(**added) for frame in scan()),
    )
    return table, replace(options, bot=names.UNSIDED)
