"""What the header above a column of labels says: which item, bot and criterion it is for."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from stats.imports import names
from stats.imports.options import Layout

# Forms may repeat a question's title. Tables number the copies "(2)", and pandas ".1".
_GRID = re.compile(r"(.*?)\s*\[(.+)\]( \(\d+\)|\.\d+)?")
_BRACKETED = re.compile(r"(.*?)\s*\(([^()=\d][^()=]*)\)( \(\d+\))?")
_PARTS = re.compile(r" [-–—|] |: |[][()]")
_NUMBER = re.compile(r"(?i)^\d+\b|(?<![a-z])(q|question|prompt|item|reply|response)\W?\d+|\(\d+\)$")
_PAIR = re.compile(r"(?i)(.*?)\s*\(([^()]+?) vs\.? ([^()]+)\)(.*)")
_EITHER = re.compile(rf"[,:]? ?(?:{names.LETTERED_BOT.pattern})(?: or (?:\w+ )?[B2]\b)?")
MOST_CRITERIA = 12  # more than a rubric has
_TRIMMED = " _.-–:,()[]"


@dataclass(frozen=True)
class Header:
    item: str
    bot: str = ""
    criterion: str = ""
    rival: str = ""


def of_items(headers: Sequence[str], grid_rows: Layout | None = None) -> list[Header]:
    """For a form or matrix. `grid_rows` is what the user said that "[...]" stands for."""
    headers, bots = _as_grids(headers), _bot_pattern(headers)
    rows_are = grid_rows or _rows_are([grid[2] for grid in _grids(headers)])
    read = _with_criteria([_of_item(header, rows_are, bots) for header in headers])
    if len({header.bot.casefold() for header in read} - {""}) > 1:
        return read
    # With nothing to compare it to, "Response A" is only an item.
    return [Header(f"{h.item} {h.bot}".strip(), "", h.criterion) for h in read]


def of_votes(headers: Sequence[str], choices: Sequence[str], rows: Layout | None) -> list[Header]:
    """The bots are the two choices, unless each header names its own, as "Q1 (GRU vs LSTM)"."""
    pairs = [pair for header in headers if (pair := _PAIR.fullmatch(header))]
    if len(pairs) == len(headers):
        titles, sides = [pair[1] + pair[4] for pair in pairs], [pair.group(2, 3) for pair in pairs]
    else:
        titles, sides = list(headers), [tuple(choices)] * len(headers)
    # "Response A or Response B?" is part of the question, and names no bot that was rated.
    read = of_items([_EITHER.sub("", title) for title in titles], rows)
    return [Header(h.item, a, h.criterion, b) for h, (a, b) in zip(read, sides, strict=True)]


def are_criteria(headers: Sequence[str]) -> bool:
    """Whether a form's few questions each ask about another quality, and about no item or bot."""
    read = of_items(headers)
    qualities = sum(map(names.is_quality, headers))
    plain = not any(each.bot or each.criterion for each in read)
    one_grid = len({each.item for each in read}) == 1 and not any(each.bot for each in read)
    return one_grid or (plain and len(headers) < 2 * qualities <= 2 * MOST_CRITERIA)


def _with_criteria(read: list[Header]) -> list[Header]:
    """Words that recur are criteria, as in "Q1 Fluency" and "Q2 Fluency"."""
    numbers = [" ".join(found[0] for found in _NUMBER.finditer(each.item)) for each in read]
    rests = ["" if each.criterion else _NUMBER.sub("", each.item).strip(" _.-–:") for each in read]
    rests = ["" if _GRID.fullmatch(rest) else rest for rest in rests]  # its rows are items
    # Words that belong to one numbered question recur from bot to bot, and are its prompt.
    uses = {(rest, number or h.bot) for rest, number, h in zip(rests, numbers, read, strict=True)}
    times = Counter(rest for rest, _ in uses if rest)
    recurring = {rest: count for rest, count in times.items() if count > 1}
    # A prompt may recur too, once for each bot, but then many texts each recur a few times.
    few = 1 < len(recurring) <= min(MOST_CRITERIA, *recurring.values())
    few = few and 2 * sum(recurring.values()) > times.total()
    if not few and not any(map(names.is_quality, recurring)):
        return read
    return [
        Header(number, header.bot, rest) if times[rest] > 1 else header
        for header, number, rest in zip(read, numbers, rests, strict=True)
    ]


def _as_grids(headers: Sequence[str]) -> Sequence[str]:
    """Names that recur in round brackets, as in "Q1 Fluency (Ada)", are like a grid's rows."""
    found = [_BRACKETED.fullmatch(header) for header in headers]
    times = Counter(each[2] for each in found if each)
    if len(times) < 2 or min(times.values()) < 2 or 2 * times.total() <= len(headers):
        return headers
    pairs = {(_NUMBER.sub("", each[1]), each[2]) for each in found if each}
    if len({title for title, _ in pairs}) == len(pairs):
        return headers  # each explains its own title, as in "Fluency (grammar)"
    return [
        each.expand(r"\1 [\2]\3") if each else header
        for header, each in zip(headers, found, strict=True)
    ]


def _grids(headers: Sequence[str]) -> list[re.Match[str]]:
    return [found for header in headers if (found := _GRID.fullmatch(header))]


def _bot_pattern(headers: Sequence[str]) -> re.Pattern[str]:
    """Well-known names if most headers set one apart, as "Q1 - GPT-4" does, or else letters."""
    parts = Counter(part.strip() for header in headers for part in _PARTS.split(header))
    known = [
        p for p in parts if parts[p] > 1 and names.is_bot(p) and not names.LETTERED_BOT.match(p)
    ]
    if 2 * sum(parts[part] for part in known) <= len(headers):
        return names.LETTERED_BOT
    return re.compile("|".join(map(re.escape, sorted(known, key=len, reverse=True))))


def _rows_are(rows: Sequence[str]) -> Layout:
    if rows and all(map(names.is_bot, rows)):
        return Layout.BOTS
    if any(map(names.is_quality, rows)):
        return Layout.CRITERIA
    return Layout.BOTS if any(map(names.is_bot, rows)) else Layout.ITEMS


def _of_item(header: str, rows_are: Layout, bots: re.Pattern[str]) -> Header:
    grid = _GRID.fullmatch(header)
    if not grid:
        bot, rest = _split_bot(header, bots)
        return Header(rest, bot)
    question, row, copy = grid[1], grid[2], grid[3] or ""
    if rows_are is Layout.CRITERIA:
        bot, item = _split_bot(question, bots)
        return Header(item + copy, bot, row)
    if rows_are is Layout.BOTS:
        return Header(question + copy, row)
    if names.is_quality(question):
        number = " ".join(found[0] for found in _NUMBER.finditer(question))
        return Header(f"{number} {row}{copy}".strip(), "", _NUMBER.sub("", question).strip(" .:"))
    return Header(header)


def _split_bot(text: str, bots: re.Pattern[str]) -> tuple[str, str]:
    """A question's title may go on to quote the response, which must not tell items apart."""
    found = bots.search(text)
    if not found:
        return "", text
    before, after = text[: found.start()], text[found.end() :]
    if after.startswith(":") and before and not names.is_quality(after):
        after = "".join(re.findall(r" \(\d+\)$", after))
    if re.search(r"\b(is|was|does|did|of|find) $", before):
        return found[0], f"{before}the response{after}"
    return found[0], " ".join(f"{before} {after}".replace("( )", "").split()).strip(" _.-–:")


def of_bot(header: str) -> Header:
    """The bot and the criterion in "gpt4_fluency", or the bot alone in "GPT-4 score"."""
    words = re.split(r"(?<=[ _.:\[(-])", header)
    for place in (-1, 0) if len(words) > 1 else ():
        word = words[place].strip(_TRIMMED)
        is_criterion = names.is_quality(word) or names.may_fall(word)
        if is_criterion or names.is_label(word):
            bot = "".join(words[:-1] if place else words[1:]).strip(_TRIMMED)
            return Header("", bot or header, word if is_criterion else "")
    return Header("", header)


def unclear_grid_rows(headers: Sequence[str]) -> list[str]:
    """Rows that recur from grid to grid are bots or criteria, and their names may not say which."""
    rows = Counter(
        row
        for question, row, copy in (grid.groups() for grid in _grids(_as_grids(headers)))
        # One grid for each criterion has the items as its rows.
        if copy or _NUMBER.search(question) or not names.is_quality(question)
    )
    if _rows_are(list(rows)) is not Layout.ITEMS:
        return []
    return [row for row, times in rows.items() if times > 1 and not names.is_item(row)]


def are_grids(headers: Sequence[str]) -> bool:
    return 2 * len(_grids(_as_grids(headers))) > len(headers)
