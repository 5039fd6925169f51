"""What cleaning did to a corpus, in figures small enough to store beside it."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from bots.corpora.cleaning import WORD

MAX_BINS = 40
CHUNK = 100_000
EXAMPLES = 6
PAIRS = 3


@dataclass(frozen=True)
class Dropped:
    step: str
    pairs: int


@dataclass(frozen=True)
class Bin:
    """Texts of `low` to `high` words. The last bin has no upper end."""

    low: int
    high: int | None
    prompts: int
    responses: int


@dataclass(frozen=True)
class Words:
    distinct: int
    known: int
    unknown_share: float


@dataclass(frozen=True)
class Summary:
    found: int
    dropped: tuple[Dropped, ...]
    truncated: int
    splits: dict[str, int]
    histogram: tuple[Bin, ...]
    words: Words
    examples: tuple[tuple[str, str], ...]
    pairs: tuple[tuple[str, str], ...]
    notes: tuple[str, ...]


def length_histogram(prompts: pl.Series, responses: pl.Series) -> tuple[Bin, ...]:
    """Lengths before the limit applies. The longest 1% share a bin, to keep the rest readable."""
    top = int(pl.concat([prompts, responses]).quantile(0.99, "higher") or 1)
    width = -(-top // MAX_BINS)
    lows = list(range(1, top + width + 1, width))
    counts = [np.histogram(side.to_numpy(), [*lows, np.inf])[0] for side in (prompts, responses)]
    return tuple(
        Bin(low, None if low == lows[-1] else low + width - 1, int(in_prompts), int(in_responses))
        for low, in_prompts, in_responses in zip(lows, *counts, strict=True)
    )


def choose_examples(raw: pl.Series, cleaned: pl.Series) -> tuple[tuple[str, str], ...]:
    """Texts before and after cleaning: short ones, and first those where more than case changed."""
    rows = pl.int_range(len(raw), eager=True).sample(min(len(raw), 500), shuffle=True, seed=0)
    texts = pl.DataFrame({"before": raw.gather(rows), "after": cleaned.gather(rows)})
    before = pl.col("before").str.strip_chars()
    ranked = texts.filter(before.str.len_chars().is_between(1, 1000)).sort(
        before.str.len_chars() > 160,
        before.str.to_lowercase() == pl.col("after"),
        maintain_order=True,
    )
    return tuple(ranked.unique(maintain_order=True).head(EXAMPLES).iter_rows())


def first_pairs(pairs: pl.DataFrame) -> tuple[tuple[str, str], ...]:
    """Enough of them to see that the right columns were read, and the right way round."""
    return tuple(pairs.select(pl.all().str.head(600)).iter_rows())


def count_words(texts: pl.Series, min_count: int) -> Words:
    words = pl.col("word").str.extract_all(WORD).explode().drop_nulls()
    partial = [
        chunk.select(words).group_by("word").len()
        for chunk in texts.to_frame("word").iter_slices(CHUNK)
    ]
    counts = pl.concat(partial).group_by("word").sum()["len"]
    rare = counts.filter(counts < min_count)
    return Words(
        len(counts), len(counts) - len(rare), float(rare.sum()) / max(int(counts.sum()), 1)
    )
