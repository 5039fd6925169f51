"""Any table with a column of prompts and a column of responses."""

import re
from collections.abc import Sequence
from pathlib import Path

import polars as pl

from bots.corpora.choices import Choices
from bots.corpora.dialogues import Dialogues, combine, from_exchanges
from evalsite.errors import UserError
from evalsite.tables import Table, listed, name_key, open_table, shown

PROMPTS = ("prompt", "question", "query", "instruction", "input")
RESPONSES = ("response", "answer", "reply", "output", "completion")
# A header with one of these words may as well stand over people's names, so its cells count too.
PROMPT_WORDS = {*PROMPTS, "customer", "user", "source", "request", "description", "message"}
RESPONSE_WORDS = {*RESPONSES, "agent", "assistant", "target", "bot", "resolution", "solution"}
HEADING_WORDS = {*PROMPT_WORDS, *RESPONSE_WORDS, "text", "utterance", "context", "column"}
SAMPLE = 200


def names_its_responses(table: Table) -> bool:
    return bool(_named(table, RESPONSES))


def read(paths: Sequence[Path], choices: Choices) -> Dialogues:
    return combine(_read_file(path, choices) for path in paths)


def _read_file(path: Path, choices: Choices) -> Dialogues:
    table, notes = open_table(path, header=choices.header is not False), []
    unsure = choices.header is None and not (choices.prompt_column or choices.response_column)
    pair = table.unit == "Row" and len(table.columns) == 2
    if unsure and pair and not _are_headings(table.columns):
        table = open_table(path, header=False)
        notes.append(f"{path.name}: the first row was read as a pair, not as column names.")
    prompt, response = _choose_columns(table, choices)
    # In Alpaca's layout, an instruction is about its input.
    about = table.find("input") if name_key(prompt) == "instruction" else None
    asked = [prompt, about] if about and about != response else [prompt]
    if len(table.columns) > 2:
        notes.append(f"Prompts are in {listed(asked)}, and responses in {shown(response)}.")
    sides = pl.concat_str(asked, separator="\n\n"), pl.col(response)
    exchanges = pl.concat_list(side.str.strip_chars() for side in sides)
    return from_exchanges(table.read([*asked, response]).select(exchanges).to_series(), notes)


def _are_headings(names: Sequence[str]) -> bool:
    if [name.lower() for name in names] == ["q", "a"]:
        return True
    short = all(len(name.split()) <= 3 and not re.search("[.!?]", name) for name in names)
    return short and bool(_words(" ".join(names)) & HEADING_WORDS)


def _words(header: str) -> set[str]:
    return {word.rstrip("s") for word in re.findall("[a-z]+", header.lower())}


def _choose_columns(table: Table, choices: Choices) -> tuple[str, str]:
    sample = table.head(SAMPLE)
    letters = {column: sample[column].str.count_matches(r"\pL").sum() for column in table.columns}
    prompt, response = (
        table.require(chosen) if chosen else _named(table, names)
        for chosen, names in [
            (choices.prompt_column, PROMPTS),
            (choices.response_column, RESPONSES),
        ]
    )
    free = [column for column in table.columns if column not in (prompt, response)]

    def guess(words: set[str]) -> str | None:
        hinted = [column for column in free if _words(column) & words and letters[column]]
        if column := max(hinted, key=letters.__getitem__, default=None):
            free.remove(column)
        return column

    def last_resort() -> str | None:
        return free.pop(0) if len(table.columns) == 2 and free and letters[free[0]] else None

    known = {prompt, response}
    response, prompt = response or guess(RESPONSE_WORDS), prompt or guess(PROMPT_WORDS)
    prompt, response = prompt or last_resort(), response or last_resort()
    unused = max((letters[column] for column in free), default=0)
    outweighed = any(3 * letters[side] < unused for side in {prompt, response} - known if side)
    if not prompt or not response or prompt == response or outweighed:
        raise UserError(
            f"{table.name} is in no known corpus format. Its columns are "
            f"{listed(table.columns, 8)}. Say which hold the prompts and the responses or, in a "
            "log with a row per message, the speaker and the text."
        )
    return prompt, response


def _named(table: Table, names: Sequence[str]) -> str | None:
    return table.find(*names, *(f"{name}s" for name in names))
