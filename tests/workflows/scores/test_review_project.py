import pytest

from facetruth import Box, FacetruthError, Kind, Project
from facetruth.labels import Face, Mark
from facetruth.tasks import Cancelled
from facetruth.workflows import tracking
from facetruth.workflows.demo_clips import FIRST, first_clip
from facetruth.workflows.scores import comparison, review
from facetruth.workflows.scores.clips import score_folder, score_tracking
from facetruth.workflows.scores.inputs import Options, Source
from tests.support.projects import machine_finds, numbered_clip
from tests.support.results import moving, numbered, otb

FIX = Box(70, 40, 30, 40)


@pytest.fixture
def files(tmp_path):
    boxes = moving(12)
    result = otb(tmp_path / "result.txt", {**boxes, 5: FIX})
    return numbered_clip(tmp_path, 12), otb(tmp_path / "truth.txt", boxes), [result]


def test_a_fix_survives_another_review_and_leaves_the_file_alone(files):
    before = files[1].read_bytes()
    folder, _ = review.prepare_review(*files, Options())
    with Project.open(folder) as project:
        first = comparison.compare(project, comparison.remembered(project))
        project.set_box(5, FIX, 1)
        second = comparison.compare(project, first.sources, first.mode, first, [range(5, 6)])
    assert [own.evaluations[0].totals()["f"] for own in (first, second)] == [11 / 12, 1]
    assert review.prepare_review(*files, Options())[0] == folder
    assert score_tracking(folder, files[2], Options()).totals()["f"] == 1
    assert files[1].read_bytes() == before


def test_a_mot_result_keeps_its_confidences_and_is_cut_to_the_clip(files, tmp_path):
    lines = [f"{n},7,11,41,30,40,{n / 100},-1,-1,-1\n" for n in range(1, 15)]
    with Project.open(files[0]) as project:
        for count in (12, 14):
            (path := tmp_path / f"{count}.txt").write_text("".join(lines[:count]))
            (side,) = comparison.compare(project, [Source(path)]).results
            assert side.span == range(12) and bool(side.notices) == (count > 12)
            assert side.faces[4] == [Face(7, Mark(Box(10, 40, 30, 40), score=0.05))]


def test_other_work_in_the_project_is_left_alone(files):
    with Project.open(files[0]) as project:
        project.set_box(3, FIX)
    folder, notices = review.prepare_review(*files, Options())
    assert folder != project.folder and "holds other labels" in notices[0]
    with Project.open(files[0]) as project:
        assert project.boxes(1) == {3: FIX}
    with pytest.raises(FacetruthError, match="not from truth"):
        review.prepare_review(*files, Options(), project.folder)


def test_the_project_scores_as_its_file_did_whatever_the_machine_proposed(files, tmp_path):
    clip, _, results = files
    truth = numbered(tmp_path / "gaps.txt", {**moving(12), 7: None, 8: None})
    with Project.open(clip) as project:
        machine_finds(project, lambda index: {1: FIX, 2: FIX.moved(40, 0)})
    folder, _ = review.prepare_review(clip, truth, results, Options())
    own, file = (score_tracking(path, results, Options()).results for path in (folder, truth))
    assert own == file


def test_baselines_on_a_folder_can_be_cancelled_and_resumed(tmp_path):
    def cancel(*_):
        raise Cancelled

    first_clip(tmp_path)
    with pytest.raises(Cancelled):
        tracking.track_clips(tmp_path, tmp_path / "results", ["csrt"], cancel)
    tracking.track_clips(tmp_path, tmp_path / "results", ["particle"])
    results = score_folder(tmp_path, [tmp_path / "results"]).results
    assert list(results) == ["particle"] and results["particle"]["clips"][FIRST]["f"] > 0.6


def test_a_detector_runs_on_the_frames_that_have_truth(tmp_path):
    from facetruth.workflows.demo_clips import DemoClip

    with Project.open(first_clip(tmp_path)) as project:
        project.set_box(3, DemoClip().boxes(3)[1])
        source = review.run_detector(project, "haar", Kind.BOX)
        scored = comparison.compare(project, [source])
    assert scored.mode is comparison.Mode.DETECTION
    assert scored.evaluations[0].totals()["true_positive_rate"] == 1
