import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import linear_sum_assignment

from facetruth.labels import Box, Ellipse
from facetruth.scoring.fddb import pixel_iou, roc, score_image

SIZE = 100, 100
boxes = st.builds(Box, *[st.integers(0, 40)] * 2, *[st.integers(10, 40)] * 2)


@pytest.mark.parametrize(
    ("ellipse", "box", "official"),
    [
        (Ellipse(50, 50, 40, 8, 0.785398), Box(55, 55, 30, 30), 0.220632),
        (Ellipse(50, 50, 40, 8, 0.785398), Box(55, 15, 30, 30), 0.00244858),
        (Ellipse(50.5, 48.3, 30.7, 20.2, 1.2), Box(28.4, 20.6, 42.3, 55.5), 0.775371),
        (Ellipse(50, 50, 500, 500, 0), Box(0, 0, 49, 99), 0.5),
        (Ellipse(50, 50, 9e6, 9e6, 0), Box(0, 0, 49, 99), 0.5),
        (Ellipse(-500, 50, 9, 9, 0), Box(-600, 0, 200, 99), 0),
    ],
)
def test_pixel_counts_equal_the_official_evaluator(ellipse, box, official):
    assert pixel_iou(ellipse, box, SIZE) == pytest.approx(official, rel=3e-6)


def test_official_files():
    face = Ellipse(50, 50, 500, 500, 0)
    half = score_image(SIZE, [face], [Box(0, 0, 49, 99), Box(0, 0, 74, 99)], [0.9, 0.4])
    assert roc([half, score_image(SIZE, [face], [], [])]).official_files() == {
        "DiscROC.txt": "0.5 1 0.4\n0 1 0.9\n0 0 1.79769e+308\n",
        "ContROC.txt": "0.375 1\n0.25 1\n0 0\n",
    }


@given(st.lists(boxes, min_size=1, max_size=7), st.lists(boxes, min_size=1, max_size=9))
def test_the_matching_is_the_best_wherever_the_official_one_is(faces, detections):
    image = score_image(SIZE, faces, detections, range(len(detections)))
    overlaps = np.array([[pixel_iou(d, face, SIZE) for face in faces] for d in detections])
    curve = roc([image])
    for least in range(len(detections)):
        kept, matches = overlaps[least:], image.matches(least).values()
        best, matched = kept[linear_sum_assignment(-kept)].sum(), [m.iou for m in matches]
        (fewer, short), (more, long) = sorted(
            (np.count_nonzero(own), own.sum()) for own in (kept.max(0), kept.max(1))
        )
        if fewer == more or short < long - 1e-9:
            assert sum(matched) == pytest.approx(best)
        assert sum(matched) < best + 1e-9
        assert len({match.detection for match in matches}) == len(matched)
        assert curve.continuous_rate[least] * len(faces) == pytest.approx(sum(matched))
        assert curve.rate[least] * len(faces) == pytest.approx(sum(v > 0.5 for v in matched))


def test_as_in_the_official_evaluator_a_face_that_comes_first_can_keep_out_a_better_one():
    faces = [Box(0, 0, 19, 19), Box(15, 0, 19, 19), Box(0, 50, 19, 19), Box(50, 50, 19, 19)]
    three = [faces[1], faces[2], faces[2].moved(1, 0)]
    assert score_image(SIZE, faces, three, [3, 2, 1]).matches()[1].iou == 1
    faces[3] = Box(19, 50, 19, 19)  # now four faces are touched, and the first gets there first
    assert 1 not in score_image(SIZE, faces, three, [3, 2, 1]).matches()
