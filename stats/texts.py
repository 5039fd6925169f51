"""A study's prompts and responses, which far outweigh its ratings, a few at a time."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence

import polars as pl

from stats.study import TEXTS

TEXT_COLUMNS = ("prompt_text", "reference", "response")


class Texts(ABC):
    """Its frames have the columns of `stats.study.TEXTS`."""

    @abstractmethod
    def __bool__(self) -> bool: ...

    @abstractmethod
    def of(self, prompts: Sequence[int]) -> pl.DataFrame: ...

    @abstractmethod
    def batches(self) -> Iterator[pl.DataFrame]:
        """All of them, in order, in at least one frame."""

    def earlier_turns(self, prompts: Sequence[int]) -> dict[int, list[str]]:
        """What was said before each of these prompts, oldest first, where that is known."""
        return {}

    def holding(self, words: str) -> pl.DataFrame:
        """The `prompt` and `bot` of those whose prompt or response has these words, in any case."""
        found = pl.col("prompt_text", "response").str.contains(f"(?i){pl.escape_regex(words)}")
        return pl.concat(
            batch.filter(pl.any_horizontal(found)).select("prompt", "bot")
            for batch in self.batches()
        )


def seen_only(texts: pl.DataFrame) -> pl.DataFrame:
    """Which prompts a bot saw in training. Words are missing, not empty, so they get no metrics."""
    missing = dict.fromkeys(TEXT_COLUMNS, pl.lit(None, pl.String))
    return texts.filter("seen").with_columns(**missing).select(*TEXTS).cast(TEXTS)
