"""Automatic metrics of several bots' responses to the same prompts."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import chain
from operator import eq
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from stats.methods import ngrams
from stats.methods.resampling import Resampled, paired_bootstrap
from stats.methods.results import Bounds, Floats, Ints

if TYPE_CHECKING:
    from sacrebleu.metrics.base import Metric

Words = tuple[int, ...]  # their numbers in a vocabulary
Responses = Sequence[Sequence[str]]  # for each bot, one per prompt

_ONE_REFERENCE = [["-"]]  # a signature needs their number
ECHO = 0.8  # the ROUGE-L with its prompt from which a reply echoes it
# Chinese and Japanese have no spaces, so there each character is a word.
WORD = re.compile(r"[\u3040-\u30ff\u3400-\u9fff]|(?:[^\W\u3040-\u9fff]+|[\u0300-\u0dff])+")


@dataclass(frozen=True)
class TextMetric:
    key: str
    name: str
    signature: str
    scores: Resampled  # per bot
    differences: Bounds  # per pair of bots, in the order of `np.triu_indices(bots, 1)`
    responses: Floats  # each response's own figure, with a row per bot; NaN if it has none


def text_metrics(
    responses: Responses, prompts: Sequence[str], references: Sequence[str], seed: int = 0
) -> list[TextMetric]:
    """Those that need a reference answer pass over the prompts whose reference is blank."""
    vocabulary = ngrams.Vocabulary()

    def words_of(texts: Sequence[str]) -> list[Words]:
        return [vocabulary.numbered(WORD.findall(text.lower())) for text in texts]

    words = list(map(words_of, responses))
    found = []
    if any(map(str.strip, references)):
        found += [bleu(responses, references, seed), chrf(responses, references, seed)]
        overlap = np.swapaxes(
            [
                [(score, bool(wanted)) for score in _rouge_l(wanted, replies)]
                for wanted, *replies in zip(words_of(references), *words, strict=True)
            ],
            0,
            1,
        )
        definition = "mean F-measure of the longest common subsequence of words"
        found.append(_ratio("rouge_l", "ROUGE-L", definition, overlap, seed))
    found += [_distinct(words, order, seed) for order in (1, 2)]
    lengths = [[(len(reply), 1) for reply in own] for own in words]
    found.append(_ratio("length", "Length", "mean number of words", lengths, seed))
    return found + list(_repetition(words, words_of(prompts), seed))


def bleu(responses: Responses, references: Sequence[str], seed: int = 0) -> TextMetric:
    """sacrebleu's corpus BLEU, from 0 to 100, with paired intervals."""
    from sacrebleu.metrics import BLEU

    corpus, vocabulary = BLEU(references=_ONE_REFERENCE), ngrams.Vocabulary()

    # Its tokeniser is slow, and looks no further than a word's own ends.
    @cache
    def tokens(word: str) -> Words:
        return vocabulary.numbered([word] if word.isalnum() else corpus.tokenizer(word).split())

    def split(texts: Sequence[str]) -> ngrams.Texts:
        unbroken = (text.rstrip().replace("-\n", "").split() for text in texts)
        return ngrams.Texts.of_numbers([[*chain(*map(tokens, words))] for words in unbroken])

    def arrange(totals: Ints, wanted: Ints, matched: Ints) -> Ints:
        return np.hstack([totals[:, :1], wanted[:, :1], matched, totals])

    counting = _Counting(split, corpus.max_ngram_order, arrange)
    sentence = BLEU(effective_order=True)
    return _from_sacrebleu("BLEU", corpus, sentence, counting, responses, references, seed)


def chrf(responses: Responses, references: Sequence[str], seed: int = 0) -> TextMetric:
    from sacrebleu.metrics import CHRF

    def split(texts: Sequence[str]) -> ngrams.Texts:
        return ngrams.Texts.of_characters(["".join(text.split()) for text in texts])

    def arrange(totals: Ints, wanted: Ints, matched: Ints) -> Ints:
        return np.stack([totals * (wanted > 0), wanted, matched], axis=2).reshape(len(totals), -1)

    metric = CHRF(references=_ONE_REFERENCE)
    counting = _Counting(split, metric.char_order, arrange)
    return _from_sacrebleu("chrF", metric, metric, counting, responses, references, seed)


@dataclass(frozen=True)
class _Counting:
    """The counts that sacrebleu scores. Its own counting would take minutes on a large round."""

    split: Callable[[Sequence[str]], ngrams.Texts]
    orders: int
    arrange: Callable[[Ints, Ints, Ints], Ints]  # n-grams of the reply, the reference, and both

    def __call__(self, responses: Responses, references: Sequence[str]) -> Floats:
        parts = []
        for part in ngrams.batches([references, *responses]):
            wanted = self.split(references[part])
            sizes, tallies = wanted.totals(self.orders), ngrams.tallies(wanted, self.orders)
            parts.append(
                [
                    self.arrange(own.totals(self.orders), sizes, ngrams.matches(own, tallies))
                    for own in (self.split(texts[part]) for texts in responses)
                ]
            )
        return np.concatenate(parts, axis=1, dtype=float)


def _from_sacrebleu(
    name: str,
    corpus: "Metric",
    sentence: "Metric",
    counting: _Counting,
    responses: Responses,
    references: Sequence[str],
    seed: int,
) -> TextMetric:
    # This is the call of sacrebleu's own bootstrap, which gives no interval for a difference.
    def scorer(metric: "Metric") -> Callable[[Floats], Floats]:
        return lambda sums: np.apply_along_axis(
            lambda row: float(metric._compute_score_from_stats(row.tolist()).score), -1, sums
        )

    known = [place for place, reference in enumerate(references) if reference.strip()]
    wanted, *replies = ([texts[at] for at in known] for texts in (references, *responses))
    statistics = counting(replies, wanted)
    each = np.full((len(responses), len(references)), np.nan)
    each[:, known] = scorer(sentence)(statistics)
    scores, differences = paired_bootstrap(statistics, scorer(corpus), seed)
    return TextMetric(name.lower(), name, str(corpus.get_signature()), scores, differences, each)


@np.errstate(divide="ignore", invalid="ignore")
def _ratio(key: str, name: str, definition: str, parts: ArrayLike, seed: int) -> TextMetric:
    """`parts` has a numerator and a denominator for each bot and prompt."""

    def score(sums: Floats) -> Floats:
        return sums[..., 0] / sums[..., 1]

    statistics = np.array(parts, dtype=float)
    scores, differences = paired_bootstrap(statistics, score, seed)
    return TextMetric(key, name, definition, scores, differences, score(statistics))


@np.errstate(divide="ignore", invalid="ignore")
def _distinct(words: list[list[Words]], order: int, seed: int) -> TextMetric:
    """Resampled copies of a reply would count as repetition, so each keeps what it alone adds."""
    statistics, shared = np.zeros((len(words), len(words[0]), 2)), []
    for own, (added, total) in zip(words, statistics.transpose(0, 2, 1), strict=True):
        grams, replies = _different_grams(own, order)
        _, place, users = np.unique(grams, return_inverse=True, return_counts=True)
        added[:] = np.bincount(replies, users[place] == 1, len(own))
        total[:] = [max(len(reply) - order + 1, 0) for reply in own]
        shared.append(np.count_nonzero(users > 1))
    alone = statistics[..., 0] / statistics[..., 1]
    statistics[..., 0] += np.array(shared)[:, None] / statistics.shape[1]
    unit = "words" if order == 1 else "word pairs"
    definition = f"different {unit} as a share of all {unit}"
    found = _ratio(f"distinct_{order}", f"Distinct-{order}", definition, statistics, seed)
    scores = found.scores
    clipped = replace(scores, low=scores.low.clip(0, 1), high=scores.high.clip(0, 1))
    return replace(found, scores=clipped, responses=alone)


def _different_grams(replies: list[Words], order: int) -> tuple[Ints, Ints]:
    """Each reply's different n-grams, and for each of them the reply's number."""
    grams, numbers = [], []
    for part in ngrams.batches([replies]):
        keys = ngrams.tallies(ngrams.Texts.of_numbers(replies[part]), order)[-1][0]
        grams.append(ngrams.gram_of(keys))
        numbers.append(ngrams.text_of(keys) + part.start)
    return np.concatenate(grams), np.concatenate(numbers)


def _repetition(words: list[list[Words]], prompts: list[Words], seed: int) -> Iterator[TextMetric]:
    within = [[(_stutters(reply), 1) for reply in own] for own in words]
    definition = (
        "share of replies that repeat three words in a row, or one word three times running"
    )
    yield _ratio("repetition_within", "Repetition within a reply", definition, within, seed)

    across = []
    for own in words:
        answered = Counter(reply for reply, _ in set(zip(own, prompts, strict=True)))
        across.append([(answered[reply] > 1, 1) for reply in own])
    definition = "share of replies that the bot also gave to a different prompt"
    yield _ratio("repetition_across", "Repetition across replies", definition, across, seed)

    echoes = [[(_echoes(a, b), 1) for a, b in zip(own, prompts, strict=True)] for own in words]
    definition = f"share of replies whose ROUGE-L with their prompt is {ECHO} or more"
    yield _ratio("repetition_echo", "Echoing the prompt", definition, echoes, seed)


def _stutters(words: Words) -> bool:
    if len(set(zip(words, words[1:], words[2:], strict=False))) < len(words) - 2:
        return True
    return b"\1\1" in bytes(map(eq, words, words[1:]))


def _echoes(reply: Words, prompt: Words) -> bool:
    # Most replies are too long or short for the slow measure to be needed.
    possible = 2 * min(len(reply), len(prompt)) / max(len(reply) + len(prompt), 1) >= ECHO
    return possible and next(_rouge_l(prompt, [reply])) >= ECHO


def _rouge_l(wanted: Words, replies: Sequence[Words]) -> Iterator[float]:
    """Lin (2004). One bit per word finds the subsequence a row at a time, for long replies."""
    places: dict[int, int] = {}
    for place, word in enumerate(wanted):
        places[word] = places.get(word, 0) | 1 << place
    for reply in replies:
        unmatched = everything = (1 << len(wanted)) - 1
        for at in filter(None, map(places.get, reply)):
            matches = unmatched & at
            unmatched = ((unmatched + matches) | (unmatched - matches)) & everything
        yield 2 * (len(wanted) - unmatched.bit_count()) / max(len(wanted) + len(reply), 1)
