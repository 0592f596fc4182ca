import json
from contextlib import suppress

import pytest
from click.testing import CliRunner
from hypothesis import given
from hypothesis import strategies as st

from facetruth import Box, FacetruthError, Pose, Project
from facetruth.cli import group
from facetruth.labels import Ellipse, Kind, machine_mark
from facetruth.media import read_image
from facetruth.workflows.audit import MOST, current_audit, draw_audit, judge, listed_items
from facetruth.workflows.merge import merge
from facetruth.workflows.summary import summarise
from tests.support.projects import LEFT, RIGHT, machine_finds, numbered_clip


@pytest.fixture
def clip(tmp_path):
    """Twenty frames: a trusted face, of which a person checked five, and a guess on frame 1."""
    path = numbered_clip(tmp_path, 20, "single_s_b_simple1.mp4")
    with Project.open(path) as project:
        machine_finds(project, lambda i: {1: LEFT} | ({} if i else {2: (RIGHT, 0.9)}))
        project.accept(range(15, 19))
        project.set_box(19, Box(10, 40, 30, 19))
    return path


def test_only_unreviewed_ground_truth_is_sampled_and_the_seed_decides(clip):
    with Project.open(clip) as project:
        everything = draw_audit(project)
        assert sorted((item.index, item.track) for item in everything.items) == [
            (index, 1) for index in range(15)
        ]
        first, other, again = (draw_audit(project, 5, seed) for seed in (1, 2, 1))
        assert first.items == again.items != other.items
        assert "sample 4 of the same labels" in again.details


def test_a_trusted_box_is_sampled_though_its_face_has_a_guessed_ellipse(clip):
    with Project.open(clip) as project:
        guess = machine_mark(Ellipse(*LEFT.centre, 9, 7, 0), 0.9)
        assert project.derive(1, project.revision(1), {3: guess, 16: guess}, Kind.ELLIPSE)
        sampled = {item.index: item.shapes for item in draw_audit(project).items}
        assert sorted(sampled) == list(range(15)) and sampled[3] == (LEFT,)


def test_the_bound_comes_with_the_last_verdict_and_goes_with_a_new_proposal(clip):
    with Project.open(clip) as project:
        draw_audit(project, 10)
        judge(project, dict.fromkeys(range(9), True))
        assert current_audit(project).bound is None
        judge(project, {9: False})
    with Project.open(clip) as project:
        assert current_audit(project).headline == "1 of 10 wrong: under 40%"
        project.undo()
        assert current_audit(project).waiting == [9]
        project.redo()
        machine_finds(project, lambda i: {1: LEFT})
        assert (current_audit(project).void, current_audit(project).bound) == (True, None)
        assert "Void" in str(summarise(project).parts())
        with pytest.raises(FacetruthError, match="draw a sample"):
            judge(project, {0: True})
        fresh = draw_audit(project, 10)
        assert (fresh.verdicts, fresh.seed) == ({}, 1)


def test_an_audit_on_the_command_line(run, clip, tmp_path):
    result = run("audit", clip, "--size", 10, "--pictures", tmp_path / "pictures")
    assert result.stdout.startswith("0 of 10 judged")
    assert read_image(tmp_path / "pictures/10.jpg").shape == (600, 600, 3)
    keys = CliRunner().invoke(group, ["audit", str(clip), "--judge"], input="y?Nq")
    assert keys.stdout.startswith("2 of 10 judged, 1 wrong")
    for bad in (
        ["--right", "1-11"],
        ["--wrong", "0"],
        ["--right", "x"],
        ["--seed", 5, "--right", 1],
    ):
        assert run("audit", clip, *bad).exit_code == 2
    audit = json.loads(run("audit", clip, "--right", "3 - 9; 10", "--wrong", 4, "--json").stdout)
    assert (audit["statement"], audit["labels"]) == ("2 of 10 wrong: under 51%", 15)


@pytest.mark.parametrize(
    "text", ["3,7-9", '"3";"7 – 9"', "3.0\r\n7\r\n8\r\n9\r\n", "003.jpg 7-9", "３\t7-8, 8-9,"]
)
def test_a_list_of_labels_as_people_type_or_paste_it(text):
    assert listed_items(text) == {2, 6, 7, 8}


@pytest.mark.parametrize("text", ["0", "9-7", "3.5", "3\n- 7", "1-999999999", "9" * 5000])
def test_a_doubtful_list_is_refused(text):
    with pytest.raises(FacetruthError, match="not a label's number"):
        listed_items(text)


@given(st.text() | st.text("0123456789-– ,;.\n²٣"))
def test_any_list_is_read_or_refused(text):
    with suppress(FacetruthError):
        assert all(0 <= place < MOST for place in listed_items(text))


def test_nothing_to_audit(run, tmp_path):
    result = run("audit", numbered_clip(tmp_path, 3))
    assert (result.exit_code, "nothing to audit" in result.stderr) == (2, True)


def test_the_summary_counts_what_is_there(run, clip, tmp_path):
    with Project.open(clip) as project:
        project.describe(2, 1, pose=Pose.PROFILE)
        project.set_aside([3])
        judge(project, dict.fromkeys(range(len(draw_audit(project, 10).items)), True))
        summary = json.loads(run("summary", clip, "--json", "--report", tmp_path / "r").stdout)
    counts = [summary[key] for key in ("frames", "set_aside", "failed", "faces", "checked")]
    assert counts == [20, 1, 1, 19, 5]
    assert list(summary["shapes"]["box"].values()) == [1, 4, 0, 14, 1]
    assert list(summary["face_heights"].values()) == [1, 0, 18, 0, 0, 0]
    assert summary["poses"] == {"not set": 18, "profile": 1}
    page = (tmp_path / "r/report.html").read_text("utf-8")
    assert all(text in page for text in ("0 of 10 wrong: under 26%", "Backlit", "26.3%", "<svg"))


def test_a_summary_of_clips_names_those_it_cannot_count(run, clip, tmp_path):
    other = numbered_clip(tmp_path, 4, "other.mp4")
    numbered_clip(tmp_path, 4, "untouched.mp4")
    for name in ("<b>", "b"):
        with Project.open(other, tmp_path / f"{len(name)}.facetruth", author=name) as project:
            project.set_box(0, LEFT)
    merge([tmp_path / "3.facetruth", tmp_path / "1.facetruth"], tmp_path / "other.mp4.facetruth")
    result = run("summary", tmp_path, "--json", "--report", tmp_path / "r")
    summary = json.loads(result.stdout)
    assert (result.exit_code, "untouched.mp4" in result.stderr) == (1, True)
    assert (summary["clips"], summary["faces"], len(summary["conditions"])) == (2, 21, 2)
    assert summary["agreement"]["other.mp4"]["pairs"][0]["box_iou"] == 1
    assert "&lt;b&gt;" in (tmp_path / "r/report.html").read_text("utf-8")
