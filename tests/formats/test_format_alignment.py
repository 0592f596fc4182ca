from pathlib import Path

import pytest

from facetruth.errors import InputError
from facetruth.formats import StartFrameNeeded, line_up, pts
from facetruth.formats.alignment import locate
from facetruth.formats.companions import find_companion
from facetruth.formats.linking import link_tracks
from tests.support.label_samples import (
    FakeMedia,
    boxed,
    label_set,
    points,
    read_text,
    saved,
    stills,
)


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        (["x/a.jpg", "y/a", "b.png"], [0, 1, 2]),
        (["photos/x/a.jpg", "../photos/b.jpg"], [0, 2]),
        (["C:/set/x/a.jpg", "C:/set/b.jpg"], [0, 2]),
        (["a.jpg", "b.jpg"], [None, 2]),
        (["x/a.jpg", "z/b.jpg"], [0, None]),
        (["b.jpg", "b.png"], [2, None]),
    ],
)
def test_a_name_stands_for_one_image_or_for_none(names, expected):
    places = locate(names, stills("x/a.jpg", "y/a.jpg", "b.jpg"))
    assert [places.get(name) for name in names] == expected


def test_accents_match_in_either_spelling():
    assert locate(["Jos\u00e9.jpg"], stills("Jose\u0301.jpg")) == {"Jos\u00e9.jpg": 0}


def test_images_named_by_frame_go_onto_a_video():
    labels = label_set({"000003.jpg": [], "x/frame_000005.PNG": [], "000030.jpg": []})
    placed = line_up(labels, FakeMedia())
    assert list(placed.faces) == [2, 5]
    assert placed.skipped == ["Skipped 1 frame (30) beyond the last, which is 20."]
    with pytest.raises(InputError, match="names images such as 'me'"):
        line_up(label_set({"me": []}), FakeMedia())


def test_a_short_file_without_frame_numbers_is_never_placed_silently(tmp_path):
    labels = read_text(tmp_path, "a.txt", "1,1,9,9\n" * 16)
    assert "its start frame is 5" in line_up(labels, FakeMedia()).skipped[0]
    with pytest.raises(StartFrameNeeded, match="5 if it ends with it"):
        line_up(labels, FakeMedia(), strict=True)
    own = FakeMedia([f"{n}.jpg" for n in range(1, 21)], path=tmp_path)
    assert len(line_up(labels, own, strict=True).faces) == 16


def test_frames_count_from_1_whatever_the_images_are_called(tmp_path):
    media = FakeMedia([f"img/{n:04}.jpg" for n in range(3, 8)])
    with pytest.raises(InputError, match="0003 is frame 1"):
        line_up(read_text(tmp_path, "a.txt", "1,1,9,9\n" * 5, None, 3), media, strict=True)


def test_faces_keep_their_tracks_when_another_leaves_and_returns():
    left, right = boxed(0, 0, 0, 9, 9), boxed(0, 50, 0, 9, 9)
    linked = link_tracks({0: [left, right], 1: [right], 2: [right, left]})
    assert [[face.track for face in faces] for faces in linked.values()] == [[1, 2], [2], [2, 1]]


@pytest.mark.parametrize(
    ("opened", "name"),
    [
        ("", "originalPics/2002/a.jpg"),
        ("originalPics", "2002/a.jpg"),
        ("originalPics/2002", "a.jpg"),
    ],
)
def test_fddb_is_found_from_any_level(tmp_path, opened, name):
    saved(tmp_path, "FDDB-folds/FDDB-fold-01-ellipseList.txt", "2002/a\n1\n4 3 1 8 9 1\n2003/b\n0")
    companion = find_companion(tmp_path / opened, [name])
    assert [face.ellipse.shape for face in companion.faces(name)] == [(8, 9, 4, 3, 1)]
    assert not companion.has(name.replace("a.jpg", "b.jpg"))


def test_points_beside_images_are_read_only_when_asked_for(tmp_path):
    saved(tmp_path, "x/a.pts", pts.text(points()))
    saved(tmp_path, "x/a.face2.pts", pts.text(points(x=300.5)))
    saved(tmp_path, "x/bad.pts", "1 2\n3")
    companion = find_companion(tmp_path, ["none.jpg", "x/bad.jpg", "x/a.png"])
    assert [face.bounds.x for face in companion.faces("x/a.png")] == [100.5, 300.5]
    assert (companion.scheme, companion.faces("none.jpg")) == ("ibug68", ())
    with pytest.raises(InputError, match=r"bad\.pts, line 2"):
        companion.faces("x/bad.jpg")


def test_cfp_is_found_and_a_plain_folder_has_nothing(tmp_path):
    name = "Data/Images/001/profile/01.jpg"
    assert find_companion(tmp_path, [name]) is None
    saved(tmp_path, Path("Data/Fiducials/001/profile/01.txt"), "1,1\n" * 30)
    [face] = find_companion(tmp_path, [name]).faces(name)
    assert (face.pose, face.landmarks.shape.points[0]) == ("profile", (0.5, 0.5))
