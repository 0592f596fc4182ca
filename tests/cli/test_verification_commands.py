import json
import os
import shutil
from pathlib import Path

import numpy as np
import pytest

from facetruth import Box, Project
from facetruth.datasets.verification import baselines, cache, features, fisher
from facetruth.datasets.verification.embedding import Network
from facetruth.datasets.verification.protocol import read_protocol
from facetruth.errors import InputError
from facetruth.labels import Face, Landmarks, Mark, Pose
from facetruth.media import write_image
from facetruth.tasks import Cancelled
from facetruth.workflows.make_pairs import make_pairs
from facetruth.workflows.rate_pairs import RatingSession
from facetruth.workflows.score_pairs import score_file
from facetruth.workflows.verify import similarities
from tests.support.pair_sets import (
    POINTS,
    make_people,
    write_projection,
    write_resnet18,
    write_rows,
)


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    root = tmp_path_factory.mktemp("people")
    make_pairs(make_people(root, 18, frontal=3, profile=1), root / "Protocol", splits=3, pairs=3)
    return root


@pytest.fixture
def root(original, tmp_path):
    return shutil.copytree(original, tmp_path / "sét")


@pytest.fixture
def fp(root):
    return read_protocol(root / "Protocol/Split/FP")


def contents(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*.txt")}


def test_pairs_are_seeded_and_name_who_is_left_out(root, run):
    shutil.rmtree(root / "Images/person 03/profile")
    (root / "Images/nobody").mkdir()
    shutil.copy(root / "Images/person 00/frontal/01.jpg", root / "Images/person 00/loose.jpg")
    for out, seed in (("a", 1), ("b", 1), ("c", 2)):
        options = ("--splits", 4, "--pairs", 3, "--seed", seed, "--out", root / out)
        said = run("pairs", root / "Images", *options).output
    assert "person 03 (3 of 3 frontal, 0 of 1 profile)" in said
    assert "nobody (0 of 3" in said
    assert "person 00/loose.jpg" in said
    assert contents(root / "a") == contents(root / "b") != contents(root / "c")
    assert (root / "a/Pair_list_P.txt").read_text().startswith("1 ../Images/person 00/profile/01")
    protocol = read_protocol(root / "a/Split/FP")
    assert len(protocol.pairs) == 17 * 6
    for index, same in enumerate(protocol.same):
        a, b = protocol.images(index)
        assert (a.parent.name, b.parent.name) == ("frontal", "profile")
        assert (a.parents[1] == b.parents[1]) == same


def test_pairs_keep_an_earlier_protocol_unless_told(root, run):
    before = contents(root / "Protocol")
    again = ("pairs", root / "Images", "--splits", 2, "--pairs", 3)
    assert (run(*again).exit_code, contents(root / "Protocol")) == (2, before)
    assert run(*again, "--overwrite").exit_code == 0
    assert read_protocol(root / "Protocol/Split/FF").names == ["01", "02"]
    refused = run("pairs", root / "Images")
    assert refused.exit_code == 2
    assert "need 20 people" in refused.output
    assert "Too few images: person 17" in refused.output


def test_tags_and_landmarks_can_come_from_the_project(root, run, fp):
    expected = similarities(fp, "hog")
    for image in root.glob("Images/*/*/*.jpg"):
        image.rename(image.parents[1] / f"{image.parent.name[0]}{image.name}")
    shutil.rmtree(root / "Fiducials")
    points = Mark(Landmarks.from_array("cfp30", POINTS.round(2) - 0.5))
    bystander = Face(2, Mark(Box(0, 0, 9, 9)), pose=Pose.OTHER)
    with Project.open(root / "Images") as project:
        poses = (Pose.FRONTAL if "/f" in name else Pose.PROFILE for name in project.media.names)
        faces = ([Face(1, landmarks=points, pose=pose), bystander] for pose in poses)
        project.import_faces(dict(enumerate(faces)))
    assert run("pairs", root / "Images", "--splits", 3, "--pairs", 3, "--overwrite").exit_code == 0
    assert similarities(read_protocol(fp.folder), "hog") == pytest.approx(expected, abs=0.01)


def test_scoring_gives_figures_and_a_report(root, run, fp):
    values = fp.same + np.linspace(0, 0.1, len(fp.same))
    values[[0, -1]] = -5, 5
    file = write_rows(root / "mine.csv", fp.pairs[::-1], values[::-1])
    figures = json.loads(run("score", "pairs", fp.folder, file, "--json", "--report", root).stdout)
    assert figures["accuracy"]["mean"] == pytest.approx(1 - 2 / 108)
    assert all({"mean", "sd"} <= figures[name].keys() for name in ("accuracy", "eer", "auc"))
    page = (root / "report.html").read_text(encoding="utf-8")
    assert page.count("<img") == 24
    assert "94.57" in page
    result = score_file(fp, file)
    assert (result.worst(True)[0], result.worst(False)[0]) == (0, 107)
    (root / "Protocol/Pair_list_P.txt").unlink()
    assert "Pair_list_P.txt" in score_file(read_protocol(fp.folder), file).galleries()[0]


def test_scores_as_a_spreadsheet_saves_them_and_with_sides_exchanged(root):
    ff = read_protocol(root / "Protocol/Split/FF")
    rows = (f"{b};{a};0,{n}\r\n\r\n" for n, (a, b) in enumerate(ff.pairs, 100))
    (root / "s.csv").write_bytes(f"\ufeffMy scores\r\na;b;score\r\n{''.join(rows)}".encode())
    assert score_file(ff, root / "s.csv").scores == pytest.approx(np.arange(100, 208) / 1000)


@pytest.mark.parametrize(
    ("last", "cause"),
    [
        ("", "no score for 1 of the 108 pairs"),
        ("{},{},nan", "line 108: the score is nan"),
        ("{},{}", "line 108: expected two image numbers and a score"),
        ("0,{1},1", "line 108: image numbers are whole"),
        ("{0},{1},1\n{0},{1},2", "line 109: the pair"),
    ],
)
def test_bad_scores_are_refused(root, run, fp, last, cause):
    file = write_rows(root / "s.csv", fp.pairs[:-1], range(107))
    file.write_text(file.read_text() + last.format(*fp.pairs[-1]))
    result = run("score", "pairs", fp.folder, file)
    assert (result.exit_code, cause in result.output) == (2, True)
    assert run("score", "pairs", fp.folder, file, "--partial").exit_code == (2 if last else 0)


def test_a_spoiled_first_pair_is_not_taken_for_a_title(fp):
    file = fp.folder / "01/same.txt"
    file.write_text(f"Split 1\nn/a,1\n{file.read_text()}")
    with pytest.raises(InputError, match="line 2: 'n/a' is not a number"):
        read_protocol(fp.folder)


def test_ratings_are_combined_and_scored(root, run, fp):
    good = np.where(fp.same, 5, 1)
    given = {"ann": good, "bo": np.where(fp.same, 4, 2), "contrary": 6 - good}
    files = [write_rows(root / f"{name}.csv", fp.pairs, given[name]) for name in given]
    lines = run("ratings", fp.folder, *files, "--out", root / "people.csv").output.splitlines()
    assert [line.split()[0] for line in lines if "left out" in line] == ["contrary"]
    result = score_file(fp, root / "people.csv")
    assert (set(result.scores), result.score.accuracy.mean) == ({1.5, 4.5}, 1)
    assert run("ratings", fp.folder, *files, "--out", files[0]).exit_code == 2
    assert (
        "must be 1, 2" in run("ratings", fp.folder, root / "people.csv", "--out", root / "x").output
    )


def test_a_rating_session_resumes_and_overwrites_nothing(root, fp):
    first, second = (RatingSession(fp, root / "me.csv") for _ in range(2))
    assert 0.25 < fp.same[first.order[:30]].mean() < 0.75
    first.rate(5)
    second.step(1)
    second.rate(2)
    resumed = RatingSession(fp, root / "me.csv")
    assert (resumed.rated, resumed.place) == (2, 2)
    (root / "notes.txt").write_text("my notes\n")
    with pytest.raises(InputError, match="other than ratings"):
        RatingSession(fp, root / "notes.txt")


@pytest.fixture
def small_mixture(monkeypatch):
    monkeypatch.setattr(fisher, "GAUSSIANS", 8)
    monkeypatch.setattr(fisher, "_SCALES", (0.35,))


@pytest.mark.parametrize("method", ["hog", "lbp", "fisher", "fisher-diagonal"])
def test_nothing_is_fitted_on_the_split_under_test(fp, method, small_mixture):
    before = similarities(fp, method)
    assert before[fp.same].mean() > before[~fp.same].mean() + 0.5
    changed, tested = fp.images(0)[1], fp.splits == 0
    write_image(changed, np.random.default_rng(0).integers(0, 255, (96, 96, 3), np.uint8))
    fp.same[tested] = ~fp.same[tested]
    after = similarities(fp, method)
    untouched = tested & [changed not in fp.images(index) for index in range(len(tested))]
    assert after[untouched] == pytest.approx(before[untouched], abs=1e-4)
    assert abs(after[0] - before[0]) > 0.01


def test_a_stopped_run_goes_on_from_its_cache(root, fp, monkeypatch):
    seen, hog = [], features.hog
    monkeypatch.setattr(baselines.features, "hog", lambda face: seen.append(face) or hog(face))

    def stop(what, done, total):
        if len(seen) >= 20:
            raise Cancelled

    with pytest.raises(Cancelled):
        similarities(fp, "hog", cache=root / "cache", progress=stop)
    next((root / "cache").rglob("*.npy")).write_bytes(b"")
    similarities(fp, "hog", cache=root / "cache")
    assert len(seen) == len({path for index in range(108) for path in fp.images(index)}) + 1


def test_verify_runs_both_protocols_and_writes_what_it_scored(root, run):
    printed = json.loads(run("verify", root, "--out", root / "out", "--json").stdout)
    for kind in ("FF", "FP"):
        files = root / "Protocol/Split" / kind, root / f"out/hog-{kind}.csv"
        assert json.loads(run("score", "pairs", *files, "--json").stdout) == printed[kind]
        assert printed[kind]["auc"]["mean"] > 0.7


def test_verify_names_what_stops_it(root, run, fp):
    def refusal(*options):
        result = run("verify", fp.folder, "--out", root / "out.csv", *options)
        assert result.exit_code == 2
        assert not (root / "out.csv").exists()
        return result.output

    assert "not an ONNX model" in refusal("--model", fp.images(0)[0])
    assert "of 64×64" in refusal("--model", write_projection(root / "m.onnx")[0], "--size", 64)
    points = root / "Fiducials/person 00/profile/01.txt"
    points.write_text("5,5\n" * 30)
    assert "do not outline a face" in refusal()
    points.unlink()
    assert "01.jpg: has no landmarks" in refusal()
    shutil.copy(fp.folder / "01/same.txt", fp.folder / "02/same.txt")
    assert "splits 01 and 02" in refusal()


def test_a_model_gets_the_size_it_declares_and_the_users_scaling(root, run, fp):
    model, weights = write_projection(root / "m.onnx", size=96)
    face = cache.Photo(fp.images(0)[0], Pose.FRONTAL, None).face()
    blocks = ((face.image[..., ::-1] - [10, 20, 30]) / 50).reshape(12, 8, 12, 8, 3).mean((1, 3))
    expected = blocks.transpose(2, 0, 1).ravel() @ weights
    _, embed = Network(model, None, (10, 20, 30), (50,), bgr=True, align=False).load()
    assert embed(face) == pytest.approx(expected / np.linalg.norm(expected), abs=1e-4)
    shutil.rmtree(root / "Fiducials")
    result = run("verify", fp.folder, "--model", model, "--no-align", "--out", root, "--json")
    assert json.loads(result.stdout)["FP"]["auc"]["mean"] > 0.95


def test_a_public_image_model_runs(root):
    weights = Path(os.environ.get("FACETRUTH_MODELS", ""), "resnet18.a1_in1k.safetensors")
    if not weights.is_file():
        pytest.skip(f"needs timm/resnet18.a1_in1k from the hub, as {weights.name} among the models")
    ff = read_protocol(root / "Protocol/Split/FF")
    scores = similarities(ff, Network(write_resnet18(root / "resnet18.onnx", weights)))
    assert np.abs(scores).max() <= 1
    assert np.median(scores[ff.same]) > np.median(scores[~ff.same])


def test_the_real_protocol_is_read(data):
    protocol = read_protocol(data / "cfp/Protocol/Split/FP")
    assert np.bincount(protocol.splits, protocol.same).tolist() == [350] * 10
    assert protocol.images(0)[1] == (data / "cfp/Data/Images/001/profile/01.jpg").resolve()
