import math

import numpy as np
import pytest

from facetruth import Ellipse, Landmarks, Pose
from facetruth.labels import handles
from facetruth.media import write_image
from facetruth.ui.canvas import grips, scene
from facetruth.vision.shape_model import shape_model
from tests.support.clips import draw
from tests.support.window import CTRL


@pytest.fixture
def still(person, tmp_path):
    write_image(tmp_path / "face.png", draw(0, 640, 480))
    person.open(tmp_path / "face.png")
    return person


def shown(person, shape, key):
    track = person.project.set_shape(0, shape)
    person.wait()
    person.press(key)
    person.session.select(track)
    return shape


def test_one_drag_from_chin_to_crown_draws_an_ellipse(still):
    still.press("E")
    still.drag((300, 400), (360, 100))
    ends = sorted(handles.ellipse_handles(still.session.shape)[::2])
    assert np.ravel(ends) == pytest.approx([300, 400, 360, 100], abs=1)


@pytest.mark.parametrize("angle", [0, 0.7, 1.57, -2.4])
@pytest.mark.parametrize("handle", range(4))
def test_an_axis_handle_stretches_its_axis_and_keeps_the_angle(still, angle, handle):
    before = shown(still, Ellipse(320, 240, 120, 80, angle), "E")
    x, y = handles.ellipse_handles(before)[handle]
    still.drag((x, y), (320 + 1.5 * (x - 320), 240 + 1.5 * (y - 240)))
    radii = (120, 100) if handle % 2 else (150, 80)
    assert still.session.shape[2:4] == pytest.approx(radii, abs=1)
    assert still.session.shape.angle == angle


def test_an_ellipse_turns_and_moves_beyond_the_edge(still):
    before = shown(still, Ellipse(320, 240, 120, 80, math.pi / 2), "E")
    _, knob = grips.turn_handle(before, scene.REACH / still.canvas.view.scale)
    still.drag(knob, (420, 140))
    assert still.session.shape == pytest.approx((320, 240, 120, 80, -math.pi / 4), abs=0.01)
    still.press("]", "-", "-")
    still.drag((320, 240), (-10, 240))
    assert still.session.shape == pytest.approx((-10, 240, 120, 80, math.radians(-44)), abs=1.5)


@pytest.fixture
def points(still):
    mean = shape_model("ibug68").mean
    mean = (mean - mean.mean()) * 300 / np.ptp(mean.real) + complex(320, 220)
    return shown(
        still, Landmarks.from_array("ibug68", np.column_stack([mean.real, mean.imag])), "L"
    )


def moved(person, before):
    return np.flatnonzero(np.abs(person.session.shape.array() - before.array()).max(axis=1) > 0.2)


def test_a_dragged_point_is_pinned_and_the_others_follow_but_not_pinned_ones(still, points):
    x, y = points.points[7]
    still.drag((x, y), (x, y + 12), CTRL)
    assert moved(still, points).tolist() == [7]
    before, (x, y) = still.session.shape, points.points[8]
    still.drag((x, y), (x, y + 20))
    assert still.session.shape.pinned == {7, 8}
    assert still.session.shape.points[8] == pytest.approx((x, y + 20), abs=1)
    assert 9 in moved(still, before)
    assert 7 not in moved(still, before)


def test_a_contour_moves_its_part_and_a_cheek_moves_all(still, points):
    x, y = points.array()[3:5].mean(axis=0)
    still.drag((x, y), (x - 10, y))
    assert moved(still, points).tolist() == list(range(17))
    x, y = points.array()[[2, 31]].mean(axis=0)
    still.drag((x, y), (x, y + 10))
    assert len(moved(still, points)) == 68


def test_the_point_under_the_pointer_can_be_marked_occluded(still, points):
    still.hover(points.points[2])
    still.hover(points.points[30])
    assert still.canvas.hovered == (1, 30)
    still.press("X", "V", "2")
    assert (still.session.shape.occluded, still.session.face.pose) == ({30}, Pose.PROFILE)
    still.hover(points.points[2])
    assert still.canvas.hovered is None, "the jaw is not in the 51-point view"
