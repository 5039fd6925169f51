"""Reads one uploaded file: a table, or a text file with a line per prompt."""

import json
import re
from collections import defaultdict
from itertools import islice, repeat
from pathlib import Path
from typing import Any

import polars as pl

from bots.corpora.formats.cells import folded, plain
from bots.corpora.formats.messages import messages_of, spoken_turns
from bots.sheets import columns
from bots.sheets.sheet import MAX_CHARACTERS, MAX_RESPONSES, Layout, NewPrompt, Part
from evalsite.errors import UserError
from evalsite.tables import ROW, Table, clean_text, iter_lines, name_key, open_table, shown

FIRST_TURN_ONLY = "Only the first turn of each question is used, as later ones depend on the reply."


def is_lines(path: Path) -> bool:
    """Spreadsheets also save tables as .txt, with tabs between the column names."""
    if not re.search(r"(?i)\.(txt|text|out|hyp)(\.gz|\.bz2|\.xz)?$", path.name):
        return False
    names = next(iter_lines(path), "").split("\t")
    return len(names) == 1 or not any(columns.names_prompts(n) and len(n) < 20 for n in names)


def read_lines_part(path: Path, *, as_prompts: bool) -> Part:
    lines = [line.strip() for line in islice(iter_lines(path), MAX_RESPONSES + 1)]
    _check_count(path.name, len(lines))
    for number, line in enumerate(lines, 1):
        if len(line) > MAX_CHARACTERS:
            raise _too_long(f"Line {number:,} of {path.name}")
    if as_prompts:
        return Part(path.name, "text", [NewPrompt(line) for line in lines])
    bot = columns.bot_in_name(columns.stem(path.name))
    return Part(path.name, "position", [NewPrompt("")] * len(lines), {bot: dict(enumerate(lines))})


def read_table_part(path: Path, layout: Layout) -> Part:
    table = open_table(path)
    if len(table.columns) == 1 and table.unit == "Row" and _lacks_header(table):
        table = open_table(path, header=False)
    rows = _read_rows(table)
    roles = columns.find_roles(table, rows, layout)
    if roles.prompt and roles.subject:
        whole = pl.concat_str(roles.prompt, roles.subject, separator="\n\n")
        rows = rows.with_columns(whole.str.strip_chars())
    prompts = _prompts(table, rows, roles)
    notes = list(roles.notes)
    if roles.prompt and name_key(roles.prompt) == "turns":
        notes.append(FIRST_TURN_ONLY)
    if len(table.sheets) > 1:
        notes.append(f"Only the sheet {shown(str(table.sheet))} was read.")
    names = "text" if roles.prompt else "key" if roles.key else "position"
    return Part(table.name, names, prompts, _responses(table, rows, roles), tuple(notes))


def _lacks_header(table: Table) -> bool:
    known = (*columns.PROMPT, *columns.PROMPT_OTHERWISE, *columns.RESPONSE)
    return name_key(table.columns[0]).removesuffix("s") not in {
        name_key(name).removesuffix("s") for name in known
    }


def _read_rows(table: Table) -> pl.DataFrame:
    batches, count = [], 0
    for batch in table.batches():
        count += batch.height
        _check_count(table.name, count)
        longest = pl.max_horizontal(pl.exclude(ROW).str.len_chars())
        for row in batch.filter(longest > MAX_CHARACTERS)[ROW]:
            raise _too_long(f"{table.place(row)} of {table.name}")
        batches.append(batch)
    if not count:
        raise UserError(f"{table.name} has no prompts. Add rows below the column names.")
    unix = pl.exclude(ROW).str.replace_all("\r\n", "\n", literal=True).str.strip_chars()
    return pl.concat(batches).with_columns(unix)


def _check_count(file: str, rows: int) -> None:
    if rows > MAX_RESPONSES:
        raise UserError(f"{file} has more than {MAX_RESPONSES:,} rows. Upload a part of it.")


def _too_long(place: str) -> UserError:
    return UserError(f"{place} has a text of over {MAX_CHARACTERS:,} characters. Shorten it.")


def _prompts(table: Table, rows: pl.DataFrame, roles: columns.Roles) -> list[NewPrompt]:
    def cells(column: str | None) -> Any:
        return rows[column].to_list() if column else repeat("")

    keys = plain(rows[roles.key]).to_list() if roles.key else repeat("")
    nested = bool(roles.prompt) and name_key(str(roles.prompt)) in ("turns", "messages")
    each = [cells(c) for c in (ROW, roles.prompt, roles.context, roles.reference, roles.tags)]
    prompts = []
    for key, row, text, context, reference, tags in zip(keys, *each, strict=False):
        earlier = _turns(context, table, row) if context else ()
        if nested:
            text, earlier, reference = _unnest(
                text, reference, f"{table.place(row)} of {table.name}"
            )
        if roles.prompt and not text:
            raise UserError(
                f"{table.place(row)} of {table.name} has nothing under {shown(roles.prompt)}. "
                "Fill in the prompt, or remove the row."
            )
        prompts.append(NewPrompt(text, earlier, reference, _tags(tags) if tags else (), key))
    return prompts


def _json_list(cell: str) -> list[Any] | None:
    try:
        return json.loads(cell) if cell.startswith("[") else None
    except (ValueError, RecursionError):
        return None


def _texts(values: list[Any]) -> tuple[str, ...]:
    return tuple(text for value in values if (text := clean_text(str(value)).strip()))


def _turns(cell: str, table: Table, row: int) -> tuple[str, ...]:
    values = _json_list(cell)
    if values and messages_of(values):
        values = [text for _, text in spoken_turns(values, f"{table.place(row)} of {table.name}")]
    return _texts(cell.split("\n") if values is None else values)


def _tags(cell: str) -> tuple[str, ...]:
    values = _json_list(cell)
    return tuple(dict.fromkeys(_texts(re.split(r"[,;|\n]", cell) if values is None else values)))


def _unnest(cell: str, reference: str, place: str) -> tuple[str, tuple[str, ...], str]:
    """The prompt, earlier turns and reference in a list of chat messages or of a user's turns."""
    values = _json_list(cell)
    if values is None:
        return cell, (), reference
    if not messages_of(values):
        references = _json_list(reference) or [reference]
        return "".join(_texts(values[:1])), (), "".join(_texts(references[:1]))
    turns = spoken_turns(values, place)
    if turns and turns[-1][0] == "assistant":
        reference = turns.pop()[1]
    *earlier, text = [text for _, text in turns] or [""]
    return text, tuple(earlier), reference


def _responses(table: Table, rows: pl.DataFrame, roles: columns.Roles) -> dict[str, dict[int, str]]:
    found: dict[str, dict[int, str]] = defaultdict(dict)
    for column, bot in roles.responses.items():
        texts = rows[column].to_list()
        if name_key(column) == "choices":
            texts = list(map(_first_choice, texts))
        if not roles.bot:
            found[bot] = dict(enumerate(texts))
            continue
        names = rows.select(pl.col(roles.bot).first().over(folded(rows[roles.bot]))).to_series()
        for index, (name, text) in enumerate(zip(names, texts, strict=True)):
            if not name:
                raise UserError(
                    f"{table.place(rows[ROW][index])} of {table.name} has nothing under "
                    f"{shown(roles.bot)}. Say whose response it is, or remove the row."
                )
            found[name][index] = text
    return dict(found)


def _first_choice(cell: str) -> str:
    """FastChat keeps an answer as [{"turns": [first, second]}]."""
    match _json_list(cell):
        case [{"turns": [str(text), *_]}, *_]:
            return clean_text(text).strip()
    return cell
