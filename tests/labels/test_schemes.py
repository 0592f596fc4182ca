import math

import pytest

from facetruth.errors import FacetruthError, InputError
from facetruth.labels import Landmarks
from facetruth.labels.schemes import scheme, scheme_for, scheme_names, scheme_of, schemes_folder

FIVE = """
title = "Five"
size = 5
base = "ibug68"
sources = ["37-42", "43 - 48", 31, 49, [55]]
parts = [{ name = "mouth", points = "5-4" }]
"""


def install(text, name="five"):
    schemes_folder().mkdir(parents=True, exist_ok=True)
    (schemes_folder() / f"{name}.toml").write_bytes(text.encode())


@pytest.mark.parametrize(("name", "size"), [("ibug68", 68), ("cfp30", 30)])
def test_built_in_parts_cover_every_point(name, size):
    assert scheme_for(size) is scheme(name)
    assert {point for part in scheme(name).parts for point in part.points} == set(range(size))


def test_the_51_point_view_and_the_mouth_group():
    assert scheme("ibug68").views["51 points"] == tuple(range(17, 68))
    assert scheme("ibug68").group_of(62) == tuple(range(48, 68))
    assert scheme("ibug68").group_of(36) == tuple(range(36, 42))


def test_any_count_can_be_shown():
    assert scheme(scheme_for(194).name).size == 194
    assert scheme_for(194).group_of(7) == (7,)
    assert scheme_of(Landmarks("from-another-computer", ((0, 0),) * 3)).size == 3


def test_a_profile_eye_is_drawn_without_crossing_itself():
    points = [(math.cos(i * math.pi / 3), math.sin(i * math.pi / 3)) for i in range(30)]
    assert scheme("cfp30").contours(points)[2].points == (12, 13, 14, 15, 16, 17)
    points[16], points[17] = points[17], points[16]
    assert scheme("cfp30").contours(points)[2].points == (12, 13, 14, 15, 17, 16)


@pytest.mark.parametrize("text", [FIVE, "\ufeff" + FIVE.replace("\n", "\r\n")])
def test_a_user_adds_a_scheme(text):
    install(text)
    assert scheme_names() == ["ibug68", "cfp30", "five"]
    five = scheme_for(5)
    assert (five.title, five.parts[0].points) == ("Five", (4, 3))
    assert five.sources[1:] == ((42, 43, 44, 45, 46, 47), (30,), (48,), (54,))


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("size = 5", "size = ", "line 3"),
        ("size = 5", "size = 6", "5 entries for 6 points"),
        ("size = 5", 'size = "5"', "whole number"),
        ("5-4", "0-4", "not a point from 1 to 5"),
        ("title", "titel", "unknown key 'titel'"),
        ("ibug68", "dlib", "base must be"),
    ],
)
def test_a_broken_scheme_says_why_and_does_not_stop_labels_opening(old, new, cause):
    install(FIVE.replace(old, new))
    with pytest.raises(InputError, match=rf"five\.toml.*{cause}"):
        scheme("five")
    assert scheme_for(5).name == "points5"


def test_an_unknown_name_lists_the_choices():
    with pytest.raises(FacetruthError, match="ibug68, cfp30"):
        scheme("../nothing")
