"""A round's prompts and responses, read from the database as they are asked for."""

import math
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property

import polars as pl
from django.db.models import F, Q, QuerySet

from annotations.cases import arms_by_response_set, prompt_set_ids
from annotations.launching import workload_of
from annotations.models import Case, Round, Task, Turn
from bots.models import Prompt, Response
from stats.queries import frame_of, within
from stats.study import TEXTS
from stats.texts import Texts, seen_only

BATCH_RESPONSES = 4000
_DRAWS = {"prompt_id": pl.Int64, "draw": pl.Int64}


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
        return 1 if self.round.is_live else workload_of(self.round, self.arms, 1).cases or 1

    @property
    def prompts(self) -> range:
        return range(math.ceil(self.round.case_count / self.cases_per_prompt))

    def __bool__(self) -> bool:
        return bool(self.round.case_count)

    def batches(self) -> Iterator[pl.DataFrame]:
        prompts, step = self.prompts, max(1, BATCH_RESPONSES // max(self.arms, 1))
        return (self.of(prompts[at : at + step]) for at in range(0, len(prompts) or 1, step))

    def seen(self, prompts: range) -> pl.DataFrame:
        """As `seen_only` gives them, without reading a word."""
        return TEXTS.to_frame()

    def _cases(self, prompts: Sequence[int]) -> QuerySet[Case]:
        """Each prompt's first."""
        each = self.cases_per_prompt
        if not isinstance(prompts, range):
            return self.round.cases.filter(position__in=[prompt * each for prompt in prompts])
        cases = self.round.cases.filter(within("position", prompts, each))
        return cases if each == 1 else cases.filter(position=F("draw") * each)


class _StoredTexts(RoundTexts):
    """Response sets never change, so these fit ratings that were read at any other moment."""

    @cached_property
    def _bots(self) -> dict[int, int]:
        return arms_by_response_set(self.round)

    def of(self, prompts: Sequence[int]) -> pl.DataFrame:
        cases = self._cases(prompts)
        asked = frame_of(
            cases.annotate(prompt_text=F("prompt__text"), reference=F("prompt__reference")),
            **_DRAWS,
            prompt_text=pl.String,
            reference=pl.String,
        )
        rows = self._responses(Q(prompt__in=cases.values("prompt")), text=pl.String)
        rows = rows.join(asked, on="prompt_id").rename({"draw": "prompt", "text": "response"})
        return rows.select(*TEXTS).cast(TEXTS).sort("prompt", "bot")

    def seen(self, prompts: range) -> pl.DataFrame:
        if not self._any_seen:
            return TEXTS.to_frame()
        return seen_only(self._found(Q(seen=True), prompts)).sort("prompt", "bot")

    @cached_property
    def _any_seen(self) -> bool:
        return Response.objects.filter(response_set__in=self._bots, seen=True, sample=0).exists()

    def holding(self, words: str) -> pl.DataFrame:
        # SQLite, and PostgreSQL in the C locale, ignore the case of ASCII letters only.
        # A choice between two like letters would double the time of a near miss, for each letter.
        cases = "".join(
            f"(?:{'|'.join(map(re.escape, sorted({c.lower(), c.upper()})))})" for c in words
        )
        match = Q(text__icontains=words) if words.isascii() else Q(text__regex=cases)
        prompts = Prompt.objects.filter(match, prompt_set__in=prompt_set_ids(self.round))
        return self._found(match | Q(prompt__in=prompts), self.prompts).select("prompt", "bot")

    def earlier_turns(self, prompts: Sequence[int]) -> dict[int, list[str]]:
        return dict(self._cases(prompts).values_list("draw", "prompt__earlier_turns"))

    def _found(self, only: Q, prompts: range) -> pl.DataFrame:
        cases = self._cases(prompts)
        # For all prompts, reading the responses in their stored order is quicker than the index.
        only &= Q() if prompts == self.prompts else Q(prompt__in=cases.values("prompt"))
        rows = self._responses(only).join(frame_of(cases, **_DRAWS), on="prompt_id")
        return rows.rename({"draw": "prompt"})

    def _responses(self, only: Q, **more: object) -> pl.DataFrame:
        found = Response.objects.filter(only, response_set__in=self._bots, sample=0)
        rows = frame_of(found, prompt_id=pl.Int64, response_set=pl.Int64, seen=pl.Boolean, **more)
        bot = pl.col("response_set").replace_strict(self._bots, return_dtype=pl.UInt16)
        return rows.with_columns(bot=bot)


class _Transcripts(RoundTexts):
    def of(self, prompts: Sequence[int]) -> pl.DataFrame:
        turns = Turn.objects.filter(
            task__case__in=self._cases(prompts), task__state=Task.State.DONE, task__unblinded=False
        )
        lines: dict[tuple[int, int], list[str]] = defaultdict(list)
        for position, arms, message, replies in turns.values_list(
            "task__case__position", "task__case__arms", "message", "replies"
        ):
            for arm, reply in zip(bytes(arms), replies, strict=True):
                lines[position, arm] += [f"Rater: {message}", f"Bot: {reply}"]
        rows = [(*key, "Live chat", "", "\n".join(lines[key]), False) for key in sorted(lines)]
        return pl.DataFrame(rows, schema=TEXTS, orient="row")
