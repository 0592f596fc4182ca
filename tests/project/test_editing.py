import math

import numpy as np
import pytest

from facetruth import Box, Ellipse, Face, FacetruthError, Landmarks, Mark, Pose, Project, State
from facetruth.labels import machine_mark
from facetruth.media import write_image
from facetruth.project.choosing import track_for_drawing
from tests.support.clips import draw
from tests.support.projects import LEFT, RIGHT, machine_finds, places, two_faces

NEAR = LEFT.moved(2, 1)


def test_a_box_corrects_the_face_it_overlaps_or_starts_a_track(project):
    assert project.set_box(5, NEAR) == 1
    assert project.faces(5)[0].box == Mark(NEAR, State.DRAWN, author="tester")
    assert project.set_box(5, Box(60, 5, 20, 20)) == 3
    assert project.tracks == [1, 2, 3]
    assert project.boxes(3) == {5: Box(60, 5, 20, 20)}


@pytest.mark.parametrize("box", [Box(0, 0, 0, 5), Box(math.nan, 0, 5, 5), Box(0, 0, 1e30, 5)])
def test_a_senseless_box_is_refused(project, box):
    with pytest.raises(FacetruthError):
        project.set_box(0, box)
    assert project.undoable is None


def test_every_shape_comes_back_exactly(project):
    ellipse = Ellipse(20.1, 60.2, 21.3, 14.4, -1.5)
    points = Landmarks("five", ((0.1, 0.2), (3.0, 4.0)), frozenset({1}), frozenset({0}))
    project.set_ellipse(3, ellipse, 1)
    project.set_landmarks(3, points, 1)
    project.describe(3, 1, pose=Pose.PROFILE)
    face = project.faces(3)[0]
    assert (face.ellipse.shape, face.landmarks.shape, face.pose) == (ellipse, points, "profile")


def test_what_makes_a_frame_failed(clip):
    with Project.open(clip) as project:
        assert len(project.failed()) == 100
        special = {10: {}, 20: {7: (LEFT, 0.8)}, 30: two_faces(30)}
        machine_finds(project, lambda index: special.get(index, {7: LEFT}))
        assert project.failed() == [10, 20]
        project.expected_faces = 1
        assert project.failed() == [10, 20, 30]
        project.accept([10, 20])
        project.remove(30, 2)
        assert project.failed() == []
        project.expected_faces = 2
        assert len(project.failed()) == 99
        project.hide(0, 2)
        assert project.failed() == []


def test_not_visible_lasts_until_shown_or_drawn(project):
    project.set_box(80, NEAR, 1)
    project.hide(10, 1)
    assert project.hidden(1) == [range(10, 80)]
    project.set_box(60, NEAR, 1)
    project.show(30, 1)
    assert project.hidden(1) == [range(10, 30)]
    assert [1 in places(project, index) for index in (9, 10, 29, 30)] == [True, False, False, True]
    assert project.frame(10).hidden == (1,)


def test_an_earlier_range_does_not_undo_a_later_one(project):
    for start, stop in ((60, 70), (10, 20)):
        project.hide(start, 1)
        project.show(stop, 1)
    assert project.hidden(1) == [range(10, 20), range(60, 70)]


def test_split_swap_and_join_act_from_a_frame_on(project):
    project.set_box(70, NEAR, 1)
    project.swap(1, 2, 50)
    assert [places(project, i) for i in (49, 70)] == [{1: LEFT, 2: RIGHT}, {1: RIGHT, 2: NEAR}]
    new = project.split(2, 60)
    assert [places(project, i) for i in (59, 60)] == [{1: RIGHT, 2: LEFT}, {1: RIGHT, new: LEFT}]
    assert (project.hidden(2), project.hidden(new)) == ([range(60, 100)], [range(60)])
    assert list(project.anchors(new)) == [70]
    project.join(new, 2, 60)
    assert places(project, 70) == {1: RIGHT, 2: NEAR}
    assert (project.tracks, project.hidden(2)) == ([1, 2], [])


def test_a_join_never_hides_a_persons_box(project):
    project.set_box(70, NEAR, 1)
    project.set_box(70, RIGHT, 2)
    with pytest.raises(FacetruthError, match="frame 71"):
        project.join(2, 1, 10)


def test_joining_two_faces_fails_the_frames_that_have_both(project):
    project.join(2, 1, 90)
    assert project.failed() == list(range(90, 100))
    assert project.frame(90).reason == "the track is on two faces"


def test_proposing_again_keeps_all_that_a_person_did(clip):
    alarm = Box(60, 0, 20, 20)
    with Project.open(clip) as project:
        machine_finds(project, lambda i: {**two_faces(i), **({9: alarm} if i < 20 else {})})
        project.remove_track(3)
        project.set_box(5, NEAR, 1)
        project.remove(6, 2)
        project.hide(90, 1)
        project.swap(1, 2, 50)
        machine_finds(project, two_faces)
        left, right = LEFT.moved(1, 1), RIGHT.moved(1, 1)
        machine_finds(project, lambda i: {1: right, 2: left, **({3: alarm} if i < 25 else {})})
        assert project.tracks == [1, 2]
        assert [places(project, index) for index in (5, 6, 50, 90)] == [
            {1: NEAR, 2: right},
            {1: left},
            {1: right, 2: left},
            {1: right},
        ]


def test_proposals_join_a_track_that_was_drawn_first(clip):
    with Project.open(clip) as project:
        track = project.set_box(0, NEAR)
        machine_finds(project, two_faces)
        assert places(project, 50)[track] == LEFT
        assert len(project.tracks) == 2


def test_what_followed_goes_and_comes_back_with_its_edit(project):
    project.set_box(5, NEAR, 1)
    revision = project.revision(1)
    project.set_box(5, RIGHT, 2)
    project.undo()
    assert project.derive(1, revision, {6: machine_mark(NEAR, 0.1)})
    assert project.redoable, "the machine's results must not clear redo"
    project.undo()
    assert places(project, 6)[1] == LEFT
    assert not project.derive(1, revision, {7: machine_mark(NEAR, 0.1)}), "stale"
    project.redo()
    assert [places(project, index)[1] for index in (6, 7)] == [NEAR, LEFT]


def test_a_followed_face_covers_the_machines_second_track_of_it(project):
    track = project.set_box(0, NEAR, project.new_track())
    assert places(project, 0) == {2: RIGHT, track: NEAR}
    project.remove(0, track)
    assert places(project, 0) == {2: RIGHT}


def test_a_followed_guess_shows_while_it_crosses_a_corrected_face(project):
    project.set_box(5, NEAR, 1)
    project.derive(2, project.revision(2), {5: machine_mark(LEFT, 0.8)})
    assert (places(project, 5), project.failed()) == ({1: NEAR, 2: LEFT}, [5])


def test_an_import_is_one_step_and_keeps_its_ids(project):
    project.import_faces({index: [Face(1, Mark(RIGHT))] for index in range(10)} | {10: []})
    assert project.boxes(1) == dict.fromkeys(range(10), RIGHT)
    assert project.truth()[0] == (Face(1, Mark(RIGHT)),), "the machine only suggests there"
    assert (project.truth()[10], len(project.truth()[11])) == ((), 2)
    project.undo()
    assert places(project, 0) == places(project, 10) == {1: LEFT, 2: RIGHT}


def test_on_media_that_came_with_labels_the_machine_adds_nothing(clip):
    with Project.open(clip) as project:
        project.import_faces({50: [Face(1, Mark(LEFT))]})
        machine_finds(project, two_faces)
        assert project.truth() == {50: (Face(1, Mark(LEFT)),)}, "nor does it pass its doubt on"
        project.set_suggest_only(False)
        assert len(project.truth()) == 100


def test_adding_and_removing_photographs_moves_no_label(tmp_path):
    photos = tmp_path / "photos"
    for name in ("b.jpg", "c.jpg"):
        write_image(photos / name, draw(0))
    with Project.open(photos) as project:
        project.set_box(0, LEFT)
        project.set_box(1, RIGHT)
    write_image(photos / "a.jpg", draw(0))
    (photos / "b.jpg").rename(tmp_path / "b.jpg")
    with Project.open(photos) as project:
        assert [places(project, index) for index in range(2)] == [{}, {1: RIGHT}]
    (tmp_path / "b.jpg").rename(photos / "b.jpg")
    with Project.open(photos) as project:
        assert [places(project, index) for index in range(3)] == [{}, {1: LEFT}, {1: RIGHT}]
        project.set_aside([1])
        assert list(project.truth()) == [2]
    assert (tmp_path / "photos.facetruth" / "failed.txt").read_text() == "a.jpg\n"


def test_numpy_integers_serve_as_indexes_and_tracks(project):
    one, two, index = np.array([1, 2, 30])
    project.set_box(index, NEAR, one)
    project.swap(one, two, index)
    project.hide(index, one, index + 5)
    assert places(project, 30) == {2: NEAR}
    assert list(project.anchors(two)) == [30]


def test_a_given_range_is_hidden_whole(project):
    project.accept(3)
    project.hide(2, 1, 8)
    assert project.hidden(1) == [range(2, 8)]


def test_removing_a_track_does_not_let_its_covered_twin_into_the_truth(project):
    track = project.set_box(0, NEAR, project.new_track())
    project.remove_track(track)
    assert project.truth()[0] == project.faces(0)[1:]
    assert project.failed() == [0]


def test_a_removed_alarm_stays_removed_and_swallows_no_face_that_moves_on(clip):
    with Project.open(clip) as project:
        machine_finds(project, lambda i: {1: LEFT, 2: RIGHT} if 4 <= i < 10 else {})
        project.remove_track(1)
        project.remove_track(2)
        machine_finds(project, lambda i: {1: LEFT.moved(0, 4 * max(0, i - 9)), 2: RIGHT})
        assert [len(project.faces(index)) for index in (0, 9, 16, 99)] == [0, 0, 1, 1]


def test_a_face_that_is_new_on_an_accepted_frame_is_a_guess(clip):
    with Project.open(clip) as project:
        machine_finds(project, lambda index: {7: LEFT})
        project.accept(range(3))
        for _ in range(2):
            machine_finds(project, two_faces)
            assert project.failed() == [0, 1, 2]


def test_a_drawn_box_joins_a_missing_face_only_if_it_is_of_like_size(project):
    project.remove(10, 1)
    frame = project.frame(10)
    assert track_for_drawing(project, frame, LEFT.moved(-20, 0).scaled(1.4), None) == 1
    assert track_for_drawing(project, frame, LEFT.scaled(0.3), None) == 3
