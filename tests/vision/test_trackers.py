import numpy as np
import pytest

from facetruth.errors import FacetruthError
from facetruth.labels import Box
from facetruth.vision.trackers import TRACKERS, start_tracker
from facetruth.workflows.demo_clips import DemoClip


def moving_patch(step, grey=False):
    image = np.full((120, 200, 3), (20, 40, 90), np.uint8)
    texture = np.random.default_rng(0).uniform(0.7, 1, (10, 8, 1)).repeat(4, 0).repeat(4, 1)
    image[40:80, 30 + 3 * step : 62 + 3 * step] = texture * (240, 170, 130)
    if grey:
        image[:] = image[..., :1]
    return image, Box(30 + 3 * step, 40, 32, 40)


@pytest.mark.parametrize("name", TRACKERS)
def test_each_tracker_follows_a_patch(name):
    tracker = start_tracker(name, *moving_patch(0))
    for step in range(1, 15):
        image, truth = moving_patch(step)
        box = tracker.update(image)
    assert box.iou(truth) > 0.55


@pytest.mark.parametrize("name", ["camshift", "particle"])
def test_colour_trackers_cope_with_grey_footage(name):
    tracker = start_tracker(name, *moving_patch(0, grey=True))
    boxes = [tracker.update(moving_patch(step, grey=True)[0]) for step in range(1, 15)]
    assert boxes[-1].iou(moving_patch(14)[1]) > 0.5


def test_the_particle_filter_depends_only_on_its_seed():
    clip = DemoClip()
    first, again, other = (
        start_tracker("particle", clip[0], clip.boxes(0)[1], seed).update(clip[1])
        for seed in (1, 1, 2)
    )
    assert first == again != other


def test_camshift_says_when_it_is_lost():
    image, box = moving_patch(0)
    assert start_tracker("camshift", image, box).update(np.zeros_like(image)) is None


def test_a_box_off_the_picture_is_refused():
    with pytest.raises(FacetruthError, match="off the picture"):
        start_tracker("kcf", moving_patch(0)[0], Box(500, 10, 30, 30))
