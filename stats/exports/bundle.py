"""A study as one zip file of plain data, from which every figure can be made again."""

import io
import json
import zipfile
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

import polars as pl

from evalsite.tables import csv_chunks
from stats.exports.manifest import SCHEMAS, manifest_of
from stats.exports.parts import Parts
from stats.exports.ratings import tidy_frames
from stats.study import Study

MANIFEST = "study.json"
_README = """\
{simulated}To make every figure again:  evalsite analyze THIS_FILE.zip --out report.html

study.json    The rubric, bots, raters, plan, primary measure, how the round ended, the seed,
              and the versions of the software.
tables/       What the figures are computed from. Prompts and responses are in texts.jsonl.
              Bots, raters, criteria and labels are positions, from 0, in study.json's lists.
ratings.csv   The same ratings with names, for pandas, R or a spreadsheet. An empty label is
              "not applicable". A text that two bots gave has a row for each: leave out the
              rows marked "duplicate" for agreement, and those marked "excluded" throughout.
"""


def member_name(table: str) -> str:
    """Texts go in JSON Lines, which no spreadsheet will run."""
    numbers_only = all(dtype.is_numeric() for dtype in SCHEMAS[table].dtypes())
    return f"tables/{table}.{'csv' if numbers_only else 'jsonl'}"


def bundle_bytes(study: Study) -> bytes:
    return b"".join(bundle_chunks(study))


def bundle_chunks(study: Study | Parts) -> Iterator[bytes]:
    """Raters keep the study's names: use `with_pseudonyms` first where those may be real."""
    outlet = _Outlet()
    with zipfile.ZipFile(outlet, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as bundle:
        for name, chunks in _members(Parts.of(study)):
            with bundle.open(name, "w", force_zip64=True) as member:
                for chunk in chunks:
                    member.write(chunk)
                    yield outlet.drain()
    yield outlet.drain()


class _Outlet(io.RawIOBase):
    """A file that cannot seek, so that zipfile never goes back to what has been sent."""

    def __init__(self) -> None:
        self.written = bytearray()

    def write(self, data: Any) -> int:
        self.written += data
        return len(data)

    def drain(self) -> bytes:
        data, self.written = bytes(self.written), bytearray()
        return data


def _members(parts: Parts) -> Iterator[tuple[str, Iterable[bytes]]]:
    study = parts.outline
    simulated = "These ratings are simulated.\n\n" * study.simulated
    yield "README.txt", [_README.format(simulated=simulated).encode()]
    yield MANIFEST, [json.dumps(manifest_of(study), ensure_ascii=False, indent=2).encode()]
    for name in SCHEMAS:
        yield member_name(name), _written(member_name(name), parts.tables(name))
    yield "ratings.csv", csv_chunks(tidy_frames(parts, words=False))


def _written(member: str, tables: Iterable[pl.DataFrame]) -> Iterator[bytes]:
    for number, rows in enumerate(tables):
        as_csv = member.endswith(".csv")
        yield (
            rows.write_csv(include_header=not number) if as_csv else rows.write_ndjson()
        ).encode()


def with_pseudonyms(study: Study) -> Study:
    """For imported files, which may know raters by name or e-mail address."""
    pseudonyms = {rater: f"Rater {number}" for number, rater in enumerate(study.raters, 1)}
    excluded = tuple((pseudonyms[rater], reason) for rater, reason in study.excluded)
    return replace(study, raters=tuple(pseudonyms.values()), excluded=excluded)
