import numpy as np
import pytest
from scipy import stats

from stats.methods.seeds import compare_over_seeds


def test_without_prompts_it_is_welchs_test():
    first, second = [3.1, 3.4, 3.2], [2.0, 2.9, 2.4, 2.2]
    found, welch = (
        compare_over_seeds([first, second]),
        stats.ttest_ind(first, second, equal_var=False),
    )
    assert (found.p[0], found.low[0], found.high[0]) == pytest.approx(
        (welch.pvalue, *welch.confidence_interval())
    )


@pytest.mark.parametrize("values", [([1, 2], [5, 6, 7]), ([1, 1, 1], [2, 2, 2])])
def test_too_few_seeds_or_no_variation_leave_a_gap_untested(values):
    found = compare_over_seeds(values)
    assert found.estimate[0] < 0
    assert np.isnan([found.p_holm, found.low, found.high]).all()


@pytest.mark.parametrize("prompt_luck", [0, 0.5, 3])
def test_equal_networks_are_seldom_told_apart(prompt_luck):
    """Four networks of three seeds, each as lucky with the prompts under every seed."""
    random, covariance = np.random.default_rng(1), prompt_luck**2 * np.eye(4)
    values = random.normal(size=(1500, 4, 3)) + prompt_luck * random.normal(size=(1500, 4, 1))
    told_apart = [compare_over_seeds(each, covariance).p_holm.min() < 0.05 for each in values]
    assert 0.01 < np.mean(told_apart) < 0.06
