"""What a format says it holds comes back; what it cannot hold is reported."""

import math
import re
import tempfile
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from facetruth import Box, Ellipse, Face, FacetruthError, Landmarks, Mark, Pose, State
from facetruth.formats import FORMATS, Holds, WouldReplace, line_up, read_labels, write_labels
from tests.support.label_samples import (
    FakeMedia,
    boxed,
    boxes,
    full_face,
    label_set,
    points,
    saved,
    stills,
)

NAMES = ("a.jpg", "=b & <c>.png", "deep/é 'x'.1.jpg", "deep/er/a.jpg")


@st.composite
def faces(draw, entry, track):
    """A face with all that the format holds, and nothing else."""
    holds = entry.holds
    length = (
        st.integers(5, 200) if entry.whole else st.integers(5000, 200_000).map(lambda n: n / 1000)
    )
    face = Face(track, ignored=Holds.IGNORED in holds and draw(st.booleans()))
    score = draw(st.floats(-9, 9)) if Holds.SCORES in holds else 1
    if Holds.POSE in holds:
        face = face._replace(pose=draw(st.sampled_from([None, *Pose])))
    if Holds.BOXES in holds and entry.name != "fddb":
        face = face.with_mark(Mark(Box(*[draw(length) for _ in range(4)]), score=score))
    if Holds.ELLIPSES in holds:
        ellipse = Ellipse(*[draw(length) for _ in range(4)], draw(st.integers(-314, 314)) / 100)
        face = face.with_mark(Mark(ellipse, score=score))
    if Holds.LANDMARKS in holds:
        hidden = draw(st.frozensets(st.integers(0, 29), max_size=3 * (Holds.OCCLUDED in holds)))
        face = face.with_mark(
            Mark(points(30, draw(length) + 0.5, draw(length) + 0.5, occluded=hidden))
        )
    return face


def numbers(face):
    shapes = [mark.shape for mark in face.marks]
    flat = [sum(s.points, ()) if isinstance(s, Landmarks) else s for s in shapes]
    return [value for values in flat for value in values] + [face.marks[0].score]


@pytest.mark.parametrize("on_video", [True, False])
@pytest.mark.parametrize("entry", FORMATS.values(), ids=FORMATS)
@settings(max_examples=8)
@given(data=st.data())
def test_round_trip(entry, on_video, data):
    media = FakeMedia(count=len(NAMES)) if on_video else stills(*NAMES)
    tracks = st.sets(st.integers(1, 9), min_size=1, max_size=1 if entry.name == "otb" else 3)
    indexes = data.draw(st.sets(st.integers(0, 3), min_size=1))
    sent = {i: [data.draw(faces(entry, t)) for t in sorted(data.draw(tracks))] for i in indexes}
    with tempfile.TemporaryDirectory() as folder:
        out = Path(folder, "out" if entry.folder else f"out{entry.ending}")
        write_labels(label_set(sent), entry.name, out, media)
        labels = line_up(read_labels(out, media=media), media, strict=True)
    assert (labels.format, labels.skipped) == (entry.name, [])
    back = {index: found for index, found in labels.faces.items() if found}
    assert back.keys() == sent.keys()
    for index, found in back.items():
        for before, after in zip(sent[index], found, strict=True):
            assert numbers(after) == pytest.approx(numbers(before), abs=1e-6)
            assert (after.pose, after.ignored) == (before.pose, before.ignored)
            if before.landmarks:
                assert after.landmarks.shape.occluded == before.landmarks.shape.occluded
            if on_video and (Holds.TRACKS in entry.holds or entry.name in ("pts", "cfp")):
                assert after.track == before.track


@pytest.mark.parametrize(
    "name", [n for n, e in FORMATS.items() if not e.by_frame and n not in ("pts", "cfp")]
)
def test_an_image_with_no_face_stays_one(tmp_path, name):
    media = stills(*NAMES)
    write_labels(label_set({0: [], 2: [boxed(1, 5, 5, 9, 9)]}), name, tmp_path / "out", media)
    labels = line_up(read_labels(tmp_path / "out", name, media=media), media)
    assert boxes(labels) == {0: [], 2: [(5, 5, 9, 9)]}


@pytest.mark.parametrize(
    ("name", "phrases"),
    [
        ("ground-truth", ["Ellipses do not fit", "landmarks do not fit", "Ignored", "no track"]),
        ("otb", ["Only face 1 was written"]),
        ("fddb", ["Boxes do not fit", "Pose tags"]),
        ("pts", ["lost their mark as occluded", "without landmarks"]),
        ("voc", ["rounded to whole pixels", "facetruth split"]),
        ("yolo", ["cut at the image's edge"]),
    ],
)
def test_an_export_says_what_it_cannot_hold(tmp_path, name, phrases):
    frame = [full_face(), boxed(2, -5.5, 5, 20, 20), boxed(3, 1, 1, 9, 9, ignored=True)]
    labels = label_set({0: frame, 1: [full_face()]})
    notes = " ".join(write_labels(labels, name, tmp_path / "out", FakeMedia()).notes)
    assert [phrase for phrase in phrases if phrase not in notes] == []


def test_an_ellipse_becomes_the_box_around_it_and_guesses_are_left_out(tmp_path):
    upright = Face(1, ellipse=Mark(Ellipse(50, 60, 40, 10, math.pi / 2)))
    guess = Face(1, Mark(Box(1, 1, 9, 9), State.GUESSED))
    done = write_labels(label_set({0: [upright], 1: [guess]}), "wider", tmp_path / "out")
    assert boxes(read_labels(tmp_path / "out")) == {"000001.jpg": [(40, 20, 20, 80)]}
    assert "Guesses were left out: 1." in done.notes


def test_nothing_is_written_when_nothing_fits(tmp_path):
    with pytest.raises(FacetruthError, match="Faces without 30 landmarks"):
        write_labels(label_set({0: [full_face()]}), "cfp", tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_files_are_replaced_only_when_asked_and_then_kept(tmp_path):
    for name in ("b.pts", "b.face2.pts", "b.pts.bak", "other.pts"):
        saved(tmp_path, name, name)
    labels = label_set({"a.jpg": [full_face()], "b.jpg": [full_face()]})
    with pytest.raises(WouldReplace, match=r"b\.pts and 1 other file"):
        write_labels(labels, "pts", tmp_path)
    assert not (tmp_path / "a.pts").exists()
    write_labels(labels, "pts", tmp_path, overwrite=True)
    assert {path.name: path.read_text()[:7] for path in tmp_path.iterdir()} == {
        "a.pts": "version",
        "b.pts": "version",
        "b.pts.bak": "b.pts.b",
        "b.pts.bak2": "b.pts",
        "b.face2.pts.bak": "b.face2",
        "other.pts": "other.p",
    }


@pytest.mark.parametrize(
    ("names", "cause"),
    [(["a.jpg", "x/../../b.jpg"], "outside"), (["a.jpg", "A.png"], "share"), (["a\nb"], "cannot")],
)
def test_names_cannot_leave_the_folder_or_collide(tmp_path, names, cause):
    with pytest.raises(FacetruthError, match=cause):
        write_labels(label_set({name: [full_face()] for name in names}), "voc", tmp_path / "out")
    assert not list(tmp_path.iterdir())


def test_out_may_name_the_one_file_or_a_folder_to_put_it_in(tmp_path):
    labels = label_set({"a.jpg": [full_face()]})
    write_labels(labels, "pts", tmp_path / "b.pts")
    write_labels(labels, "coco", tmp_path)
    assert [read_labels(tmp_path / name).count for name in ("b.pts", "coco.json")] == [1, 1]


@pytest.mark.parametrize("name", ["labelme", "imglab"])
def test_tools_that_open_the_images_are_told_the_way(tmp_path, name):
    media = FakeMedia(["x/a.jpg"], is_sequence=False, path=tmp_path / "photos")
    write_labels(label_set({0: [full_face()]}), name, tmp_path / "out" / name, media)
    [file] = (path for path in tmp_path.rglob("*") if path.is_file())
    way = re.search(r'"([./]*photos/x/a.jpg)"', file.read_text())[1]
    assert (file.parent / way).resolve() == tmp_path / "photos/x/a.jpg"


def test_absolute_names_are_written_inside_the_folder(tmp_path):
    write_labels(label_set({"/d/x/a.jpg": [], "/d/y/b.jpg": []}), "voc", tmp_path)
    assert (tmp_path / "x/a.xml").exists() and (tmp_path / "y/b.xml").exists()


def test_a_name_is_never_a_formula_in_a_spreadsheet(tmp_path):
    write_labels(label_set({"=1+1.jpg": [boxed(1, 1, 1, 9, 9)]}), "csv", tmp_path / "a.csv")
    assert "\n./=1+1.jpg,1," in (tmp_path / "a.csv").read_text()
