"""Which column of an uploaded table holds what, and which file is whose."""

import re
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from bots.corpora.formats.cells import folded
from bots.sheets.sheet import Layout
from evalsite.errors import UserError
from evalsite.tables import Table, listed, name_key, shown

KEY = ("question id", "prompt id", "qid", "id", "key")
PROMPT = ("prompt", "prompt text", "question", "query", "instruction", "input", "user", "turns")
PROMPT_OTHERWISE = ["messages", "user message", "customer message", "user input", "message"]
PROMPT_OTHERWISE += ["text", "utterance", "source", "context"]
RESPONSE = ("response", "response text", "answer", "output", "reply", "completion", "choices")
BOT = ("bot", "bot name", "model", "model name", "model id", "system", "system name", "arm")
CONTEXT = ("earlier turns", "context", "history", "conversation")
REFERENCE = ["reference", "reference answer", "reference response", "gold", "ground truth"]
REFERENCE += ["gold answer", "expected", "expected answer", "expected output", "expected response"]
TAGS = ("tags", "tag", "category", "topic")
ASIDES = {"id", "note", "notes", "comment", "comments", "date", "time", "timestamp", "metadata"}
ASIDES |= {"winner", "score", "rating", "rater", "label", "index", "unnamed"}
PROMPT_WORDS = re.compile(r"(?i)(?<![a-z])(prompts?|questions?|sources?|src|inputs?|quer(y|ies))\b")
RESPONSE_WORDS = re.compile(r"(?i)(?<![a-z])(responses?|answers?|outputs?|repl(?:y|ies))(?![a-z])")
BOT_WORDS = re.compile(r"(?i)(?<![a-z])(bot|model|system|gpt)(?![a-z])")
NOT_PROSE = r"(?i)^\s*([-+\d.,:/%\s]*|[a-z]{1,3}[-_ ]?\d+|true|false)\s*$"
LABEL = r"^([A-Za-z0-9_./:-]*[A-Za-z0-9_-])?$"  # such as "easy", "fr" and "gpt-3.5"
LONGEST_BOT_NAME = 80


@dataclass(frozen=True)
class Roles:
    """`responses` maps a column to its bot, unless a `bot` column names one in each row."""

    prompt: str | None
    subject: str | None  # in Alpaca's layout, the input that an instruction is about
    key: str | None
    context: str | None
    reference: str | None
    tags: str | None
    bot: str | None
    responses: dict[str, str]
    notes: tuple[str, ...]


def stem(file: str) -> str:
    return Path(re.sub(r"(?i)\.(gz|bz2|xz)$", "", file)).stem


def bot_in_name(name: str) -> str:
    """The file eval_responses_cakechat is cakechat's, and the column "Llama answers" Llama's."""
    word = RESPONSE_WORDS.search(name)
    before, after = (name[: word.start()], name[word.end() :]) if word else ("", "")
    return after.strip(" _-.:") or before.strip(" _-.:") or name


def names_responses(name: str) -> bool:
    return bool(RESPONSE_WORDS.search(name))


def names_prompts(name: str) -> bool:
    return bool(PROMPT_WORDS.search(name.replace("_", " "))) and not names_responses(name)


def names_references(name: str) -> bool:
    return name_key(name).removesuffix("s").endswith(tuple(map(name_key, REFERENCE)))


def find_roles(table: Table, rows: pl.DataFrame, layout: Layout) -> Roles:
    free = list(table.columns)

    def take(*names: str) -> str | None:
        columns = (table.find(name, f"{name}s") for name in names)
        if column := next((column for column in columns if column in free), None):
            free.remove(column)
        return column

    chosen = [table.require(name) for name in layout.response_columns]
    prompt = take(table.require(layout.prompt_column)) if layout.prompt_column else None
    bot = take(table.require(layout.bot_column)) if layout.bot_column else None
    free[:] = [column for column in free if column not in chosen]
    prompt, key = prompt or take(*PROMPT), take(*KEY)
    response = chosen[0] if len(chosen) == 1 else None if chosen else take(*RESPONSE)
    if not (prompt or response or chosen) and _holds_answers(table):
        response = take("text", "result")
    bot = bot or (take(*BOT) if response else None)
    prompt = prompt or take(*PROMPT_OTHERWISE) or take(*filter(names_prompts, free))
    subject = take("input") if prompt and name_key(prompt) == "instruction" else None
    context, reference, tags = take(*CONTEXT), take(*REFERENCE), take(*TAGS)
    prose = [column for column in free if _is_prose(column, rows[column])]
    notes = []
    if not (prompt or response or (key and chosen)):
        prompt = take(_guess_prompt(table, prose))
        notes.append(f"The prompts were taken from the column {shown(str(prompt))}.")
    # Beside keyed responses, other text is about them, and not another bot's.
    others = [column for column in prose if prompt and column in free]
    answers = chosen or [column for column in table.columns if column in (response, *others)]
    if prompt and not bot and (bot := _column_of_bots(rows, prompt, free, answers)):
        notes.append(f"Each row was read as a response by the bot under {shown(bot)}.")
    if bot:
        answers = [response or _only_responses(table, bot, answers)]
    if ignored := [c for c in free if c not in answers and prompt and not bot]:
        notes.append(f"Left out the columns {listed(ignored, 8)}.")
    responses = _bots_of(answers, table.name, alone=answers == [response] and not chosen)
    return Roles(prompt, subject, key, context, reference, tags, bot, responses, tuple(notes))


def _column_of_bots(
    rows: pl.DataFrame, prompt: str, free: list[str], answers: list[str]
) -> str | None:
    """In a long table, the prompts come again for each of a column's few values."""
    asked = folded(rows[prompt]).str.replace_all(r"\s+", " ").alias("asked")
    prompts = asked.n_unique()
    for column in free:
        others = [answer for answer in answers if answer != column]
        if not (others and rows[column].str.len_chars().is_between(1, LONGEST_BOT_NAME).all()):
            continue
        names = folded(rows[column]).alias("names")
        count, met = names.n_unique(), pl.DataFrame([asked, names]).n_unique()
        crossed = count > 1 and 2 * met >= 3 * prompts and 4 * met > 3 * count * prompts
        if name_key(column) in map(name_key, BOT):
            few = count <= max(1, len(names) / 2)
            spoken = rows[column].str.contains("[.!?]$").sum() > len(names) / 2
            if not spoken and (crossed or (few and any(map(names_responses, others)))):
                return column
        # Numbers that no header explains are as likely to count samples.
        elif crossed and prompts > 1 and len(others) == 1 and names.str.contains(r"\pL").all():
            return column
    return None


def _only_responses(table: Table, bot: str, answers: list[str]) -> str:
    texts = [column for column in answers if column != bot]
    texts = list(filter(names_responses, texts)) or texts
    if len(texts) != 1:
        raise UserError(
            f"{table.name} names a bot in each row, under {shown(bot)}. Say which one of its "
            f"columns holds the responses: {listed(table.columns, 8)}."
        )
    return texts[0]


def _holds_answers(table: Table) -> bool:
    return bool(table.find("answer id", *BOT)) or names_responses(stem(table.name))


def _is_prose(column: str, cells: pl.Series) -> bool:
    aside = ASIDES & set(re.findall("[a-z]+", column.lower())) or name_key(column) == "systemprompt"
    labels = cells.str.contains(LABEL).all() and 3 * cells.n_unique() <= len(cells)
    return not (aside or labels or cells.str.contains(NOT_PROSE).all())


def _guess_prompt(table: Table, prose: list[str]) -> str:
    sentences = any(re.search(r"[.!?]$", column) for column in prose)
    if not prose or sentences or names_responses(prose[0]) or BOT_WORDS.search(prose[0]):
        raise UserError(
            f"{table.name} has no column of prompts: its first row is {listed(table.columns, 6)}. "
            'Begin it with a row of column names, such as "prompt", "Model A" and "Model B".'
        )
    return prose[0]


def _bots_of(columns: list[str], file: str, alone: bool) -> dict[str, str]:
    if alone:
        return {columns[0]: bot_in_name(stem(file))}
    names = {column: bot_in_name(column) for column in columns}
    # "Response A" says more than "A" does.
    telling = len(set(names.values())) == len(columns) and all(len(n) > 2 for n in names.values())
    return names if telling else {column: column for column in columns}
