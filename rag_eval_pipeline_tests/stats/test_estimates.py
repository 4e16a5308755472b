from itertools import product

import numpy as np
import pytest
from scipy import stats

from benchmarks import intervals
from rag_eval_pipeline.stats.estimates import difference, estimate
from rag_eval_pipeline.stats.significance import holm, sign_flip


def test_equal_weights_give_the_paired_t_test():
    before, after = np.random.default_rng(1).random((2, 50))
    ours, theirs = difference(before, after, [3] * 50), stats.ttest_rel(after, before)
    assert ours.p_value == pytest.approx(theirs.pvalue)
    assert ours.ci == pytest.approx(tuple(theirs.confidence_interval()))


def test_wilcoxon_is_an_option():
    before, after = np.random.default_rng(1).random((2, 50))
    ours = difference(before, after, [1] * 50, test="wilcoxon")
    assert ours.p_value == pytest.approx(stats.wilcoxon(after, before).pvalue)


@pytest.mark.parametrize(("fell", "rose"), [(6, 0), (5, 0), (12, 3), (3, 12), (4, 4), (400, 350)])
def test_pass_fail_scores_get_mcnemars_exact_test(fell, rose):
    before, after = [1] * fell + [0] * rose + [1] * 20, [0] * fell + [1] * rose + [1] * 20
    ours = difference(before, after, [3] * len(before), bounded=True)
    assert ours.p_value == pytest.approx(stats.binomtest(fell, fell + rose).pvalue)
    assert ours.significant == (not ours.ci[0] <= 0 <= ours.ci[1])


@pytest.mark.parametrize("seed", range(5))
def test_the_weighted_sign_flip_test_counts_every_sign(seed):
    moves = np.random.default_rng(seed).choice([-3, -2.5, -1, -1, 1, 3], 11)
    sums = np.array(list(product((-1, 1), repeat=11))) @ moves
    assert sign_flip(moves) == pytest.approx(np.mean(np.abs(sums) >= abs(moves.sum())))


def test_many_sizes_are_drawn_at_random():
    moves = np.random.default_rng(0).normal(0.2, 1, 100)
    normal = 2 * stats.norm.sf(abs(moves.sum()) / np.sqrt(moves @ moves))
    assert sign_flip(moves) == pytest.approx(normal, abs=0.005)


def test_two_equal_drops_are_not_proof():
    assert difference([0.9, 0.7], [0.5, 0.3], [1, 1]).p_value == 0.5


def test_holm():
    assert holm([0.03, 0.01, 0.04, 0.5]) == pytest.approx([0.09, 0.04, 0.09, 0.5])


def test_weights_count():
    assert estimate([1, 0], [3, 1]).value == 0.75


def test_full_marks_on_a_few_cases_are_no_certainty():
    low, high = estimate([1] * 40, [1] * 40, bounded=True).ci
    assert (low, high) == (pytest.approx(stats.binomtest(40, 40).proportion_ci().low, abs=0.01), 1)


@pytest.mark.parametrize("share", [0.002, 0.02, 0.3])
def test_intervals_cover_rare_differences_and_stay_narrow_on_common_ones(share):
    shape = intervals.Shape("", share, lambda random: -np.ones(intervals.CASES), -1)
    coverage, _, width = intervals.measure(shape, weighted=True, trials=1000)
    assert coverage >= 0.93
    assert width <= 1.15


def test_a_percentile_uses_a_paired_bootstrap():
    before = np.random.default_rng(1).lognormal(5, 1, 100)
    shifted = difference(before, before + 20, [1] * 100, percentile=95)
    assert (shifted.value, shifted.significant) == (pytest.approx(20), True)
    assert not difference(before, before, [1] * 100, percentile=95).significant
