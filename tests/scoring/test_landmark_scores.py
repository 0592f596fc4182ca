import numpy as np
import pytest

from facetruth.scoring.landmarks import error_curve, errors, totals


def test_error_is_over_the_outer_eye_corners_and_51_points_leave_out_the_jaw():
    truth = np.zeros((2, 68, 2))
    truth[:, 45, 0] = 100
    found = truth.copy()
    found[0, :17] += (12, 16)
    found[1, 30] = np.nan
    assert errors(truth, found).tolist() == pytest.approx([0.05, np.inf])
    assert errors(truth, found, 51).tolist() == [0, np.inf]


def test_auc_is_the_area_under_the_curve():
    error = np.array([0.02, 0.04, 0.06, np.inf])
    found = totals(error)
    assert found == pytest.approx(
        {"median": 0.05, "auc": 0.375, "failure_rate": 0.25, "threshold": 0.08}
    )
    x, y = error_curve(error)
    assert np.trapezoid(y, x) / 0.08 == pytest.approx(found["auc"])
