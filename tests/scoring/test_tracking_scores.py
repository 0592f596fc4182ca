import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from facetruth.errors import FacetruthError
from facetruth.labels import Box
from facetruth.scoring.boxes import Boxes
from facetruth.scoring.failures import TrackingFailures
from facetruth.scoring.matching import MAX_PER_FRAME
from facetruth.scoring.mot import MotScore
from facetruth.scoring.tracking import TrackingScore, TrackingTotals

FACE, OTHER = Box(100, 100, 40, 40), Box(300, 100, 40, 40)
boxes = st.builds(Box, *[st.floats(0, 60)] * 2, *[st.floats(5, 50)] * 2)


def clip(*tracks):
    """Each track is a list with a box or None per frame."""
    return Boxes.of(
        (frame, number, box)
        for number, track in enumerate(tracks, 1)
        for frame, box in enumerate(track)
        if box
    )


def totals(truth, result, absent=0):
    return TrackingScore(truth, result, absent).summary.totals()


def failures(truth, result):
    found = TrackingFailures(TrackingScore(truth, result), MotScore(truth, result)).all
    return [(failure.title, failure.first, failure.last) for failure in found]


def test_f_is_averaged_over_frames_and_a_lost_face_scores_zero():
    found = totals(clip([FACE] * 3), clip([FACE, Box(100, 100, 20, 40), None]))
    assert (found["precision"], found["recall"]) == pytest.approx((2 / 3, 1.5 / 3))
    assert found["f"] == pytest.approx((1 + 2 / 3) / 3)
    assert found["lost"] == 1


def test_several_faces_are_matched_one_to_one():
    assert totals(clip([FACE], [OTHER]), clip([OTHER], [FACE]))["f"] == 1
    twice = totals(clip([FACE], [FACE.moved(4, 0)]), clip([FACE]))
    assert (twice["f"], twice["lost"]) == (0.5, 1)


def test_otb_rules():
    assert totals(clip([FACE] * 4), clip([FACE] * 4))["success_auc"] == pytest.approx(20 / 21)
    first_and_repeat = totals(clip([FACE] * 4), clip([OTHER, None, OTHER, None]))
    assert first_and_repeat["precision_20px"] == 0.5
    assert totals(clip([FACE] * 2), clip([FACE, FACE.moved(12, 16)]))["precision_20px"] == 1
    absent = totals(clip([FACE, None, FACE.moved(-101, 0)]), clip([FACE] * 3), absent=1)
    assert (absent["success_auc"], absent["precision_20px"]) == pytest.approx((20 / 63, 1))


def test_clips_weigh_the_same():
    long = TrackingScore(clip([FACE] * 9), clip([FACE] * 9)).summary
    both = TrackingTotals.averaged([long, TrackingScore(clip([FACE]), clip()).summary])
    assert (both.frames, both.f) == (10, 0.5)


@given(st.lists(boxes, min_size=1, max_size=4), st.lists(boxes, max_size=4))
def test_the_order_of_boxes_does_not_matter(truth, result):
    forward = totals(clip(*zip(truth)), clip(*zip(result)))["f"]
    assert totals(clip(*zip(truth[::-1])), clip(*zip(result[::-1])))["f"] == pytest.approx(forward)
    assert 0 <= forward <= 1


def test_each_kind_of_failure_makes_one_stretch():
    good = [FACE] * 6
    result = [*good, *[FACE.moved(0, 30)] * 10, *[None] * 5, *good, *[FACE.scaled(2)] * 10]
    result += [*good, *[FACE.moved(-90, -90)] * 2]
    assert failures(clip([FACE] * len(result)), clip(result)) == [
        ("Drifted down", 6, 15),
        ("Lost", 16, 20),
        ("Wrong size (too large, ×2.0)", 27, 36),
        ("Drifted up and left", 43, 44),
    ]


def test_a_caption_is_true_of_the_frame_that_is_shown():
    def only(result):
        (failure,) = TrackingFailures(TrackingScore(clip([FACE] * len(result)), clip(result))).all
        return failure.title, result[failure.shown]

    large, small = FACE.scaled(1.6), FACE.scaled(0.3)
    assert only([large] * 6 + [small] * 4) == ("Wrong size (too large, ×1.6)", large)
    title, shown = only([FACE.scaled(1.5 + n / 2) for n in range(9)])
    assert title == f"Wrong size (too large, ×{shown.width / FACE.width:.1f})"
    assert only([FACE._replace(height=120, width=41)])[0] == "Wrong size (width ×1.0, height ×3.0)"
    left, down = FACE.moved(-30, 0), FACE.moved(0, 50)
    assert only([left] * 5 + [down] * 4) == ("Drifted left", left)


def test_failures_among_several_faces():
    truth = clip([FACE] * 20, [OTHER] * 20)
    jumps = [FACE] * 10 + [OTHER.moved(3, 0)] * 10
    renamed = [OTHER] * 5 + [None] * 15, [None] * 5 + [OTHER] * 15
    stray = [None] * 2 + [Box(0, 0, 9, 9)] * 2
    assert failures(truth, clip(jumps, *renamed, stray)) == [
        ("False alarm", 2, 3),
        ("Id switch from 2 to 3", 5, 5),
        ("On another face", 10, 19),
    ]


@given(boxes, boxes)
def test_a_lone_face_is_never_taken_for_another(true, found):
    shifts = np.linspace(0, 1, 20).tolist()
    titles = failures(
        clip([true] * 20),
        clip([true.moved(true.width * 0.4 + found.x * s / 99, s) for s in shifts]),
    )
    assert titles and not any(title == "On another face" for title, *_ in titles)


def test_flicker_does_not_break_a_stretch():
    result = [FACE.moved(20, 0), FACE.scaled(0.6), FACE.moved(20, 0), FACE] * 5
    assert failures(clip([FACE] * 20), clip(result)) == [("Drifted right", 0, 18)]


def test_empty_sides_and_the_limit():
    assert failures(clip(), clip([FACE])) == [("False alarm", 0, 0)]
    assert totals(clip(), clip())["frames"] == 0
    count = MAX_PER_FRAME + 1
    crowd = Boxes(np.zeros(count, int), np.arange(count), np.ones((count, 4)))
    with pytest.raises(FacetruthError, match="limit"):
        TrackingScore(clip([FACE]), crowd)
