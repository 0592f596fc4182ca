"""Import, export and convert, through the commands and the library."""

import json

import pytest

from facetruth import Box, Ellipse, Project, State, export_labels, import_labels, read_labels
from facetruth.formats import pts
from facetruth.tasks import Cancelled
from tests.support.label_samples import boxes, photos, points, saved
from tests.support.projects import LEFT, RIGHT, machine_finds, numbered_clip, places, two_faces


@pytest.fixture
def clip(tmp_path):
    return numbered_clip(tmp_path, 6)


@pytest.fixture
def project(clip):
    with Project.open(clip) as opened:
        machine_finds(opened, two_faces)
        yield opened


def test_an_import_is_one_undo_step_and_says_what_it_skipped(clip, tmp_path):
    path = saved(tmp_path, "gt.txt", "1,4,11,21,30,40\n2,4,12,21,0,40\n3,9,1,1,9,9\n7,4,1,1,9,9")
    with Project.open(clip) as project:
        done = import_labels(project, path)
        assert (places(project, 0), project.tracks) == ({4: (10, 20, 30, 40)}, [4, 9])
        assert done.notes == [
            "Skipped 1 frame (7) beyond the last, which is 6.",
            "Skipped 1 shape with no width or height.",
        ]
        project.undo()
        assert (project.tracks, project.undoable) == ([], None)


def test_labels_without_tracks_join_the_faces_that_are_there(project, tmp_path):
    import_labels(project, saved(tmp_path, "e.txt", "000002\n1\n25 15 1.57 115 60 1"))
    assert [face.track for face in project.faces(1) if face.ellipse] == [project.tracks[1]]


def test_a_short_otb_file_needs_its_start_frame(run, clip, tmp_path):
    path = saved(tmp_path, "gt.txt", "11,21,30,40\n" * 2)
    refused = run("import", clip, path)
    assert refused.exit_code == 2 and "5 if it ends with it (--start-frame)" in refused.output
    assert "2 frames (5 to 6)" in run("import", clip, path, "--start-frame", 5).output
    truth = tmp_path / "clip.mp4.facetruth/ground_truth.txt"
    assert truth.read_text() == "5: 10, 20, 30, 40\n6: 10, 20, 30, 40\n"
    run("export", clip, "--format", "otb", "--out", tmp_path / "back.txt", "--start-frame", 5)
    assert (tmp_path / "back.txt").read_text() == path.read_text()


def test_an_export_leaves_guesses_out_and_replaces_only_when_told(run, clip, tmp_path):
    with Project.open(clip) as project:
        machine_finds(project, lambda index: {1: (LEFT, 0.9 if index else 0.1)})
    out = saved(tmp_path, "out.txt", "precious")
    command = ("export", clip, "--format", "mot", "--out", out)
    assert "--overwrite" in run(*command).output and out.read_text() == "precious"
    assert "were left out: 5." in run(*command, "--overwrite").output
    assert out.read_text() == "1,1,11,41,30,40,1,1,1\n"
    assert (tmp_path / "out.txt.bak").read_text() == "precious"
    for own in (clip, tmp_path / "clip.mp4.facetruth/project.sqlite"):
        assert "belongs to the project" in run(*command[:-1], own, "--overwrite").output


def test_accepting_keeps_a_files_digits_and_the_machines_are_rounded(clip, tmp_path):
    line, out = "1,4,11.190864,21.5,30.0000001,40,1,1,1\n", tmp_path / "out.txt"
    with Project.open(clip) as project:
        machine_finds(project, lambda index: {1: (Box(100 / 3, 9, 9, 9), 0.1)} if index else {})
        import_labels(project, saved(tmp_path, "gt.txt", line))
        project.accept([0, 1])
        export_labels(project, "mot", out)
    assert out.read_text().startswith(f"{line}2,1,34.333,10,9,9,")


@pytest.mark.parametrize("format", ["mot", "coco", "cvat", "csv", "voc"])
def test_an_export_can_be_cancelled_while_its_text_is_made(project, tmp_path, format):
    def progress(what, done, total):
        if what == "Formatting labels" and 0 < done < total:
            raise Cancelled

    with pytest.raises(Cancelled):
        export_labels(project, format, tmp_path / "out", progress=progress)
    assert not (tmp_path / "out").exists()


def test_convert_asks_for_labels_and_finds_yolos_images(run, tmp_path):
    photos(tmp_path, "images/a.jpg")
    saved(tmp_path, "labels/a.txt", "0 .5 .5 .1 .1\n1 .125 .2 .05 .2")
    command = ("convert", tmp_path / "labels", "--format", "coco", "--out", tmp_path / "a.json")
    assert "'0' (1), '1' (1). Name each with --label" in run(*command).output
    assert run(*command, "--label", "1").exit_code == 0
    assert boxes(read_labels(tmp_path / "a.json")) == {"a.jpg": [(64, 48, 32, 96)]}


def test_labels_made_at_another_rotation_are_not_placed(run, tmp_path):
    photos(tmp_path, "set/a.jpg")
    shape = {"label": "face", "shape_type": "rectangle", "points": [[1, 1], [9, 9]]}
    document = {"shapes": [shape], "imagePath": "a.jpg", "imageWidth": 480, "imageHeight": 640}
    refused = run("import", tmp_path / "set", saved(tmp_path, "a.json", json.dumps(document)))
    assert refused.exit_code == 2 and "640 × 480, not 480 × 640" in refused.output


def test_originals_open_with_their_labels_and_change_only_by_an_export_over_them(tmp_path):
    folder = photos(tmp_path / "set", "a.jpg", "b.jpg")
    original = pts.text(points(x=100.123456))
    for name in ("a.pts", "b.pts", "b.face2.pts"):
        saved(folder, name, original)
    with Project.open(folder) as project:
        project.remove(1, 1)
        project.set_landmarks(1, points(x=7.5), 2)
        project.save()
        assert (folder / "b.pts").read_text() == original
        export_labels(project, "pts", folder, overwrite=True)
    assert {path.name: path.read_text() for path in folder.glob("*.pts*")} == {
        "a.pts": original,
        "b.pts": pts.text(points(x=7.5)),
        "b.pts.bak": original,
        "b.face2.pts.bak": original,
    }
    with Project.open(folder) as project:
        assert [face.bounds.x for face in project.faces(1)] == [7.5]


def test_a_file_of_one_face_leaves_the_others_alone(tmp_path):
    folder = photos(tmp_path / "set", "x/a.jpg", "y/a.jpg")
    with Project.open(folder) as project:
        project.set_landmarks(1, points(x=300.5))
        import_labels(project, saved(tmp_path, "elsewhere/y/a.pts", pts.text(points())))
        assert [face.bounds.x for face in project.faces(1)] == [300.5, 100.5]


def edit(path, *changes):
    text = path.read_text()
    for old, new in changes:
        assert old in text
        text = text.replace(old, new)
    path.write_text(text)


def test_of_an_edited_output_only_the_edits_are_taken(project):
    left, right = project.tracks
    project.remove(4, right)
    project.save()
    edit(
        project.folder / "ground_truth.txt",
        ("2: 10, 40, 30, 40", "2: 14, 40, 30, 40"),
        ("3: 100, 40, 30, 40\n", ""),
        ("5: 10, 40, 30, 40\n", "5: 10, 40, 30, 40\n5: 101, 40, 30, 40\n"),
    )
    project.set_box(0, Box(12, 42, 30, 40), left)  # made since, and so not to be taken back
    project.save()
    [kept] = project.outputs.edited()
    before = [places(project, index) for index in range(6)]
    assert "1 changed, 1 deleted, 1 new" in str(import_labels(project, kept))
    assert [places(project, index) for index in range(5)] == [
        {left: (12, 42, 30, 40), right: RIGHT},
        {left: (14, 40, 30, 40), right: RIGHT},
        {left: LEFT},
        {left: LEFT, right: RIGHT},
        {left: LEFT, right: (101, 40, 30, 40)},
    ]
    assert project.faces(3)[0].box.state is State.PROPOSED and not project.rules.suggest_only
    assert project.outputs.edited() == []
    project.undo()
    assert [places(project, index) for index in range(6)] == before


def test_edited_ellipses_and_points_come_back(run, tmp_path):
    folder = photos(tmp_path / "set", "a.jpg")
    with Project.open(folder) as project:
        project.set_landmarks(0, points(), project.set_ellipse(0, Ellipse(130, 80, 40, 30, 1.5)))
    edit(project.folder / "ellipses.txt", ("40 30", "44 30"))
    edit(project.folder / "landmarks/a.pts", ("\n101 51\n", "\n99 51\n"))
    for name in ("ellipses.txt", "landmarks"):
        assert run("import", folder, project.folder / name).exit_code == 0
    with Project.open(folder) as project:
        [face] = project.faces(0)
    assert (face.ellipse.shape.ra, face.landmarks.shape.points[0]) == (44, (98.5, 50.5))


def test_an_export_over_fddb_keeps_each_list_and_its_order(tmp_path):
    top = photos(tmp_path / "fddb", *(f"originalPics/2002/{name}.jpg" for name in "abcd"))
    line = "\n1\n40 30 1.5 80 90 1\n"
    first = saved(top, "FDDB-folds/1-ellipseList.txt", f"2002/c{line}2002/a{line}")
    second = saved(top, "FDDB-folds/2-ellipseList.txt", f"2002/b{line}")
    with Project.open(top) as project:
        project.remove(0, 1)
        project.set_ellipse(3, Ellipse(80, 90, 40, 30, 1.5))
        export_labels(project, "fddb", top, overwrite=True)
    assert (first.read_text(), second.read_text()) == (f"2002/c{line}2002/a\n0\n", f"2002/b{line}")
    assert first.with_name("added-ellipseList.txt").read_text() == f"2002/d{line}"
    assert [path.name for path in top.rglob("*.bak")] == ["1-ellipseList.txt.bak"]


@pytest.mark.parametrize(
    ("media", "format", "originals"),
    [("fddb", "fddb", "fddb"), ("cfp/Data/Images/001", "cfp", "cfp/Data/Fiducials/001")],
)
def test_untouched_labels_come_back_the_same(run, data, tmp_path, media, format, originals):
    out = tmp_path / "out"
    run("export", data / media, "--format", format, "--out", out, "--project", tmp_path / "project")
    back = read_labels(out / "001" if format == "cfp" else out)
    assert list(back.faces.items()) == list(read_labels(data / originals).faces.items())
