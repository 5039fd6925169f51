"""The rated responses behind a figure: chosen, put in order, and paged."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from evalsite.tables import clean_text
from stats.charts.figures import Focus
from stats.documents.sections.scores import OUTCOMES
from stats.methods.consensus import consensus
from stats.methods.grouping import count_table
from stats.study import VOTES, Criterion, Design, Study
from stats.texts import Texts

ORDERS = {
    "worst": "Worst first",
    "disputed": "Most disputed",
    "best": "Best first",
    "prompt": "By prompt",
}
_SORTS = {"worst": "quality", "best": "-quality", "disputed": "-dispute", "prompt": "prompt"}
_MOST_MARKS = 30
_LONGEST_NAME = 60


@dataclass(frozen=True)
class Side:
    bots: list[str]  # several, where they gave the same text
    text: str
    seen: bool


@dataclass(frozen=True)
class Mark:
    label: str
    rater: str
    tone: str  # a badge's class
    excluded: bool


@dataclass(frozen=True)
class Marks:
    criterion: str
    marks: list[Mark]
    more: int


@dataclass(frozen=True)
class Entry:
    name: str
    earlier_turns: list[str]
    prompt: str
    reference: str
    tags: list[str]
    sides: list[Side]
    ratings: list[Marks]

    @property
    def raters(self) -> list[str]:
        """In the order of the labels, if that is the same on every criterion."""
        orders = {tuple(mark.rater for mark in row.marks) for row in self.ratings}
        return list(filter(None, orders.pop())) if len(orders) == 1 else []


class Responses:
    """What Django's paginator needs of a list: a length, and slices."""

    def __init__(self, study: Study, texts: Texts, focus: Focus, search: str = "") -> None:
        self.study, self.texts, self.focus, self.search = study, texts, focus, search
        self.paired = study.design is Design.SIDE_BY_SIDE
        # Looking into one rater shows their ratings even if they are excluded.
        self.excluded = {name for name, _ in study.excluded}
        hidden = set() if focus.excluded == "yes" else self.excluded - {focus.rater}
        self.hidden = [number for number, name in enumerate(study.raters) if name in hidden]

    def __len__(self) -> int:
        return len(self._ordered)

    def __getitem__(self, places: slice) -> list[Entry]:
        wanted = self._ordered[places]
        chosen = pl.col("item").is_in(wanted.implode())
        items = self.study.items.filter(chosen).partition_by("item", as_dict=True)
        ratings = self._counted.filter(chosen).partition_by("item", as_dict=True)
        near = self.study.items.filter(chosen)["prompt"].drop_nulls().unique().to_list()
        about = self.study.prompts.filter(pl.col("prompt").is_in(near))
        prompts = about.rows_by_key("prompt", named=True, unique=True)
        texts = self.texts.of(near).rows_by_key(["prompt", "bot"], named=True, unique=True)
        for prompt, turns in self.texts.earlier_turns(near).items():
            prompts[prompt]["earlier_turns"] = turns
        return [self._entry(items[item,], ratings[item,], prompts, texts) for item in wanted]

    @cached_property
    def _counted(self) -> pl.DataFrame:
        return self.study.ratings.filter(~pl.col("rater").is_in(self.hidden).fill_null(False))

    @cached_property
    def _ordered(self) -> pl.Series:
        items = self._items().unique("item", keep="first", maintain_order=True)
        # A vote is turned around where the bot in focus is the item's rival.
        turned = pl.col("rival").eq_missing(self._bot(self.focus.bot)) & self.paired
        items = items.select("item", "prompt", turned=turned)
        if self.focus.rater:
            own = self._counted.filter(rater=_place(self.study.raters, self.focus.rater))
            items = items.join(own, "item", "semi")
        key = _SORTS.get(self.focus.order or self.usual_order, "prompt")
        column = -pl.col(key[1:]) if key.startswith("-") else pl.col(key)
        found = items.hstack(self._scores(items)).filter("kept")
        return found.sort(column, "prompt", "item", nulls_last=True)["item"]

    @property
    def usual_order(self) -> str:
        if self.focus.rival and not self.paired:
            return "prompt"
        ordered = any(criterion.ordered for criterion in self.study.criteria)
        return "worst" if (self.focus.bot if self.paired else ordered) else "disputed"

    def _bot(self, name: str) -> int:
        return _place(self.study.bots, name)

    def _items(self) -> pl.DataFrame:
        """The rows of the study's items that the bots, the tag and the texts allow."""
        focus, items, texts = self.focus, self.study.items, self.study.texts
        bots = [self._bot(name) for name in (focus.bot, focus.rival) if name]
        if self.paired:
            for bot in bots:
                items = items.filter((pl.col("bot") == bot) | (pl.col("rival") == bot))
        elif bots:
            items = items.filter(pl.col("bot").is_in(bots))
        if focus.tag:
            tagged = self.study.prompts.filter(pl.col("tags").list.contains(focus.tag))
            items = items.join(tagged, "prompt", "semi")
        if focus.seen:
            items = items.filter(_on_either_side(texts.filter("seen")) == (focus.seen == "yes"))
        if self.search:
            items = items.filter(_on_either_side(self.texts.holding(clean_text(self.search))))
        return items

    def _scores(self, items: pl.DataFrame) -> pl.DataFrame:
        """Per item, over the criteria in focus: how good, how disputed, and whether it is kept."""
        turned, kept = items["turned"].to_numpy()[:, None], np.zeros(len(items), bool)
        quality, dispute, criteria = np.zeros((3, len(items)))
        for criterion, table in self._label_tables(items["item"].to_numpy()):
            facing, given = np.where(turned, table[:, ::-1], table), table.sum(axis=1)
            shares = facing / np.maximum(given, 1)[:, None]
            places = np.linspace(0, 1, len(criterion.labels))
            spread = shares @ places**2 - (shares @ places) ** 2
            quality += shares @ places
            dispute += spread if criterion.ordered else (given > 0) - (shares**2).sum(axis=1)
            criteria += given > 0
            kept[given > 0] |= self._kept(criterion, table[given > 0], facing[given > 0])
        quality, dispute = (np.round(x / np.maximum(criteria, 1), 9) for x in (quality, dispute))
        return pl.DataFrame({"quality": quality, "dispute": dispute, "kept": kept})

    def _label_tables(self, items: np.ndarray) -> Iterator[tuple[Criterion, np.ndarray]]:
        """For each criterion in focus, a row of label counts per item."""
        rows = np.full(int(self.study.items["item"].to_numpy().max(initial=0)) + 1, len(items))
        rows[items] = np.arange(len(items))  # all other items share a last row
        ratings = self._counted.select("item", "criterion", "label").drop_nulls()
        for number, criterion in enumerate(self.study.criteria):
            if self.focus.criterion in ("", criterion.name):
                item, _, label = (each.to_numpy() for each in ratings.filter(criterion=number))
                table = count_table(rows[item], label, len(items) + 1, len(criterion.labels))
                yield criterion, table[:-1]

    def _kept(self, criterion: Criterion, table: np.ndarray, facing: np.ndarray) -> np.ndarray:
        kept = np.ones(len(table), bool)
        if label := self.focus.label:
            as_outcome = self.paired and label in OUTCOMES
            names, counts = (OUTCOMES, facing) if as_outcome else (criterion.labels, table)
            kept &= counts[:, names.index(label)] > 0 if label in names else False
        if label := self.focus.consensus:
            agreed, _ = consensus(table, criterion.ordered)
            kept &= agreed == _place(criterion.labels, label)
        return kept

    def _entry(
        self, rows: pl.DataFrame, ratings: pl.DataFrame, prompts: dict, texts: dict
    ) -> Entry:
        item, prompt, bot, rival = rows.select("item", "prompt", "bot", "rival").row(0)
        groups = [[bot], [rival]] if self.paired else [rows["bot"].to_list()]
        sides = [
            Side(
                [self.study.bots[each] for each in group],
                texts.get((prompt, group[0]), {}).get("response") or "",
                any(texts.get((prompt, each), {}).get("seen") for each in group),
            )
            for group in groups
            if group[0] is not None
        ]
        about, words = prompts.get(prompt, {}), texts.get((prompt, bot), {})
        noun = "Conversation" if self.study.live_chat else "Prompt"
        prompt_text, name = (words.get("prompt_text") or "").strip(), about.get("name") or ""
        # A file may name a prompt by its text.
        if len(name) > _LONGEST_NAME or name == prompt_text:
            prompt_text, name = prompt_text or name, ""
        return Entry(
            name=f"{noun} {name}" if name else "" if prompt_text else f"Item {item + 1}",
            earlier_turns=about.get("earlier_turns", []),
            prompt=prompt_text,
            reference=words.get("reference") or "",
            tags=about.get("tags") or [],
            sides=sides,
            ratings=list(self._marks(ratings, sides)),
        )

    def _marks(self, ratings: pl.DataFrame, sides: list[Side]) -> Iterator[Marks]:
        for (number,), given in ratings.sort("criterion", "rater").group_by(
            "criterion", maintain_order=True
        ):
            criterion = self.study.criteria[number]
            names = list(criterion.labels)
            if criterion.labels == VOTES and len(sides) == 2:
                names = [sides[1].bots[0], "tie", sides[0].bots[0]]
            marks = [
                Mark(
                    "not applicable" if label is None else names[label],
                    "" if rater is None else self.study.raters[rater],
                    self._tone(criterion, label),
                    rater is not None and self.study.raters[rater] in self.excluded,
                )
                for rater, label in given.select("rater", "label").head(_MOST_MARKS).iter_rows()
            ]
            yield Marks(criterion.name, marks, len(given) - len(marks))

    def _tone(self, criterion: Criterion, label: int | None) -> str:
        middle = (len(criterion.labels) - 1) / 2
        if label is None or label == middle or self.paired or not criterion.ordered:
            return ""
        return "accent" if label > middle else "warning"


def _place(names: tuple[str, ...], name: str) -> int:
    """An unknown name gets a place that nothing has."""
    return names.index(name) if name in names else len(names)


def _on_either_side(texts: pl.DataFrame) -> pl.Expr:
    def key(side: str) -> pl.Expr:
        return pl.col("prompt").cast(pl.Int64) * 2**16 + pl.col(side)

    keys = texts.select(key("bot")).to_series().implode()
    return key("bot").is_in(keys).fill_null(False) | key("rival").is_in(keys).fill_null(False)
