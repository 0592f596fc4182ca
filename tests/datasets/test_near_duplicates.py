import random

import numpy as np
import pytest
from PIL import Image

from facetruth.datasets.duplicates import CANDIDATES, COPY, candidates, find_duplicates
from facetruth.datasets.sketches import Sketch, likeness, sketch
from tests.support import copies
from tests.support.copies import made_copy, scene


def sketches(*images):
    return [sketch(np.asarray(image.convert("RGB"))) for image in images]


def turned(image, rng):
    return image.rotate(90, expand=True)


@pytest.mark.parametrize(
    "change",
    [copies.cropped, copies.rescaled, copies.contrasted, copies.captioned, made_copy, turned],
)
def test_a_changed_copy_is_grouped_with_its_original(change):
    found = sketches(*map(scene, range(4)), change(scene(2), random.Random(1)))
    assert find_duplicates(found).groups == [[2, 4]]


def test_a_shared_caption_or_backdrop_makes_no_copy():
    captioned = [copies.captioned(scene(seed), random.Random(3)) for seed in range(3)]
    speakers = [scene(9), scene(9)]
    for seed, picture in enumerate(speakers):
        picture.paste(scene(20 + seed, (100, 140)), (70, 40))
    assert find_duplicates(sketches(*captioned, *speakers)).groups == []


def test_pictures_without_interest_points_match_only_when_equal():
    sizes_and_colours = [((50, 50), "black"), ((1, 1), "red"), ((900, 1), "blue")] * 2
    blank = sketches(*(Image.new("RGB", *given) for given in sizes_and_colours))
    assert find_duplicates(blank).groups == [[0, 3], [1, 4], [2, 5]]
    assert find_duplicates([]).groups == []


def test_pictures_said_to_differ_never_share_a_group():
    found = sketches(scene(1), scene(1), made_copy(scene(1), random.Random(0)))
    assert find_duplicates(found).groups == [[0, 1, 2]]
    assert find_duplicates(found, differ=[{0, 1, 2}]).groups == []
    assert find_duplicates(found, differ=[{0, 1}]).groups == [[0, 2]]


def test_a_slow_pan_does_not_chain_its_ends_together():
    wide = Image.new("RGB", (720, 180))
    for part in range(3):
        wide.paste(scene(part), (240 * part, 0))
    found = find_duplicates(sketches(*(wide.crop((x, 0, x + 240, 180)) for x in range(0, 481, 40))))
    assert found.groups
    assert not any(0 in group and 12 in group for group in found.groups)
    assert len(found.links) >= 12


def test_candidates_grow_with_the_pictures_and_not_with_the_pairs():
    found = sketches(*(made_copy(scene(0), random.Random(seed)) for seed in range(30)))
    assert len(candidates(found)) <= CANDIDATES * 30
    assert find_duplicates(found).groups == [list(range(30))]


def test_a_sketch_survives_packing():
    (before,) = sketches(scene(0))
    after = Sketch.unpack(before.pack())
    assert all(np.array_equal(a, b) for a, b in zip(before, after, strict=True))


def test_copies_of_photographs(data):
    paths = sorted((data / "fddb/originalPics").rglob("*.jpg"))[::60]
    photos = [Image.open(path).convert("RGB") for path in paths]
    rng = random.Random(0)
    found = sketches(*photos, *(made_copy(photo, rng) for photo in photos))
    assert find_duplicates(found).groups == [[i, i + len(paths)] for i in range(len(paths))]
    assert likeness(found[0], found[1]) < COPY
