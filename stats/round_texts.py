"""A round's prompts and responses, read from the database as they are asked for."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property

import polars as pl
from django.db.models import Q

from annotations.cases import arms_by_response_set, prompt_set_ids
from annotations.launching import workload_of
from annotations.models import Round, Task, Turn
from bots.models import Prompt, Response
from stats.queries import frame_of
from stats.study import TEXTS
from stats.texts import Texts, seen_only

BATCH_RESPONSES = 4000


def round_texts(round: Round) -> "RoundTexts":
    return _Transcripts(round) if round.is_live else _StoredTexts(round)


class RoundTexts(Texts):
    def __init__(self, round: Round) -> None:
        self.round = round

    @cached_property
    def arms(self) -> int:
        return self.round.arms.count()

    @cached_property
    def cases_per_prompt(self) -> int:
        """A prompt's cases lie side by side. Each conversation is a prompt of its own."""
        return 1 if self.round.is_live else workload_of(self.round, self.arms, 1).cases

    def __bool__(self) -> bool:
        return bool(self.round.case_count)

    def batches(self) -> Iterator[pl.DataFrame]:
        prompts = range(-(-self.round.case_count // max(self.cases_per_prompt, 1)))
        step = max(1, BATCH_RESPONSES // max(self.arms, 1))
        return (self.of(prompts[at : at + step]) for at in range(0, len(prompts) or 1, step))

    def seen(self, prompts: Sequence[int] | None = None) -> pl.DataFrame:
        """As `seen_only` gives them, without reading a word."""
        return TEXTS.to_frame()


class _StoredTexts(RoundTexts):
    """Response sets never change, so these fit ratings that were read at any other moment."""

    @cached_property
    def _bots(self) -> dict[int, int]:
        return arms_by_response_set(self.round)

    def of(self, prompts: Sequence[int]) -> pl.DataFrame:
        if (draws := self._draws(prompts)).is_empty():
            return TEXTS.to_frame()
        ids = draws["prompt_id"].to_list()
        asked = frame_of(
            Prompt.objects.filter(pk__in=ids), id=pl.Int64, text=pl.String, reference=pl.String
        ).rename({"id": "prompt_id", "text": "prompt_text"})
        rows = self._responses(Q(prompt__in=ids), text=pl.String).rename({"text": "response"})
        rows = rows.join(asked, on="prompt_id").join(draws, on="prompt_id")
        return rows.select(*TEXTS).cast(TEXTS).sort("prompt", "bot")

    def seen(self, prompts: Sequence[int] | None = None) -> pl.DataFrame:
        these = Q() if prompts is None else Q(prompt__in=list(self._draws(prompts)["prompt_id"]))
        if (rows := self._responses(these & Q(seen=True))).is_empty():
            return TEXTS.to_frame()
        return seen_only(rows.join(self._draws(prompts), on="prompt_id")).sort("prompt", "bot")

    def holding(self, words: str) -> pl.DataFrame:
        # SQLite, and PostgreSQL in the C locale, ignore the case of ASCII letters only.
        cases = "".join(f"(?:{re.escape(c.lower())}|{re.escape(c.upper())})" for c in words)
        match = Q(text__icontains=words) if words.isascii() else Q(text__regex=cases)
        prompts = Prompt.objects.filter(match, prompt_set__in=prompt_set_ids(self.round))
        rows = self._responses(match | Q(prompt__in=prompts))
        return rows.join(self._draws(), on="prompt_id").select("prompt", "bot")

    def earlier_turns(self, prompts: Sequence[int]) -> dict[int, list[str]]:
        cases = self.round.cases.filter(self._first_cases(prompts))
        return dict(cases.values_list("draw", "prompt__earlier_turns"))

    def _first_cases(self, prompts: Sequence[int]) -> Q:
        return Q(position__in=[prompt * self.cases_per_prompt for prompt in prompts])

    def _draws(self, prompts: Sequence[int] | None = None) -> pl.DataFrame:
        cases = self.round.cases.filter(Q() if prompts is None else self._first_cases(prompts))
        return (
            frame_of(cases, prompt_id=pl.Int64, draw=pl.Int64).rename({"draw": "prompt"}).unique()
        )

    def _responses(self, only: Q, **more: object) -> pl.DataFrame:
        found = Response.objects.filter(only, response_set__in=self._bots, sample=0)
        rows = frame_of(found, prompt_id=pl.Int64, response_set=pl.Int64, seen=pl.Boolean, **more)
        bot = pl.col("response_set").replace_strict(self._bots, return_dtype=pl.UInt16)
        return rows.with_columns(bot=bot)


class _Transcripts(RoundTexts):
    def of(self, prompts: Sequence[int]) -> pl.DataFrame:
        cases = self.round.cases.filter(position__in=list(prompts))
        turns = Turn.objects.filter(
            task__case__in=cases, task__state=Task.State.DONE, task__unblinded=False
        )
        lines: dict[tuple[int, int], list[str]] = defaultdict(list)
        for position, arms, message, replies in turns.values_list(
            "task__case__position", "task__case__arms", "message", "replies"
        ):
            for arm, reply in zip(bytes(arms), replies, strict=True):
                lines[position, arm] += [f"Rater: {message}", f"Bot: {reply}"]
        rows = [(*key, "Live chat", "", "\n".join(lines[key]), False) for key in sorted(lines)]
        return pl.DataFrame(rows, schema=TEXTS, orient="row")
