"""XLSX, XLS and ODS workbooks."""

import json
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

from evalsite.errors import UserError
from evalsite.tables import limits
from evalsite.tables.delimited import Dialect, open_delimited
from evalsite.tables.table import Table, listed
from evalsite.tables.text import Source, open_bytes, shown, too_large

EVERY_SHEET = "*"  # those with the same columns, one below the other; no sheet can be so named
_PROGRAM = Path(__file__).with_name("sheet_to_csv.py")


def open_workbook(source: Source, name: str, header: bool, wanted: str | None) -> Table:
    with open_bytes(source, name) as file:
        content = file.read(limits.WORKBOOK_BYTES + 1)
    if len(content) > limits.WORKBOOK_BYTES:
        raise too_large(name, limits.WORKBOOK_BYTES)
    about, _, rows = _convert(content, name, wanted or "").partition(b"\n")
    sheet, sheets, alike = json.loads(about)
    stacked = wanted == EVERY_SHEET
    if wanted and sheet and not stacked and sheet.strip().casefold() != wanted.strip().casefold():
        raise UserError(f"{name} has no sheet named {shown(wanted)}. It has {listed(sheets)}.")
    table = open_delimited(rows, name, header, Dialect(","))
    table = replace(table, sheets=tuple(sheets), alike_sheets=tuple(alike) if alike[1:] else ())
    return replace(table, unit="Stacked row") if stacked else replace(table, sheet=sheet)


def _convert(content: bytes, name: str, wanted: str) -> bytes:
    arguments = [str(limits.WORKBOOK_MEMORY), json.dumps(wanted[:200])]
    try:
        return subprocess.run(
            [sys.executable, "-P", _PROGRAM, *arguments],
            input=content,
            capture_output=True,
            check=True,
            timeout=limits.WORKBOOK_SECONDS,
        ).stdout
    except subprocess.SubprocessError as error:
        raise UserError(
            f"{name} cannot be opened as a workbook: it is damaged, has a password, spans too "
            "many cells, or is an archive of several files. Save the sheet as CSV, or unpack it."
        ) from error
