"""Each format's origins, against values worked out by hand."""

import json
import math

import pytest

from facetruth import Ellipse, Face, Mark, Pose, State
from facetruth.formats import fddb, ground_truth, pts, read_labels, write_labels
from tests.support.label_samples import (
    FakeMedia,
    boxed,
    boxes,
    label_set,
    points,
    read_text,
    saved,
    stills,
)

BOX = (64, 48, 32, 96)
VOC = "<bndbox><xmin>65</xmin><ymin>49</ymin><xmax>96</xmax><ymax>144</ymax></bndbox>"
CVAT = 'xtl="64" ytl="48" xbr="96" ybr="144"'
IMGLAB = '<box top="48" left="64" width="32" height="96"/>'
COCO = {
    "images": [{"id": 9, "file_name": "a.jpg"}],
    "annotations": [{"image_id": 9, "category_id": 3, "bbox": BOX}],
    "categories": [{"id": 3, "name": "Face"}],
}
RECTANGLE = {"label": "face", "shape_type": "rectangle", "points": [[96, 144], [64, 48]]}


@pytest.mark.parametrize(
    ("format", "name", "content", "key"),
    [
        ("ground-truth", "a.txt", "17: 64, 48, 32, 96", 16),
        ("otb", "a.txt", "65,49,32,96", 0),
        ("mot", "a.txt", "17,4,65,49,32,96,1,1,1", 16),
        ("fddb", "a.txt", "x/a\n1\n64 48 32 96 0.5", "x/a"),
        ("wider", "a.txt", "x/a.jpg\n1\n64 48 32 96 0 0 0 0 0 0", "x/a.jpg"),
        ("yolo", "a.txt", "0 0.125 0.2 0.05 0.2", "a"),
        ("coco", "a.json", json.dumps(COCO), "a.jpg"),
        ("labelme", "a.json", json.dumps({"shapes": [RECTANGLE], "imagePath": "a.png"}), "a.png"),
        ("voc", "a.xml", f"<annotation><object>{VOC}</object></annotation>", "a"),
        (
            "cvat",
            "a.xml",
            f'<annotations><track><box frame="16" {CVAT}/></track></annotations>',
            16,
        ),
        ("imglab", "a.xml", f'<dataset><image file="a.jpg">{IMGLAB}</image></dataset>', "a.jpg"),
        ("csv", "a.csv", "frame,x,y,width,height\n17,64,48,32,96", 16),
        ("csv", "a.csv", "filename,width,height,xmin,ymin,xmax,ymax\na,9,9,64,48,96,144", "a"),
    ],
)
def test_a_known_box_is_recognised_and_read(tmp_path, format, name, content, key):
    labels = read_text(tmp_path, name, content, media=stills("a.jpg"))
    assert (labels.format, boxes(labels)) == (format, {key: [BOX]})


def written(tmp_path, format, face, media=None):
    write_labels(label_set({2: [face]}), format, tmp_path / "out", media or FakeMedia(count=4))
    files = [tmp_path / "out", *sorted(tmp_path.glob("out/**/*"))]
    return next(file for file in files if file.is_file()).read_text()


@pytest.mark.parametrize(
    ("format", "expected"),
    [
        ("ground-truth", "3: 64, 48, 32, 96\n"),
        ("otb", "0,0,0,0\n0,0,0,0\n65,49,32,96\n0,0,0,0\n"),
        ("mot", "3,4,65,49,32,96,1,1,1\n"),
        ("fddb", "000003\n1\n64 48 32 96 1\n"),
        ("wider", "000003.jpg\n1\n64 48 32 96 0 0 0 0 0 0\n"),
        ("yolo", "0 0.125 0.2 0.05 0.2\n"),
        ("coco", '"image_id": 3, "category_id": 1, "bbox": [64, 48, 32, 96]'),
        ("labelme", "[[64.0, 48.0], [96.0, 144.0]]"),
        ("voc", VOC),
        ("cvat", f'<box frame="2" keyframe="1" outside="0" occluded="0" {CVAT}'),
        ("imglab", IMGLAB),
        ("csv", "\n3,4,64,48,32,96,"),
    ],
)
def test_a_known_box_is_written(tmp_path, format, expected):
    assert expected in written(tmp_path, format, boxed(4, *BOX))


@pytest.mark.parametrize(
    ("format", "expected"),
    [
        ("pts", "version: 1\nn_points: 30\n{\n1 1\n"),
        ("cfp", "1,1\n2,8\n"),
        ("coco", '"keypoints": [0, 0, 2, 1, 7, 2'),
        ("imglab", '<part name="00" x="0" y="0"/>'),
        ("cvat", 'points="0.5,0.5"'),
        ("labelme", '"points": [[0.5, 0.5]]'),
        ("yolo", " 0.00078125 0.001041666667 2 "),
    ],
)
def test_the_centre_of_the_first_pixel(tmp_path, format, expected):
    assert expected in written(tmp_path, format, Face(1, landmarks=Mark(points(30, 0.5, 0.5))))
    [[face]] = read_labels(tmp_path / "out", media=FakeMedia()).faces.values()
    assert face.landmarks.shape.points[0] == (0.5, 0.5)


def test_ellipses_turn_the_same_way_in_fddb_and_cvat(tmp_path):
    listed = read_text(tmp_path, "a.txt", f"a\n1\n40 8 {math.pi / 4} 50 60 1")
    shape = '<ellipse label="face" cx="50" cy="60" rx="40" ry="8" rotation="45"/>'
    drawn = read_text(
        tmp_path, "a.xml", f'<annotations><image name="a">{shape}</image></annotations>'
    )
    for labels in (listed, drawn):
        assert labels.faces["a"][0].ellipse.shape == pytest.approx((50, 60, 40, 8, math.pi / 4))


def test_the_projects_own_outputs():
    faces = [boxed(2, 5, 5, 9, 9), boxed(1, 211.6, 96.4, 118, 139.5), boxed(3, *BOX, ignored=True)]
    assert ground_truth.lines(16, faces) == "17: 212, 96, 118, 140\n17: 5, 5, 9, 9\n"
    ellipse = Ellipse(50, 60, 40, 8, 0.5)
    marks = [Mark(ellipse, state, score=0.25) for state in (State.ACCEPTED, State.PROPOSED)]
    block = fddb.block("x/a.b.JPG", [Face(1, ellipse=mark) for mark in marks])
    assert block == "x/a.b\n2\n40 8 0.5 50 60 1\n40 8 0.5 50 60 0.25\n"
    names = [
        pts.file_name(image, 16, 3, nth) for image, nth in (("x/a.png", 1), ("a.png", 2), (None, 2))
    ]
    assert names == ["x/a.pts", "a.face2.pts", "3/000017.pts"]


def test_cvat_tracks_move_between_keyframes_and_last_until_outside_or_the_end(tmp_path):
    def box(frame, x, outside=0):
        return f'<box frame="{frame}" outside="{outside}" xtl="{x}" ytl="0" xbr="{x + 5}" ybr="5"/>'

    labels = read_text(
        tmp_path,
        "a.xml",
        "<annotations><meta><task><stop_frame>7</stop_frame></task></meta>"
        f'<track id="4" label="face">{box(0, 0)}{box(2, 10)}{box(3, 10, 1)}{box(6, 1)}</track>'
        "</annotations>",
    )
    found = {index: (face.track, face.bounds.x) for index, [face] in labels.faces.items()}
    assert found == {0: (5, 0), 1: (5, 5), 2: (5, 10), 6: (5, 1), 7: (5, 1)}


def test_mot_keeps_flags_in_truth_and_scores_in_results(tmp_path):
    content = "1,1,2,2,9,9,0,1,1\n1,2,2,2,9,9,1,7,1\n"
    truth = read_text(tmp_path, "a.txt", content)
    assert [face.ignored for face in truth.faces[0]] == [True]
    assert truth.skipped == ["Skipped other labels: 'class 7' (1)."]
    result = read_text(tmp_path, "a.txt", content, result=True)
    assert [(face.ignored, face.box.score) for face in result.faces[0]] == [(False, 0), (False, 1)]


@pytest.mark.parametrize("names", ["[car, 'face']", "\n  0: car\n  1: face # x", "\n- car\n- face"])
def test_yolo_takes_class_names_and_the_shape_of_a_pose_from_its_yaml(tmp_path, names):
    saved(tmp_path, "data.yaml", f"kpt_shape: [2, 2]\nnames: {names}\nnc: 2\n")
    saved(tmp_path, "labels/train/a.txt", "1 .5 .5 .1 .1 .5 .5 .25 .25\n0 .2 .2 .1 .1 0 0 0 0")
    [face] = read_labels(tmp_path, media=stills("train/a.jpg")).faces["train/a"]
    assert face.landmarks.shape.points == ((320, 240), (160, 120))


def test_a_point_that_coco_leaves_unlabelled_is_occluded_and_not_at_the_origin(tmp_path):
    annotation = COCO["annotations"][0] | {"keypoints": [70, 50, 2, 0, 0, 0, 80, 60, 1]}
    labels = read_text(tmp_path, "a.json", json.dumps(COCO | {"annotations": [annotation]}))
    shape = labels.faces["a.jpg"][0].landmarks.shape
    assert (shape.points[1], shape.occluded) == ((75.5, 55.5), {1, 2})


@pytest.mark.parametrize(
    ("path", "format", "faces", "classes"),
    [
        ("formats/mot/TUD-Campus/gt.txt", "mot", 359, None),
        ("formats/mot/TUD-Campus/test.txt", "mot", 222, None),
        ("formats/imglab/training.xml", "imglab", 18, None),
        ("formats/imglab/testing.xml", "imglab", 25, None),
        ("formats/imglab/training_with_face_landmarks.xml", "imglab", 18, None),
        ("formats/imglab/testing_with_face_landmarks.xml", "imglab", 25, None),
        ("formats/labelme", "labelme", 6, ["person"]),
        ("formats/voc", "voc", 6, ["person"]),
        ("formats/coco/wholebody.json", "coco", 4, None),
        ("formats/cvat/annotations.xml", "cvat", 2, ["II", "klhg"]),
        ("formats/wider/wider_face_val_bbx_gt.txt", "wider", 6319, None),
        ("fddb", "fddb", 3100, None),
        ("fddb/results/jfda", "fddb", 2860, None),
        ("otb/David", "otb", 471, None),
        ("otb-results/Girl/KCFresult.txt", "otb", 14, None),
        ("300w/helen-test", "pts", 5, None),
        ("cfp/Data/Fiducials/001", "cfp", 14, None),
    ],
)
def test_files_that_other_tools_wrote(data, path, format, faces, classes):
    labels = read_labels(data / path, classes=classes)
    assert (labels.format, labels.count) == (format, faces)


def test_whole_body_gives_the_face_and_cfp_the_pose(data):
    [face] = read_labels(data / "formats/coco/wholebody.json").faces["000000000785.jpg"]
    assert face.bounds == pytest.approx((358.2, 69.86, 26.36, 25.85))
    assert face.landmarks.shape.points[0] == pytest.approx((356.323, 75.86))
    assert (face.landmarks.shape.scheme, face.landmarks.shape.occluded) == ("ibug68", set())
    assert read_labels(data / "cfp/Data/Fiducials/001").faces["profile/01"][0].pose is Pose.PROFILE
