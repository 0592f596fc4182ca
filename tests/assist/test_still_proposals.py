import math
import threading

import cv2
import numpy as np
import pytest

from benchmarks import still_data
from facetruth.assist.refit import Fitter
from facetruth.assist.stills import NO_LABEL, propose_image, propose_stills
from facetruth.labels import Box, Ellipse, Face, Kind, Landmarks, Mark, Pose, State
from facetruth.labels.schemes import schemes_folder
from facetruth.media import open_media, read_image, write_image
from facetruth.vision.ellipses import ellipse_iou, tilt_of
from facetruth.vision.skin import GREY
from tests.support.portraits import ENGINE_NAMES, make_engine, paste_face, scenery

EYE_CORNERS = np.array([(-0.37, -0.165), (0.36, -0.125)])
"""In the portrait's face box, from its centre, as shares of its width and height."""


@pytest.fixture(scope="module")
def neural():
    return Fitter(make_engine("blazeface"))


@pytest.fixture(scope="module")
def haar():
    return Fitter("haar")


def portrait(height=110, degrees=0):
    picture = scenery()
    return picture, paste_face(picture, 160, 125, height, degrees)


def fit_shape(image, face, kind, fitter):
    return fitter.mark(image, fitter.locate(image, face), kind)


def head(box):
    return Ellipse(
        box.centre[0], box.y + 0.42 * box.height, 0.59 * box.height, 0.53 * box.width, 1.6
    )


def eye_error(landmarks, box):
    corners = box.centre + EYE_CORNERS * box[2:]
    return np.hypot(*(landmarks.array()[[36, 45]] - corners).T).max() / box.width


@pytest.mark.parametrize("name", [*ENGINE_NAMES, "skin"])
def test_every_engine_gives_an_ellipse(name):
    picture, box = portrait()
    fitter = Fitter(name if name == "skin" else make_engine(name))
    face = propose_image(picture, fitter, Kind.ELLIPSE)[0]
    assert face.track == 1 and face.ellipse.state is State.PROPOSED
    assert ellipse_iou(face.ellipse.shape, head(box)) > (0.6 if name == "skin" else 0.8)
    assert abs(face.yaw) < 20


@pytest.mark.parametrize("degrees", [-30, 30])
def test_the_ellipse_leans_with_the_head(neural, degrees):
    [face] = propose_image(portrait(degrees=degrees)[0], neural, Kind.ELLIPSE)
    assert math.degrees(tilt_of(face.ellipse.shape)) == pytest.approx(-degrees, abs=10)


def test_landmarks_are_the_same_at_ten_times_the_size(neural):
    picture, box = portrait()
    [face] = propose_image(picture, neural, Kind.LANDMARKS)
    assert face.landmarks.state is State.PROPOSED and face.pose is Pose.FRONTAL
    assert eye_error(face.landmarks.shape, box) < 0.07
    large = cv2.resize(picture, None, fx=10, fy=10, interpolation=cv2.INTER_CUBIC)
    boxed = Face(1, Mark(Box(*(10 * value for value in box))))
    points = fit_shape(large, boxed, Kind.LANDMARKS, neural).shape.array() / 10
    assert np.hypot(*(points - face.landmarks.shape.array()).T).mean() < 0.7


def test_without_model_files_landmarks_are_a_close_guess(haar):
    picture, box = portrait()
    [face] = propose_image(picture, haar, Kind.LANDMARKS)
    assert face.landmarks.state is State.GUESSED and "mesh" in face.landmarks.reason
    assert eye_error(face.landmarks.shape, box) < 0.08


@pytest.mark.parametrize("kind", [Kind.ELLIPSE, Kind.LANDMARKS])
@pytest.mark.parametrize("box", [Box(20, 20, 60, 80), Box(-500, 900, 50, 50), Box(5, 5, 0.2, 0.2)])
def test_a_box_with_no_face_in_it_gets_a_guess_there(neural, kind, box):
    mark = fit_shape(scenery(), Face(1, Mark(box)), kind, neural)
    assert mark.state is State.GUESSED
    assert math.dist(mark.shape.bounds.centre, box.centre) < max(box.height, 1)


def test_a_face_given_as_an_ellipse_gets_landmarks(neural):
    picture, box = portrait()
    mark = fit_shape(picture, Face(1, ellipse=Mark(head(box))), Kind.LANDMARKS, neural)
    assert mark.state is State.PROPOSED and eye_error(mark.shape, box) < 0.07


@pytest.mark.parametrize(
    ("source", "state"),
    [
        ('base = "ibug68"\nsources = [37, 46]', State.PROPOSED),
        ('base = "mesh"\nsources = [33, 263]', State.PROPOSED),
        ("template = [[0.15, 0.35], [0.85, 0.35]]", State.GUESSED),
    ],
)
def test_a_users_scheme_is_proposed(neural, haar, source, state):
    schemes_folder().mkdir(parents=True)
    (schemes_folder() / "eyes.toml").write_text(f"size = 2\n{source}")
    picture, box = portrait()
    for fitter, expected in (neural, state), (haar, State.GUESSED):
        mark = propose_image(picture, fitter, Kind.LANDMARKS, "eyes")[0].landmarks
        assert (mark.shape.scheme, mark.state) == ("eyes", expected)
        assert mark.shape.array() == pytest.approx(box.centre + EYE_CORNERS * box[2:], abs=9)


def test_the_prominent_face_comes_first_and_the_count_is_kept(haar):
    picture = scenery()
    paste_face(picture, 50, 70, 50)
    main = paste_face(picture, 200, 125, 100)
    assert len(propose_image(picture, haar, Kind.BOX)) == 2
    [face] = propose_image(picture, haar, Kind.BOX, faces=1)
    assert face.box.shape.iou(main) > 0.7


def test_labels_are_doubted_by_how_far_they_are_off(neural):
    picture = scenery(480, 240)
    good, bad, _ = (head(paste_face(picture, x, 120, 90)) for x in (80, 240, 400))
    nothing = Ellipse(160, 210, 25, 18, 1.6)
    shapes = {4: good, 7: bad.moved(22, 0), 8: nothing}
    labels = [Face(track, ellipse=Mark(shape)) for track, shape in shapes.items()]
    marks = {
        f.track: f.ellipse for f in propose_image(picture, neural, Kind.ELLIPSE, labels=labels)
    }
    assert marks[4].doubt < 0.25 < marks[8].doubt < marks[9].doubt < marks[7].doubt
    assert "IoU" in marks[7].reason and marks[9].reason == NO_LABEL


def test_one_stray_point_is_named_unless_it_is_occluded(neural):
    picture, _ = portrait()
    points = propose_image(picture, neural, Kind.LANDMARKS)[0].landmarks.shape.array()
    points[30] += 30
    label = Landmarks.from_array("ibug68", points)

    def checked(shape):
        labels = [Face(1, landmarks=Mark(shape))]
        return propose_image(picture, neural, Kind.LANDMARKS, labels=labels)[0].landmarks

    assert checked(label).doubt > 0.5 and "point 31" in checked(label).reason
    assert checked(label._replace(occluded=frozenset({30}))).doubt < 0.1


def test_the_skin_engine_says_when_a_picture_is_grey():
    grey = portrait()[0][..., 1:2].repeat(3, axis=2)
    [face] = propose_image(grey, Fitter("skin"), Kind.ELLIPSE)
    assert (face.ellipse.state, face.ellipse.reason) == (State.GUESSED, GREY)


def test_a_batch_is_in_order_and_goes_on_past_an_unreadable_image(tmp_path):
    for number in range(12):
        picture = scenery(120, 90)
        if number % 3 == 0:
            paste_face(picture, 60, 48, 50)
        write_image(tmp_path / f"{number:02}.png", picture[: 1 if number == 5 else None])
    (tmp_path / "04.png").write_bytes(b"not a picture")
    found = list(propose_stills(open_media(tmp_path), range(12), "haar", Kind.ELLIPSE, jobs=3))
    assert [(p.index, len(p.faces), p.unreadable) for p in found] == [
        (number, number % 3 == 0, number == 4) for number in range(12)
    ]


def test_a_batch_reads_only_a_little_ahead_and_leaves_no_threads(tmp_path):
    write_image(tmp_path / "a.png", scenery(40, 40))
    asked, threads = [], threading.active_count()

    def known(index):
        asked.append(index)
        return ()

    found = propose_stills(open_media(tmp_path), [0] * 9999, "haar", Kind.BOX, jobs=2, known=known)
    next(found)
    found.close()
    assert len(asked) < 20 and threading.active_count() == threads


def test_68_points_on_faces_kept_out_of_fitting(data, neural):
    errors = []
    for path in sorted((data / "300w/lfpw-train").glob("*.jpg"))[600::8]:
        truth = still_data.points(path.with_suffix(".pts"))
        points = propose_image(read_image(path), neural, Kind.LANDMARKS)[0].landmarks.shape.array()
        errors.append(np.hypot(*(points - truth).T).mean() / math.dist(truth[36], truth[45]))
    assert np.median(errors) < 0.034


def test_cfp_profiles_facing_either_way(data, neural):
    for mirror in (1, -1):
        errors, tags = [], []
        for person in range(401, 411):
            image = read_image(data / f"cfp/Data/Images/{person}/profile/01.jpg")
            truth = still_data.points(data / f"cfp/Data/Fiducials/{person}/profile/01.txt")
            truth = truth * (mirror, 1) + (image.shape[1] * (mirror < 0), 0)
            for face in propose_image(image[:, ::mirror], neural, Kind.LANDMARKS, "cfp30", 1):
                distances = np.hypot(*(face.landmarks.shape.array() - truth).T)
                errors.append(distances.mean() / math.dist(truth[8], truth[18]))
                facing = np.sign(truth[21, 0] - truth[0, 0])
                tags.append(face.pose is Pose.PROFILE and np.sign(face.yaw) == facing)
        assert np.median(errors) < 0.07 and sum(tags) >= 7


@pytest.mark.parametrize("degrees", [0, 25])
def test_a_plainly_detected_face_gets_the_same_points_without_the_detector(neural, degrees):
    picture, _ = portrait(degrees=degrees)
    [face] = propose_image(picture, neural, Kind.LANDMARKS)
    blind = Fitter(make_engine("blazeface"))
    blind.engine.detector = None
    points = fit_shape(picture, Face(1, face.box), Kind.LANDMARKS, blind)
    assert points.state is State.PROPOSED
    assert np.abs(points.shape.array() - face.landmarks.shape.array()).mean() < 0.6
