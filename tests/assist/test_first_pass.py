import random
import threading
import weakref
from functools import partial
from itertools import islice

import numpy as np
import pytest

from facetruth.assist.propose import propose_video
from facetruth.errors import InputError
from facetruth.labels import Box, State
from facetruth.media import open_media
from facetruth.vision.detection import Detection, Engine
from tests.support.portraits import ENGINE_NAMES, make_engine, paste_face, scenery


class Clip:
    """Frames drawn on demand. `script(index)` gives the arguments of each face's `paste_face`."""

    def __init__(self, length, script, scene=lambda index: 0, unreadable=()):
        self.length, self.script, self.scene, self.unreadable = length, script, scene, unreadable
        self.truth, self.read = {}, []

    def __len__(self):
        return self.length

    def __getitem__(self, index):
        if index in self.unreadable:
            raise InputError("clip", "damaged")
        picture = scenery(256, 192, self.scene(index))
        self.truth[index] = [paste_face(picture, *face) for face in self.script(index)]
        self.read.append(weakref.ref(picture))
        return picture


@pytest.fixture(params=ENGINE_NAMES)
def engine(request):
    return make_engine(request.param)


@pytest.fixture
def haar():
    return make_engine("haar")


def walker(index):
    return [(60 + 2 * index, 90 + 10 * np.sin(index / 4))]


def tracks(proposals):
    return [[face.track for face in proposal.faces] for proposal in proposals]


def trusted(proposal):
    return [face for face in proposal.faces if face.box.state is State.PROPOSED]


def test_a_moving_face_is_one_trusted_track(engine):
    clip = Clip(40, walker)
    proposals = list(propose_video(clip, engine, start=5))
    assert [proposal.index for proposal in proposals] == list(range(5, 40))
    for proposal in proposals:
        (face,) = trusted(proposal)
        assert (face.track, face.box.author, proposal.cut) == (1, engine.name, False)
        assert face.bounds.iou(clip.truth[proposal.index][0]) > 0.7


def test_a_still_face_does_not_jitter_under_noise(engine):
    still = Clip(1, lambda index: [(128, 96, 80)])[0]
    noise = np.random.default_rng(0).normal(0, 3, (25, *still.shape))
    frames = list(np.clip(still + noise, 0, 255).astype(np.uint8))
    assert len({proposal.faces[0].bounds for proposal in propose_video(frames, engine)}) == 1


def test_a_gap_is_filled_with_guesses_on_the_same_track(engine):
    hidden = range(20, 32)
    clip = Clip(50, lambda index: [] if index in hidden else [(60 + 2 * index, 90)])
    proposals = list(propose_video(clip, engine))
    assert tracks(proposals) == [[1]] * 50
    for index in hidden:
        mark = proposals[index].faces[0].box
        assert (mark.state, mark.reason) == (State.GUESSED, "gap filled in")
        assert mark.shape.centre == pytest.approx((60 + 2 * index, 90), abs=6)
    assert all(trusted(proposal) for proposal in proposals if proposal.index not in hidden)


def test_a_newcomer_has_a_box_from_its_first_frame(engine):
    clip = Clip(30, lambda index: [(60, 90), (190, 90)][: 1 + (index >= 7)])
    assert tracks(propose_video(clip, engine)) == [[1]] * 7 + [[1, 2]] * 23


def test_a_face_on_one_frame_is_a_false_alarm(engine):
    clip = Clip(15, lambda index: [(128, 96)] if index == 0 else [])
    assert tracks(propose_video(clip, engine)) == [[]] * 15


def test_no_track_crosses_a_cut(engine):
    clip = Clip(24, lambda index: [(128, 96, 50)], scene=lambda index: index // 12)
    proposals = list(propose_video(clip, engine))
    assert tracks(proposals) == [[1]] * 12 + [[2]] * 12
    assert [proposal.index for proposal in proposals if proposal.cut] == [12]


def test_faces_that_pass_each_other_keep_their_ids(engine):
    def script(index):
        return [(40 + 4 * index, 80, 56, 0, (0.6, 0.7, 1)), (216 - 4 * index, 100, 60)]

    clip = Clip(45, script)
    owners = set()
    for proposal in propose_video(clip, engine):
        for face in trusted(proposal):
            overlaps = [face.bounds.iou(box) for box in clip.truth[proposal.index]]
            assert max(overlaps) > 0.5
            owners.add((face.track, int(np.argmax(overlaps))))
    assert len(owners) == len(dict(owners)) == 2


def test_a_face_that_leaves_has_no_box_outside_the_picture(engine):
    proposals = list(propose_video(Clip(40, lambda index: [(150 + 5 * index, 90)]), engine))
    assert all(face.bounds.right <= 256 for proposal in proposals for face in proposal.faces)
    assert not any(map(trusted, proposals[22:]))
    assert tracks(proposals[30:]) == [[]] * 10


def test_the_number_of_faces_keeps_the_largest(haar):
    clip = Clip(15, lambda index: [(50, 90, 45), (180, 90, 80)])
    for proposal in propose_video(clip, haar, faces=1):
        (face,) = proposal.faces
        assert face.track == 1 and face.bounds.contains(180, 90)


def test_with_one_face_expected_it_keeps_its_id_wherever_it_comes_back(haar):
    def script(index):
        in_other_light = (215, 140, 50, 0, (0.5, 0.7, 1))
        return [(40, 50, 50)] if index < 15 else [] if index < 18 else [in_other_light]

    assert tracks(propose_video(Clip(40, script), haar))[-1] == [2]
    assert tracks(propose_video(Clip(40, script), haar, faces=1)) == [[1]] * 40


@pytest.mark.parametrize(
    ("unreadable", "last_track"), [({0, 10, 11, 29}, 1), (set(range(10, 20)), 2)]
)
def test_unreadable_frames_are_reported_in_place(haar, unreadable, last_track):
    proposals = list(propose_video(Clip(30, walker, unreadable=unreadable), haar))
    assert [proposal.index for proposal in proposals] == list(range(30))
    assert {proposal.index for proposal in proposals if proposal.unreadable} == unreadable
    assert {proposal.index for proposal in proposals if not proposal.faces} == unreadable
    assert tracks(proposals)[25] == [last_track]


def test_frames_of_different_sizes_and_clips_of_one_frame(haar):
    small, large = scenery(200, 150), scenery(256, 192)
    for picture in (small, large):
        paste_face(picture, 100, 80)
    assert tracks(propose_video([small, large], haar)) == [[1], [2]]
    assert list(propose_video([small], haar, start=1)) == []


def test_results_stream_in_bounded_memory_and_stopping_leaves_no_thread(haar):
    clip = Clip(10**6, lambda index: [(128, 96)])
    threads = threading.active_count()
    proposals = propose_video(clip, haar)
    for proposal in islice(proposals, 100):
        assert len(clip.read) < proposal.index + 50
        assert sum(picture() is not None for picture in clip.read) < 45
    proposals.close()
    assert threading.active_count() == threads


def test_no_track_crosses_a_real_cut(data):
    with open_media(data / "video/short_hamilton_clip.mp4") as media:
        proposals = list(islice(propose_video(media, make_engine("yunet"), start=195), 30))
    before, after = proposals[:16], proposals[16:]
    assert tracks(before) == [[1]] * 16
    assert after[0].cut and all(ids and 1 not in ids for ids in tracks(after))


class Fickle(Engine):
    """Sees faces come and go at random, in spells, to reach every path of the linking."""

    name = "Fickle"

    def __init__(self, seed):
        self.random, self.mood = random.Random(seed), 0.9

    def candidates(self, image, turn=None):
        place = partial(self.random.uniform, -10, 80)
        boxes = [Box(place(), place(), 24, 30) for _ in range(self.random.randrange(3))]
        return [Detection(box, self.random.uniform(0.4, 1)) for box in boxes]

    def check(self, image, candidate):
        return candidate

    def again(self, image, expected, quick=False):
        if self.random.random() < 0.03:
            self.mood = self.random.choice([0, 0, 0.2, 0.6, 0.85, 0.99])
        box = expected.box.moved(self.random.gauss(0, 2), self.random.gauss(0, 2))
        return Detection(box, self.mood) if self.mood else None


@pytest.mark.parametrize("seed", range(6))
def test_whatever_is_detected_each_frame_comes_once_with_sound_boxes(seed):
    faces = (None, 1, 2)[seed % 3]
    frames = [scenery(96, 96, index // 170) for index in range(240)]
    proposals = list(propose_video(frames, Fickle(seed), faces=faces))
    assert [proposal.index for proposal in proposals] == list(range(240))
    for ids in tracks(proposals):
        assert ids == sorted(set(ids)) and len(ids) <= (faces or len(ids))
    assert not set().union(*tracks(proposals[:170])) & set().union(*tracks(proposals[170:]))
    for face in (face for proposal in proposals for face in proposal.faces):
        assert face.bounds.overlap(Box(0, 0, 96, 96)) == pytest.approx(face.bounds.area)
        assert 0 <= face.box.doubt <= 1 and (face.box.reason or face.box.state is State.PROPOSED)
