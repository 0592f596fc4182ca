import math
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from facetruth.datasets.averaging import mean_shape, overlap
from facetruth.datasets.consensus import Consensus
from facetruth.datasets.matching import Version
from facetruth.labels import Box, Ellipse, Face, Landmarks, Mark, State

POINTS = np.array([[0, 0], [100, 0], [50, 50], [0, 100], [100, 100]], float)


def face(x, track=1, state=State.DRAWN):
    return Face(track, Mark(Box(x, 0, 50, 50), state))


def merge(sequence=True, **frames):
    consensus = Consensus([Version(*item) for item in frames.items()], sequence)
    merged = {index: faces for index, faces, _ in consensus.frames()}
    agreement = consensus.tally.agreement()
    return SimpleNamespace(frames=merged, disputes=consensus.disputes, agreement=agreement)


def places(merged, index):
    return {face.track: face.bounds.x for face in merged.frames[index]}


@given(
    st.floats(-7, 7),
    st.floats(0, 0.3),
    st.lists(st.integers(-4, 4), min_size=2, max_size=2),
)
def test_the_mean_ellipse_does_not_depend_on_how_each_is_written(angle, spread, quarters):
    def written(ra, rb, angle, quarter):
        return Ellipse(
            9, 7, *((rb, ra) if quarter % 2 else (ra, rb)), angle + quarter * math.pi / 2
        )

    mean = mean_shape(
        [written(42, 22, angle - spread, quarters[0]), written(38, 18, angle + spread, quarters[1])]
    )
    assert mean[:4] == pytest.approx((9, 7, 40, 20))
    assert math.sin(mean.angle - angle) == pytest.approx(0, abs=1e-6)


def test_a_circle_does_not_turn_the_mean():
    mean = mean_shape([Ellipse(0, 0, 30, 30, 0.6), Ellipse(0, 0, 40, 30, 0)])
    assert mean == pytest.approx((0, 0, 35, 30, 0), abs=1e-6)


@given(st.floats(5, 300), st.floats(5, 300), st.floats(-4, 4), st.sampled_from([0, 1e-6, 1e-3]))
def test_ellipse_overlap(ra, rb, angle, shift):
    ellipse = Ellipse(500, 400, ra, rb, angle)
    swapped = Ellipse(500 + shift, 400, rb, ra, angle + math.pi / 2)
    assert overlap(ellipse, swapped) == pytest.approx(1, abs=0.005)
    assert overlap(ellipse, Ellipse(500, 400, ra / 2, rb / 2, angle)) == pytest.approx(0.25, 0.01)


def test_faces_are_matched_by_place_and_averaged():
    merged = merge(False, ann={0: [face(0), face(200, 2)]}, bob={0: [face(204), face(2, 2)]})
    assert places(merged, 0) == {1: 1, 2: 202}
    assert merged.frames[0][0].box.author == "ann, bob"
    assert merged.disputes == []
    (pair,) = merged.agreement["pairs"]
    assert (pair["both"], pair["box_iou"]) == (2, pytest.approx((48 / 52 + 46 / 54) / 2))


def test_an_outlier_is_left_out_and_queued():
    merged = merge(ann={0: [face(0)]}, bob={0: [face(2)]}, cy={0: [face(22)]})
    assert places(merged, 0) == {1: 1}
    assert [dispute.reason for dispute in merged.disputes] == [
        "outlier: the box by cy, left out of the mean"
    ]


def test_two_who_disagree_are_averaged_and_queued():
    merged = merge(ann={0: [face(0)]}, bob={0: [face(20)]})
    assert places(merged, 0) == {1: 10}
    assert merged.frames[0][0].box.reason == "ann and bob disagree on the box"


def test_a_face_that_most_left_out_is_no_ground_truth():
    both = [face(0), face(200, 2)]
    merged = merge(ann={0: both, 1: both}, bob={0: both, 1: both[:1]}, cy={0: [], 1: both[:1]})
    assert [f.box.state for f in merged.frames[0]] == [State.DRAWN, State.DRAWN]
    assert [f.box.state for f in merged.frames[1]] == [State.DRAWN, State.GUESSED]
    assert merged.disputes[-1] == (1, 2, "marked by ann, not by bob and cy")
    assert merged.agreement["pairs"][0]["face_agreement"] == 3 / 4


def test_a_short_hole_is_a_disagreement_but_another_stretch_is_not():
    def stretch(indexes):
        return {index: [face(0)] for index in indexes}

    holed = merge(ann=stretch(range(10)), bob=stretch([0, 1, 2, 3, 5, 6, 7, 8, 9]))
    assert [dispute.frame for dispute in holed.disputes] == [4]
    in_turn = merge(ann=stretch([*range(10), *range(20, 30)]), bob=stretch(range(10, 20)))
    assert in_turn.disputes == []
    assert all(places(in_turn, index) == {1: 0} for index in range(30))


@pytest.mark.parametrize("start", [7, 10, 13])
def test_stretches_join_their_tracks(start):
    merged = merge(
        ann={i: [face(i, 1), face(200 + i, 2)] for i in range(10)},
        bob={
            i: [face(200 + i, 1), face(i, 5), face(400, 9)][: 2 + (i > 15)]
            for i in range(start, 20)
        },
    )
    assert places(merged, 0) == {1: 0, 2: 200}
    assert places(merged, 19) == {1: 19, 2: 219, 3: 400}
    assert merged.disputes == []


def test_swapped_tracks_are_queued_and_never_averaged_across_faces():
    right, swapped = [face(0, 1), face(200, 2)], [face(0, 2), face(200, 1)]
    merged = merge(
        ann=dict.fromkeys(range(10), right), bob={i: right if i < 7 else swapped for i in range(10)}
    )
    assert all(places(merged, index) == {1: 0, 2: 200} for index in range(10))
    assert {dispute.frame for dispute in merged.disputes} == {7, 8, 9}


def test_a_box_far_off_its_track_makes_a_guess_and_no_second_track():
    steady = {index: [face(0)] for index in range(5)}
    merged = merge(ann=steady, bob=steady | {2: [face(300)]})
    assert places(merged, 2) == {1: 0}
    assert merged.frames[2][0].box.state is State.GUESSED


def test_the_machine_neither_moves_a_person_s_box_nor_counts_as_agreement():
    proposed = face(8, state=State.PROPOSED)
    merged = merge(
        ann={0: [face(0), face(200, 2)], 1: [proposed]}, bob={0: [proposed], 1: [proposed]}
    )
    assert places(merged, 0) == {1: 0, 2: 200}
    assert merged.frames[1][0].box.state is State.PROPOSED
    assert merged.disputes == []
    assert merged.agreement["pairs"][0]["box_iou"] is None


def test_a_face_left_to_the_machine_counts_neither_as_marked_nor_as_missed():
    guess, proposed = face(200, 2, State.GUESSED), face(400, 3, State.PROPOSED)
    merged = merge(
        ann={0: [face(0), guess, proposed], 1: [face(0), face(400, 3)]},
        bob={0: [face(0), proposed], 1: [face(0), proposed]},
    )
    (pair,) = merged.agreement["pairs"]
    assert (pair["both"], pair["only_first"], pair["only_second"]) == (2, 0, 0)


def test_agreement_per_landmark():
    def marked(points, scheme="five"):
        return {0: [Face(1, landmarks=Mark(Landmarks.from_array(scheme, points)))]}

    moved = POINTS.copy()
    moved[2] += (6, 8)
    merged = merge(ann=marked(POINTS), bob=marked(moved))
    assert merged.frames[0][0].landmarks.shape.points[2] == (53, 54)
    assert merged.agreement["landmarks"] == {"five": pytest.approx([0, 0, 0.1, 0, 0])}
    mixed = merge(ann=marked(POINTS), bob=marked(POINTS[[0, 1, 3]], "three"))
    assert (len(mixed.disputes), mixed.agreement["landmarks"]) == (1, {})


faces = st.lists(st.integers(0, 150), max_size=3).map(
    lambda xs: [face(x, track) for track, x in enumerate(xs, 1)]
)


@given(st.lists(st.dictionaries(st.integers(0, 5), faces), min_size=2, max_size=4), st.booleans())
def test_no_face_is_lost_and_no_track_is_twice_on_a_frame(versions, sequence):
    merged = merge(sequence, **{str(n): frames for n, frames in enumerate(versions)})
    for index, found in merged.frames.items():
        assert len({face.track for face in found}) == len(found)
        assert len(found) >= max(len(frames.get(index, ())) for frames in versions)


def test_the_machine_s_labels_come_from_whoever_corrected_nearest():
    def work(x, corrected, *others):
        frames = {index: [face(x, state=State.PROPOSED), *others] for index in range(10)}
        return frames | {corrected: [face(x), *others]}

    false_alarm = face(300, 2, State.PROPOSED)
    merged = merge(ann=work(0, 0), bob=work(6, 9, false_alarm))
    assert [merged.frames[index][0].bounds.x for index in range(10)] == [0] * 5 + [6] * 5
    assert [dispute.frame for dispute in merged.disputes] == [0, 1, 2, 3, 4]
    assert merged.frames[0][1].box.state is State.GUESSED
