import math

import cv2
import numpy as np
import pytest

from benchmarks.fit import outline as training
from facetruth.labels import Ellipse
from facetruth.vision.ellipses import ellipse_iou, from_spread
from facetruth.vision.outline import REACH, SIZE, outline_in
from facetruth.vision.views import View
from tests.support.portraits import paste_face, scenery


@pytest.mark.parametrize("degrees", [0, 70, 180])
@pytest.mark.parametrize("blur", [0.1, 5])
def test_a_head_off_the_centre_is_outlined_in_a_view_turned_with_it(degrees, blur):
    picture, turn = scenery(), -math.radians(degrees)
    paste_face(picture, 160, 120, 100, degrees)
    head = Ellipse(160 + 8 * math.sin(turn), 120 - 8 * math.cos(turn), 41, 59, turn)
    view = View(head.cx + 9, head.cy - 8, 2 * REACH * 54, SIZE, turn)
    centre, semi_axes = outline_in(cv2.GaussianBlur(picture, (0, 0), blur), view)
    assert ellipse_iou(from_spread(centre, semi_axes @ semi_axes.T), head) > 0.8


def test_training_follows_the_slope_of_the_error():
    random = np.random.default_rng(0)
    layers = [
        layer._replace(weights=random.normal(0, 0.05, layer.weights.shape))
        for layer in training.untrained(random)
    ]
    maps, far_off = random.normal(size=(2, SIZE, SIZE, 4)), np.full((2, 5), 30)
    error, slopes = training.gradients(layers, maps, far_off)
    for layer, (slope, _) in zip(layers, slopes, strict=True):
        step = random.normal(0, 1e-8, slope.shape)
        layer.weights[:] += step
        before, (error, _) = error, training.gradients(layers, maps, far_off)
        assert 12 * (error - before) == pytest.approx((slope * step).sum(), rel=1e-3)
