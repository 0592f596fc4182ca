import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import roc_auc_score

from facetruth.scoring.pairs import best_threshold, roc, score_pairs

scores = st.lists(st.integers(1, 5) | st.floats(-9, 9, width=16), min_size=1, max_size=12)


def joined(same, different):
    return np.array(same + different, float), np.arange(len(same + different)) < len(same)


@given(scores, scores)
def test_auc_is_scikit_learns_with_ties_too(same, different):
    values, answers = joined(same, different)
    assert roc(values, answers).auc == pytest.approx(roc_auc_score(answers, values))


@given(scores, scores)
def test_no_threshold_makes_fewer_errors(same, different):
    values, answers = joined(same, different)
    best = max(np.sum((values > cut) == answers) for cut in [-99, *values])
    assert np.sum((values > best_threshold(values, answers)) == answers) == best


@pytest.mark.parametrize(
    ("same", "different", "eer"),
    [
        ([3, 4], [1, 2], 0),
        ([1, 2], [3, 4], 1),
        ([2, 2], [2], 0.5),
        ([2, 6, 7, 8], [0, 1, 3, 5], 0.25),
    ],
)
def test_equal_error_rate(same, different, eer):
    assert roc(*joined(same, different)).eer == pytest.approx(eer)


def test_the_threshold_comes_from_the_other_splits():
    values = np.array([1.0, 0, 1, 0, 11, 10])
    score = score_pairs(values, np.array([True, False] * 3), np.repeat([0, 1, 2], 2))
    assert score.thresholds[2] == 0.5
    assert score.accuracy.splits[2] == 0.5
    assert score.auc == (1, 0, (1, 1, 1))
    assert score.accuracy.sd == pytest.approx(np.std(score.accuracy.splits, ddof=1))
    assert score.margins[4:].tolist() == [10.5, -9.5]


def test_two_normal_curves_give_the_known_figures():
    same = np.arange(20_000) % 2 == 0
    values = np.random.default_rng(0).normal(2 * same)
    score = score_pairs(values, same, np.arange(20_000) // 2000)
    found = (score.accuracy.mean, score.eer.mean, score.auc.mean)
    assert found == pytest.approx((0.8413, 0.1587, 0.9214), abs=0.008)
    assert score.mean_roc.auc == pytest.approx(score.auc.mean, abs=0.001)
