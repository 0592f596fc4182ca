import cmath
import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from facetruth.assist.pinning import follow_pins
from facetruth.labels import Landmarks
from facetruth.vision.regression import dots, rows
from tests.support.landmarks import mean_landmarks

RING = Landmarks.from_array("points12", rows(100 * np.exp(1j * np.arange(12) * math.pi / 6)))
SHAPES = [*map(mean_landmarks, ("ibug68", "cfp30-frontal", "cfp30-profile")), RING]
steps = st.floats(-15, 15)


def dragged(start, point, dx, dy):
    x, y = start.points[point]
    return follow_pins(start, point, (x + dx, y + dy))


@given(st.sampled_from(SHAPES), st.lists(st.tuples(st.integers(0, 11), steps, steps), max_size=8))
def test_pins_stay_exactly_and_nothing_flies_off(shape, drags):
    for point, dx, dy in drags:
        after = dragged(shape, point, dx, dy)
        assert after.pinned == shape.pinned | {point}
        assert after.points[point] == (shape.points[point][0] + dx, shape.points[point][1] + dy)
        assert all(after.points[pin] == shape.points[pin] for pin in shape.pinned - {point})
        assert np.hypot(*(after.array() - shape.array()).T).max() <= 2 * math.hypot(dx, dy) + 1e-9
        shape = after


def test_neighbours_follow_and_far_points_hardly_do():
    start = mean_landmarks()._replace(occluded=frozenset({3}))
    after = dragged(start, 8, 0, 10)
    down = (after.array() - start.array())[:, 1]
    assert min(down[7], down[9]) > 6 and abs(down[36]) < 1.5
    assert after.occluded == {3}


@pytest.mark.parametrize("shape", SHAPES[:3])
def test_the_pull_turns_with_the_face(shape):
    turn = cmath.rect(3, 2.0)
    turned = Landmarks.from_array(shape.scheme, rows(dots(shape.array()) * turn))
    step = (4 + 1j) * turn
    expected = dots(dragged(shape, 5, 4, 1).array()) * turn
    assert dots(dragged(turned, 5, step.real, step.imag).array()) == pytest.approx(expected)


def test_a_profile_facing_left_is_pulled_as_its_mirror_image():
    right = SHAPES[2]
    left = Landmarks.from_array("cfp30", right.array() * (-1, 1))
    expected = dragged(right, 16, 3, 2).array() * (-1, 1)
    assert dragged(left, 16, -3, 2).array() == pytest.approx(expected)


@pytest.mark.parametrize(("scheme", "count"), [("ibug68", 68), ("points1", 1), ("gone", 5)])
def test_points_that_all_lie_on_one_spot(scheme, count):
    heap = Landmarks(scheme, ((5.0, 5.0),) * count, pinned=frozenset(range(1, count // 2)))
    assert np.isfinite(dragged(heap, 0, 2, 2).array()).all()
