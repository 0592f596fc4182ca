import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from facetruth.assist.follow.follower import Follower
from facetruth.assist.follow.sightings import Sighting
from facetruth.assist.follow.style import Style
from facetruth.labels import Box, State
from facetruth.vision.detection import Detection
from facetruth.vision.haar import HaarEngine
from tests.support.portraits import ENGINE_NAMES, scenery
from tests.support.scenes import engine, follow, scene, smeared, walk, whole_head, worst


@pytest.mark.parametrize("name", ENGINE_NAMES)
def test_one_box_is_followed_both_ways_and_trusted(name):
    frames, truth = scene(walk((100, 110, 55), (200, 130, 70), 25))
    marks = follow(frames, {12: truth[12]}, name)
    assert sorted(marks) == [index for index in range(25) if index != 12]
    assert worst(marks, truth, marks) > 0.8
    assert {mark.state for mark in marks.values()} == {State.PROPOSED}


def test_holds_through_blur_and_failing_light():
    frames, truth = scene(walk((90, 120), (230, 120), 24))
    frames[6:12] = map(smeared, frames[6:12])
    frames[14:] = [(image * 0.85**n).astype(np.uint8) for n, image in enumerate(frames[14:])]
    assert worst(follow(frames, {0: truth[0]}), truth, range(1, 24)) > 0.75


def test_a_short_occlusion_is_bridged_with_guesses():
    frames, truth = scene(walk((150, 120), (170, 120), 34))
    for image in frames[8:24]:
        image[50:190, 100:220] = 128
    marks = follow(frames, {0: truth[0]})
    assert worst(marks, truth, range(1, 34)) > 0.6
    assert {marks[index].state for index in range(9, 24)} == {State.GUESSED}
    assert marks[33].state is State.PROPOSED


@pytest.mark.parametrize("name", ["haar", "yunet"])
def test_a_face_that_crosses_does_not_take_the_track(name):
    frames, truth = scene([(160, 115)] * 44, other=walk((40, 130, 66), (290, 130, 66), 44))
    marks = follow(frames, {0: truth[0]}, name)
    assert worst(marks, truth, range(38, 44)) > 0.75
    assert worst(marks, truth, trusted(marks)) > 0.5


def test_stops_when_the_face_leaves_and_finds_it_and_not_another():
    places = [*walk((250, 120), (390, 120), 14), *[None] * 14, *[(80, 100)] * 10]
    frames, truth = scene(places, other=[None] * 16 + [(220, 130)] * 22)
    marks = follow(frames, {0: truth[0]})
    assert not marks.keys() & range(11, 28)
    assert worst(marks, truth, range(32, 38)) > 0.75


def test_stops_at_a_cut_though_another_face_is_in_the_same_place():
    frames, truth = scene([(160, 120)] * 8)
    after, _ = scene([None] * 8, seed=1, other=[(160, 120)] * 8)
    assert sorted(follow(frames + after, {0: truth[0]})) == list(range(1, 8))


def test_frames_marked_not_visible_are_passed_over():
    frames, truth = scene([(80, 120)] * 6 + [None] * 6 + [(240, 120)] * 6)
    frames[6:12] = ["never read"] * 6
    marks = follow(frames, {0: truth[0]}, hidden=[range(6, 12)])
    assert not marks.keys() & range(6, 12)
    assert worst(marks, truth, range(12, 18)) > 0.75


def test_whole_heads_give_whole_heads_even_after_a_change_of_mind():
    frames, truth = scene(walk((120, 120), (170, 120), 24))
    heads = {index: whole_head(box) for index, box in truth.items()}
    assert worst(follow(frames, {0: heads[0]}), heads, range(1, 24)) > 0.85
    assert worst(follow(frames, {0: truth[0], 10: heads[10]}), heads, range(11, 24)) > 0.8


CARD = 70, 90, 60


class Squinting(HaarEngine):
    """Takes what shows of a face behind the card for all of it, as the neural engines do."""

    def again(self, image, expected, quick=False):
        if tuple(image[140, 160]) == CARD:
            return Detection(Box.centred(160, 115, 31, 37), 0.73)
        return super().again(image, expected, quick)


def behind_a_card(hidden, length=40):
    frames, truth = scene([(160, 120)] * length)
    for index in hidden:
        frames[index][134:170, 130:190] = CARD
    return frames, truth


def trusted(marks):
    return [index for index, mark in marks.items() if mark.state is State.PROPOSED]


def test_a_lone_box_on_a_half_hidden_face_teaches_no_wrong_size():
    frames, truth = behind_a_card(range(8))
    marks = follow(frames, {0: truth[0]}, follower=Follower(Squinting()))
    assert set(trusted(marks)) >= set(range(20, 40))
    assert worst(marks, truth, trusted(marks)) > 0.85


def test_a_whole_head_is_still_learnt_from_a_half_hidden_face():
    frames, truth = behind_a_card(range(8))
    heads = {index: whole_head(box) for index, box in truth.items()}
    marks = follow(frames, {0: heads[0]}, follower=Follower(Squinting()))
    assert worst(marks, heads, range(1, 40)) > 0.8


def test_a_box_on_only_what_shows_of_a_face_makes_no_far_frame_wrong():
    frames, truth = behind_a_card(range(6, 12))
    drawn = {0: truth[0], 9: truth[9].scaled(0.65).moved(0, -5)}
    marks = follow(frames, drawn, follower=Follower(Squinting()))
    assert worst(marks, truth, range(30, 40)) > 0.5


@pytest.mark.parametrize(
    ("score", "turn", "learnt"), [(1, 0, True), (0.73, 0, False), (1, 0.2, False)]
)
def test_only_a_plain_face_sets_the_style_of_proposals(score, turn, learnt):
    face = Box(100, 100, 40, 50)
    style = Style.learn([(Sighting(face, score, turn, 0, True), whole_head(face))])
    assert style.apply(face).iou(whole_head(face) if learnt else face) > 0.99


def test_one_odd_correction_counts_most_next_to_it():
    frames, truth = scene([(160, 120)] * 50)
    drawn = {index: truth[index] for index in (0, 4, 8)} | {20: truth[20].moved(10, 0)}
    marks = follow(frames, drawn)
    near, far = (marks[index].shape.x - truth[index].x for index in (21, 49))
    assert near > 4
    assert far < near - 1


def test_a_correction_reuses_the_evidence_of_a_long_clip():
    class Counting(list):
        reads = frozenset()

        def __getitem__(self, index):
            self.reads |= {index}
            return super().__getitem__(index)

    still, truth = scene([(160, 120)])
    frames, follower = Counting(still * 100), Follower(engine("haar"))
    follow(frames, {0: truth[0]}, follower=follower)
    frames.reads = frozenset()
    marks = follow(frames, {0: truth[0], 5: truth[0].moved(2, 0)}, follower=follower)
    assert max(frames.reads) < 80
    assert marks[99].shape.iou(truth[0]) > 0.85


def test_something_that_is_no_face_is_followed_too():
    wide = scenery(420, 240, seed=3)
    frames = [np.ascontiguousarray(wide[:, 3 * n : 3 * n + 320]) for n in range(15)]
    box = Box(150, 90, 50, 60)
    assert follow(frames, {0: box})[14].shape.iou(box.moved(-42, 0)) > 0.8


sides = st.sampled_from([0.01, 1, 30, 500, 1e6])
corners = st.sampled_from([-1e6, -20, 0, 150, 319, 1e6])


@settings(max_examples=25)
@given(
    st.builds(Box, corners, corners, sides, sides), st.builds(Box, corners, corners, sides, sides)
)
def test_any_boxes_give_finite_ones(first, second):
    frames, _ = scene([(160, 120)] * 5)
    for mark in follow(frames, {0: first, 3: second}).values():
        assert np.isfinite(mark.shape).all()
        assert min(mark.shape[2:]) > 0
        assert 0 <= mark.doubt <= 1
