"""Builds the Study once it is known what each column is."""

from dataclasses import replace

import polars as pl

from evalsite.errors import UserError
from evalsite.tables import ROW, Table
from stats.exports.manifest import schema_of
from stats.imports import names, scales
from stats.imports.cells import coded_text
from stats.imports.columns import Columns
from stats.imports.direction import refuse_unclear_direction
from stats.imports.notes import how_it_was_read
from stats.imports.options import Options
from stats.imports.ratings import Cells, read_cells
from stats.imports.repeats import settle_repeats
from stats.imports.votes import read_votes
from stats.study import ITEMS, PACE, PROMPTS, SWAPPED, TEXTS, VOTES, Criterion, Design, Study


def assemble(table: Table, columns: Columns, options: Options) -> Study:
    cells = _without_empty_criteria(read_cells(table, columns))
    given = scales.given_labels(options, cells.criteria)
    if columns.holds_votes:
        design, (criteria, labels) = Design.SIDE_BY_SIDE, _votes(table, cells, columns, given)
    else:
        counts_only = cells.bots and not cells.prompts
        design = Design.COUNTS if counts_only else Design.RATING
        criteria, labels = _ratings(table, cells, columns, options, given)
        criteria = scales.with_acceptable(criteria, options.acceptable)
    frame = cells.frame.with_columns(label=labels)
    if SWAPPED in frame.columns:
        mirrored = pl.when(SWAPPED).then(len(VOTES) - 1 - pl.col("label")).otherwise("label")
        frame = frame.with_columns(label=mirrored)
    # The first row of an item is never swapped, whichever of its ratings are kept.
    items = frame.unique("item", keep="first", maintain_order=True)
    if "times" in frame.columns:
        each = frame.select(pl.int_range(pl.len()).repeat_by("times").explode().drop_nulls())
        frame = frame[each.to_series()]
        if frame.is_empty():
            raise UserError(f"{table.name} has no ratings: every count is 0.")
    unused = columns.others(table.columns)
    frame, repeats = settle_repeats(table, frame, options.repeats, cells.raters, unused)
    schema = schema_of("ratings", frame.columns)
    return Study(
        title=table.name,
        design=design,
        criteria=criteria,
        bots=cells.bots,
        raters=cells.raters,
        ratings=frame.select(schema.names()).cast(schema),
        items=items.select(ITEMS.names()).cast(ITEMS),
        prompts=_prompts(cells, items, columns),
        pace=_pace(cells, frame, columns),
        texts=_texts(cells, items, columns),
        primary=scales.find_primary(criteria, options.primary),
        # Where each bot always had one side, a bias towards that side cannot be told from merit.
        sides_known=columns.bots != names.UNSIDED and not columns.choices,
        notes=(*how_it_was_read(table, columns, cells, criteria), *cells.notes, *repeats),
    )


def _without_empty_criteria(cells: Cells) -> Cells:
    used = cells.frame["criterion"].unique().sort()
    if used.len() == len(cells.criteria):
        return cells
    frame = cells.frame.with_columns(pl.col("criterion").rank("dense") - 1)
    return replace(cells, frame=frame, criteria=tuple(cells.criteria[n] for n in used))


def _ratings(
    table: Table,
    cells: Cells,
    columns: Columns,
    options: Options,
    given: dict[str, tuple[str, ...]],
) -> tuple[tuple[Criterion, ...], pl.Series]:
    key = ["criterion", "cell"]
    used = cells.frame.group_by(key, maintain_order=True).agg(pl.col(ROW).first(), pl.len())
    parts = [used.filter(criterion=number) for number in range(len(cells.criteria))]
    uses = [
        scales.Usage(
            name,
            counts=dict(zip(own["cell"], own["len"], strict=True)),
            places=dict(zip(own["cell"], map(table.place, own[ROW]), strict=True)),
        )
        for name, own in zip(cells.criteria, parts, strict=True)
    ]
    every, criteria, positions = scales.pooled(uses), [], []
    for number, (use, own) in enumerate(zip(uses, parts, strict=True)):
        order = given.get(use.name, ())
        if not order and not options.unordered:
            refuse_unclear_direction(use, number, cells, columns)
        criterion, found = scales.find_scale(use, order, options, bool(cells.bots), every)
        criteria.append(criterion)
        positions.append(own.select(*key, label=pl.Series(list(found.values()), dtype=pl.UInt8)))
    labelled = cells.frame.select(key).join(pl.concat(positions), on=key, maintain_order="left")
    return tuple(criteria), labelled["label"]


def _votes(
    table: Table, cells: Cells, columns: Columns, given: dict[str, tuple[str, ...]]
) -> tuple[tuple[Criterion, ...], pl.Series]:
    bots, frame = pl.Series(cells.bots).cast(coded_text()), cells.frame
    sides = frame.select(
        ROW, "cell", left=bots.gather(frame["bot"]), right=bots.gather(frame["rival"])
    )
    votes = read_votes(
        table, sides, columns.choices or columns.bots, next(iter(given.values()), ())
    )
    return tuple(Criterion(name, VOTES, ordered=False) for name in cells.criteria), votes


def _text(cells: Cells, at: pl.DataFrame, column: str | None) -> pl.Series:
    if column is None:
        return pl.repeat(None, at.height, dtype=pl.String, eager=True)
    return cells.rows[column].gather(at["at"]).cast(pl.String)


def _prompts(cells: Cells, items: pl.DataFrame, columns: Columns) -> pl.DataFrame:
    prompts = pl.Series("name", cells.prompts, pl.String).to_frame().with_row_index("prompt")
    tag = pl.col("tag").str.replace_all(r'^\[|\]$|"', "").str.replace_all(";", ",").str.split(",")
    tags = (
        items.select("prompt", tag=_text(cells, items, columns.tag))
        .with_columns(tag)
        .explode("tag")
        .with_columns(pl.col("tag").str.strip_chars())
        .filter(pl.col("tag") != "")
        .group_by("prompt")
        .agg(tags=pl.col("tag").unique(maintain_order=True))
    )
    prompts = prompts.join(tags, on="prompt", how="left", maintain_order="left")
    return prompts.with_columns(pl.col("tags").fill_null([]), complete=True).cast(PROMPTS)


def _pace(cells: Cells, frame: pl.DataFrame, columns: Columns) -> pl.DataFrame:
    if not columns.seconds:
        return PACE.to_frame()
    tasks = frame.unique(["rater", "item"], keep="first", maintain_order=True)
    seconds = _text(cells, tasks, columns.seconds).str.strip_chars().str.replace(",", ".")
    pace = tasks.select("rater", seconds=seconds.cast(pl.Float32, strict=False))
    return pace.drop_nulls().filter(pl.col("seconds").is_between(0, 1e7)).cast(PACE)


def _texts(cells: Cells, items: pl.DataFrame, columns: Columns) -> pl.DataFrame:
    if not (columns.responses and cells.bots and cells.prompts):
        return TEXTS.to_frame()
    sides = [
        items.select(
            "prompt",
            bot=side,
            prompt_text=_text(cells, items, columns.prompt_text or columns.prompt).fill_null(""),
            reference=_text(cells, items, columns.reference).replace("", None),
            response=_text(cells, items, response),
            seen=None,
        )
        for side, response in zip(("bot", "rival"), columns.responses, strict=False)
    ]
    return pl.concat(sides).unique(["prompt", "bot"], keep="first", maintain_order=True).cast(TEXTS)
