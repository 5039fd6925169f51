"""A study as a file of small parts, so that a reader needs only one of them in memory.

Each part is a study of its own, with all that is known about some of the prompts. The file is
a zip of Arrow tables. Imports are stored so, and a round is copied into one to be exported.
"""

import io
import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import IO, Any
from zipfile import ZipFile

import polars as pl

from stats.exports.manifest import SCHEMAS, manifest_of, study_without_tables, tables_of
from stats.study import TEXTS, Study
from stats.texts import Texts, seen_only

PART_ROWS = 20_000  # in all its tables, unless one prompt has more
_INDEX = "index.json"


@dataclass(frozen=True)
class Parts:
    outline: Study  # with empty tables
    archive: ZipFile
    text_spans: list[list[int]]  # each part's first and last prompt with texts, or neither

    @classmethod
    def read(cls, file: IO[bytes]) -> "Parts":
        archive = ZipFile(file)
        index = json.loads(archive.read(_INDEX))
        return cls(study_without_tables(index), archive, index["text_spans"])

    @classmethod
    def of(cls, study: "Study | Parts") -> "Parts":
        return study if isinstance(study, Parts) else cls.read(io.BytesIO(parts_bytes(study)))

    def __iter__(self) -> Iterator[Study]:
        for number in range(len(self.text_spans)):
            tables: dict[str, Any] = {name: self.table(name, number) for name in SCHEMAS}
            yield replace(self.outline, **tables)

    def table(self, name: str, number: int) -> pl.DataFrame:
        return pl.read_ipc(self.archive.read(_member(name, number)))

    def tables(self, name: str) -> Iterator[pl.DataFrame]:
        return (self.table(name, number) for number in range(len(self.text_spans)))

    def whole(self, *, texts: bool) -> Study:
        """Without `texts`, `Study.texts` says only which prompts a bot saw in training."""
        parts = {name: self.tables(name) for name in SCHEMAS}
        if not texts:
            parts["texts"] = (seen_only(part) for part in parts["texts"])
        tables: dict[str, Any] = {n: pl.concat(each, rechunk=True) for n, each in parts.items()}
        return replace(self.outline, **tables)


@dataclass(frozen=True)
class PartTexts(Texts):
    parts: Parts

    def __bool__(self) -> bool:
        return any(self.parts.text_spans)

    def of(self, prompts: Sequence[int]) -> pl.DataFrame:
        found = (
            self.parts.table("texts", number).filter(pl.col("prompt").is_in(prompts))
            for number, span in enumerate(self.parts.text_spans)
            if span and any(span[0] <= prompt <= span[1] for prompt in prompts)
        )
        return pl.concat([TEXTS.to_frame(), *found])

    def batches(self) -> Iterator[pl.DataFrame]:
        return self.parts.tables("texts")


def _member(table: str, number: int) -> str:
    return f"{number}/{table}.arrow"


def write_parts(file: IO[bytes], parts: Iterable[Study]) -> None:
    """There is at least one part, and they differ in nothing but their tables."""
    spans = []
    with ZipFile(file, "w") as archive:
        for number, part in enumerate(parts):
            for name, table in tables_of(part).items():
                content = table.write_ipc(None, compression="lz4")
                archive.writestr(_member(name, number), content.getvalue())
            prompts = part.texts["prompt"].drop_nulls()
            spans.append([prompts.min(), prompts.max()] if len(prompts) else [])
        archive.writestr(_INDEX, json.dumps(manifest_of(part) | {"text_spans": spans}))


def parts_bytes(study: Study) -> bytes:
    write_parts(file := io.BytesIO(), _split(study))
    return file.getvalue()


def _split(study: Study) -> Iterator[Study]:
    """Within a part, rows keep their order."""
    tables = tables_of(study)
    keys = {name: _keys(table, tables["items"]) for name, table in tables.items()}
    starts = pl.concat(keys.values()).sort().gather_every(PART_ROWS).unique(maintain_order=True)
    groups = {
        name: table.with_columns(part=starts.search_sorted(keys[name], "right")).partition_by(
            "part", as_dict=True, include_key=False
        )
        for name, table in tables.items()
    }
    for number in range(1, max(len(starts), 1) + 1):
        own: dict[str, Any] = {n: groups[n].get((number,), tables[n].clear()) for n in tables}
        yield replace(study, **own)


def _keys(table: pl.DataFrame, items: pl.DataFrame) -> pl.Series:
    """Rows that belong together get one number: their prompt's, or else one for their item."""
    prompt = pl.col("prompt").cast(pl.Int64)
    if "item" in table.columns:
        firsts = items.unique("item", keep="first").select("item", "prompt")
        table = table.select("item").join(firsts, "item", "left", maintain_order="left")
        key = prompt.fill_null(pl.col("item").cast(pl.Int64) + 2**32)
    else:
        key = prompt.fill_null(0) if "prompt" in table.columns else pl.int_range(pl.len())
    return table.select(key=key).to_series()
