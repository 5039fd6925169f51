"""Reads back what stats.exports wrote: the bundle and the tidy ratings."""

import json
import re
import zipfile
import zlib
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import polars as pl

from evalsite.errors import UserError
from evalsite.tables import ROW, Source, Table, limits, listed, shown
from evalsite.tables.text import open_bytes, too_large
from stats.exports.bundle import MANIFEST, member_name
from stats.exports.manifest import SCHEMAS, check_study, schema_of, study_without_tables
from stats.exports.ratings import IN_ROWS, STUDY
from stats.imports.cells import read_coded, recode
from stats.imports.labels import is_not_applicable, label_key, unknown_label
from stats.study import SWAPPED, Study
from stats.texts import TEXT_COLUMNS

_PART = re.compile(r"part (\d{1,9}): (.*)", re.DOTALL)
_DAMAGE = (
    *(ValueError, LookupError, TypeError, AttributeError, OverflowError, RuntimeError),
    *(zipfile.BadZipFile, zlib.error, pl.exceptions.PolarsError),
)


@contextmanager
def _reporting_damage(name: str, advice: str = "") -> Iterator[None]:
    try:
        yield
    except _DAMAGE as error:
        raise UserError(
            f"{name} was exported by evalsite, but has been cut short or changed "
            f"({shown(str(error), 80)}). Export it again{advice}."
        ) from error


def is_bundle(source: Source, name: str) -> bool:
    with open_bytes(source, name) as file:
        try:
            return file.read(2) == b"PK" and MANIFEST in zipfile.ZipFile(file).namelist()
        except _DAMAGE:
            return False


def read_bundle(source: Source, name: str) -> Study:
    with open_bytes(source, name) as file, _reporting_damage(name):
        bundle = zipfile.ZipFile(file)
        if sum(member.file_size for member in bundle.infolist()) > limits.ARCHIVE_BYTES:
            raise too_large(name, limits.ARCHIVE_BYTES)
        study = study_without_tables(json.loads(bundle.read(MANIFEST)))
        tables: dict[str, Any] = {
            table: _read_member(bundle, table)
            for table in SCHEMAS
            # A table that a later version added is absent from older bundles.
            if member_name(table) in bundle.namelist() or table in ("ratings", "items")
        }
        study = replace(study, **tables)
        check_study(study)
    return study


def _read_member(bundle: zipfile.ZipFile, table: str) -> pl.DataFrame:
    member = member_name(table)
    content = bundle.read(member)
    header = content[:200].partition(b"\n")[0].decode(errors="replace").split(",")
    schema = schema_of(table, header)
    if content.count(b"\n") > limits.ROWS:
        raise ValueError(f"{member} has too many rows")
    if member.endswith(".csv"):
        if header != schema.names():  # polars would also unpack a compressed member, to any size
            raise ValueError(f"{member} has other columns")
        return pl.read_csv(content, schema=schema)
    records = json.loads(b"[%b]" % b",".join(content.splitlines()))
    return _frame({column: [record.get(column) for record in records] for column in schema}, schema)


def _frame(columns: dict[str, list[Any]], schema: pl.Schema) -> pl.DataFrame:
    return pl.DataFrame([_series(name, columns[name], dtype) for name, dtype in schema.items()])


def _series(name: str, values: list[Any], dtype: pl.DataType) -> pl.Series:
    if dtype == pl.List:  # polars would make a series of each list, and few of them differ
        distinct = {repr(value): value for value in values}
        numbers = {key: number for number, key in enumerate(distinct)}
        chosen = pl.Series([numbers[repr(value)] for value in values], dtype=pl.UInt32)
        return pl.Series(name, list(distinct.values()), dtype).gather(chosen)
    return pl.Series(name, values, dtype)


def read_tidy(table: Table) -> Study:
    """The rows say who gave which label to which item. The last column says all the rest."""
    names = ["item", "rater", "criterion", "label", "bot", "duplicate", STUDY]
    names = [table.require(name) for name in names]
    rows = read_coded(
        table, names + [name for name in (*TEXT_COLUMNS, SWAPPED) if name in table.columns]
    )
    advice = f", or read the rows alone with --ignore {STUDY}"
    with _reporting_damage(table.name, advice):
        manifest, *parts = _joined(rows[STUDY].unique().cast(pl.String).to_list())
        frames = defaultdict(list)
        for name, columns in parts:
            frames[name].append(_frame(columns, SCHEMAS[name]))
        tables: dict[str, Any] = {name: pl.concat(each) for name, each in frames.items()}
        study = replace(study_without_tables(manifest), **tables)
        rows = rows.filter(pl.col("item") != "").with_columns(
            pl.col("item").cast(pl.String).cast(pl.Float64).cast(pl.UInt32),
            bot=_positions(table, rows.filter(pl.col("item") != ""), "bot", study.bots),
        )
        study = replace(study, ratings=_ratings(table, rows, study), texts=_texts(rows, study))
        check_study(study)
        if rows.join(study.items, on=["item", "bot"], how="anti", nulls_equal=True).height:
            raise ValueError("an item has another bot than at first")
    return study


def _joined(cells: list[str]) -> Any:
    parts = sorted((int(p[1]), p[2]) for c in cells if (p := _PART.fullmatch(c)))
    # Without its last cells, the JSON does not end.
    if not parts or [number for number, _ in parts] != list(range(1, len(parts) + 1)):
        raise ValueError(f"cells of {STUDY} are missing")
    return json.loads("".join(text for _, text in parts))


def _positions(table: Table, rows: pl.DataFrame, column: str, names: tuple[str, ...]) -> pl.Series:
    """Finds a name even after a spreadsheet has turned "007" into 7."""
    exact = {name: position for position, name in enumerate(names)}
    loose = {label_key(name): position for name, position in exact.items()}

    def position(cell: str) -> int | None:
        found = exact.get(cell, loose.get(label_key(cell)))
        if found is None and cell:
            row = rows.filter(pl.col(column) == cell)[ROW][0]
            raise UserError(
                f"{table.place(row)}: {shown(cell)} is not a {column} of this study. "
                f"Use one of {listed(names)}."
            )
        return found

    return recode(rows[column], position)


def _ratings(table: Table, rows: pl.DataFrame, study: Study) -> pl.DataFrame:
    rows = rows.filter(~_is_true(rows["duplicate"]))
    names = tuple(criterion.name for criterion in study.criteria)
    rows = rows.with_columns(
        rater=_positions(table, rows, "rater", study.raters),
        criterion=_positions(table, rows, "criterion", names),
    )
    used = rows.select(ROW, "criterion", "label").unique(["criterion", "label"], keep="first")
    places = []
    for row, number, cell in used.iter_rows():
        criterion = study.criteria[number]
        keys = [label_key(label) for label in criterion.labels]
        if cell in criterion.labels:
            places.append(criterion.labels.index(cell))
        elif label_key(cell) in keys:
            places.append(keys.index(label_key(cell)))
        elif not cell.strip() or is_not_applicable(cell):
            places.append(None)
        else:
            raise unknown_label(table.place(row), cell, criterion.name, criterion.labels)
    used = used.drop(ROW).with_columns(place=pl.Series(places, dtype=pl.UInt8))
    rows = rows.join(used, on=["criterion", "label"], how="left", maintain_order="left")
    flags = [_is_true(rows[SWAPPED])] if SWAPPED in rows.columns else []
    schema = schema_of("ratings", rows.columns)
    return rows.with_columns(*flags, label="place").select(schema.names()).cast(schema)


def _is_true(cells: pl.Series) -> pl.Series:
    return recode(cells, lambda cell: int(cell.lower() == "true")) == 1


def _texts(rows: pl.DataFrame, study: Study) -> pl.DataFrame:
    names = [name for name in TEXT_COLUMNS if name in rows.columns]
    written = (
        rows.select("item", pl.col("bot").cast(pl.UInt16), *names)
        .unique(["item", "bot"], keep="first")
        .join(study.items.select("item", "bot", "prompt"), on=["item", "bot"])
        .unique(["prompt", "bot"], keep="first")
    )
    keys = study.texts.select("prompt", "bot")
    found = keys.join(written, on=["prompt", "bot"], how="left", maintain_order="left")
    return study.texts.with_columns(
        pl.when(pl.col(name) == IN_ROWS)
        .then(found[name].cast(pl.String).fill_null(IN_ROWS) if name in names else pl.lit(""))
        .otherwise(name)
        .alias(name)
        for name in TEXT_COLUMNS
    )
