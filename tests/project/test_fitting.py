import math

import numpy as np
import pytest

from facetruth import Kind, Project
from facetruth.assist.pinning import follow_pins
from facetruth.errors import FacetruthError
from facetruth.labels import Ellipse, Face, Mark, Pose, State
from facetruth.media import write_image, write_video
from facetruth.project.second_opinion import engine_shapes
from facetruth.tasks import Cancelled
from facetruth.vision.ellipses import ellipse_iou
from tests.support.landmarks import needs_networks
from tests.support.portraits import paste_face, scenery

FRAMES = 30


def picture(index):
    image = scenery(224, 160)
    return image, paste_face(image, 70 + 2.5 * index, 85, 70 + index / 2)


@pytest.fixture
def project(tmp_path):
    write_video(tmp_path / "walk.mp4", (picture(index)[0] for index in range(FRAMES)))
    with Project.open(tmp_path / "walk.mp4") as project:
        yield project


def shapes(project, kind):
    return [frame.faces[0].mark(kind).shape for frame in project.frames()]


def test_an_ellipse_correction_carries_and_goes_with_undo(project):
    project.propose("ellipse", "haar")
    [track], before = project.tracks, shapes(project, Kind.ELLIPSE)
    assert all(e.bounds.iou(picture(i)[1]) > 0.55 for i, e in enumerate(before))

    def styled(ellipse):
        return ellipse._replace(ra=ellipse.ra * 1.2).moved(0, -0.2 * ellipse.ra)

    project.set_ellipse(10, styled(before[10]), track)
    project.follow(track)
    after = shapes(project, Kind.ELLIPSE)
    assert after[10] == styled(before[10])
    assert min(map(ellipse_iou, after, map(styled, before))) > 0.95
    project.set_ellipse(20, before[20], track)
    project.follow(track)
    growth = [a.ra / b.ra for a, b in zip(shapes(project, Kind.ELLIPSE), before, strict=True)]
    assert [growth[i] for i in (5, 15, 25)] == pytest.approx([1.2, 1.1, 1.0], abs=0.02)
    project.undo()
    assert shapes(project, Kind.ELLIPSE) == after
    project.undo()
    assert shapes(project, Kind.ELLIPSE) == before


def test_a_dragged_landmark_carries_and_every_frame_is_written(project):
    needs_networks()
    project.propose("landmarks")
    [track], before = project.tracks, shapes(project, Kind.LANDMARKS)
    x, y = before[10].points[8]
    project.set_landmarks(10, follow_pins(before[10], 8, (x, y + 5)), track)
    project.follow(track)
    after = shapes(project, Kind.LANDMARKS)
    for index in (4, 11, 25):
        moves = after[index].array() - before[index].array()
        assert moves[8] == pytest.approx((0, 5), abs=0.8) and np.abs(moves[36]).max() < 1
        assert not after[index].pinned
    project.save()
    assert len(list((project.folder / "landmarks").rglob("*.pts"))) == FRAMES
    assert project.faces(3)[0].pose is Pose.FRONTAL


def test_corrected_guesses_are_trusted_only_nearby(project):
    project.propose("landmarks", "haar")
    assert project.failed() == list(range(FRAMES))
    project.accept(0)
    project.follow(project.tracks[0])
    assert 3 < project.failed()[0] < 20 and project.failed()[-1] == FRAMES - 1


def test_an_ellipse_drawn_on_a_track_of_boxes_rides_on_it_until_it_is_removed(project):
    project.propose("box", "haar")
    [track] = project.tracks

    def oval(index):
        box = picture(index)[1]
        return Ellipse(*box.centre, 0.6 * box.height, 0.5 * box.width, math.pi / 2)

    project.set_ellipse(12, oval(12), track)
    project.follow(track)
    assert all(ellipse_iou(e, oval(i)) > 0.85 for i, e in enumerate(shapes(project, Kind.ELLIPSE)))
    project.remove(12, track, Kind.ELLIPSE)
    project.follow(track)
    assert not any(frame.faces[0].ellipse for frame in project.frames())


def test_a_cancelled_fitting_goes_on_where_it_stopped(project):
    def cancel(what, done, total):
        if "ellipse" in what and done > 10:
            raise Cancelled

    with pytest.raises(Cancelled):
        project.propose("ellipse", "haar", progress=cancel)
    assert project.faces(0)[0].ellipse and not project.faces(FRAMES - 1)[0].ellipse
    project.propose()
    assert len(shapes(project, Kind.ELLIPSE)) == FRAMES


@pytest.fixture
def stills(tmp_path):
    write_image(tmp_path / "photos" / "face.png", picture(10)[0])
    write_image(tmp_path / "photos" / "none.png", scenery())
    with Project.open(tmp_path / "photos") as project:
        yield project


def test_fitting_one_face_is_a_step_of_the_history_and_stays_the_machines(stills):
    box = picture(10)[1]
    track = stills.set_box(0, box)
    stills.describe(0, track, pose=Pose.OTHER)
    stills.fit(0, track, "ellipse")
    [face] = stills.faces(0)
    assert face.ellipse.shape.bounds.iou(box) > 0.55 and not face.ellipse.state.by_person
    assert face.pose is Pose.OTHER and abs(face.yaw) < 20
    stills.undo()
    assert stills.faces(0)[0].ellipse is None
    with pytest.raises(FacetruthError, match="Face 9 is not on"):
        stills.fit(0, 9, "ellipse")


def test_an_image_with_no_face_gets_no_points_and_fails(stills):
    needs_networks()
    stills.propose("landmarks")
    stills.save()
    assert [path.name for path in (stills.folder / "landmarks").iterdir()] == ["face.pts"]
    assert (stills.folder / "failed.txt").read_text() == "none.png\n"


def test_labels_imported_after_proposing_are_checked_too(stills):
    stills.propose("ellipse", "haar")
    right = stills.faces(0)[0].ellipse.shape
    wrong = right.moved(16, 0)
    stills.import_faces({0: [Face(1, ellipse=Mark(wrong))]})
    stills.propose()
    mark = stills.faces(0)[0].ellipse
    assert (mark.shape, mark.state) == (wrong, State.IMPORTED)
    assert mark.doubt > 0.5 and "IoU" in mark.reason
    assert engine_shapes(stills, stills.frame(0), Kind.ELLIPSE) == {1: right}
    assert [mark.shape for mark in stills.fit(0, 1, Kind.ELLIPSE)] == [right]


def test_a_face_first_drawn_as_an_ellipse_is_followed(project):
    def oval(index):
        box = picture(index)[1]
        return Ellipse(*box.centre, 0.6 * box.height, 0.5 * box.width, math.pi / 2)

    project.remember("engine wanted", "haar")
    track = project.set_ellipse(12, oval(12))
    project.follow(track)
    assert len(project.boxes(track)) == FRAMES
    assert all(ellipse_iou(e, oval(i)) > 0.8 for i, e in enumerate(shapes(project, Kind.ELLIPSE)))


def test_fitting_all_faces_leaves_a_persons_shape_alone(stills):
    own = Ellipse(30, 30, 20, 15, 1.5)
    stills.set_ellipse(0, own)
    stills.set_box(0, picture(10)[1])
    assert len(stills.fit(0, None, "ellipse")) == 1
    assert stills.faces(0)[0].ellipse.shape == own and stills.faces(0)[1].ellipse
