"""Puts a log's messages in the order spoken, however its times are written and its rows sorted."""

import polars as pl

from evalsite.errors import UserError
from evalsite.tables import ROW, Table, shown

# A whole file must fit one of these, which settles whether its days or its months come first.
DATES = ("%Y %m %d", "%d %m %Y", "%m %d %Y", "%d %m %y", "%m %d %y", "%d %B %Y", "%B %d %Y")
CLOCKS = (" %H:%M:%S%.f", " %H:%M", " %I:%M:%S %p", " %I:%M %p", " %H:%M:%S%.f%#z", "")
SAMPLE = 200


def in_order_spoken(table: Table, rows: pl.DataFrame) -> pl.DataFrame:
    """`rows` have a `dialogue` and a `time`, which may also be a number."""
    numbers = rows["time"].str.strip_chars().cast(pl.Float64, strict=False)
    readings = _readings(table, rows) if numbers.has_nulls() else [numbers]
    first, *others = (_sorted(rows.with_columns(time=times)) for times in readings)
    if not all(first[ROW].equals(other[ROW]) for other in others):
        raise UserError(
            f"In {table.name}, a time such as {shown(rows['time'][0])} may give the day or the "
            "month first, and the order of messages depends on it. Write dates like 2024-03-31."
        )
    return first


def _readings(table: Table, rows: pl.DataFrame) -> list[pl.Series]:
    written = (
        rows["time"]
        .str.replace_all(r"(?i)^\s*(mon|tue|wed|thu|fri|sat|sun)[a-z]*|,|\bat\b|\bUTC|\bGMT", " ")
        .str.replace(r"^\s*(\w+)[-/.](\w+)[-/.](\d+)T?", "${1} ${2} ${3} ")
        .str.replace_all(r"\s+", " ")
        .str.strip_chars()
    )
    # Trying every format on every row would take ten times as long as the rest of the reading.
    sampled = [_parsed(written.head(SAMPLE), date) for date in DATES]
    fitting = [date for date, times in zip(DATES, sampled, strict=True) if not times.has_nulls()]
    readings = [_parsed(written, date) for date in fitting]
    if whole := [times for times in readings if not times.has_nulls()]:
        return whole
    wrong = min(readings or sampled, key=pl.Series.null_count).is_null().arg_true()[0]
    raise UserError(
        f"{table.place(rows[ROW][wrong])} of {table.name} has the time "
        f"{shown(rows['time'][wrong])}. Write all times like 2024-03-31 14:05, or remove their "
        "column if the rows are in the order spoken."
    )


def _parsed(written: pl.Series, date: str) -> pl.Series:
    each = (
        pl.lit(written).str.to_datetime(date + clock, time_unit="us", strict=False).dt.epoch()
        for clock in CLOCKS
    )
    times = pl.select(pl.coalesce(each)).to_series()
    # "%Y" also takes the 31 of "31 03 24", for a year long ago.
    return pl.select(pl.when(times >= 0).then(times)).to_series()


def _sorted(rows: pl.DataFrame) -> pl.DataFrame:
    """Messages of the same minute keep the file's order, or its reverse if the newest lead."""
    newest_first = rows.select(pl.col("time").diff().sign().over("dialogue").sum() < 0).item()
    opening = pl.min(ROW).over("dialogue")
    return rows.sort(opening, "time", ROW, descending=[False, False, newest_first])
