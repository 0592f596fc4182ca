import pytest

from facetruth.vision.appearance import portrait
from facetruth.vision.correlation import CorrelationFilter
from tests.support.scenes import scene


@pytest.mark.parametrize("place", [(160, 120), (163, 118), (140, 135)])
def test_finds_a_moved_head(place):
    (first, second), truth = scene([(160, 120), place])
    match = CorrelationFilter(first, truth[0]).find(second, truth[0])
    assert match.box.centre == pytest.approx(place, abs=2)


def test_is_weak_where_the_head_has_gone():
    (first, second), truth = scene([(160, 120), None])
    found = CorrelationFilter(first, truth[0])
    assert found.find(second, truth[0]).strength < 0.3 * found.find(first, truth[0]).strength


@pytest.mark.parametrize("height", [54, 66])
def test_resizes_toward_the_head(height):
    (first, second), truth = scene([(160, 120, 60), (160, 120, height)])
    found, box = CorrelationFilter(first, truth[0]), truth[0]
    for _ in range(4):
        box = found.resize(second, box)
    assert box.height == pytest.approx(height, abs=2)


def test_a_portrait_is_the_same_at_another_place_and_size():
    frames, truth = scene([(100, 120, 60), (220, 110, 90)])
    own, again = (portrait(frames[index], truth[index]) for index in (0, 1))
    assert own @ again > 0.85
    assert own @ portrait(frames[0], truth[1]) < 0.4
