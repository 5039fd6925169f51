"""CSV and TSV files."""

import codecs
import csv
import io
import re
from collections.abc import Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass
from itertools import chain, islice

import polars as pl

from evalsite.errors import UserError
from evalsite.tables import grid, limits
from evalsite.tables.table import Table, check_size
from evalsite.tables.text import Source, open_bytes, split_lines, text_blocks
from evalsite.tables.writing import unguard, unguard_text

_SEPARATORS = ",;\t|"
_NO_SEPARATOR = "\0"  # the text has none left
_SAMPLE_CHARACTERS = 8000

csv.field_size_limit(limits.CELL_CHARACTERS)


@dataclass(frozen=True)
class Dialect:
    separator: str
    quoted: bool = True
    padded: bool = False  # a space follows each separator


def open_delimited(source: Source, name: str, header: bool, dialect: Dialect | None) -> Table:
    with open_bytes(source, name) as file:
        marked = file.read(3) == codecs.BOM_UTF8
    with closing(text_blocks(source, name)) as blocks:
        start = next(blocks, "")
        found = dialect or _sniff(start)
        lines = split_lines(chain([start], blocks))
        head = list(islice(_rows(lines, found, name), grid.HEAD_ROWS))
    if marked:
        head = [[unguard_text(cell) for cell in row] for row in head]
    skipped, columns = grid.find_header(head, name, header)

    def scan() -> Iterator[pl.DataFrame]:
        blocks = text_blocks(source, name)
        top = io.StringIO("".join(islice(blocks, 2)), newline="")
        list(islice(_rows(top, found, name), skipped))
        frames = _frames(chain([top.read()], blocks), columns, found, name, skipped + 1)
        # Only a file that begins as our writer's do can hold its guards against formulas.
        return map(unguard, frames) if marked else frames

    return Table(name, columns, scan)


def _frames(
    blocks: Iterator[str], columns: tuple[str, ...], dialect: Dialect, name: str, first: int
) -> Iterator[pl.DataFrame]:
    """polars is several times quicker, but misreads stray quotes, so it gets flawless text only."""
    rest = ""
    for block in blocks:
        rest += block
        end = _whole_rows(rest) if dialect.quoted else len(rest)
        frame = _read_if_flawless(rest[:end], columns, dialect)
        if frame is None or len(rest) - end > limits.CELL_CHARACTERS:
            break
        check_size(name, first, len(columns))
        yield grid.numbered(frame, first)
        first, rest = first + frame.height, rest[end:]
    rows = _rows(split_lines(chain([rest], blocks)), dialect, name, first)
    yield from grid.frames(rows, columns, name, first)


def _whole_rows(text: str) -> int:
    """Where the last row ends that is not cut off inside quotes."""
    end, quotes = len(text), text.count('"')
    while quotes % 2:
        start = text.rfind("\n", 0, text.rfind('"', 0, end)) + 1
        end, quotes = start, quotes - text.count('"', start, end)
    return end


def _read_if_flawless(text: str, columns: tuple[str, ...], dialect: Dialect) -> pl.DataFrame | None:
    separator = dialect.separator
    if dialect.padded or separator not in _SEPARATORS or not text.endswith("\n"):
        return None
    if text.count("\n") * len(columns) > 2 * len(text):
        return None  # rows so short that padding them all at once could fill the memory
    cell = rf'(?:"(?:[^"]|"")*"|[^"{separator}\r\n]*)' if dialect.quoted else r"[^\r\n]*"
    header = separator.join(map(str, range(len(columns))))
    content = f"{header}\n".encode() + text.encode()  # once: polars would encode a text again
    flawless = rf"\A(?:{cell}(?:[{separator}]{cell})*\r?\n)*\z"
    if not pl.Series([content]).cast(pl.String).str.contains(flawless)[0]:
        return None
    try:
        frame = pl.read_csv(
            content,
            separator=separator,
            quote_char='"' if dialect.quoted else None,
            infer_schema=False,
            empty_string_is_null=False,
        )
    except pl.exceptions.PolarsError:
        return None
    frame.columns = columns
    if len(text) > limits.CELL_CHARACTERS:
        longest = frame.select(pl.max_horizontal(pl.all().str.len_bytes().max())).item()
        if longest > limits.CELL_CHARACTERS:
            return None
    return frame.fill_null("") if any(column.has_nulls() for column in frame) else frame


def _sniff(text: str) -> Dialect:
    if declared := re.match(r"sep=([^\w\s\"])[\r\n]", text):
        return Dialect(declared[1])
    lines = list(islice(io.StringIO(text[:_SAMPLE_CHARACTERS], newline=""), grid.HEAD_ROWS))
    sample, top = "".join(lines), "".join(lines[:1])
    present = [separator for separator in _SEPARATORS if separator in top]
    if len(present) == 1 and f"{present[0]} " not in top and _is_regular(text, present[0]):
        return Dialect(present[0])

    import clevercsv  # slow to import, and a regular file does not need it

    found = clevercsv.Detector().detect(sample, delimiters=_SEPARATORS)
    separator = (found and found.delimiter) or ","
    padded = sample.count(separator) == sample.count(f"{separator} ") > 0
    if padded and not present and len({line.count(separator) for line in lines[1:][-9:]}) > 1:
        return Dialect(_NO_SEPARATOR)  # a single column of sentences
    # Scripts write TSV with no quoting at all, so there a quote may be just a character.
    quoted = separator != "\t" or '"' not in sample or bool(found and found.quotechar == '"')
    return Dialect(separator, quoted, padded)


def _is_regular(text: str, separator: str) -> bool:
    rows = csv.reader(io.StringIO(text, newline=""), delimiter=separator, strict=True)
    try:
        return len({len(row) for row in islice(rows, 20) if row}) == 1
    except csv.Error:
        return False


def _rows(lines: Iterable[str], dialect: Dialect, name: str, first: int = 1) -> Iterator[list[str]]:
    reader = csv.reader(
        lines,
        delimiter=dialect.separator,
        quoting=csv.QUOTE_MINIMAL if dialect.quoted else csv.QUOTE_NONE,
        skipinitialspace=dialect.padded,
        strict=True,
    )
    try:
        for row in reader:
            yield row
            first += 1
    except csv.Error as error:
        raise UserError(
            f"Row {first} of {name} cannot be read: a quote is out of place or never "
            f"closed, or a cell is longer than {limits.CELL_CHARACTERS:,} characters. Write a "
            'quote inside a quoted text twice (""), or save the file again from a spreadsheet.'
        ) from error
