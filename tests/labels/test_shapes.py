import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from facetruth.labels import Box, Ellipse, Face, Mark, State, machine_mark
from facetruth.labels.overlap import box_array, ious, pair_up

places, sizes = st.floats(-500, 500), st.floats(1, 400)
boxes = st.builds(Box, places, places, sizes, sizes)


def test_iou_of_known_boxes():
    assert Box(0, 0, 10, 10).iou(Box(5, 0, 10, 10)) == pytest.approx(1 / 3)
    assert Box(0, 0, 10, 10).iou(Box(10, 0, 10, 10)) == 0


@given(boxes, boxes)
def test_array_overlap_agrees_with_single_boxes(a, b):
    assert ious(box_array([a]), box_array([b]))[0] == pytest.approx(a.iou(b))
    assert a.iou(b) == pytest.approx(b.iou(a))


@given(st.builds(Ellipse, places, places, sizes, sizes, st.floats(-7, 7)))
def test_ellipse_bounds_touch_the_outline(ellipse):
    t = np.linspace(0, math.tau, 2000)
    u, v = ellipse.ra * np.cos(t), ellipse.rb * np.sin(t)
    cos, sin = math.cos(ellipse.angle), math.sin(ellipse.angle)
    outline = zip(ellipse.cx + u * cos - v * sin, ellipse.cy + u * sin + v * cos, strict=True)
    assert ellipse.bounds == pytest.approx(Box.around(outline), abs=0.01)


def test_pairs_are_one_to_one_and_best_first():
    near, nearer, far = Box(2, 0, 10, 10), Box(1, 0, 10, 10), Box(50, 0, 10, 10)
    assert pair_up([near, nearer, far], [Box(0, 0, 10, 10)], 0.3) == [(1, 0)]


def test_truth_leaves_guesses_out():
    guess = machine_mark(Box(0, 0, 5, 5), doubt=0.9)
    drawn = Mark(Ellipse(1, 1, 2, 1, 0), State.DRAWN)
    assert Face(1, guess).truth() is None
    assert Face(1, guess, drawn).truth() == Face(1, None, drawn)
