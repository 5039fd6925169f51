"""Differences between networks that were each trained with several seeds."""

from collections.abc import Sequence

import numpy as np
from scipy.special import stdtr, stdtrit

from stats.methods.clustered import NO_VARIANCE
from stats.methods.results import LEVEL, Floats, Tests

# With two seeds against many, Welch's test finds twice the false differences that it promises.
FEWEST_SEEDS = 3


@np.errstate(divide="ignore", invalid="ignore")
def compare_over_seeds(
    values: Sequence[Sequence[float]], covariance: Floats | None = None
) -> Tests:
    """Welch's (1947) test for each pair of networks, given one value per seed.

    `covariance` is that of the networks' means when the prompts are resampled. It is added to the
    seeds' variance, which counts the noise of single responses twice, and so errs towards caution.
    """
    seeds = np.array([len(own) for own in values])
    means = np.array([np.mean(own) for own in values])
    luck = np.array([np.var(own, ddof=1) if len(own) >= FEWEST_SEEDS else np.nan for own in values])
    luck /= seeds
    a, b = np.triu_indices(len(values), 1)
    variance = luck[a] + luck[b]
    if covariance is not None:
        variance += covariance[a, a] + covariance[b, b] - 2 * covariance[a, b]
    variance[variance < NO_VARIANCE] = np.nan
    df = variance**2 / (luck[a] ** 2 / (seeds[a] - 1) + luck[b] ** 2 / (seeds[b] - 1))
    gap, error = means[a] - means[b], np.sqrt(variance)
    half = stdtrit(df, 1 - LEVEL / 2) * error
    return Tests(gap, gap - half, gap + half, 2 * stdtr(df, -np.abs(gap) / error), variance)
