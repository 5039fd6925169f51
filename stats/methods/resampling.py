"""The paired bootstrap over prompts (Koehn, 2004), for a score of summed per-prompt statistics."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from stats.methods.results import LEVEL, Bounds, Floats

DRAWS = 1000
MOST_BATCHES = 1000  # more prompts than this are resampled in random batches


@dataclass(frozen=True)
class Resampled(Bounds):
    draws: Floats  # a row per bot, and a column per resample


@np.errstate(divide="ignore", invalid="ignore")
def paired_bootstrap(
    statistics: Floats, score: Callable[[Floats], Floats], seed: int = 0
) -> tuple[Resampled, Bounds]:
    """Each bot's score, and each pair's difference on the same resampled prompts.

    `statistics` is indexed by bot, prompt and statistic. `score` reduces the last axis of sums.
    """
    rng = np.random.default_rng(seed)
    bots, prompts, width = statistics.shape
    batches = min(prompts, MOST_BATCHES)
    sums = np.zeros((bots, batches, width))
    np.add.at(sums.swapaxes(0, 1), rng.permutation(prompts) % batches, statistics.swapaxes(0, 1))
    picks = rng.multinomial(batches, np.full(batches, 1 / batches), DRAWS).astype(float)
    point, draws = score(sums.sum(axis=1)), score(picks @ sums)
    if prompts < 2:
        draws = draws * np.nan
    a, b = np.triu_indices(bots, 1)
    own = bounds_of(point, draws)
    gaps = bounds_of(point[a] - point[b], draws[a] - draws[b])
    return Resampled(point, own.low, own.high, draws), gaps


def bounds_of(point: Floats, draws: Floats) -> Bounds:
    low, high = np.quantile(draws, [LEVEL / 2, 1 - LEVEL / 2], axis=1)
    return Bounds(point, np.minimum(low, point), np.maximum(high, point))
