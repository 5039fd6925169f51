"""The report for a terminal: its main tables and the paragraph for a paper."""

import textwrap
from collections.abc import Iterator

from rich.cells import cell_len

from stats.charts.markup import printable
from stats.documents.blocks import Section, Table, Text
from stats.documents.compose import compose
from stats.report.results import Report

_WIDTH = 100
_ROWS = 30


def as_text(report: Report) -> str:
    document = compose(report)
    facts = (
        f"{fact.name}: {fact.value}" + f" ({fact.detail})" * bool(fact.detail)
        for fact in document.facts
    )
    parts = [_underlined(document.caption(document.title), "="), _wrapped(" · ".join(facts))]
    for section in document.sections:
        if section.key != "datasheet" and (blocks := list(_blocks(section))):
            parts += [_underlined(section.title, "-"), *blocks]
    return "\n\n".join(parts) + "\n"


def _blocks(section: Section) -> Iterator[str]:
    if section.key == "verdict":
        # On one line, so that a script can search for it.
        yield printable(section.lead)
    if section.key == "methods":
        yield section.lead
    for block in section.shown:
        if isinstance(block, Text):
            yield _wrapped(block.text)
        elif isinstance(block, Table) and not block.detail:
            yield _table(block, titled=block.title != section.title)


def _table(table: Table, titled: bool) -> str:
    cells, note = table.printed(_ROWS)
    rows = [[printable(text) for text in row] for row in (cells.header, *cells.texts)]
    widths = [max(map(cell_len, column)) for column in zip(*rows, strict=True)]

    def line(row: list[str]) -> str:
        padded = []
        for text, width, numeric in zip(row, widths, cells.numeric, strict=True):
            gap = " " * (width - cell_len(text))
            padded.append(gap + text if numeric else text + gap)
        return ("  " + "  ".join(padded)).rstrip()

    lines = [printable(table.title)] * titled + [*map(line, rows), _wrapped(note, "  ")]
    return "\n".join(filter(None, lines))


def _wrapped(text: str, indent: str = "") -> str:
    return textwrap.fill(printable(text), _WIDTH, initial_indent=indent, subsequent_indent=indent)


def _underlined(title: str, mark: str) -> str:
    title = printable(title)
    return f"{title}\n{mark * min(cell_len(title), _WIDTH)}"
