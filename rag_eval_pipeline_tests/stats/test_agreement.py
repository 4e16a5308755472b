import numpy as np
import pytest
from scipy import stats
from sklearn import metrics

from rag_eval_pipeline.stats import agreement
from rag_eval_pipeline.stats.prediction import labelled_rate, powered_rate


def test_each_figure_matches_an_independent_library_with_ties():
    random = np.random.default_rng(1)
    labels = random.random(200) < 0.7
    scores = np.round(labels * 0.3 + random.random(200), 1)
    passed = scores > 0.6
    assert agreement.auc(labels, scores) == pytest.approx(metrics.roc_auc_score(labels, scores))
    assert agreement.kappa(labels, passed) == pytest.approx(
        metrics.cohen_kappa_score(labels, passed)
    )
    assert agreement.balanced_accuracy(labels, passed) == pytest.approx(
        metrics.balanced_accuracy_score(labels, passed)
    )
    assert agreement.spearman(labels * 1.0, scores) == pytest.approx(
        stats.spearmanr(labels, scores).statistic
    )


def test_one_class_gives_no_figure_rather_than_a_perfect_one():
    yes, ones = np.ones(5, bool), np.ones(5)
    assert agreement.auc(yes, ones) is None
    assert agreement.balanced_accuracy(yes, yes) is None
    assert agreement.kappa(yes, yes) is None
    assert agreement.spearman(ones, ones) is None


def test_a_correlation_that_the_strata_explain_is_gone_within_them():
    strata = np.array([0, 0, 0, 0, 1, 1, 1, 1], float)
    first, second = np.arange(8.0), np.array([1, 3, 0, 2, 5, 7, 4, 6], float)
    assert agreement.spearman(first, second) > 0.7
    assert agreement.spearman_within(first, second, strata) == pytest.approx(0)


def test_copies_within_a_group_do_not_narrow_the_interval():
    values = np.random.default_rng(0).random(20)
    once = agreement.by_group(lambda r: values[r].mean(), list("abcdefghijklmnopqrst"))
    copies = np.tile(values, 10)
    tenfold = agreement.by_group(lambda r: copies[r].mean(), list("abcdefghijklmnopqrst") * 10)
    assert tenfold.ci == pytest.approx(once.ci)
    assert agreement.by_group(lambda r: values[r].mean(), ["a"] * 20).ci is None


@pytest.mark.parametrize(
    ("signal", "n", "widest"), [(4, 100, 0.8), (4, 50, 0.85), (0, 100, 1.03), (-4, 100, 1.03)]
)
def test_the_corrected_interval_covers_whatever_the_judge_is_worth(signal, n, widest):
    random = np.random.default_rng(2)
    truth = random.random(1000) < 0.75
    scores = 1 / (1 + np.exp(-(signal * truth + random.normal(size=1000) - 1)))
    covered, widths = [], []
    for _ in range(1000):
        drawn = random.choice(1000, n, replace=False)
        low, high = powered_rate(truth[drawn], scores[drawn], scores).ci
        covered.append(low <= truth.mean() <= high)
        widths.append((high - low, np.ptp(labelled_rate(truth[drawn], 1000).ci)))
    ours, alone = np.mean(widths, axis=0)
    assert np.mean(covered) >= 0.93
    assert ours / alone < widest


def test_a_sample_without_a_fault_does_not_prove_that_there_is_none():
    low, high = powered_rate([True] * 50, [1.0] * 50, [1.0] * 5000).ci
    assert (low, high) == pytest.approx((0.926, 1), abs=0.001)  # Wilson's, with t for z
    labels = [True] * 40 + [False] * 10
    assert np.ptp(powered_rate(labels, labels, labels * 100).ci) > 0.05


def test_labels_on_everything_leave_no_doubt():
    labels = [True] * 15 + [False] * 5
    assert powered_rate(labels, [0.9, 0.2] * 10, [0.9, 0.2] * 10).ci == pytest.approx((0.75, 0.75))
