"""Automatic metrics of several bots' responses to the same prompts."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from stats.methods.resampling import Resampled, paired_bootstrap
from stats.methods.results import Bounds, Floats

if TYPE_CHECKING:
    from sacrebleu.metrics.base import Metric

Words = tuple[str, ...]
Responses = Sequence[Sequence[str]]  # for each bot, one per prompt

ECHO = 0.8  # the ROUGE-L with its prompt from which a reply echoes it
# Chinese and Japanese have no spaces, so there each character is a word.
WORD = re.compile(r"[\u3040-\u30ff\u3400-\u9fff]|(?:[^\W\u3040-\u9fff]|[\u0300-\u0dff])+")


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
    words = [[_words(text) for text in texts] for texts in responses]
    found = []
    if any(map(str.strip, references)):
        found += [bleu(responses, references, seed), chrf(responses, references, seed)]
        wanted = list(map(_words, references))
        overlap = [
            [(_rouge_l(a, b), bool(b)) for a, b in zip(own, wanted, strict=True)] for own in words
        ]
        definition = "mean F-measure of the longest common subsequence of words"
        found.append(_ratio("rouge_l", "ROUGE-L", definition, overlap, seed))
    found += [_distinct(words, order, seed) for order in (1, 2)]
    lengths = [[(len(reply), 1) for reply in own] for own in words]
    found.append(_ratio("length", "Length", "mean number of words", lengths, seed))
    return found + list(_repetition(words, list(map(_words, prompts)), seed))


def bleu(responses: Responses, references: Sequence[str], seed: int = 0) -> TextMetric:
    """sacrebleu's corpus BLEU, from 0 to 100, with paired intervals."""
    from sacrebleu.metrics import BLEU

    corpus, sentence = BLEU(force=True), BLEU(effective_order=True)
    return _from_sacrebleu("bleu", "BLEU", corpus, sentence, responses, references, seed)


def chrf(responses: Responses, references: Sequence[str], seed: int = 0) -> TextMetric:
    from sacrebleu.metrics import CHRF

    return _from_sacrebleu("chrf", "chrF", CHRF(), CHRF(), responses, references, seed)


def _from_sacrebleu(
    key: str,
    name: str,
    corpus: "Metric",
    sentence: "Metric",
    responses: Responses,
    references: Sequence[str],
    seed: int,
) -> TextMetric:
    # These are the calls of sacrebleu's own bootstrap, which gives no interval for a difference.
    def scorer(metric: "Metric") -> Callable[[Floats], Floats]:
        return lambda sums: np.apply_along_axis(
            lambda row: float(metric._compute_score_from_stats(row.tolist()).score), -1, sums
        )

    known = [place for place, reference in enumerate(references) if reference.strip()]
    wanted = [[references[place] for place in known]]
    statistics = np.array(
        [corpus._extract_corpus_statistics([own[at] for at in known], wanted) for own in responses],
        dtype=float,
    )
    each = np.full((len(responses), len(references)), np.nan)
    each[:, known] = scorer(sentence)(statistics)
    scores, differences = paired_bootstrap(statistics, scorer(corpus), seed)
    return TextMetric(key, name, str(corpus.get_signature()), scores, differences, each)


@np.errstate(divide="ignore", invalid="ignore")
def _ratio(key: str, name: str, definition: str, parts: Sequence, seed: int) -> TextMetric:
    """`parts` has a numerator and a denominator for each bot and prompt."""

    def score(sums: Floats) -> Floats:
        return sums[..., 0] / sums[..., 1]

    statistics = np.array(parts, dtype=float)
    scores, differences = paired_bootstrap(statistics, score, seed)
    return TextMetric(key, name, definition, scores, differences, score(statistics))


@np.errstate(divide="ignore", invalid="ignore")
def _distinct(words: list[list[Words]], order: int, seed: int) -> TextMetric:
    """Resampled copies of a reply would count as repetition, so each keeps what it alone adds."""
    parts, shared = [], []
    for own in words:
        grams = [_grams(reply, order) for reply in own]
        replies = Counter(gram for reply in grams for gram in set(reply))
        parts.append([(sum(replies[g] == 1 for g in set(each)), len(each)) for each in grams])
        shared.append(sum(count > 1 for count in replies.values()))
    statistics = np.array(parts, dtype=float)
    alone = statistics[..., 0] / statistics[..., 1]
    statistics[..., 0] += np.array(shared)[:, None] / statistics.shape[1]
    unit = "words" if order == 1 else "word pairs"
    definition = f"different {unit} as a share of all {unit}"
    found = _ratio(f"distinct_{order}", f"Distinct-{order}", definition, statistics.tolist(), seed)
    scores = found.scores
    clipped = replace(scores, low=scores.low.clip(0, 1), high=scores.high.clip(0, 1))
    return replace(found, scores=clipped, responses=alone)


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

    echoes = [
        [(_rouge_l(a, b) >= ECHO, 1) for a, b in zip(own, prompts, strict=True)] for own in words
    ]
    definition = f"share of replies whose ROUGE-L with their prompt is {ECHO} or more"
    yield _ratio("repetition_echo", "Echoing the prompt", definition, echoes, seed)


def _words(text: str) -> Words:
    return tuple(WORD.findall(text.lower()))


def _grams(words: Words, order: int) -> list[Words]:
    return list(zip(*(words[start:] for start in range(order)), strict=False))


def _stutters(words: Words) -> bool:
    grams = _grams(words, 3)
    return len(set(grams)) < len(grams) or any(a == b == c for a, b, c in grams)


def _rouge_l(first: Words, second: Words) -> float:
    """Lin (2004). One bit per word finds the subsequence a row at a time, for long replies."""
    places: dict[str, int] = {}
    for place, word in enumerate(first):
        places[word] = places.get(word, 0) | 1 << place
    unmatched = everything = (1 << len(first)) - 1
    for word in second:
        matches = unmatched & places.get(word, 0)
        unmatched = ((unmatched + matches) | (unmatched - matches)) & everything
    return 2 * (len(first) - unmatched.bit_count()) / max(len(first) + len(second), 1)
