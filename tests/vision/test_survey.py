import numpy as np
import pytest

from facetruth.vision import survey
from facetruth.vision.detection import LIKELY, Detection
from tests.support.portraits import make_engine, paste_face, scenery


@pytest.fixture(scope="module")
def detector():
    return make_engine("blazeface").detector


@pytest.mark.parametrize("count", [1, 2, 3, 4])
def test_a_close_look_gives_each_face_its_own_place_and_tilt(detector, count):
    picture, tilts = scenery(640, 240), [20, -20, -20, 20][:count]
    boxes = [paste_face(picture, 80 + 160 * n, 120, 60 + 8 * n, t) for n, t in enumerate(tilts)]
    places = [Detection(box.moved(9, -5), 0.2, (box.centre, box.centre)) for box in boxes]
    for face, box, tilt in zip(
        survey._closer(detector, picture, places), boxes, tilts, strict=True
    ):
        assert face.score > LIKELY and face.box.iou(box) > 0.7
        assert np.degrees(face.tilt) == pytest.approx(-tilt, abs=12)


def test_doubtful_faces_of_a_crowd_all_get_a_close_look(detector, monkeypatch):
    monkeypatch.setattr(survey, "_SURE", 1.0)
    picture = scenery(450, 340)
    boxes = [paste_face(picture, x, y, 50) for x in (70, 225, 380) for y in (90, 250)]
    found = [one for one in survey.survey(detector, picture) if one.score > LIKELY]
    assert len(found) == len(boxes)
    assert all(max(one.box.iou(box) for one in found) > 0.6 for box in boxes)


@pytest.mark.parametrize("size", [(1, 1), (3, 900), (450, 340), (420, 450)])
def test_scenery_of_any_shape_holds_no_face(detector, size):
    assert all(one.score < LIKELY for one in survey.survey(detector, scenery(*size)))
