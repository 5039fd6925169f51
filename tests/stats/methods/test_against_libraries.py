"""The quick methods give what slower, independent implementations give."""

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from pytest import approx

from benchmarks.simulation import draw
from stats.methods import clustered, ngrams, resampling
from stats.methods.agreement import agreement, landis_koch
from stats.methods.bradley_terry import bradley_terry
from stats.methods.clustered import compare_means, t_tests
from stats.methods.cohen import cohen_kappas
from stats.methods.correlation import rank_correlation
from stats.methods.grouping import count_table, number_groups
from stats.methods.powered import powered_differences
from stats.methods.text_metrics import bleu, chrf, text_metrics

tables = arrays(int, st.tuples(st.integers(2, 30), st.integers(2, 5)), elements=st.integers(0, 3))
seeds = st.integers(0, 1000)


def counted(table, labels=4):
    item = np.arange(len(table)).repeat(table.shape[1])
    return count_table(item, table.ravel(), len(table), labels)


@given(tables)
def test_kappas_match_statsmodels_and_scikit_learn(table):
    from sklearn.metrics import cohen_kappa_score
    from statsmodels.stats.inter_rater import fleiss_kappa

    assume(len(np.unique(table[:, :2])) > 1)
    assert agreement(counted(table)).fleiss_kappa.estimate == approx(fleiss_kappa(counted(table)))
    item, rater = np.indices(table.shape).reshape(2, -1)
    first_two = cohen_kappas(item, rater, table.ravel())[0]
    assert first_two.kappa.estimate == approx(cohen_kappa_score(table[:, 0], table[:, 1]))


@given(arrays(int, (12, 4), elements=st.integers(0, 4)), st.sampled_from(["nominal", "ordinal"]))
def test_alpha_matches_krippendorff_with_unequal_raters(counts, distance):
    import krippendorff

    assume(np.count_nonzero(counts[counts.sum(axis=1) > 1].sum(axis=0)) > 1)
    theirs = krippendorff.alpha(value_counts=counts, level_of_measurement=distance)
    assert agreement(counts, distance).krippendorff_alpha.estimate == approx(theirs, abs=1e-9)


def test_a_scale_of_a_hundred_points_gets_an_interval_as_wide_as_its_true_spread():
    def alpha(seed):
        rng = np.random.default_rng(seed)
        table = (rng.normal(50, 12, (2000, 1)) + rng.normal(0, 12, (2000, 3))).clip(0, 100)
        return counted(table.astype(int), 101)

    low, high = agreement(alpha(0), "ordinal").krippendorff_alpha.interval
    # The intraclass correlation's standard error, at 0.5 with 2,000 responses and three raters.
    error = np.sqrt(2 * 0.5**2 * 2**2 / (6 * 2000))
    assert high - low == approx(2 * 1.96 * error, rel=0.2)


def test_bands_follow_the_printed_kappa():
    kappas = (-0.01, -0.001, 0.2, 0.206, 0.4 + 1e-12, 0.6, 0.8, 0.81)
    words = ["poor", "slight", "slight", "fair", "fair", "moderate", "substantial"]
    assert list(map(landis_koch, kappas)) == [*words, "almost perfect"]


@given(st.lists(st.integers(0, 10**9) | st.integers(0, 20)))
def test_groups_are_numbered_in_order(keys):
    distinct, place = number_groups(np.array(keys, dtype=int))
    assert distinct.tolist() == sorted(set(keys)) and distinct[place].tolist() == keys


@pytest.mark.parametrize("block", [clustered.BLOCK, 20])
def test_complete_ratings_give_the_paired_t_test_with_holm(block, monkeypatch):
    from scipy.stats import ttest_rel
    from statsmodels.stats.multitest import multipletests

    monkeypatch.setattr(clustered, "BLOCK", block)
    drawn = draw(np.random.default_rng(1), [0.9, 0.8, 0.7, 0.5], np.full(40, 3))
    value, bot, prompt, _ = drawn.ratings
    means = compare_means(value, bot, 4, prompt)
    tests = t_tests(means.estimate, means.by_prompt)
    per_prompt = value.reshape(40, 3, 4).mean(axis=1)
    theirs = ttest_rel(*(per_prompt[:, side] for side in np.triu_indices(4, 1)))
    assert tests.low == approx(theirs.confidence_interval().low)
    assert tests.p_holm == approx(multipletests(theirs.pvalue, method="holm")[1])


@given(seeds)
def test_strengths_match_evalica(seed):
    import evalica

    rng = np.random.default_rng(seed)
    left, right = np.array([rng.permutation(4)[:2] for _ in range(80)]).T
    vote = rng.integers(3, size=80)
    winners = [(evalica.Winner.Y, evalica.Winner.Draw, evalica.Winner.X)[each] for each in vote]
    theirs = evalica.bradley_terry(left.tolist(), right.tolist(), winners).scores.sort_index()
    ours = bradley_terry(left, right, vote / 2, np.arange(80) // 4, 4)
    assert ours.estimate == approx((theirs / theirs.sum()).to_numpy(), abs=1e-4)


def test_the_powered_estimate_is_the_regression_at_the_judges_mean():
    import statsmodels.api as sm

    rng = np.random.default_rng(2)
    judge = rng.normal(0.3, 0.3, 300)
    people = np.where(np.arange(300) < 40, 0.5 * judge + rng.normal(0, 0.2, 300), np.nan)
    fit = sm.OLS(people[:40], sm.add_constant(judge[:40])).fit()
    at_mean = fit.get_prediction([1, judge.mean()])
    tests = powered_differences(people[:, None], judge[:, None]).tests
    assert tests.estimate == approx(at_mean.predicted_mean)
    assert tests.variance == approx(
        at_mean.se_mean**2 + (fit.params[1] * judge.std(ddof=1)) ** 2 / 300
    )


@given(tables)
def test_rank_correlation_matches_scipy(table):
    from scipy.stats import spearmanr

    assume(len(table) > 2 and table[:, :2].std(axis=0).all())
    first, second = table.T[:2, None] * 1.0
    assert rank_correlation(first, second).estimate == approx(spearmanr(*table.T[:2]).statistic)


REPLY = st.lists(
    st.sampled_from(["a", "b", "ab", " ", " ", ".", ",", "1", "-", "\n", "&amp;", "é", "你", "'"])
).map("".join)


@settings(max_examples=40)
@given(st.lists(st.tuples(REPLY, REPLY.filter(str.strip)), min_size=1, max_size=4))
def test_our_counting_gives_sacrebleus_scores_on_any_text(pairs):
    import sacrebleu

    replies, references = zip(*pairs, strict=True)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(ngrams, "_BATCH_TOKENS", 8)
        patch.setattr(resampling, "DRAWS", 2)
        for ours, theirs in ((bleu, sacrebleu.corpus_bleu), (chrf, sacrebleu.corpus_chrf)):
            found = ours([replies], references).scores.estimate[0]
            assert found == approx(theirs(replies, [references]).score)


def test_overlap_metrics_match_their_libraries_on_real_replies(shared):
    import sacrebleu
    from rouge_score.rouge_scorer import RougeScorer

    def lines(name):
        path = shared / f"data/prompts/ncm/neural_conv_model_eval_{name}.txt"
        return path.read_text().splitlines()

    replies, references = (
        [lines("responses"), lines("responses_human_2")],
        lines("responses_human_1"),
    )
    found = {each.key: each for each in text_metrics(replies, lines("source"), references)}
    for bot, own in enumerate(replies):
        assert found["bleu"].scores.estimate[bot] == approx(
            sacrebleu.corpus_bleu(own, [references]).score
        )
        assert found["chrf"].scores.estimate[bot] == approx(
            sacrebleu.corpus_chrf(own, [references]).score
        )
        scores = map(RougeScorer(["rougeL"]).score, references, own)
        theirs = [score["rougeL"].fmeasure for score in scores]
        assert found["rouge_l"].responses[bot] == approx(theirs)
    assert "tok:13a" in found["bleu"].signature
