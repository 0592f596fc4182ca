import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from facetruth.labels import Ellipse
from facetruth.vision.ellipses import (
    ellipse_dots,
    ellipse_iou,
    ellipse_through,
    tilt_of,
)

places, radii, angles = st.floats(-5000, 5000), st.floats(2, 900), st.floats(-7, 7)
ellipses = st.builds(Ellipse, places, places, radii, radii, angles)


@given(ellipses, angles)
def test_an_ellipse_survives_being_points(ellipse, tilt):
    back = ellipse_through(ellipse_dots(ellipse, tilt))
    assert back.bounds == pytest.approx(ellipse.bounds, abs=0.02)
    assert ellipse_iou(back, ellipse) > 0.995


@given(ellipses, st.floats(0.2, 1))
def test_overlap_with_a_smaller_copy_is_the_share_of_the_area(ellipse, scale):
    inner = ellipse._replace(ra=ellipse.ra * scale, rb=ellipse.rb * scale)
    assert ellipse_iou(ellipse, inner) == pytest.approx(scale**2, abs=0.005)
    assert ellipse_iou(inner, ellipse) == pytest.approx(scale**2, abs=0.005)


def test_crossed_ellipses():
    shared = 4 * 30 * 10 * math.atan(10 / 30)
    expected = shared / (2 * math.pi * 300 - shared)
    crossed = Ellipse(0, 0, 30, 10, 0.3), Ellipse(0, 0, 10, 30, 0.3)
    assert ellipse_iou(*crossed) == pytest.approx(expected, abs=0.003)


def test_tilt_does_not_depend_on_which_axis_is_named_first():
    assert tilt_of(Ellipse(0, 0, 30, 20, -math.pi / 2 + 0.2)) == pytest.approx(0.2)
    assert tilt_of(Ellipse(0, 0, 20, 30, 0.2)) == pytest.approx(0.2)
