"""JSON and JSON Lines files. A nested value becomes a cell of JSON text."""

import json
import re
from collections.abc import Iterable, Iterator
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
    split_lines,
    text_blocks,
    text_start,
    too_large,
)

_BATCH_RECORDS = 20_000
_BATCH_CELLS = 500_000
_MOST_FLAT_KEYS = 50
# The values of which polars makes the same text as `cell_text`: no NUL, lone surrogate or 4.0.
_ESCAPE = r'["\\/bfnrt]|u(?i:d[89ab]HH\\ud[c-f]HH|d[0-7]HH|[1-9a-cef]HHH|0[1-9a-f]HH|00[1-9a-f]H)'
_FLAT_VALUE = (
    rf'"(?:[^"\\\x00-\x1f]|\\(?:{_ESCAPE.replace("H", "[0-9a-f]")}))*"'
    r"|0|-?[1-9][0-9]{0,14}|-?(?:0|[1-9][0-9]{0,5})\.[0-9]{0,3}[1-9]|null|true|false"
)

Part = tuple[pl.Series, dict[str, pl.Series]]  # some records' numbers, and their cells by key


def read_records(source: Source, name: str | None = None) -> Iterator[tuple[int, Any]]:
    """Each record, parsed, with its line in JSON Lines or its position in a JSON list.

    Pass texts through `clean_text` before storing them.
    """
    name = source_name(source, name)
    if not _has_record_per_line(source, name):
        return enumerate(_records_in(_parse(_whole_text(source, name), name)), 1)
    return _parsed_lines(iter_lines(source, name), name, 1)


def _parsed_lines(lines: Iterable[str], name: str, first: int) -> Iterator[tuple[int, Any]]:
    return ((n, _parse(line, name, n)) for n, line in enumerate(lines, first) if line.strip())


def open_records(source: Source, name: str) -> Table:
    if _has_record_per_line(source, name):
        return _table(_line_parts(source, name), name, "Line")
    return records_table(read_records(source, name), name, "Record")


def records_table(records: Iterator[tuple[int, Any]], name: str, unit: str) -> Table:
    return _table(_parts(records, name), name, unit)


def _table(parts: Iterator[Part], name: str, unit: str) -> Table:
    """Any record may bring a new column, so all are held, with each distinct text once."""
    frames, names, rows = [], dict[str, None](), 0
    coded = pl.Categorical(pl.Categories.random())
    for numbers, cells in parts:
        names |= dict.fromkeys(cells)
        rows += len(numbers)
        check_size(name, rows, len(names))
        columns = dict(zip(names, _columns(names), strict=True))
        frame = pl.DataFrame({ROW: numbers} | {columns[key]: each for key, each in cells.items()})
        frames.append(frame.cast({pl.String: coded}))
    if not names:
        raise UserError(f"{name} is empty. Choose a file that has records in it.")
    whole = pl.concat(frames, how="diagonal")
    texts = pl.exclude(ROW).cast(pl.String).fill_null("")
    return Table(
        name,
        _columns(names),
        lambda: (part.with_columns(texts) for part in whole.iter_slices(_BATCH_RECORDS)),
        unit,
    )


def _line_parts(source: Source, name: str) -> Iterator[Part]:
    """polars is quicker, but words some values otherwise, so it gets flat records only."""
    first = 1
    for block in text_blocks(source, name):
        check_size(name, first, 1)
        if (flat := _read_if_flat(block)) is not None:
            count = flat.height
            yield pl.int_range(first, first + count, dtype=pl.UInt32, eager=True), flat.to_dict()
        else:
            lines = [line.removeprefix("\ufeff") for line in split_lines(iter([block]))]
            count = len(lines)
            yield from _parts(_parsed_lines(map(str.rstrip, lines), name, first), name)
        first += count


def _read_if_flat(block: str) -> pl.DataFrame | None:
    """Only if every line is an object with the first one's keys, in its order."""
    keys = re.findall(r'(?:^\{|, ?)"(\w+)":', block[: max(block.find("\n"), 0)], re.ASCII)
    if not 0 < len(set(keys)) == len(keys) <= _MOST_FLAT_KEYS:
        return None
    fields = ", ?".join(f'"{key}": ?(?:{_FLAT_VALUE})' for key in keys)
    content = block.encode()
    if not pl.Series([content]).cast(pl.String).str.contains(rf"\A(?:\{{{fields}\}}\r?\n)+\z")[0]:
        return None
    return pl.read_ndjson(content, schema=dict.fromkeys(keys, pl.String))


def _parts(records: Iterator[tuple[int, Any]], name: str) -> Iterator[Part]:
    for batch in _batches(records, name):
        keys = dict.fromkeys(key for _, fields in batch for key in fields)
        check_size(name, len(batch), len(keys))
        cells = {
            key: pl.Series([f.get(key, "") for _, f in batch], dtype=pl.String) for key in keys
        }
        yield pl.Series([number for number, _ in batch], dtype=pl.UInt32), cells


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
