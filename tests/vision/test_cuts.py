from itertools import pairwise

import numpy as np
import pytest
import skimage.data

from facetruth.media import open_media
from facetruth.vision.cuts import is_cut, signature


def cut(a, b):
    forward = is_cut(signature(a), signature(b))
    assert forward == is_cut(signature(b), signature(a))
    return forward


@pytest.mark.parametrize("light", [1, 0.15])
def test_another_scene_is_a_cut_even_in_the_dark(light):
    scenes = skimage.data.astronaut(), skimage.data.coffee()
    assert cut(*((scene * light).astype(np.uint8) for scene in scenes))


def test_a_pan_a_light_switch_and_a_blank_wall_are_not():
    scene = skimage.data.astronaut()
    assert not cut(scene[:400, :400], scene[30:430, 40:440])
    assert not cut(scene, scene // 4)
    noise = np.random.default_rng(0).integers(120, 128, (2, 240, 320, 3), np.uint8)
    assert not cut(*noise)


@pytest.mark.parametrize(
    ("clip", "cuts"), [("video/short_hamilton_clip.mp4", [20, 82, 211]), ("otb/DragonBaby", [])]
)
def test_real_cuts(data, clip, cuts):
    with open_media(data / clip) as media:
        pairs = pairwise(map(signature, media))
        assert [index for index, pair in enumerate(pairs, 1) if is_cut(*pair)] == cuts
