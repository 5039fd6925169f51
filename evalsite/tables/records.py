"""JSON and JSON Lines files. A nested value becomes a cell of JSON text."""

import json
from collections.abc import Iterator
from typing import Any

import polars as pl

from evalsite.errors import UserError
from evalsite.tables import limits
from evalsite.tables.table import ROW, Table, check_size, unique_names
from evalsite.tables.text import (
    Source,
    clean_text,
    iter_lines,
    source_name,
    text_blocks,
    text_start,
    too_large,
)

_BATCH_RECORDS = 20_000
_BATCH_CELLS = 500_000


def read_records(source: Source, name: str | None = None) -> Iterator[tuple[int, Any]]:
    """Each record, parsed, with its line in JSON Lines or its position in a JSON list.

    Pass texts through `clean_text` before storing them.
    """
    name = source_name(source, name)
    if not _has_record_per_line(source, name):
        return enumerate(_records_in(_parse(_whole_text(source, name), name)), 1)
    lines = enumerate(iter_lines(source, name), 1)
    return ((number, _parse(line, name, number)) for number, line in lines if line.strip())


def open_records(source: Source, name: str) -> Table:
    unit = "Line" if _has_record_per_line(source, name) else "Record"
    return records_table(read_records(source, name), name, unit)


def records_table(records: Iterator[tuple[int, Any]], name: str, unit: str) -> Table:
    frames: list[pl.DataFrame] = []
    names: dict[str, None] = {}
    rows = 0
    for batch in _batches(records, name):
        keys = dict.fromkeys(key for _, fields in batch for key in fields)
        names |= keys
        rows += len(batch)
        check_size(name, rows, len(names))
        frames.append(_frame(batch, dict(zip(names, _columns(names), strict=True))))
    if not names:
        raise UserError(f"{name} is empty. Choose a file that has records in it.")
    whole = pl.concat(frames, how="diagonal").fill_null("")
    return Table(name, _columns(names), lambda: whole.iter_slices(_BATCH_RECORDS), unit)


def _batches(
    records: Iterator[tuple[int, Any]], name: str
) -> Iterator[list[tuple[int, dict[str, str]]]]:
    """Values become text at once, since parsed JSON can take fifty times the room."""
    batch, cells = [], 0
    for number, record in records:
        size = len(record) if isinstance(record, dict | list) else 1
        check_size(name, 1, size)
        batch.append((number, {key: cell_text(value) for key, value in _fields(record).items()}))
        cells += size
        if len(batch) == _BATCH_RECORDS or cells > _BATCH_CELLS:
            yield batch
            batch, cells = [], 0
    if batch:
        yield batch


def _columns(keys: dict[str, None]) -> tuple[str, ...]:
    return unique_names(map(clean_text, keys))


def _frame(batch: list[tuple[int, dict[str, str]]], columns: dict[str, str]) -> pl.DataFrame:
    series = [pl.Series(ROW, [number for number, _ in batch], pl.UInt32)]
    for key, column in columns.items():
        series.append(pl.Series(column, [f.get(key, "") for _, f in batch], pl.String))
    return pl.DataFrame(series)


def cell_text(value: Any) -> str:
    if isinstance(value, str):
        return value if value.isprintable() else clean_text(value)
    if type(value) is int:
        return str(value)
    return "" if value is None else clean_text(json.dumps(value, ensure_ascii=False))


def _fields(record: Any) -> dict[str, Any]:
    if isinstance(record, dict):
        return record
    if isinstance(record, list):
        return {f"column {position}": value for position, value in enumerate(record, 1)}
    return {"text": record}


def _records_in(document: Any) -> list[Any]:
    """A list of records, perhaps under a key, or columns as pandas writes them."""
    if not isinstance(document, dict):
        return document if isinstance(document, list) else [document]
    values = list(document.values())
    lists = [v for v in values if isinstance(v, list) and v and isinstance(v[0], dict)]
    if len(lists) == 1:
        return lists[0]
    if values and all(isinstance(v, list) and len(v) == len(values[0]) for v in values):
        return [dict(zip(document, row, strict=True)) for row in zip(*values, strict=True)]
    if values and all(isinstance(v, dict) and v.keys() == values[0].keys() for v in values):
        if all(index.isdigit() for index in values[0]):
            return [{key: cells[index] for key, cells in document.items()} for index in values[0]]
        return [{"id": key} | fields for key, fields in document.items()]
    return [document]


def _has_record_per_line(source: Source, name: str) -> bool:
    start = text_start(source, name).lstrip()
    first, _, rest = start.replace("\r", "\n").partition("\n")
    if not rest.strip():
        return ".jsonl" in name.lower() and first.startswith("{")
    return first.rstrip().endswith(("}", "]", '"')) and rest.lstrip()[0] in '{["'


def _whole_text(source: Source, name: str) -> str:
    blocks, size, values = [], 0, 0
    for block in text_blocks(source, name, limits.JSON_BYTES):
        blocks.append(block)
        size += len(block)
        if size > limits.JSON_BYTES:
            raise too_large(name, limits.JSON_BYTES)
        # One of these comes before every value. Those inside texts are too few to matter.
        values += sum(map(block.count, ",[{"))
        if values > limits.JSON_VALUES:
            raise UserError(
                f"{name} has more than {limits.JSON_VALUES:,} values, too many for one JSON "
                "document. Save it as JSON Lines or CSV."
            )
    return "".join(blocks).rstrip() or "[]"


def _parse(text: str, name: str, line: int | None = None) -> Any:
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        raise UserError(
            f"Line {line or error.lineno} of {name} is not valid JSON ({error.msg}, at character "
            f"{error.colno}). Correct it, or export the file again."
        ) from error
    except (RecursionError, ValueError) as error:
        raise UserError(
            f"{name} nests too deeply, or has a number with thousands of digits. "
            "Save it as a list of flat records."
        ) from error
