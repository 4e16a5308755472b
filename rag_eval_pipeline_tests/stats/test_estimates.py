import numpy as np
import pytest
from scipy import stats

from rag_eval_pipeline.stats.estimates import difference, estimate


def test_equal_weights_give_the_paired_t_test():
    before, after = np.random.default_rng(1).random((2, 50))
    ours, theirs = difference(before, after, [3] * 50), stats.ttest_rel(after, before)
    assert ours.p_value == pytest.approx(theirs.pvalue)
    assert ours.ci == pytest.approx(tuple(theirs.confidence_interval()))


def test_weights_count():
    assert estimate([1, 0], [3, 1]).value == 0.75


def test_a_percentile_uses_a_paired_bootstrap():
    before = np.random.default_rng(1).lognormal(5, 1, 100)
    shifted = difference(before, before + 20, [1] * 100, percentile=95)
    assert (shifted.value, shifted.significant) == (pytest.approx(20), True)
    assert not difference(before, before, [1] * 100, percentile=95).significant
