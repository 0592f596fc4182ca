import cv2
import numpy as np
import pytest

from facetruth.datasets.conditions import STANDARD, from_name
from facetruth.workflows.demo_clips import NAMES, DemoClip, first_clip, truth_file


def face_patch(clip, index, track):
    x, y, width, height = clip.boxes(index)[track]
    assert x >= 0 and y >= 0
    return cv2.resize(clip[index][y : y + height, x : x + width, 0], (32, 32)).ravel()


def test_the_clips_cover_every_condition():
    assert [from_name(name) for name in NAMES] == list(STANDARD)


@pytest.mark.parametrize("name", [n for n in NAMES if "ro" not in n])
def test_the_true_box_holds_the_same_face_as_it_moves(name):
    clip = DemoClip(name)
    for track in clip.boxes(0):
        first, later = face_patch(clip, 0, track), face_patch(clip, 19, track)
        assert np.corrcoef(first, later)[0, 1] > 0.75


def test_first_clip_hides_the_face_and_is_made_once(tmp_path):
    path = first_clip(tmp_path)
    frames = [int(line.split(":")[0]) for line in truth_file(path).read_text().splitlines()]
    assert frames[0] == 1 and frames[-1] == len(DemoClip())
    assert 10 < len(DemoClip()) - len(frames) < 30
    made = path.stat().st_mtime_ns
    assert first_clip(tmp_path).stat().st_mtime_ns == made
