import math

import cv2
import numpy as np
import pytest

from facetruth.labels import Box, Ellipse
from facetruth.vision import skin
from facetruth.vision.ellipses import ellipse_iou

FACE = Ellipse(120, 110, 70, 50, math.radians(80))
TONES = [(246, 216, 196), (224, 172, 125), (161, 102, 64), (84, 52, 36), (50, 34, 30)]


def portrait(tone, background=(60, 110, 170), face=FACE):
    image = np.full((240, 320, 3), background, np.uint8)
    x, y = int(face.cx), int(face.cy)
    cv2.ellipse(image, (x, y), (face.ra, face.rb), math.degrees(face.angle), 0, 360, tone, -1)
    for dx, dy in ((-20, -15), (20, -20), (5, 35)):
        cv2.ellipse(image, (x + dx, y + dy), (10, 6), 0, 0, 360, (250, 250, 250), -1)
    noise = np.random.default_rng(0).normal(0, 2, image.shape)
    return np.clip(image + noise, 0, 255).astype(np.uint8)


@pytest.mark.parametrize("tone", TONES)
def test_every_tone_is_found_from_a_box_a_click_or_the_whole_image(tone):
    image = portrait(tone)
    [whole] = skin.whole_image(image)
    for region in (whole, skin.at_point(image, (118, 115)), skin.in_box(image, FACE.bounds)):
        assert ellipse_iou(region.ellipse, FACE) > 0.9
        assert region.doubt < 0.5


def test_the_colour_is_learned_so_a_warm_wall_and_a_green_face_are_no_trouble():
    image = portrait((90, 190, 110), background=TONES[1])
    assert ellipse_iou(skin.at_point(image, (118, 115)).ellipse, FACE) > 0.9


def test_a_wider_tolerance_takes_in_more():
    image = portrait((224, 172, 125), background=(224, 185, 160))
    areas = [skin.at_point(image, (118, 115), t).ellipse.area for t in (0.7, 3)]
    assert areas[0] == pytest.approx(FACE.area, rel=0.1)
    assert areas[1] > 2 * areas[0]


def test_a_grey_picture_has_no_skin():
    grey = portrait(TONES[1])[..., :1].repeat(3, axis=2)
    assert skin.is_grey(grey) and not skin.is_grey(portrait(TONES[4]))
    assert skin.whole_image(grey) == []
    assert skin.at_point(grey, (118, 115)) is skin.in_box(grey, FACE.bounds) is None


@pytest.mark.parametrize("box", [Box(-90, -90, 50, 50), Box(400, 9, 9, 9), Box(50, 50, 0, 0)])
def test_a_box_with_no_pixels_gives_nothing(box):
    assert skin.in_box(portrait(TONES[0]), box) is None


@pytest.mark.parametrize("shape", [(1, 1), (4, 3000), (3000, 5)])
def test_odd_sizes(shape):
    image = np.full((*shape, 3), TONES[1], np.uint8)
    assert skin.whole_image(image) == []
    region = skin.at_point(image, (0.5, 0.5))
    assert region is None or region.doubt > 0.5
