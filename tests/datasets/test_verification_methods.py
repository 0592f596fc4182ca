import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import minimize
from skimage.feature import fisher_vector, learn_gmm

from facetruth.datasets.verification import features, fisher, learning, ratings
from facetruth.datasets.verification.sampling import Person, images_needed, sample_splits
from facetruth.labels import Pose
from facetruth.scoring.pairs import score_pairs
from facetruth.tasks import silent
from tests.support.pair_sets import POINTS, texture

PICTURE = np.clip(128 + texture(np.random.default_rng(0)), 0, 255).astype(np.uint8)


@given(st.integers(2, 4), st.integers(0, 7), st.integers(1, 12), st.integers(0, 99))
def test_splits_are_disjoint_balanced_and_without_repeats(splits, extra, pairs, seed):
    count, (frontal, profile) = 2 * splits + extra, images_needed(pairs)
    people = [
        Person(range(100 * n, 100 * n + frontal), range(100 * n, 100 * n + profile))
        for n in range(count)
    ]
    made = sample_splits(people, splits, pairs, seed)
    assert made == sample_splits(people, splits, pairs, seed)
    groups = [sorted({a // 100 for a, _ in split.same}) for split in made["FF"]]
    assert sorted(person for group in groups for person in group) == list(range(count))
    for kind in made:
        for group, (same, different) in zip(groups, made[kind], strict=True):
            for column in (*zip(*same, strict=True), *zip(*different, strict=True)):
                assert sorted(number // 100 for number in column) == sorted(group * pairs)
            assert all(a // 100 == b // 100 and (a != b or kind == "FP") for a, b in same)
            assert all(a // 100 != b // 100 for a, b in different)
            distinct = set(map(frozenset if kind == "FF" else tuple, same + different))
            assert len(distinct) == 2 * pairs * len(group)


@pytest.mark.parametrize(("angle", "scale", "mirror"), [(30, 1, 1), (-10, 5, 1), (170, 2, -1)])
def test_alignment_undoes_turning_scaling_and_mirroring(angle, scale, mirror):
    matrix = cv2.getRotationMatrix2D((0, 0), angle, scale) * [mirror, 1, 1]
    matrix[:, 2] = 300 - matrix[:, :2] @ [48, 48]
    moved = (POINTS - 0.5) @ matrix[:, :2].T + matrix[:, 2] + 0.5
    face = features.align(cv2.warpAffine(PICTURE, matrix, (600, 600)), moved, Pose.FRONTAL)
    plain = features.align(PICTURE, POINTS, Pose.FRONTAL)
    assert face.points == pytest.approx(plain.points)
    assert np.abs(face.grey.astype(int) - plain.grey)[40:140, 40:140].mean() < 2


def test_a_profile_with_68_points_gives_its_wider_half():
    points = np.random.default_rng(0).random((68, 2))
    points[0], points[16], points[27] = (9, 0), (50, 0), (0, 0)
    assert (features.half_face(points, Pose.PROFILE)[:9] == points[16:7:-1]).all()
    assert (features.half_face(points, Pose.FRONTAL)[:9] == points[:9]).all()


@pytest.mark.filterwarnings("ignore")
def test_fisher_vectors_are_scikit_images():
    rows = fisher.descriptors(features.align(PICTURE, POINTS, Pose.FRONTAL))
    projection = np.eye(130, 66)
    mixture = learn_gmm(rows @ projection, n_modes=4, gm_args={"covariance_type": "diag"})
    parts = (projection, mixture.weights_, mixture.means_, mixture.covariances_)
    packed = fisher.Vocabulary(*parts).packed()
    theirs = fisher_vector(rows[:500] @ projection, mixture, improved=True)[4:]
    ours = fisher.Vocabulary.unpacked(packed).encode(rows[:500])
    assert ours == pytest.approx(theirs / np.linalg.norm(theirs), abs=2e-3)


def test_sub_sml_reaches_the_optimum_of_a_general_solver():
    random, cost = np.random.default_rng(0), 0.2
    x, y = random.normal(size=(2, 200, 30)).astype(np.float32) / np.float32(30**0.5)
    same = np.arange(200) % 2 == 0
    signs, across = np.where(same, 1, -1), np.einsum("ni,nj->nij", x, y)
    parts = [(across + across.mT) / 2, -np.einsum("ni,nj->nij", x - y, x - y)]
    rows = np.hstack([part.reshape(200, -1) for part in parts]) * signs[:, None]
    slack = 1 - rows @ np.tile(np.eye(30).ravel(), 2)
    kernel = rows @ rows.T
    dual = minimize(
        lambda a: (a @ kernel @ a / 2 - a @ slack, kernel @ a - slack),
        np.zeros(200),
        jac=True,
        bounds=[(0, cost)] * 200,
    )
    g, m = learning.fit_sub_sml(x, y, same, cost)
    hinge = np.maximum(1 - signs * learning.sub_sml(x, y, g, m), 0).sum()
    reached = cost * hinge + ((g - np.eye(30)) ** 2 + (m - np.eye(30)) ** 2).sum() / 2
    assert reached == pytest.approx(-dual.fun, rel=0.02)


@pytest.mark.parametrize("learn", [learning.SubSml, learning.DiagonalMetric])
def test_shuffled_labels_score_at_chance(learn):
    random = np.random.default_rng(0)
    people = [Person(*[range(5 * n, 5 * n + 5)] * 2) for n in range(90)]
    made = sample_splits(people, 3, 7, 0)["FF"]
    pairs = np.array([pair for split in made for pair in split.same + split.different])
    same, splits = pairs[:, 0] // 5 == pairs[:, 1] // 5, np.arange(len(pairs)) // 420
    rows = random.normal(size=(90, 400)).repeat(5, axis=0) + random.normal(size=(450, 400)) / 2
    learner = learn(rows.astype(np.float16), pairs, silent)

    def accuracy(labels):
        scores = np.empty(len(pairs))
        for split in range(3):
            test, rest = np.flatnonzero(splits == split), np.flatnonzero(splits != split)
            held_out = splits[rest] == (split + 1) % 3
            scores[test] = learning.score_split(learner, rest, labels[rest], held_out, test)
        return score_pairs(scores, labels, splits).accuracy.mean

    assert accuracy(same) > 0.85
    assert accuracy(random.permutation(same)) == pytest.approx(0.5, abs=0.04)


def raters(kinds, pairs=80):
    random = np.random.default_rng(1)
    truth = np.where(np.arange(pairs) % 2, 4.3, 1.7)
    made = {
        "g": lambda: random.normal(truth, 0.9),
        "l": lambda: random.normal(truth + 1, 0.9),
        "r": lambda: random.integers(1, 6, pairs),
        "i": lambda: random.normal(6 - truth, 0.9),
        "c": lambda: np.full(pairs, 3),
    }
    return np.clip(np.round([made[kind]() for kind in kinds]), 1, 5).astype(float)


@pytest.mark.parametrize(
    "kinds", ["g", "gg", "ggl", "ggi", "rgg", "gcgg", "gigig", "gggrric", "g" * 9]
)
def test_random_reversed_and_constant_raters_are_left_out(kinds):
    table = raters(kinds)
    means, found = ratings.combine(table)
    honest = [kind in "gl" for kind in kinds]
    assert [not rater.left_out for rater in found] == honest
    assert means == pytest.approx(table[honest].mean(axis=0))


def test_without_a_majority_or_shared_pairs_nobody_is_left_out():
    assert not any(rater.left_out for rater in ratings.combine(raters("gi"))[1])
    table = raters("gggi")
    table[3, 5:], table[:, -1] = np.nan, np.nan
    means, found = ratings.combine(table)
    assert (found[3].rated, found[3].left_out) == (5, False)
    assert np.isnan(means).tolist() == [False] * 79 + [True]


def test_the_small_principal_axes_are_found_too():
    spread = 0.8 ** np.arange(40)
    rows = (np.random.default_rng(0).normal(size=(160, 40)) * spread).astype(np.float32)
    points = learning.whitened_components(rows @ rows.T, np.arange(160))
    exact = np.linalg.svd(rows - rows.mean(axis=0), full_matrices=False)[0][:, :20]
    assert np.abs((points * exact).sum(axis=0)) == pytest.approx(160**0.5, rel=0.01)
