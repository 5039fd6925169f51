"""The tables of a round's study, for all of its cases or for a stretch of them."""

from functools import cached_property
from typing import Any

import numpy as np
import polars as pl
from django.db.models import Exists, F, Max, OuterRef, Q, TextField
from django.db.models.functions import Cast

from annotations.cases import prompt_set_ids
from annotations.models import Rater, Round, Task
from annotations.models.tasks import NOT_APPLICABLE, NOT_SHOWN
from bots.models import PromptSet
from stats import study
from stats.models import Judge
from stats.queries import frame_of, within

State = Task.State
_BATCH_LABELS = 100_000


class RoundTables:
    """Use it within one `moment`, so that its queries agree with one another."""

    def __init__(self, round: Round, arms: int) -> None:
        self.round = round
        self.columns = 1 if round.is_paired or round.is_live else arms  # the items of one case
        self.judge = Judge.objects.filter(round=round, complete=True).first()
        self.raters = frame_of(
            round.raters.order_by("pk"), id=pl.Int64, pseudonym=pl.String, exclusion=pl.String
        )

    @cached_property
    def positions(self) -> range:
        """Those of its cases, and those that only its judge was given."""
        last = self.judge.judgements.aggregate(n=Max("item", default=-1))["n"] if self.judge else -1
        return range(max(self.round.case_count, last // self.columns + 1))

    def read(self, positions: range) -> dict[str, Any]:
        """By the names of the study's fields. The stretch must not end within a prompt."""
        cases, tasks = self._cases(positions), self._tasks(positions)
        items, judgements = self._items(cases), self._judgements(positions)
        return {
            "ratings": self._ratings(tasks),
            "items": pl.concat([items, self._only_judged(judgements, items)], rechunk=True),
            "prompts": self._prompts(cases),
            "pace": tasks.select("rater", "seconds").cast(study.PACE),
            "judged": judgements.select(*study.JUDGED).cast(study.JUDGED),
        }

    def _cases(self, positions: range) -> pl.DataFrame:
        cases = self.round.cases.filter(within("position", positions)).order_by("position")
        return frame_of(
            cases.annotate(
                # No two conversations share a prompt, so each is its own.
                number=F("position" if self.round.is_live else "draw"),
                complete=Q(filled__gte=F("needed")),
                source=F("prompt__prompt_set"),
                place=F("prompt__position"),
                tags=Cast("prompt__tags", TextField()),
            ),
            **dict.fromkeys(("position", "number", "source", "place"), pl.Int64),
            arms=pl.Binary,
            twins=pl.Binary,
            complete=pl.Boolean,
            tags=pl.String,
        )

    def _tasks(self, positions: range) -> pl.DataFrame:
        """An excluded rater's tasks hold no places, but the report shows the result both ways."""
        excluded = Rater.objects.filter(pk=OuterRef("rater")).exclude(exclusion="")
        counted = Q(state=State.DONE) | Q(state=State.SPARE) & Exists(excluded)
        # By way of the cases, rows come in about the order in which they are stored.
        theirs = within("case__position", positions) & Q(case__round=self.round)
        tasks = frame_of(
            Task.objects.filter(theirs, counted, unblinded=False).annotate(
                position=F("case__position")
            ),
            position=pl.Int64,
            rater=pl.Int64,
            labels=pl.Binary,
            seconds=pl.Float32,
            **{"order": pl.Binary} if self.round.is_paired else {},
        )
        number = self.raters["id"].search_sorted(tasks["rater"])
        return tasks.with_columns(rater=number).sort("position", "rater")

    def _ratings(self, tasks: pl.DataFrame) -> pl.DataFrame:
        sides = {study.SWAPPED: pl.Boolean} if self.round.is_paired else {}
        step = max(1, _BATCH_LABELS // (self.columns * len(self.round.rubric.criteria)))
        parts = map(self._unpacked, tasks.iter_slices(step))
        return pl.concat([pl.DataFrame(schema={**study.RATINGS, **sides}), *parts], rechunk=True)

    def _unpacked(self, tasks: pl.DataFrame) -> pl.DataFrame:
        labels = _matrix(tasks["labels"]).reshape(tasks.height, self.columns, -1)
        task, row, criterion = np.nonzero(labels != NOT_SHOWN)
        ratings = pl.DataFrame(
            {
                "item": tasks["position"].to_numpy()[task] * self.columns + row,
                "rater": tasks["rater"].to_numpy()[task],
                "criterion": criterion,
                "label": pl.Series(labels[task, row, criterion]).replace(NOT_APPLICABLE, None),
            }
        ).cast(study.RATINGS)
        if self.round.is_paired:
            return ratings.with_columns(swapped=_matrix(tasks["order"])[task, 0] == 1)
        return ratings

    def _items(self, cases: pl.DataFrame) -> pl.DataFrame:
        if cases.is_empty():
            return study.ITEMS.to_frame()
        arms = _matrix(cases["arms"])
        position, prompt = cases["position"].to_numpy(), cases["number"].to_numpy()
        columns: dict[str, np.ndarray | None]
        if self.round.is_paired:
            columns = {"item": position, "prompt": prompt, "bot": arms[:, 0], "rival": arms[:, 1]}
        else:
            items = position[:, None] * self.columns + _matrix(cases["twins"])
            prompt = np.repeat(prompt, self.columns)
            columns = {"item": items.ravel(), "prompt": prompt, "bot": arms.ravel(), "rival": None}
        return pl.DataFrame(columns).cast(study.ITEMS)

    @cached_property
    def _set_names(self) -> dict[int, str]:
        sets = PromptSet.objects.filter(pk__in=prompt_set_ids(self.round))
        return dict(sets.values_list("pk", "name"))

    def _prompts(self, cases: pl.DataFrame) -> pl.DataFrame:
        """A prompt is named by its number in its set. With several sets, each is also a tag."""
        prompts = cases.group_by(prompt="number", maintain_order=True).agg(
            pl.first("source", "place", "tags"), pl.col("complete").all()
        )
        name = (pl.coalesce("place", "prompt") + 1).cast(pl.String)
        tags = pl.col("tags").fill_null("[]").str.json_decode(pl.List(pl.String))
        if len(self._set_names) > 1:
            source = pl.col("source").replace_strict(self._set_names, return_dtype=pl.String)
            name, tags = pl.format("{} {}", source, name), pl.concat_list(source, tags)
        return prompts.with_columns(name=name, tags=tags).select(*study.PROMPTS).cast(study.PROMPTS)

    def _judgements(self, positions: range) -> pl.DataFrame:
        numbers = dict.fromkeys(("item", "criterion", "label", "draw"), pl.Int64)
        columns: dict[str, Any] = {**numbers, "value": pl.Float64, "arms": pl.Binary}
        if self.judge is None:
            return pl.DataFrame(schema=columns)
        rows = self.judge.judgements.filter(within("item", positions, self.columns))
        return frame_of(rows.order_by("item", "criterion"), **columns)

    def _only_judged(self, judgements: pl.DataFrame, items: pl.DataFrame) -> pl.DataFrame:
        extra = judgements.unique("item", maintain_order=True).join(
            items.cast({"item": pl.Int64}), on="item", how="anti", maintain_order="left"
        )
        rows = [
            (item, draw, *pair)
            for item, draw, arms in extra.select("item", "draw", "arms").iter_rows()
            for pair in ([arms] if self.round.is_paired else [(arm, None) for arm in arms])
        ]
        return pl.DataFrame(rows, study.ITEMS, orient="row")


def _matrix(rows: pl.Series) -> np.ndarray:
    """Byte strings of one length, as a row each."""
    return np.frombuffer(b"".join(rows.to_list()), np.uint8).reshape(len(rows), -1)
