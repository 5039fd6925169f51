"""Scores from a judge elsewhere: the blank sheet to fill in, and the reader of a filled one."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

import polars as pl

from annotations.cases import Slot, prompt_set_ids, shuffled_prompt_ids, slots
from annotations.launching import workload
from annotations.models import Round
from bots.models import Prompt
from evalsite.errors import UserError
from evalsite.tables import ROW, Table, csv_chunks, listed, name_key, shown
from stats.imports import names
from stats.imports.labels import label_key, mostly_numbers, number_in, unknown_label, usage
from stats.imports.votes import vote_words
from stats.judging.subjects import Subject, most_judgements, subjects, widened
from stats.models import Judge, Judgement
from stats.study import VOTES

BATCH_ROWS = 10_000
PROMPT_ID = ("prompt_id", "question_id", "id")
Key = tuple[int, bytes]  # a prompt's id, and an arm or a pair of arms
Outcome = tuple[int | None, float | None]  # a label, or a value
Cells = dict[Key, tuple[int, str, bool]]  # the row, the cell, and whether the pair is turned


@dataclass(frozen=True)
class Columns:
    prompt: str
    bots: tuple[str, ...]
    criterion: str | None
    scores: dict[str, int]  # each column of scores, with its criterion unless a column names that


def blank_sheet(round: Round) -> Iterator[bytes]:
    """It holds no responses, so it unmasks nothing."""
    criteria = [criterion.name for criterion in round.rubric.criteria]
    most_judgements(round, None, 1)
    arms = list(round.arms.values_list("name", flat=True))
    header = ["prompt_id", "prompt", *(["left", "right"] if round.is_paired else ["bot"])]
    header += [
        f"{name} score" if name_key(name) in map(name_key, header) else name for name in criteria
    ]
    cases = sorted(slots(widened(round, None), len(arms)), key=lambda slot: slot[1:])

    def frame(batch: list[Slot]) -> pl.DataFrame:
        prompts = _prompt_names(round, pk__range=(batch[0].prompt_id, batch[-1].prompt_id))
        rows = [
            [*prompts[slot.prompt_id or 0], *(arms[arm] for arm in givers), *[""] * len(criteria)]
            for slot in batch
            for givers in ([slot.arms] if round.is_paired else zip(slot.arms))
        ]
        return pl.DataFrame(rows, header, orient="row")

    step = 1 + BATCH_ROWS // len(arms)
    return csv_chunks(frame(cases[start : start + step]) for start in range(0, len(cases), step))


def find_columns(table: Table, round: Round) -> Columns:
    prompt = table.find(*PROMPT_ID) or table.require("prompt", *names.PROMPT_TEXT)
    if round.is_paired:
        sides = next(
            (pair for pair in names.SIDES if all(map(table.find, pair))), ("left", "right")
        )
        bots = tuple(map(table.require, sides))
    else:
        bots = (table.require("bot", *names.BOT),)
    criteria = [criterion.name for criterion in round.rubric.criteria]
    named = {table.find(f"{name} score", name): at for at, name in enumerate(criteria)}
    if scores := {name: at for name, at in named.items() if name and name not in (prompt, *bots)}:
        return Columns(prompt, bots, None, scores)
    score = table.require("label", "score", "winner", *names.LABEL)
    primary = criteria.index(round.primary_criterion)
    return Columns(prompt, bots, table.find(*names.CRITERION), {score: primary})


def read_scores(table: Table, judge: Judge) -> tuple[list[Judgement], int]:
    """The judgements, and the number of prompts that they cover."""
    round = judge.round
    cells = _cells(table, round, find_columns(table, round))
    if not (cells := {at: own for at, own in cells.items() if any(t for _, t, _ in own.values())}):
        raise UserError(f"{table.name} has no scores. Fill them in, and upload it again.")
    draws = {prompt: draw for draw, prompt in enumerate(shuffled_prompt_ids(round))}
    last = max(draws[prompt] for own in cells.values() for prompt, _ in own)
    prompts = max(last + 1, workload(round).prompts)
    most_judgements(round, prompts, len(cells))
    every, found = list(subjects(round, prompts)), []
    for at, own in cells.items():
        outcomes = _outcomes(table, round, at, own)
        _require_all(table, round, at, [k for s in every for k in _keys(round, s) if k not in own])
        for subject in every:
            label, value = outcomes[_keys(round, subject)[0]]
            found.append(subject.judgement(judge, at, label=label, value=value))
    return found, prompts


def _keys(round: Round, subject: Subject) -> list[Key]:
    givers = [subject.arms] if round.is_paired else [bytes([arm]) for arm in subject.arms]
    return [(subject.prompt_id, arms) for arms in givers]


def _prompt_names(round: Round, **only: object) -> dict[int, tuple[str, str]]:
    """Each prompt's id in its own file, or else its number; and its text."""
    sets = prompt_set_ids(round)
    rows = Prompt.objects.filter(prompt_set__in=sets, **only).values_list(
        "pk", "prompt_set__name", "key", "position", "text"
    )
    return {
        pk: (f"{source} " * (len(sets) > 1) + (key or str(position + 1)), text)
        for pk, source, key, position, text in rows.iterator()
    }


class _Names:
    """Finds things by name as it is written, or else in any case and spacing."""

    def __init__(self, what: str, advice: str, named: list[tuple[str, int]]) -> None:
        self.what, self.advice = what, advice
        self.exact: dict[str, set[int]] = defaultdict(set)
        self.loose: dict[str, set[int]] = defaultdict(set)
        for name, number in named:
            self.exact[name.strip()].add(number)
            self.loose[label_key(name)].add(number)

    def find(self, text: str, place: str) -> int:
        found = self.exact.get(text.strip()) or self.loose.get(label_key(text)) or set()
        if len(found) != 1:
            fault = "could be more than one" if found else "is not a"
            raise UserError(
                f"{place}: {shown(text)} {fault} {self.what} of the round. {self.advice}"
            )
        return min(found)


def _among(what: str, known: list[str]) -> _Names:
    return _Names(what, f"Use one of {listed(known)}.", [(n, at) for at, n in enumerate(known)])


def _cells(table: Table, round: Round, columns: Columns) -> dict[int, Cells]:
    """By criterion."""
    by_id = name_key(columns.prompt) in map(name_key, PROMPT_ID)
    named = [(own[0 if by_id else 1], pk) for pk, own in _prompt_names(round).items()]
    prompts = _Names("prompt", "Use a prompt_id column, as the blank sheet does.", named)
    arms = _among("bot", list(round.arms.values_list("name", flat=True)))
    criteria = _among("criterion", [criterion.name for criterion in round.rubric.criteria])
    wanted = [columns.prompt, *columns.bots, *filter(None, [columns.criterion]), *columns.scores]
    cells: dict[int, Cells] = defaultdict(dict)
    for row in table.read(wanted).iter_rows(named=True):
        place = table.place(row[ROW])
        sides = [arms.find(row[column], place) for column in columns.bots]
        key = (prompts.find(row[columns.prompt], place), bytes(sorted(sides)))
        for column, at in columns.scores.items():
            at = criteria.find(row[columns.criterion], place) if columns.criterion else at
            if key in cells[at]:
                earlier = table.place(cells[at][key][0]).lower()
                raise UserError(f"{place} scores the same response as {earlier}. Keep one of them.")
            cells[at][key] = (row[ROW], row[column].strip(), sides != sorted(sides))
    return cells


def _outcomes(table: Table, round: Round, at: int, cells: Cells) -> dict[Key, Outcome]:
    """A criterion's cells are the rubric's labels, or else numbers on a scale of their own."""
    criterion = round.rubric.criteria[at]
    known = VOTES if round.is_paired else tuple(label.name for label in criterion.labels)
    labels = {label_key(name): index for index, name in enumerate(known)}
    if round.is_paired:
        labels = {word: VOTES.index(vote) for word, vote in vote_words().items()}
    used = usage(Counter(text for _, text, _ in cells.values()))
    # Which side 1 and 2 stand for cannot be known, so votes must be words.
    numeric = not round.is_paired and mostly_numbers(used) and not used.keys() <= labels.keys()
    outcomes: dict[Key, Outcome] = {}
    for key, (row, text, turned) in cells.items():
        if label_key(text) not in used:
            outcomes[key] = (None, None)
        elif numeric and (value := number_in(text)) is not None:
            outcomes[key] = (None, value)
        elif numeric:
            raise UserError(f"{table.place(row)}: {shown(text)} is not a number, as the rest are.")
        elif (label := labels.get(label_key(text))) is not None:
            outcomes[key] = (2 - label if turned else label, None)
        else:
            raise unknown_label(table.place(row), text, criterion.name, known)
    return outcomes


def _require_all(table: Table, round: Round, at: int, missing: list[Key]) -> None:
    if not missing:
        return
    prompt, givers = missing[0]
    arms = list(round.arms.values_list("name", flat=True))
    raise UserError(
        f"{table.name} lacks {len(missing):,} of the rows for "
        f"{shown(round.rubric.criteria[at].name)}, such as {listed([arms[arm] for arm in givers])} "
        f"on prompt {shown(_prompt_names(round)[prompt][0])}. Scores for a chosen part would bias "
        "the estimate, so list every response, with an empty cell where there is no score."
    )
