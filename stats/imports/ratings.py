"""Turns a table of any layout into one row per filled cell, with numbers in place of names."""

import re
import unicodedata
from collections.abc import Callable
from dataclasses import dataclass

import polars as pl

from evalsite.errors import UserError
from evalsite.tables import ROW, Table, name_key, shown
from stats.exports.manifest import MOST_LABELS
from stats.imports import headers, names
from stats.imports.cells import coded_text, read_coded, recode
from stats.imports.columns import Columns
from stats.imports.labels import label_key
from stats.imports.options import Layout, Question
from stats.study import MOST_BOTS, OVERALL, SWAPPED

MOST_RATINGS = 10_000_000
MOST_COUNTED = 2_000_000  # each becomes a row, however small the file
_SUMMARIES = (
    *("total", "totals", "grandtotal", "sum"),
    *("mean", "average", "avg", "median", "sd", "stdev"),
)


@dataclass(frozen=True)
class Cells:
    """`frame` has ROW, `cell` (the label as written), `times`, and what the cell is about.

    `bot`, `rival`, `rater`, `prompt` and `criterion` index the names. `item` is a bare number.
    """

    frame: pl.DataFrame
    rows: pl.DataFrame  # the table itself
    notes: tuple[str, ...]
    bots: tuple[str, ...]
    raters: tuple[str, ...]
    prompts: tuple[str, ...]
    criteria: tuple[str, ...]


class _Names:
    """Numbers names in the order met. Spellings with one key share a number and a name."""

    def __init__(self, key: Callable[[str], str]) -> None:
        self.key = key
        self.numbers: dict[str, int] = {}
        self.names: list[str] = []

    def __call__(self, text: str) -> int | None:
        text = re.sub(r"^(\d+)\.0$", r"\1", text.strip()) if text.endswith(".0") else text.strip()
        if not text:
            return None
        number = self.numbers.setdefault(self.key(text), len(self.names))
        if number == len(self.names):
            self.names.append(text)
        return number


def _exact(text: str) -> str:
    """Pasting leaves no-break spaces, which nobody sees."""
    return unicodedata.normalize("NFC", text.replace("\xa0", " "))


def _loose(text: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split()).rstrip(".")


def read_cells(table: Table, columns: Columns) -> Cells:
    rows, notes = _without_summary(table, columns)
    cells = _filled_cells(rows, columns)
    if cells.is_empty():
        raise UserError(f"{table.name} has no ratings: the cells for labels are all empty.")
    # A row without a rating names no bot, rater or prompt.
    rows, cells = (
        rows[cells["at"].unique(maintain_order=True)],
        cells.with_columns(pl.col("at").rle_id()),
    )
    bots, raters, criteria, prompts = _Names(_loose), _Names(_loose), _Names(_loose), _Names(_exact)
    parts = {
        "prompt": (columns.prompt, prompts),
        "rater": (columns.rater, raters),
        "criterion": (columns.criterion, criteria),
        **{part: (name, bots) for part, name in zip(("bot", "rival"), columns.bots, strict=False)},
        **{f"key {n}": (name, _Names(_exact)) for n, name in enumerate(_item_columns(columns))},
    }
    about = rows.select(ROW).with_columns(
        recode(rows[name], number).alias(part) for part, (name, number) in parts.items() if name
    )
    if columns.layout is Layout.ITEMS and not columns.rater:
        about = about.with_columns(rater=pl.Series([raters(table.place(n)) for n in rows[ROW]]))
    if columns.count:
        about = about.with_columns(times=_whole_numbers(table, rows[ROW], rows[columns.count]))

    frame = cells.hstack(about[cells["at"]])
    _refuse_blanks(table, frame, {part: name for part, (name, _) in parts.items()}, columns)
    frame = _with_headers(table, frame, columns, bots, raters, criteria)
    if len(criteria.names) > MOST_LABELS or len(bots.names) > MOST_BOTS:
        raise Question(
            f"{table.name} would have {len(criteria.names):,} criteria and {len(bots.names):,} "
            f"bots, and the limits are {MOST_LABELS} and {MOST_BOTS}.",
            "Check --criterion, --bot and --layout.",
            "layout",
        )
    _check_size(table, frame)
    if columns.total:
        _check_totals(table, rows, frame, columns.total)
    frame = _with_items(frame, columns)
    if not columns.prompt:
        prompts.names = _item_names(rows, frame, columns)
    named = (tuple(each.names) for each in (bots, raters, prompts, criteria))
    return Cells(frame, rows, notes, *named)


def _item_columns(columns: Columns) -> tuple[str, ...]:
    """Without a column for items, two texts are two items, even from one bot to one prompt."""
    by_sides = columns.prompt and len(columns.bots) == 2
    return columns.item or (() if by_sides else columns.responses)


def _without_summary(table: Table, columns: Columns) -> tuple[pl.DataFrame, tuple[str, ...]]:
    """Such rows are named in the first column, which may have no other use, or the first in use."""
    edge = [table.columns[0], next(name for name in table.columns if name in columns.used)]
    rows, notes = read_coded(table, [*edge, *columns.used]), list[str]()
    while rows.height > 1 and (word := _summary_word(rows, edge)):
        notes.insert(0, f"{table.place(rows[ROW][-1])}, {shown(word)}, was left out.")
        rows = rows[:-1]
    return rows, tuple(notes)


def _summary_word(rows: pl.DataFrame, edge: list[str]) -> str | None:
    for name in edge:
        last = rows[name][-1]
        if name_key(last) in _SUMMARIES and (rows[name].cast(pl.String) == last).sum() == 1:
            return last
    return None


def _filled_cells(rows: pl.DataFrame, columns: Columns) -> pl.DataFrame:
    """`at` is the row's position and `column` the column's, among those that hold labels."""
    cells = pl.concat(rows[list(columns.cells)].cast(pl.String).get_columns()).cast(coded_text())
    position = pl.int_range(pl.len(), dtype=pl.UInt32)
    frame = cells.to_frame("cell").with_columns(
        at=position % rows.height, column=position // rows.height
    )
    return frame.filter(recode(cells, lambda text: int(bool(text.strip()))) == 1).sort(
        "at", "column"
    )


def _refuse_blanks(
    table: Table, frame: pl.DataFrame, parts: dict[str, str | None], columns: Columns
) -> None:
    keys = [part for part in parts if part.startswith("key")]
    for part, name in parts.items():
        # A rater may be unknown, a response empty, and part of a key blank.
        if not name or part == "rater" or name in columns.responses:
            continue
        blank = pl.all_horizontal(pl.col(keys if part in keys else part).is_null())
        if (found := frame.filter(blank)[ROW]).len():
            raise UserError(
                f"{table.place(found[0])} has a rating, but its {shown(name)} is empty "
                f"(rows like it: {found.n_unique():,}). Fill it in on every row, even where "
                "cells were merged."
            )


def _with_headers(
    table: Table,
    frame: pl.DataFrame,
    columns: Columns,
    bots: _Names,
    raters: _Names,
    criteria: _Names,
) -> pl.DataFrame:
    """Adds what each cell's header says about it."""
    titles = columns.cells
    criterion_names = [""] * len(titles)

    def spread(numbers: list[int | None]) -> pl.Series:
        return pl.Series(numbers, dtype=pl.UInt32).gather(frame["column"])

    if columns.layout is Layout.RATERS:
        pairs = [names.split_rater(title) or (title, "") for title in titles]
        frame = frame.with_columns(rater=spread([raters(rater) for rater, _ in pairs]))
        criterion_names = [criterion for _, criterion in pairs]
    elif columns.layout is Layout.ITEMS:
        read, items = _item_headers(columns), _Names(_exact)
        frame = frame.with_columns(key=spread([items(each.item or "1") for each in read]))
        if not columns.bots:
            frame = frame.with_columns(bot=spread([bots(each.bot) for each in read]))
            frame = frame.with_columns(rival=spread([bots(each.rival) for each in read]))
        criterion_names = [each.criterion for each in read]
    elif columns.layout is Layout.BOTS:
        read = [headers.of_bot(title) for title in titles]
        frame = frame.with_columns(bot=spread([bots(each.bot) for each in read]))
        criterion_names = [each.criterion for each in read]
    elif columns.layout is Layout.COUNTS:
        written = pl.Series([names.counted_label(title) or title for title in titles])
        frame = frame.with_columns(
            times=_whole_numbers(table, frame[ROW], frame["cell"]),
            cell=written.cast(coded_text()).gather(frame["column"]),
        )
    elif len(titles) > 1 or columns.one_of_several or names.is_quality(titles[0]):
        criterion_names = [title.removeprefix("Answer.") for title in titles]
    if columns.choices and columns.layout is not Layout.ITEMS:
        left, right = (pl.lit(bots(name), pl.UInt32) for name in columns.choices)
        frame = frame.with_columns(bot=left, rival=right)
    if not columns.criterion:
        frame = frame.with_columns(
            criterion=spread([criteria(n or OVERALL) for n in criterion_names])
        )
    absent = [name for name in ("bot", "rival", "rater", "prompt") if name not in frame.columns]
    return frame.with_columns(pl.lit(None, pl.UInt32).alias(name) for name in absent)


def _item_headers(columns: Columns) -> list[headers.Header]:
    if columns.choices:
        return headers.of_votes(columns.cells, columns.choices, columns.grid_rows)
    return headers.of_items(columns.cells, columns.grid_rows)


def _check_size(table: Table, frame: pl.DataFrame) -> None:
    counted = frame["times"].cast(pl.Int64).sum() if "times" in frame.columns else 0
    if frame.height > MOST_RATINGS or counted > MOST_COUNTED:
        raise UserError(
            f"{table.name} has too many ratings. A file may list {MOST_RATINGS:,}, or count "
            f"{MOST_COUNTED:,}. Split it."
        )


def _whole_numbers(table: Table, places: pl.Series, cells: pl.Series) -> pl.Series:
    def number(text: str) -> int:
        digits = re.sub(r"(?<=\d)[,.\s'](?=\d{3}(?!\d))", "", text.strip())
        key = label_key(digits) or "0"
        if key.isascii() and key.isdigit() and len(key) < 10:
            return int(key)
        row = places.filter(cells.cast(pl.String) == text)[0]
        raise UserError(
            f"{table.place(row)}: {shown(text)} is not a count. "
            "Write how many ratings there were, as a whole number."
        )

    return recode(cells, number)


def _check_totals(table: Table, rows: pl.DataFrame, frame: pl.DataFrame, total: str) -> None:
    stated = rows.select(ROW, stated=_whole_numbers(table, rows[ROW], rows[total]))
    added = frame.group_by(ROW, maintain_order=True).agg(pl.col("times").sum())
    wrong = added.join(stated, on=ROW).filter(
        pl.col("times") != pl.col("stated"), pl.col("stated") > 0
    )
    if wrong.height:
        row, times, stated_times = wrong.sort(ROW).row(0)
        raise Question(
            f"{table.place(row)}: the counts add up to {times:,}, but {shown(total)} says "
            f"{stated_times:,}.",
            "Correct the row, or leave that column out with --ignore.",
            "ignore",
        )


def _numbered(frame: pl.DataFrame, key: list[str]) -> pl.Series:
    """A number for each different key, in the order met."""
    distinct = frame.select(key).unique(maintain_order=True).with_row_index("number")
    return frame.select(key).join(distinct, on=key, nulls_equal=True, maintain_order="left")[
        "number"
    ]


def _with_items(frame: pl.DataFrame, columns: Columns) -> pl.DataFrame:
    own = [name for name in frame.columns if name.startswith("key")]
    if not own and not columns.prompt:
        if len(columns.bots) == 1 and columns.layout in (Layout.CRITERIA, Layout.COUNTS):
            return frame.with_columns(item="bot")  # only counts per bot are known
        own = [ROW]
    if columns.prompt and len(columns.bots) == 1 and own and not columns.item:
        # People often write a response out on the first of its rows only.
        frame = frame.with_columns(pl.col(own).forward_fill().over("prompt", "bot"))
    frame = frame.with_columns(item=_numbered(frame, [*own, "prompt", "bot", "rival"]))
    if len(columns.bots) == 2:
        frame = _with_both_orders(frame, own)
    if columns.prompt or frame["bot"].is_null().all():
        return frame
    # Responses that share a key are taken to share a prompt, which is the cautious reading.
    return frame.with_columns(prompt=_numbered(frame, own))


def _with_both_orders(frame: pl.DataFrame, own: list[str]) -> pl.DataFrame:
    """A pair is one item on whichever sides it was shown, unless a rater saw it both ways."""
    ends = frame.with_columns(
        bot=pl.min_horizontal("bot", "rival"), rival=pl.max_horizontal("bot", "rival")
    )
    pairs = frame.with_columns(pair=_numbered(ends, [*own, "prompt", "bot", "rival"]))
    seen = pairs.select("pair", "item", "rater").drop_nulls().unique()
    if seen.select("pair", "rater").is_duplicated().any():
        return frame
    swapped = pl.col("bot") != pl.col("bot").first().over("pair")
    return pairs.with_columns(swapped.alias(SWAPPED), item="pair")


def _item_names(rows: pl.DataFrame, frame: pl.DataFrame, columns: Columns) -> list[str]:
    first = frame.drop_nulls("prompt").unique("prompt", keep="first", maintain_order=True)
    if columns.layout is Layout.ITEMS and not columns.item:
        read = _item_headers(columns)
        return [read[n].item.strip(" ()") or "1" for n in first["column"]]
    key = pl.col(columns.item or ROW).cast(pl.String)
    return rows[first["at"]].select(pl.concat_str(key, separator=" / ")).to_series().to_list()
