"""Which column says what: the user's word first, then the usual names."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property

import polars as pl

from evalsite.tables import Table, listed, name_key, shown
from stats.imports import labels, names
from stats.imports.cells import read_coded
from stats.imports.options import Layout, Options, Question

_SAMPLE_CELLS = 200_000


@dataclass(frozen=True)
class Columns:
    """The part that each column plays. `cells` hold the labels, or their counts."""

    layout: Layout = Layout.CRITERIA
    cells: tuple[str, ...] = ()
    prompt: str | None = None
    bots: tuple[str, ...] = ()  # left and right, for votes
    choices: tuple[str, ...] = ()  # the two bots of votes that have no columns for their sides
    item: tuple[str, ...] = ()
    rater: str | None = None
    criterion: str | None = None
    count: str | None = None  # how many ratings a row stands for
    total: str | None = None  # checks the counts beside it
    prompt_text: str | None = None
    responses: tuple[str, ...] = ()
    reference: str | None = None
    tag: str | None = None
    seconds: str | None = None
    grid_rows: Layout | None = None  # what the user said that a form's "[...]" stand for
    one_of_several: bool = False  # the only column of labels was picked from among criteria

    @property
    def used(self) -> list[str]:
        single = [self.prompt, self.rater, self.criterion, self.count, self.total]
        single += [self.prompt_text, self.reference, self.tag, self.seconds]
        every = [*single, *self.bots, *self.item, *self.responses, *self.cells]
        return list(dict.fromkeys(name for name in every if name))

    def others(self, names: Iterable[str]) -> list[str]:
        used = set(self.used)
        return [name for name in names if name not in used]

    @property
    def holds_votes(self) -> bool:
        return len(self.bots) == 2 or bool(self.choices)

    @property
    def identifies_items(self) -> bool:
        return bool(self.item or self.prompt or self.responses)


class Sample:
    """The top of a table, for telling what its columns hold."""

    def __init__(self, table: Table, ignored: list[str]) -> None:
        self.table = table
        self.columns = [name for name in table.columns if name not in ignored]
        self._usage: dict[str, Counter[str]] = {}

    @cached_property
    def rows(self) -> pl.DataFrame:
        return self.table.head(_SAMPLE_CELLS // len(self.table.columns) + 20)

    def usage(self, column: str) -> Counter[str]:
        if column not in self._usage:
            self._usage[column] = labels.usage(self.cells([column]))
        return self._usage[column]

    def cells(self, columns: Iterable[str]) -> Counter[str]:
        """How often each text stands in these columns, as it is written."""
        return Counter(cell for column in columns for cell in self.rows[column].to_list())

    def is_unique(self, column: str) -> bool:
        return self.usage(column).total() == len(self.usage(column)) > 0

    def never_repeats(self, column: str) -> bool:
        """In the whole file, where a second rater's rows may begin far below the sample."""
        return self.is_unique(column) and read_coded(self.table, [column])[column].is_unique().all()

    def holds_labels(self, column: str) -> bool:
        """Few different, short values. Free text and running numbers have neither."""
        counts = self.usage(column)
        if not counts:
            return names.is_quality(column)  # its labels may begin below the sample
        if any(key.startswith(("[", "{")) for key in counts):
            return False
        if labels.mostly_numbers(counts):
            return len(counts) <= 101 and not (len(counts) > 20 and self.is_unique(column))
        short = labels.mostly(counts, (key for key in counts if len(key) <= 40))
        return short and len(counts) <= min(30, 6 + counts.total() // 3)

    def free(self, columns: Columns) -> list[str]:
        return columns.others(self.columns)

    def ask(self, problem: str, advice: str, option: str) -> Question:
        return Question(f"{problem} Its columns are {listed(self.table.columns)}.", advice, option)


def named_by_user(table: Table, options: Options) -> tuple[Columns, Sample]:
    def find(option: str) -> tuple[str, ...]:
        given = getattr(options, option) or ()
        wanted = [given] if isinstance(given, str) else given
        for name in wanted:
            if not table.find(name):
                raise Sample(table, []).ask(
                    f"{table.name} has no column named {shown(name)}.",
                    f"Give --{option} one of them.",
                    option,
                )
        return tuple(dict.fromkeys(map(table.require, wanted)))

    raters, cells = find("rater"), find("label")
    columns = Columns(
        cells=tuple(dict.fromkeys((*cells, *raters))) if len(raters) > 1 else cells,
        prompt=next(iter(find("prompt")), None),
        bots=find("bot"),
        item=find("item"),
        rater=raters[0] if len(raters) == 1 else None,
        criterion=next(iter(find("criterion")), None),
    )
    if len(columns.bots) > 2:
        raise Question("Three or more columns name bots.", "Give --bot once, or twice.", "bot")
    parts = [columns.prompt, columns.rater, columns.criterion, *columns.bots, *columns.item]
    if twice := [name for name in parts if name in columns.cells]:
        raise Question(
            f"{shown(twice[0])} cannot both hold the labels and say what was rated, or by whom.",
            "Give --label another column.",
            "label",
        )
    return columns, Sample(table, list(find("ignore")))


def recognise(columns: Columns, sample: Sample) -> Columns:
    """Fills in, by their names, the columns that say what was rated and by whom."""
    # Mechanical Turk puts "Input." before the names of the columns that it was given.
    free = {name_key(n.removeprefix("Input.")): n for n in reversed(sample.free(columns))}

    def take(usual: tuple[str, ...]) -> str | None:
        found = next((key for key in map(name_key, usual) if key in free), None)
        return free.pop(found) if found else None

    def take_pair(pairs: tuple[tuple[str, str], ...]) -> tuple[str, ...]:
        found = next((pair for pair in pairs if all(name_key(n) in free for n in pair)), ())
        return tuple(free.pop(name_key(name)) for name in found)

    def take_text(usual: tuple[str, ...]) -> str | None:
        return take(tuple(n for n in usual if _is_text(sample, free.get(name_key(n)))))

    bots = columns.bots or take_pair(names.SIDES) or _some(take(names.BOT))
    prompt = columns.prompt or take(names.PROMPT)
    item = columns.item or _some(take(names.ITEM))
    rater = columns.rater or take(names.RATER) or take(names.PERSON)
    if not item and (row_id := take(names.ROW_ID)):
        # A row's own number would keep the ratings of one response apart.
        item = () if (rater or (prompt and bots)) and sample.never_repeats(row_id) else (row_id,)
    if not columns.item and (item or prompt):
        item += tuple(found for name in names.VERSION if (found := take((name,))))
    responses = (
        take_pair(names.SIDE_RESPONSES) if len(bots) == 2 else _some(take_text(names.RESPONSE))
    )
    return replace(
        columns,
        prompt=prompt,
        bots=bots,
        item=item,
        rater=rater,
        criterion=columns.criterion or take(names.CRITERION),
        prompt_text=take_text(names.PROMPT_TEXT) if prompt else None,
        responses=responses,
        reference=take(names.REFERENCE) if responses else None,
        tag=take(names.TAG) if bots and (prompt or item) else None,
        seconds=take(names.SECONDS) if rater else None,
    )


def _is_text(sample: Sample, column: str | None) -> bool:
    """A column called "answer" or "response" may as well hold the raters' labels."""
    return column is not None and not labels.are_graded(sample.usage(column))


def _some(name: str | None) -> tuple[str, ...]:
    return (name,) if name else ()
