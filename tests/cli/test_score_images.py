import numpy as np
import pytest

from facetruth.media import write_image
from tests.support.results import points, scores, write


@pytest.fixture
def fddb(tmp_path):
    for name in "abc":
        write_image(tmp_path / "pics" / "2002" / f"{name}.jpg", np.zeros((100, 100, 3), np.uint8))
    face = "1\n30 20 1.57 50 50 1\n"
    write(tmp_path / "folds" / "FDDB-fold-01-ellipseList.txt", f"2002/a\n{face}2002/b\n{face}")
    write(tmp_path / "folds" / "FDDB-fold-02-ellipseList.txt", f"2002/c\n{face}")
    return tmp_path / "folds", tmp_path / "pics"


def test_fddb_in_any_order_with_missing_and_unknown_images(run, tmp_path, fddb):
    text = "2002/c\n2\n30 20 40 60 0.9\n0 0 9 9 0.5\nother\n0\n2002/a.jpg\n1\n30 20 40 60 0.7\n"
    result, extras = write(tmp_path / "found.txt", text), ("--report", tmp_path / "report")
    found = scores(
        run, "fddb", fddb[0], result, "--images", fddb[1], "--roc", tmp_path / "x", *extras
    )
    assert (found["images"], found["faces"], found["false_positives"]) == (3, 3, 1)
    assert found["true_positive_rate"] == pytest.approx(2 / 3)
    assert "'other'" in found["notices"][0] and "lacks 1 of" in found["notices"][1]
    rows = (tmp_path / "xDiscROC.txt").read_text().splitlines()
    assert rows == ["0.666667 1 0.5", "0.666667 0 0.7", "0.333333 0 0.9", "0 0 1.79769e+308"]
    assert (tmp_path / "report" / "report.html").read_text().count("<img") == 2


def test_fddb_needs_the_images(run, tmp_path, fddb):
    result = write(tmp_path / "found.txt", "2002/a\n1\n30 20 40 60 0.9\n")
    assert "--images" in run("score", "fddb", fddb[0], result).output
    assert "no image '2002/a'" in run("score", "fddb", fddb[0], result, "--images", tmp_path).output


@pytest.mark.parametrize("result", ["mtcnn.txt", "jfda", "jittered-ellipses.txt"])
def test_fddb_roc_files_are_the_official_ones(run, data, tmp_path, result):
    root = data / "fddb"
    images = "--images", root / "originalPics"
    scores(
        run,
        "fddb",
        root / "FDDB-folds",
        root / "results" / result,
        *images,
        "--roc",
        tmp_path / "x",
    )
    for ending in ("DiscROC.txt", "ContROC.txt"):
        official = root / "results" / f"{result.removesuffix('.txt')}-{ending}"
        assert (tmp_path / f"x{ending}").read_text().split("\n") == official.read_text().split("\n")


@pytest.fixture
def faces(tmp_path):
    for subset, shifts in {"indoor": (1, 2, 1), "outdoor": (2, 10, None)}.items():
        for number, shift in enumerate(shifts):
            points(tmp_path / "truth" / subset / f"{number}.pts")
            if shift:
                points(tmp_path / "result" / subset / f"{number}.pts", shift)
    return tmp_path / "truth", tmp_path / "result"


def test_landmarks_by_subset_and_overall(run, tmp_path, faces):
    found = scores(run, "landmarks", *faces, "--report", tmp_path / "report")
    expected = {"median": 0.04, "auc": 2.5 / 6, "failure_rate": 2 / 6, "threshold": 0.08}
    assert found["faces"] == 6 and found["68"] == found["51"] == pytest.approx(expected)
    assert found["subsets"]["indoor"]["68"]["failure_rate"] == 0
    assert scores(run, "landmarks", *faces, "--threshold", 0.3)["68"]["failure_rate"] == 1 / 6
    worst = (tmp_path / "report" / "failures-result.csv").read_text().splitlines()[1:3]
    assert [line.split(",")[0] for line in worst] == ["outdoor/2", "outdoor/1"]


def test_slow_empty_and_nan_faces_have_infinite_error(run, faces):
    truth, result = faces
    write(result / "times.txt", "image seconds\nindoor/0.png 121\nindoor/1 120\n")
    write(result / "indoor" / "2.pts", "")
    write(result / "outdoor" / "0.pts", "version: 1\nn_points: 68\n{\n" + "nan nan\n" * 68 + "}\n")
    found = scores(run, "landmarks", truth, result)
    assert found["68"]["failure_rate"] == 5 / 6 and found["68"]["median"] is None
    write(result / "times.txt", "indoor/0 12\nindoor/1 soon\n")
    assert "times.txt, line 2" in run("score", "landmarks", truth, result).output


def test_a_result_of_51_points_is_scored_on_those(run, tmp_path):
    found = scores(run, "landmarks", points(tmp_path / "a.pts"), points(tmp_path / "b.pts", 1, 51))
    assert "68" not in found and found["51"]["median"] == pytest.approx(0.02)
