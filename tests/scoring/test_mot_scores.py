from types import SimpleNamespace

import numpy as np
import pytest
from scipy.optimize import linear_sum_assignment

from facetruth.scoring import matching, mot
from facetruth.scoring.mot import MotCounts, MotScore
from tests.support.mot_cases import as_boxes, crowd

KEYS = ("mota", "motp", "id_switches", "idf1", "hota")
TRACKEVAL = {  # version 1.3.0, through benchmarks/trackeval_peer.py
    4: (0.436507937, 0.769544531, 7, 0.625, 0.391958278),
    5: (0.460526316, 0.744702738, 14, 0.506172840, 0.369207623),
    6: (0.659793814, 0.762159129, 12, 0.638190955, 0.464761770),
    7: (0.555023923, 0.744256253, 18, 0.675736961, 0.445986202),
}


@pytest.mark.parametrize("seed", TRACKEVAL)
def test_random_crowds_equal_trackeval(seed):
    truth, result = map(as_boxes, crowd(seed, faces=1 + seed, field=30 + seed))
    score = MotScore(truth, result)
    totals = score.counts.totals()
    assert [totals[key] for key in KEYS] == pytest.approx(TRACKEVAL[seed], abs=1e-8)
    assert score.switched.sum() == totals["id_switches"]
    assert score.false_alarm.sum() == totals["false_alarms"]


def test_sequences_combine_as_one_long_sequence():
    (a, b), (c, d) = crowd(1), crowd(2)
    later = np.array([100, 10**6, 0, 0, 0, 0, 0, 0, 0])
    joined = MotScore(as_boxes(np.r_[a, c + later]), as_boxes(np.r_[b, d + later])).counts
    parts = [MotScore(as_boxes(t), as_boxes(r)).counts for t, r in ((a, b), (c, d))]
    assert MotCounts.summed(parts).totals() == pytest.approx(joined.totals())


def test_perfect_and_empty_results():
    truth = as_boxes(crowd(2)[0])
    perfect = MotScore(truth, truth).counts.totals()
    assert [perfect[key] for key in KEYS] == pytest.approx([1, 1, 0, 1, 1])
    empty = MotScore(truth, truth.take(slice(0))).counts.totals()
    assert [empty[key] for key in KEYS] == [0] * 5


def test_many_tracks_get_the_same_identities_from_the_sparse_solver(monkeypatch):
    sides = list(map(as_boxes, crowd(3, faces=12, field=60)))
    dense = mot.MotScore(*sides).counts.identity_hits
    monkeypatch.setattr(mot, "_MOST_DENSE", 0)
    assert 0 < dense == mot.MotScore(*sides).counts.identity_hits


def test_the_solver_is_scipy_s_also_where_its_extension_has_moved(monkeypatch):
    costs = np.random.default_rng(0).integers(0, 3, (9, 12)).astype(float)  # with many ties
    expected = linear_sum_assignment(costs)
    assert np.array_equal(matching.solver.__wrapped__()(costs), expected)
    monkeypatch.setattr(matching, "PathFinder", SimpleNamespace(find_spec=lambda *_: None))
    assert matching.solver.__wrapped__() is linear_sum_assignment
