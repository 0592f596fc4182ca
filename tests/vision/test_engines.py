import math
import shutil
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from facetruth.errors import FacetruthError
from facetruth.labels import Box
from facetruth.media import read_image
from facetruth.vision import models, yunet
from facetruth.vision.engines import open_engine, open_mesh
from facetruth.vision.haar import HaarEyes
from facetruth.vision.views import View, tiles
from tests.support.portraits import ENGINE_NAMES, make_engine, model_file, paste_face, scenery


@pytest.fixture(params=ENGINE_NAMES)
def engine(request):
    return make_engine(request.param)


def test_finds_each_face_once_with_a_box_from_forehead_to_chin(engine):
    picture = scenery()
    truth = [paste_face(picture, 80, 110, 90), paste_face(picture, 240, 120, 50)]
    found = sorted(engine.detect(picture), key=lambda face: face.box.x)
    assert len(found) == 2
    for face, box in zip(found, truth, strict=True):
        assert face.score > 0.9
        assert face.box.iou(box) > (0.7 if engine.name == "Haar" else 0.85)
        assert engine.name == "Haar" or face.mesh.shape == (468, 3)


@pytest.mark.parametrize("degrees", [-35, 35])
def test_finds_a_tilted_face_and_its_tilt(engine, degrees):
    picture = scenery()
    box = paste_face(picture, 160, 120, 80, degrees)
    (face,) = engine.detect(picture)
    assert face.box.iou(box) > 0.6
    assert math.degrees(face.tilt) == pytest.approx(-degrees, abs=15)


def test_finds_profiles_facing_either_way(engine, data):
    pictures = [read_image(data / f"cfp/Data/Images/{n:03}/profile/01.jpg") for n in range(1, 7)]
    padded = [np.pad(picture[::2, ::2], ((30, 30), (30, 30), (0, 0))) for picture in pictures]
    for way in (1, -1):
        found = [engine.detect(np.ascontiguousarray(picture[:, ::way])) for picture in padded]
        assert sum(map(bool, found)) >= 3


def test_near_takes_the_face_it_is_pointed_at(engine):
    picture = scenery()
    boxes = paste_face(picture, 110, 110, 60), paste_face(picture, 195, 110, 60)
    for box in boxes:
        assert engine.near(picture, box.moved(5, -4)).box.iou(box) > 0.7
    nothing = engine.near(picture, Box(20, 180, 40, 50))
    assert nothing is None or nothing.score < 0.5


@pytest.mark.parametrize("shape", [(1, 1), (3, 300), (300, 2), (240, 320)])
def test_blank_and_tiny_pictures_have_no_faces(engine, shape):
    picture = np.zeros((*shape, 3), np.uint8)
    assert engine.detect(picture) == []
    for box in (Box(-900, 5, 0, 0), Box(-900, -900, 9000, 9000), Box(900, 900, 400, 400)):
        face = engine.near(picture, box)
        assert face is None or face.score < 0.5


@pytest.mark.parametrize("name", ["blazeface", "yunet"])
def test_small_faces_are_found_in_4k(name):
    picture = scenery(3840, 2160)
    truth = [paste_face(picture, 40 + 750 * n, 50 + 410 * n, 28) for n in range(6)]
    found = make_engine(name).detect(picture)
    assert [sum(face.box.iou(box) > 0.5 for face in found) for box in truth] == [1] * 6


def test_mesh_and_haar_agree_on_the_eyes():
    model_file(models.MESH)
    picture = scenery()
    box = paste_face(picture, 160, 120, 116)
    fit = open_mesh().fit(picture, box.moved(8, 8))
    assert fit.logit > math.log(99)
    assert np.abs(np.subtract(fit.eyes, HaarEyes().find(picture, box))).max() < 5
    assert open_mesh().fit(scenery(), box).logit < 0


@pytest.mark.parametrize(
    ("present", "name", "notice"),
    [
        ([], "Haar", "Using Haar cascades"),
        ([models.BLAZEFACE, models.MESH], "BlazeFace + mesh", "Running without YuNet"),
        ([models.YUNET], "YuNet", "Running without the face mesh"),
        (models.MODELS, "YuNet + mesh", ""),
    ],
)
def test_auto_takes_the_best_that_is_here(tmp_path, monkeypatch, present, name, notice):
    folder = tmp_path / "modèles 顔"
    folder.mkdir()
    for model in present:
        shutil.copy(model_file(model), folder)
    monkeypatch.setenv("FACETRUTH_MODELS", str(folder))
    engine = open_engine()
    assert engine.name == name
    assert engine.notice.startswith(notice) and bool(engine.notice) == bool(notice)
    picture = scenery()
    paste_face(picture, 160, 120)
    assert len(engine.detect(picture)) == 1


def test_an_engine_that_cannot_run_is_refused(tmp_path, monkeypatch):
    monkeypatch.setenv("FACETRUTH_MODELS", str(tmp_path))
    with pytest.raises(FacetruthError, match="facetruth models fetch"):
        open_engine("neural")
    with pytest.raises(FacetruthError, match="no engine 'magic'"):
        open_engine("magic")


def test_the_networks_print_nothing():
    model_file(models.MESH)
    code = (
        "import numpy, sys; from facetruth.vision.engines import open_engine;"
        "open_engine().detect(numpy.zeros((64, 64, 3), 'uint8')); sys.stderr.write('ours')"
    )
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    assert (done.stdout, done.stderr) == ("", "ours")


@given(st.floats(-15, 15), st.floats(-15, 15), st.floats(80, 500), st.floats(-4, 4))
def test_a_point_of_a_view_maps_back_to_its_place(dx, dy, side, angle):
    picture = np.zeros((200, 200, 3), np.uint8)
    picture[88:112, 68:92] = 255
    view = View(80 + dx, 100 + dy, side, 64, angle)
    weights = view.cut(picture)[..., 0].astype(float)
    y, x = (np.indices(weights.shape) * weights).sum(axis=(1, 2)) / weights.sum() + 0.5
    assert math.dist(view.point((x, y)), (80, 100)) < 0.25 * view.scale


@given(st.integers(1, 4000), st.integers(1, 4000), st.floats(0, 1), st.floats(0, 1))
def test_a_face_as_small_as_the_overlap_lies_whole_in_a_tile(width, height, across, down):
    w, h = min(76, width), min(76, height)
    face = Box(across * (width - w), down * (height - h), w, h)
    assert max(tile.overlap(face) for tile in tiles(width, height, 384, 0.2)) > 0.999 * face.area


@given(st.integers(1, 9000), st.floats(0, 1))
def test_yunets_parts_hold_any_face_as_small_as_their_overlap(length, along):
    size = min(96, length)
    start, spans = int(along * (length - size)), yunet._spans(length)
    assert any(span.start <= start and start + size <= span.stop <= length for span in spans)
    assert max(span.stop - span.start for span in spans) <= 704
