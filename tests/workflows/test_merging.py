import json
import shutil

import pytest

from facetruth import Box, FacetruthError, Landmarks, Project, State
from facetruth.project.merged import versions_on
from facetruth.workflows.merge import merge
from tests.support.copies import album, scene
from tests.support.projects import LEFT, RIGHT, machine_finds, numbered_clip, places, two_faces


@pytest.fixture
def clip(tmp_path):
    return numbered_clip(tmp_path, 12)


def annotate(media, author, boxes):
    """A project in which `boxes` gives each index's {track: box}."""
    with Project.open(media, media.parent / f"{author}.facetruth", author=author) as project:
        for index, found in boxes.items():
            for track, box in found.items():
                project.set_box(index, box, track)
        return project.folder


def test_projects_and_a_label_file_merge_into_a_reviewable_project(run, clip, tmp_path):
    ann = annotate(clip, "ann", {i: {1: LEFT} for i in range(12)} | {8: {1: LEFT, 2: RIGHT}})
    bob = annotate(clip, "bob", {i: {5: LEFT.moved(2, 0)} for i in range(12)})
    lines = (f"{i + 1}: {25 if i == 3 else 14}, 40, 30, 40\n" for i in range(12))
    (tmp_path / "cy.txt").write_text("".join(lines))
    before = (ann / "project.sqlite").read_bytes()
    out = tmp_path / "all"
    result = run("merge", ann, bob, tmp_path / "cy.txt", "--out", out, "--json")
    report = json.loads(result.stdout)
    assert report["annotators"] == ["ann", "bob", "cy"]
    assert report["pairs"][0]["box_iou"] == pytest.approx(28 / 32)
    assert [item["frame"] for item in report["queued"]] == ["4", "9"]
    assert (ann / "project.sqlite").read_bytes() == before
    assert (out / "ground_truth.txt").read_text().splitlines()[2:4] == [
        "3: 12, 40, 30, 40",
        "4: 11, 40, 30, 40",
    ]
    with Project.open(out) as merged:
        assert [item.index for item in merged.review_queue()] == [8, 3]
        assert merged.review_queue()[0].reason == "marked by ann, not by bob and cy"
        assert [(who, box.x) for who, box in versions_on(merged, 3)] == [(0, 10), (1, 12), (2, 25)]
        assert len(merged.truth()[8]) == 1
        merged.accept([3, 8])
        assert (merged.review_queue(), len(merged.truth()[8])) == ([], 2)
        assert merged.set_box(0, RIGHT) == 3


def test_stretches_of_one_clip_join_and_the_machine_s_labels_stay_its_own(clip, tmp_path):
    for author, stretch in (("ann", range(4)), ("bob", range(4, 8))):
        with Project.open(clip, tmp_path / author, author=author) as project:
            machine_finds(project, two_faces)
            for index in stretch:
                project.set_box(index, LEFT.moved(index, 0))
    merged = merge([tmp_path / "ann", tmp_path / "bob"], tmp_path / "all")
    assert merged.disputes == []
    with Project.open(merged.folder) as project:
        assert [box.x for box in project.boxes(1).values()] == [*range(10, 18), 10, 10, 10, 10]
        assert [project.faces(i)[0].box.author for i in (0, 7)] == ["ann", "bob"]
        assert {face.box.state for face in project.faces(10)} == {State.PROPOSED}
        assert (project.tracks, project.failed(), len(project.anchors(1))) == ([1, 2], [], 8)


def test_short_files_need_their_start_frames(run, clip, tmp_path):
    files = [tmp_path / "a.txt", tmp_path / "b.txt"]
    for file in files:
        file.write_text("11,41,30,40\n" * 6)
    command = ["merge", *files, "--out", tmp_path / "all", "--format", "otb"]
    assert "--media" in run(*command).stderr
    assert run(*command, "--media", clip).exit_code == 2
    assert run(*command, "--media", clip, "--start-frame", 1, "--start-frame", 7).exit_code == 0
    with Project.open(tmp_path / "all") as project:
        assert project.boxes(1) == dict.fromkeys(range(12), LEFT)


def test_stills_merge_by_name_and_report_each_landmark(run, tmp_path):
    photos = album(tmp_path / "ann")
    copy = shutil.copytree(photos, tmp_path / "bob/photos")
    (copy / "0.jpg").unlink()
    for folder, chin in ((photos, 100), (copy, 104)):
        with Project.open(folder, author="same") as project:
            index = project.media.names.index("2.jpg")
            project.set_landmarks(index, Landmarks("points3", ((0, 0), (102, 0), (50, chin))))
            project.set_aside([index + 1] if folder is copy else [])
    sources = [tmp_path / "ann/photos.facetruth", tmp_path / "bob/photos.facetruth"]
    result = run("merge", *sources, "--out", tmp_path / "all", "--report", tmp_path / "report")
    assert "Merged ann, bob" in result.stdout
    rows = (tmp_path / "report/disagreement-per-landmark-points3.csv").read_text().splitlines()
    assert [float(row.split(",")[2]) for row in rows[1:]] == pytest.approx([0, 0, 4 / 102], 1e-3)
    with Project.open(tmp_path / "all") as project:
        assert places(project, 2) == {1: Box(0, 0, 102, 102)}
        assert project.frame(3).aside
    scene(77).save(copy / "2.jpg")
    assert "another file" in run("merge", *sources, "--out", tmp_path / "other").stderr


def test_what_cannot_be_merged_is_refused_and_leaves_nothing(clip, tmp_path):
    ann, bob = (annotate(clip, name, {0: {1: LEFT}}) for name in ("ann", "bob"))
    other = annotate(numbered_clip(tmp_path, 12, "other.mp4", first=50), "cy", {0: {1: LEFT}})
    out = tmp_path / "all"
    for sources, place, cause in (
        ([ann], out, "from 2 to"),
        ([ann, ann / "project.sqlite"], out, "given twice"),
        ([ann, other], out, "not what the project was made on"),
        ([ann, annotate(clip, "idle", {})], out, "no labels"),
        ([ann, tmp_path / "missing"], out, "no such file"),
        ([ann, bob], bob, "exists already"),
    ):
        with pytest.raises(FacetruthError, match=cause):
            merge(sources, place)
    assert not out.exists()
