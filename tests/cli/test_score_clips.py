import itertools
import json

import pytest

from facetruth import Box, Project, open_media
from facetruth.workflows.scores.by_condition import CONDITIONS
from tests.support import mot_cases
from tests.support.projects import machine_finds, numbered_clip
from tests.support.results import mot, moving, numbered, otb, scores, write


@pytest.mark.parametrize(("a", "b"), list(itertools.product((otb, numbered, mot), repeat=2)))
def test_formats_with_different_origins_agree(run, tmp_path, a, b):
    files = a(tmp_path / "truth.txt", moving(20)), b(tmp_path / "result.txt", moving(20))
    found = scores(run, "tracking", *files)
    assert (found["frames"], found["f"], found["notices"]) == (20, 1, [])
    assert scores(run, "mot", *files)["motp"] == 1


def test_a_shorter_or_longer_result_is_reported(run, tmp_path):
    truth = otb(tmp_path / "truth.txt", moving(20))
    short = scores(run, "tracking", truth, otb(tmp_path / "short.txt", moving(15)))
    assert (short["frames"], short["f"], short["lost"]) == (20, 0.75, 5)
    assert "5 frames that it lacks" in short["notices"][0]
    long = scores(run, "tracking", truth, otb(tmp_path / "long.txt", moving(26)))
    assert long["f"] == 1 and "Left out: 6 boxes" in long["notices"][0]
    assert scores(run, "tracking", truth, write(tmp_path / "empty.txt", ""))["f"] == 0


def test_truth_that_starts_late(run, tmp_path):
    truth, late = otb(tmp_path / "truth.txt", moving(20)), moving(20, first=30)
    whole = {**dict.fromkeys(range(30), Box(90, 5, 30, 40)), **late}
    for result in (numbered(tmp_path / "a.txt", late), otb(tmp_path / "b.txt", whole)):
        refused = run("score", "tracking", truth, result)
        assert refused.exit_code == 2 and "--start-frame 31" in refused.output
        assert scores(run, "tracking", truth, result, "--start-frame", 31)["f"] == 1
    assert scores(run, "tracking", truth, truth, "--start-frame", 31)["f"] == 1
    assert scores(run, "tracking", tmp_path / "a.txt", truth)["f"] == 1
    early = numbered(tmp_path / "early.txt", whole)
    assert scores(run, "tracking", early, truth, "--start-frame", 31)["f"] == 20 / 50
    unsure = run("score", "tracking", tmp_path / "a.txt", otb(tmp_path / "c.txt", moving(9)))
    assert unsure.exit_code == 2 and "--result-start-frame" in unsure.output


def test_bad_input_names_the_file_and_line(run, tmp_path):
    truth = mot(tmp_path / "truth.txt", moving(9))
    twice = write(tmp_path / "twice.txt", truth.read_text() + "9,1,5,5,9,9,1,1,1\n")
    assert "twice.txt, line 10: id 1 stands twice" in run("score", "mot", truth, twice).output
    missing = run("score", "tracking", truth, tmp_path / "none.txt")
    assert missing.exit_code == 2 and "none.txt" in missing.output


def test_a_project_says_how_much_no_person_reviewed(run, tmp_path):
    clip, boxes = numbered_clip(tmp_path, 10), moving(10)
    with Project.open(clip) as project:
        machine_finds(project, lambda i: {1: (boxes[i], 0.9 if i >= 8 else 0.1)})
        project.accept([0, 1])
        found = scores(run, "tracking", clip, otb(tmp_path / "result.txt", boxes))
    assert (found["frames"], found["f"], found["unreviewed"]) == (8, 1, 0.75)
    assert "6 of the truth's 8 faces" in " ".join(found["notices"])
    output = tmp_path / "clip.mp4.facetruth" / "ground_truth.txt"
    assert scores(run, "tracking", output, tmp_path / "result.txt")["unreviewed"] == 0.75


def test_a_folder_gives_the_table_by_condition(run, tmp_path):
    clips, results = tmp_path / "clips", tmp_path / "out"
    for name in ("single_s_n_simple1", "single_s_n_simple2", "holiday", "single_c_n_roll1"):
        numbered(clips / f"{name}_gt.txt", moving(8))
        numbered_clip(clips, 8, f"{name}.mp4")
    with Project.open(clips / "holiday.mp4") as project:
        project.say("Set", {CONDITIONS: ["single", "simple", "backlit", "simple"]})
    otb(results / "good" / "single_s_n_simple1.txt", moving(8))
    otb(results / "single_s_n_simple2_good.txt", moving(4))
    otb(results / "holiday" / "poor.txt", moving(2))
    found = scores(run, "tracking", clips, results, "--report", tmp_path / "report")
    table = found["conditions"]
    assert table["Simple background, simple head movement"]["f"] == {"good": 0.75}
    assert table["Backlit, simple head movement"]["f"] == {"poor": 0.25}
    assert len(found["conditions_without_clips"]) == 11
    assert "with no result: single_c_n_roll1" in found["notices"][0]
    assert "(no clips)" in (tmp_path / "report" / "mean-f-by-condition.csv").read_text()
    write(results / "good" / "holiday.txt", "1,2,3,4\n1,2,x,4\n")
    partly = run("score", "tracking", clips, results, "--json")
    assert partly.exit_code == 1 and "line 2" in partly.stderr
    assert json.loads(partly.stdout)["f"] == 0.75


def test_distractors_and_sequences_as_in_trackeval(run, tmp_path):
    for seed in (1, 2, 3):
        truth, result = mot_cases.crowd(seed, classes=True)
        mot_cases.save(tmp_path / "gt" / f"s{seed}" / "gt" / "gt.txt", truth)
        mot_cases.save(tmp_path / "tracker" / "data" / f"s{seed}.txt", result)
    found = scores(run, "mot", tmp_path / "gt", tmp_path / "tracker")
    trackeval = {
        "mota": -0.527950311,
        "motp": 0.784110561,
        "id_switches": 7,
        "idf1": 0.415238095,
        "hota": 0.357699844,
    }
    assert {key: found[key] for key in trackeval} == pytest.approx(trackeval, abs=1e-8)


def test_track_then_score_with_report_and_video(run, tmp_path):
    clip, out = numbered_clip(tmp_path, 12), tmp_path / "out.txt"
    truth = otb(tmp_path / "clip_gt.txt", moving(8))
    track = "track", clip, "--tracker", "particle", "--init", truth, "--out"
    assert "5 if it ends with it" in run(*track, out).output
    assert run(*track, truth, "--start-frame", 5).exit_code == 2
    assert run(*track, out, "--start-frame", 5).exit_code == 0
    assert out.read_text().startswith("5: 10, 40, 30, 40\n")
    extras = "--start-frame", 5, "--report", tmp_path / "report", "--video", tmp_path / "v.mp4"
    lost = numbered(tmp_path / "lost.txt", moving(3, first=4))
    assert scores(run, "tracking", truth, out, lost, *extras)["results"]["out"]["frames"] == 8
    page = (tmp_path / "report" / "report.html").read_text()
    assert "Lost\nFrame 8, in frames 8–12" in page and "without their pictures" not in page
    assert "<td>success AUC</td><td>The area under" in page and "<td>MOTA" not in page
    with open_media(tmp_path / "v.mp4") as video:
        red, green, blue = video[7][120, 34].astype(int)  # a small clip is enlarged
        assert len(video) == 8 and green > max(red, blue) + 40


def test_a_detector_is_scored_on_the_frames_of_a_clip(run, tmp_path):
    numbered_clip(tmp_path, 4)
    truth = numbered(tmp_path / "clip_gt.txt", moving(4))
    found = write(tmp_path / "found.txt", "000002\n1\n11 40 30 40 0.9\n")
    assert scores(run, "fddb", truth, found)["true_positive_rate"] == 0.25
    assert scores(run, "tracking", truth, found)["f"] == 0.25


def test_each_face_gets_a_tracker(run, tmp_path):
    clip = numbered_clip(tmp_path, 6)
    truth = write(tmp_path / "t.txt", "1,4,10,40,30,40,1,1,1\n3,9,100,40,30,40,1,1,1\n")
    run("track", clip, "--tracker", "particle", "--init", truth, "--out", tmp_path / "out.txt")
    pairs = [line.split(",")[:2] for line in (tmp_path / "out.txt").read_text().splitlines()]
    assert [frame for frame, track in pairs if track == "9"] == ["3", "4", "5", "6"]
    assert len(pairs) == 10


def test_real_mot_sequence(run, data):
    folder = data / "formats/mot/TUD-Campus"
    found = scores(run, "mot", folder / "gt.txt", folder / "test.txt")
    keys = "mota", "motp", "id_switches", "idf1", "hota"
    expected = 0.526462, 0.722799, 7, 0.557659, 0.391397
    assert [found[key] for key in keys] == pytest.approx(expected, abs=1e-6)


def test_real_otb_folders(run, data):
    found = scores(run, "tracking", data / "otb", data / "otb-results")["results"]
    assert list(found) == ["GOTURN", "KCF", "STRUCK", "TLD"]
    assert found["KCF"]["clips"]["David"]["lost"] == 431
