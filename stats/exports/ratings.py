"""A study as one tidy CSV file: a row per rating and bot."""

import json
from collections.abc import Iterator, Sequence
from itertools import count, islice

import polars as pl

from evalsite.tables import csv_chunks
from stats.exports.manifest import manifest_of, tables_of
from stats.exports.parts import Parts
from stats.study import SWAPPED, Design, Study
from stats.texts import TEXT_COLUMNS

# What rows cannot say (the plan, the rubric, unrated prompts) is JSON in this column's first cells.
STUDY = "evalsite_study"
IN_ROWS = "*"  # stands in that JSON for a text that the rows hold
_CELL_CHARACTERS = 16_000  # Excel's cells hold 32,767, and an emoji counts as two
_BATCH_ROWS = 20_000
_BATCH_CELLS = 10


def ratings_csv(study: Study | Parts) -> Iterator[bytes]:
    """Streams the file. `evalsite analyze` reads it back as a study with the same figures."""
    parts = Parts.of(study)
    return csv_chunks(_with_study(tidy_frames(parts, words=True), _cells(_as_json(parts))))


def tidy_frames(parts: Parts, *, words: bool) -> Iterator[pl.DataFrame]:
    """Ratings with names for numbers, in at least one frame. Not applicable is an empty label.

    A text that several bots gave has a row for each. All but the first are marked `duplicate`.
    """
    study = parts.outline
    labels, raters = _named_labels(study), pl.Series(study.raters, dtype=pl.String)
    excluded = raters.is_in([rater for rater, _ in study.excluded])
    for part in parts:
        items = _named_items(part)
        if any(parts.text_spans):
            items = _with_texts(study, items, part.texts.drop(() if words else TEXT_COLUMNS))
        extras = items.drop("item", "prompt", "bot", "rival", "name", "duplicate").columns
        for start in range(0, part.ratings.height or 1, _BATCH_ROWS):
            rows = (
                part.ratings.slice(start, _BATCH_ROWS)
                .join(items, on="item", how="left", maintain_order="left_right")
                .join(labels, on=["criterion", "label"], how="left", maintain_order="left")
            )
            yield rows.select(
                pl.coalesce("name", pl.col("prompt").cast(pl.String)).alias("prompt"),
                _named("bot", study.bots),
                *[_named("rival", study.bots)] * (study.design is Design.SIDE_BY_SIDE),
                *[SWAPPED] * (SWAPPED in rows.columns),
                "item",
                _named("rater", raters),
                _named("criterion", [criterion.name for criterion in study.criteria]),
                pl.col("label_name").alias("label"),
                *["value", "duplicate"],
                pl.lit(excluded).gather(pl.col("rater")).fill_null(False).alias("excluded"),
                pl.lit(study.simulated).alias("simulated"),
                *extras,
            )


def _named(column: str, names: Sequence[str] | pl.Series) -> pl.Expr:
    return pl.lit(pl.Series(names, dtype=pl.String)).gather(pl.col(column)).alias(column)


def _named_items(part: Study) -> pl.DataFrame:
    prompts = part.prompts.select(
        "prompt", "name", prompt_order=pl.col("prompt") + 1, tags=pl.col("tags").list.join("; ")
    )
    items = part.items.join(prompts, on="prompt", how="left", maintain_order="left")
    return items.with_columns(duplicate=~pl.col("item").is_first_distinct())


def _with_texts(study: Study, items: pl.DataFrame, texts: pl.DataFrame) -> pl.DataFrame:
    known = texts.unique(["prompt", "bot"], keep="first")
    known = known.select("prompt", "bot", "seen", pl.exclude("prompt", "bot", "seen"))
    items = items.join(known, on=["prompt", "bot"], how="left", maintain_order="left")
    if "response" in known.columns and study.design is Design.SIDE_BY_SIDE:
        rivals = known.select("prompt", rival="bot", rival_response="response")
        items = items.join(rivals, on=["prompt", "rival"], how="left", maintain_order="left")
    return items.with_columns(pl.col("seen").fill_null(False))


def _named_labels(study: Study) -> pl.DataFrame:
    rows = []
    for number, criterion in enumerate(study.criteria):
        first = -1 if study.design is Design.SIDE_BY_SIDE else 0
        values = criterion.values or range(first, first + len(criterion.labels))
        counted = criterion.ordered or study.design is Design.SIDE_BY_SIDE
        for place, (label, value) in enumerate(zip(criterion.labels, values, strict=True)):
            rows.append((number, place, label, float(value) if counted else None))
    schema = {"criterion": pl.UInt8, "label": pl.UInt8, "label_name": pl.String}
    return pl.DataFrame(rows, schema | {"value": pl.Float64}, orient="row")


def _as_json(parts: Parts) -> Iterator[str]:
    """One array, in pieces: the manifest, then [table, its columns] for each part of a table."""
    dump = json.JSONEncoder(ensure_ascii=False, separators=(",", ":")).encode
    yield "[" + dump(manifest_of(parts.outline))
    for part in parts:
        for name, table in (tables_of(part) | {"texts": _unwritten_texts(part)}).items():
            if name != "ratings" and table.height:
                yield "," + dump([name, table.to_dict(as_series=False)])
    yield "]"


def _unwritten_texts(part: Study) -> pl.DataFrame:
    rated = part.items.join(part.ratings, "item", "semi")
    key = pl.col("prompt").cast(pl.Int64) * 2**16 + pl.col("bot")
    in_rows = key.is_in(rated.select(key).to_series().implode()) & key.is_first_distinct()
    return part.texts.with_columns(
        pl.when(in_rows & (pl.col(name) != "")).then(pl.lit(IN_ROWS)).otherwise(name).alias(name)
        for name in TEXT_COLUMNS
    )


def _cells(pieces: Iterator[str]) -> Iterator[str]:
    """Numbered, so that sorting the rows does no harm and deleting one is noticed."""
    numbers, rest = count(1), ""
    for piece in pieces:
        rest += piece
        whole = len(rest) - len(rest) % _CELL_CHARACTERS
        for start in range(0, whole, _CELL_CHARACTERS):
            yield f"part {next(numbers)}: {rest[start : start + _CELL_CHARACTERS]}"
        rest = rest[whole:]
    if rest:
        yield f"part {next(numbers)}: {rest}"


def _with_study(frames: Iterator[pl.DataFrame], cells: Iterator[str]) -> Iterator[pl.DataFrame]:
    for frame in frames:
        while these := list(islice(cells, min(frame.height, _BATCH_CELLS))):
            yield frame.head(len(these)).with_columns(pl.Series(STUDY, these))
            frame = frame.slice(len(these))
        yield frame.with_columns(pl.lit(None, pl.String).alias(STUDY))
    while these := list(islice(cells, _BATCH_CELLS)):
        yield frame.clear(len(these)).with_columns(pl.Series(STUDY, these))
