"""Runs of tokens in many texts at once, which is far quicker than a dictionary for each text.

An n-gram is known by a 52-bit hash or longer. Two in one text share it about once in 10^10 texts.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, count

import numpy as np

from stats.methods.results import Ints

_TEXT_BITS = 12  # of a key, for the number of its text within a batch
_BATCH_TOKENS = 100_000
_ODD = np.uint64(0x9E3779B97F4A7C15)


class Vocabulary(defaultdict[str, int]):
    """Gives each new token the next number."""

    def __init__(self) -> None:
        super().__init__(count().__next__)

    def numbered(self, tokens: Iterable[str]) -> tuple[int, ...]:
        return tuple(map(self.__getitem__, tokens))


@dataclass(frozen=True)
class Texts:
    tokens: Ints  # of one text after another
    lengths: Ints

    @classmethod
    def of_numbers(cls, texts: Sequence[Sequence[int]]) -> "Texts":
        return cls(np.fromiter(chain.from_iterable(texts), np.uint32), _lengths(texts))

    @classmethod
    def of_characters(cls, texts: Sequence[str]) -> "Texts":
        content = "".join(texts).encode("utf-32-le", "surrogatepass")
        return cls(np.frombuffer(content, np.uint32), _lengths(texts))

    def totals(self, orders: int) -> Ints:
        """How many n-grams each text has, with a column for each n from 1."""
        return np.maximum(self.lengths[:, None] - np.arange(orders), 0)

    def grams(self, orders: int) -> Iterator[tuple[Ints, Ints]]:
        """For each n from 1: every n-gram's hash, and the number of its text."""
        text = np.repeat(np.arange(len(self.lengths), dtype=np.uint32), self.lengths)
        hashes = np.zeros(len(text), np.uint64)
        for extra in range(orders):
            size = max(len(text) - extra, 0)
            hashes = (hashes[:size] + self.tokens[extra:] + np.uint64(1)) * _ODD
            hashes = (hashes ^ hashes >> np.uint64(32)) * _ODD
            inside = text[:size] == text[extra:]
            yield hashes[inside], text[:size][inside]


def _lengths(texts: Sequence[Sequence[object]]) -> Ints:
    return np.fromiter(map(len, texts), np.int64, len(texts))


def batches(texts: Sequence[Sequence[Sequence[object]]]) -> Iterator[slice]:
    """Parts of several equally long lists of texts, small enough for the functions below."""
    sizes = np.max([_lengths(own) for own in texts], axis=0) + _BATCH_TOKENS // 2**_TEXT_BITS + 1
    starts = np.unique((sizes.cumsum() - sizes) // _BATCH_TOKENS, return_index=True)[1].tolist()
    return map(slice, starts, [*starts[1:], len(sizes)])


def tallies(texts: Texts, orders: int) -> list[tuple[Ints, Ints]]:
    """For each n: a sorted key for each different n-gram of each text, and how often it occurs."""
    return [
        np.unique(
            text.astype(np.uint64) << 64 - _TEXT_BITS | hashes >> _TEXT_BITS, return_counts=True
        )
        for hashes, text in texts.grams(orders)
    ]


def text_of(keys: Ints) -> Ints:
    return (keys >> 64 - _TEXT_BITS).astype(np.intp)


def gram_of(keys: Ints) -> Ints:
    return keys << _TEXT_BITS


def matches(texts: Texts, references: list[tuple[Ints, Ints]]) -> Ints:
    """The n-grams that each text shares with its reference, each at most as often as it has it."""
    found = np.zeros((len(texts.lengths), len(references)), dtype=np.int64)
    for order, (keys, times) in enumerate(tallies(texts, len(references))):
        wanted, most = references[order]
        if len(wanted):
            at = np.searchsorted(wanted, keys).clip(max=len(wanted) - 1)
            shared = np.minimum(times, most[at]) * (wanted[at] == keys)
            found[:, order] = np.bincount(text_of(keys), shared, len(found))
    return found
