"""The statistics against SciPy's own functions and worked values."""

import math

import numpy as np
import pytest
import scipy.stats

from analysis.records import stats
from analysis.records.repeats import needs_repeat

A = np.array([10.0, 11.5, 9.2, 10.8, 10.1])
B = np.array([8.0, 9.9, 7.1, 8.6])


def test_margin_is_students_interval():
    low, high = scipy.stats.ttest_1samp(A, 0).confidence_interval(0.95)
    assert stats.relative_margin(A) == pytest.approx((high - low) / 2 / A.mean())
    assert stats.relative_margin(A[:1]) == math.inf


def test_ratio_is_welchs_test_on_logarithms():
    welch = scipy.stats.ttest_ind(np.log(A), np.log(B), equal_var=False)
    ratio = stats.ratio([A], [B])
    assert ratio.p_value == pytest.approx(welch.pvalue)
    assert ratio.interval() == pytest.approx(np.exp(welch.confidence_interval(0.90)))


def test_one_repeat_decides_nothing():
    ratio = stats.ratio([A[:1] * 100], [B])
    assert (ratio.interval(), ratio.p_value) == ((0, math.inf), 1)


@pytest.mark.parametrize(
    ("statistic", "expected"),
    [("mean", 175 / 3), ("median", 50), ("harmonic-mean", 300 / 7), ("over-mean-time", 300 / 7)],
)
def test_each_papers_statistic(statistic, expected):
    seconds = np.array([1.0, 2.0, 4.0])
    value, error = stats.summarise(100 / seconds, seconds, statistic, "sd")
    assert (value, error) == pytest.approx((expected, np.std([100, 50, 25], ddof=1)))


@pytest.mark.parametrize(
    ("seconds", "more"),
    [([1.0] * 4, True), ([1.0, 1.01] * 3, False), ([1.0, 2.0] * 3, True), ([1.0, 2.0] * 5, False)],
    ids=["too few", "precise", "imprecise", "at the cap"],
)
def test_stopping_rule(seconds, more):
    assert needs_repeat([{"seconds": each} for each in seconds], {"min": 5, "max": 10, "precision": 0.05}) == more


def test_holm_stops_at_the_first_failure():
    assert stats.holm([0.04, 0.001, 0.03, 0.016]) == [False, True, False, True]
