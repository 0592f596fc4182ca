import json
from pathlib import Path

import numpy as np
import pytest

from facetruth import Box, Ellipse, Landmarks, Project
from facetruth.formats import read_labels
from facetruth.media import read_image
from facetruth.tasks import Cancelled
from facetruth.workflows import duplicates, sketching
from facetruth.workflows.crops import export_crops
from facetruth.workflows.folds import export_folds
from tests.support.copies import album, scene
from tests.support.projects import LEFT, machine_finds, numbered_clip

FIRST, SECOND = ["0.jpg", "web/0a.jpg", "web/0b.jpg"], ["1.jpg", "web/1 ü.jpg"]


@pytest.fixture
def photos(tmp_path):
    return album(tmp_path)


@pytest.fixture
def project(photos):
    with Project.open(photos) as opened:
        yield opened


def names(found):
    return [[copy.name for copy in group] for group in found.groups]


def listed(result, photos):
    groups = json.loads(result.stdout)["groups"]
    return [[Path(path).relative_to(photos).as_posix() for path in group] for group in groups]


def test_listing_changes_nothing_and_survives_a_bad_image(run, photos):
    (photos / "broken.jpg").write_bytes(b"no picture")
    result = run("duplicates", photos, "--json")
    assert (result.exit_code, listed(result, photos)) == (1, [FIRST, SECOND])
    assert "broken.jpg" in result.stderr
    assert [path.name for path in photos.parent.iterdir()] == ["photos"]


def test_decisions_on_the_command_line_last(run, photos):
    result = run("duplicates", photos, "--keep", photos / "web/0a.jpg", "--differ", "1.jpg")
    assert result.stdout == "0 groups among 7 images; 2 set aside\n"
    assert listed(run("duplicates", photos, "--json"), photos) == []
    result = run("duplicates", photos, "--take-back", "0.jpg", "--json")
    assert listed(result, photos) == [FIRST[:2]]
    assert "2 set aside" in run("duplicates", photos, "--keep-first").stdout
    assert len(list(photos.rglob("*.jpg"))) == 9


@pytest.mark.parametrize(
    ("second", "cause"),
    [("3.jpg", "in no group"), ("9.jpg", "not an image in"), ("web/0a.jpg", "decided twice")],
)
def test_a_bad_decision_makes_none(run, photos, second, cause):
    result = run("duplicates", photos, "--keep", "0.jpg", "--keep", second)
    assert (result.exit_code, cause in result.stderr) == (2, True)
    assert listed(run("duplicates", photos, "--json"), photos) == [FIRST, SECOND]


def test_a_video_is_refused(run, tmp_path):
    assert "not a video" in run("duplicates", numbered_clip(tmp_path, 3)).stderr


def test_the_labelled_copy_is_kept_and_the_rest_leave_the_truth_until_undo(project):
    machine_finds(project, lambda index: {1: LEFT})
    project.accept(project.media.names.index("web/0b.jpg"))
    group = duplicates.find_duplicates(project).groups[0]
    duplicates.keep(project, group, group[0])
    assert {project.media.names[i] for i in project.truth()} & set(FIRST) == {"web/0b.jpg"}
    assert duplicates.undecided(project, [group]) == []
    project.undo()
    assert len(project.truth()) == 9
    assert duplicates.undecided(project, [group]) == [group]


@pytest.mark.parametrize("marked", [slice(1, 3), slice(0, 1)])
def test_images_split_off_a_group_meet_again_in_the_next_round(project, marked):
    group = duplicates.find_duplicates(project).groups[0]
    duplicates.keep(project, group, group[0], different=group[marked])
    assert names(duplicates.find_duplicates(project)) == [SECOND, FIRST[1:]]


def test_later_rounds_read_only_the_images_that_changed(project, photos, monkeypatch):
    duplicates.find_duplicates(project)
    scene(2).save(photos / "web/0b.jpg")
    read = []
    monkeypatch.setattr(
        sketching, "read_image", lambda path, **_: read.append(path.name) or read_image(path)
    )
    assert names(duplicates.find_duplicates(project)) == [FIRST[:2], SECOND, ["2.jpg", FIRST[2]]]
    assert read == ["0b.jpg"]
    (project.folder / "sketches.cache").write_bytes(b"damaged" * 99)
    assert len(duplicates.find_duplicates(project).groups) == 3


def test_folds_keep_duplicates_together_and_read_back(project, photos, run, tmp_path):
    for index in range(9):
        project.set_ellipse(index, Ellipse(50 + index, 60, 30, 20, 1.5))
    project.set_box(2, Box(150, 20, 40, 60))
    project.set_aside([3])
    result = run("folds", photos, "--out", tmp_path / "a", "--folds", 3, "--seed", 4)
    assert "3 folds of 8 images" in result.stdout
    folds = []
    for number in (1, 2, 3):
        start = f"{tmp_path}/a/FDDB-folds/FDDB-fold-0{number}"
        folds.append(Path(f"{start}.txt").read_text("utf-8").splitlines())
        labels = read_labels(Path(f"{start}-ellipseList.txt")).images
        assert list(labels) == folds[-1]
        for name, faces in labels.items():
            own = project.faces(project.media.names.index(f"{name}.jpg"))
            assert [f.bounds for f in faces] == [pytest.approx(f.bounds, abs=0.01) for f in own]
    assert ["0", "web/0a", "web/0b"] in folds
    assert any({"1", "web/1 ü"} <= set(fold) for fold in folds)
    again = export_folds(project, tmp_path / "b", 3, 4).names
    assert [[name.removesuffix(".jpg") for name in fold] for fold in again] == folds


def test_folds_leave_out_images_that_the_machine_failed_on(project, tmp_path):
    machine_finds(project, lambda index: {1: LEFT} if index else {})
    folds = export_folds(project, tmp_path / "out", 2)
    assert "1 failed image left out" in str(folds)
    assert not any("0.jpg" in fold for fold in folds.names)


def test_folds_refuse_what_they_cannot_do(run, photos, tmp_path):
    assert "too few distinct" in run("folds", photos, "--out", tmp_path / "o", "--folds", 7).stderr
    assert "exists already" in run("folds", photos, "--out", tmp_path).stderr
    scene(8).save(photos / "2.png")
    assert "called 2 need other names" in run("folds", photos, "--out", tmp_path / "o").stderr
    assert not (tmp_path / "o").exists()


def test_crops_have_the_margin_and_their_own_landmarks(project, photos, run, tmp_path):
    project.set_landmarks(0, Landmarks("points3", ((60, 40), (140, 40), (100, 120))))
    project.set_box(1, Box(0, 0, 40, 40))
    project.describe(2, project.set_box(2, LEFT), ignored=True)
    out = tmp_path / "crops"
    assert "Wrote 2 crops" in run("crops", photos, "--out", out).stdout
    difference = read_image(out / "0.jpg").astype(int) - project.media[0][20:140, 40:160]
    assert np.abs(difference).mean() < 5
    (face,) = read_labels(out / "0.pts").images["0"]
    assert face.landmarks.shape.points == ((20, 20), (100, 20), (60, 100))
    assert (out / "crops.csv").read_text().splitlines()[2] == "1.jpg,1.jpg,1,-10,-10,60,60,box"
    assert "inside the folder" in run("crops", photos, "--out", photos / "crops").stderr
    assert "margin" in run("crops", photos, "--out", tmp_path / "o", "--margin", "nan").stderr


def test_cancelled_crops_leave_nothing(project, tmp_path):
    project.set_box(0, LEFT)

    def cancel(what, done, total):
        if what == "Writing crops" and done:
            raise Cancelled

    with pytest.raises(Cancelled):
        export_crops(project, tmp_path / "crops", progress=cancel)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["photos", "photos.facetruth"]
