import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from facetruth.labels import Box, Ellipse, handles

places, sizes = st.floats(-300, 300), st.floats(5, 200)
points = st.tuples(places, places)
boxes = st.builds(Box, places, places, sizes, sizes)
ellipses = st.builds(Ellipse, places, places, sizes, sizes, st.floats(-7, 7))


@given(boxes, st.integers(0, 7))
def test_a_box_handle_left_in_place_changes_nothing(box, handle):
    to = handles.box_handles(box)[handle]
    assert handles.drag_box_handle(box, handle, to) == pytest.approx(box, abs=1e-9)


@given(boxes, st.integers(0, 7), points)
def test_a_dragged_box_keeps_an_area(box, handle, to):
    assert min(handles.drag_box_handle(box, handle, to)[2:]) >= handles.SMALLEST


@given(ellipses, st.integers(0, 3), points)
def test_an_axis_drag_keeps_the_angle_the_other_axis_and_the_far_end(ellipse, handle, to):
    dragged, far = handles.drag_ellipse_handle(ellipse, handle, to), (handle + 2) % 4
    assert (dragged.angle, dragged[3 - handle % 2]) == (ellipse.angle, ellipse[3 - handle % 2])
    expected = handles.ellipse_handles(ellipse)[far]
    assert handles.ellipse_handles(dragged)[far] == pytest.approx(expected, abs=1e-6)


@given(points, points)
def test_a_drag_from_chin_to_crown_is_the_long_axis(chin, crown):
    if math.dist(chin, crown) > 2:
        ends = handles.ellipse_handles(handles.ellipse_along(chin, crown))[::2]
        assert max(min(math.dist(end, p) for end in ends) for p in (chin, crown)) < 1e-6


@given(ellipses)
def test_an_ellipse_ends_at_its_handles(ellipse):
    for x, y in handles.ellipse_handles(ellipse):
        for share, inside in ((0.99, True), (1.01, False)):
            at = ellipse.cx + share * (x - ellipse.cx), ellipse.cy + share * (y - ellipse.cy)
            assert handles.contains(ellipse, *at) is inside
