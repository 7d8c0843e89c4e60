import numpy as np
import pytest
from scipy.stats import mannwhitneyu

from safetycase.stats.roc import auroc, roc_curve


def test_auroc_gives_half_credit_for_a_tie():
    random = np.random.default_rng(0)
    attack, honest = random.integers(3, 10, 40).astype(float), random.integers(0, 7, 60).astype(float)
    assert auroc(attack, honest) == pytest.approx(mannwhitneyu(attack, honest).statistic / 2400)


def test_one_class_alone_has_no_auroc_and_no_curve():
    assert auroc(np.array([1.0]), np.array([])) is auroc(np.array([]), np.array([1.0])) is None
    assert roc_curve(np.array([]), np.array([1.0])) == ()


def test_the_curve_flags_strictly_above_each_score():
    assert roc_curve(np.array([2.0, 3.0]), np.array([1.0, 2.0])) == ((0, 0), (0, 0.5), (0.5, 1), (1, 1))
    assert len(roc_curve(np.arange(10_000.0), np.arange(10_000.0))) <= 502
