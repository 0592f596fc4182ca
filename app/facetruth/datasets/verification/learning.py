"""Similarities learned from labelled pairs: Sub-SML and the diagonal metric.

A learner is made from every image's features, but only takes dot products of them, which fits
nothing. All that is fitted comes from the training pairs, whose labels are the only ones it sees.
"""

from collections.abc import Callable, Iterator
from typing import Protocol, TypeAlias

import numpy as np
from numpy.typing import NDArray
from sklearn.preprocessing import normalize
from sklearn.svm import SVC
from sklearn.utils.extmath import randomized_svd

from facetruth.datasets.verification.features import Singles
from facetruth.labels import Floats
from facetruth.scoring.boxes import Flags, Ints
from facetruth.scoring.pairs import best_threshold, roc
from facetruth.tasks import Progress, counted

Features: TypeAlias = NDArray[np.float16]
"""A row per image."""
Fit: TypeAlias = Callable[[Ints, Flags, Ints, float], Singles]
"""Given training pairs, their labels, pairs to score and the cost of an error, gives scores."""

COMPONENTS = 300
_COLUMNS = 4096
_BLOCK, _PASSES = 128, 6


class Learner(Protocol):
    costs: tuple[float, ...]

    def __init__(self, features: Features, pairs: Ints, progress: Progress) -> None: ...

    def prepare(self, training: Ints) -> Fit:
        """Do the work that needs no labels, on the images of these pairs."""


def score_split(
    learner: Learner, training: Ints, same: Flags, held_out: Flags, test: Ints
) -> Floats:
    """Choose the cost on the held-out training pairs, fit on all of them, and score the test.

    The held-out pairs also set the scores' zero and unit, so that the splits' scores compare.
    """
    fit = learner.prepare(training)
    rest, answers = ~held_out, same[held_out]
    trials = {c: fit(training[rest], same[rest], training[held_out], c) for c in learner.costs}
    cost = max(trials, key=lambda c: roc(trials[c].astype(float), answers).auc)
    tried = trials[cost].astype(float)
    scores: Floats = fit(training, same, test, cost) - np.float64(best_threshold(tried, answers))
    return scores / (float(tried.std()) or 1.0)


def _columns(features: Features, progress: Progress) -> Iterator[Singles]:
    starts = range(0, features.shape[1], _COLUMNS)
    for start in counted(starts, "Comparing features", len(starts), progress):
        yield features[:, start : start + _COLUMNS].astype(np.float32)


class SubSml:
    """Cao, Ying and Li's similarity xᵀGy − (x−y)ᵀM(x−y), on whitened principal components."""

    costs: tuple[float, ...] = (0.05, 0.1, 0.2, 0.4)

    def __init__(self, features: Features, pairs: Ints, progress: Progress) -> None:
        self._pairs = pairs
        self._gram = np.zeros((len(features), len(features)), np.float32)
        for block in _columns(features, progress):
            self._gram += block @ block.T

    def prepare(self, training: Ints) -> Fit:
        points = whitened_components(self._gram, np.unique(self._pairs[training]))

        def fit(training: Ints, same: Flags, test: Ints, cost: float) -> Singles:
            unit = _discount_variation(points, self._pairs[training[same]])
            x, y = unit[self._pairs.T]
            g, m = fit_sub_sml(x[training], y[training], same, cost)
            return sub_sml(x[test], y[test], g, m)

        return fit


def whitened_components(gram: Singles, training: Ints) -> Singles:
    """Every image on the training images' principal axes, from their dot products alone."""
    products = gram[:, training]
    products -= products[training].mean(axis=0)
    products -= products.mean(axis=1, keepdims=True)
    wanted = min(COMPONENTS, max(len(training) // 8, 1))  # few images support few axes
    # Without LU between the steps, single precision loses all but the first few dozen axes.
    axes, variances, _ = randomized_svd(
        products[training],
        wanted,
        n_oversamples=40,
        n_iter=2,
        power_iteration_normalizer="LU",
        random_state=0,
    )
    points: Singles = products @ (axes / np.maximum(variances, variances[0] * 1e-5 + 1e-12))
    return points * np.float32(len(training) ** 0.5)


def _discount_variation(points: Singles, same_pairs: Ints) -> Singles:
    """Whiten by how one person's images differ, and scale to unit length."""
    differences = points[same_pairs[:, 0]] - points[same_pairs[:, 1]]
    variances, axes = np.linalg.eigh(differences.T @ differences)
    unit: Singles = normalize(points @ (axes / np.sqrt(variances + variances[-1] * 1e-4 + 1e-12)))
    return unit


def sub_sml(x: Singles, y: Singles, g: Singles, m: Singles) -> Singles:
    scores: Singles = np.vecdot(x @ g, y) - np.vecdot((x - y) @ m, x - y)
    return scores


def fit_sub_sml(x: Singles, y: Singles, same: Flags, cost: float) -> tuple[Singles, Singles]:
    """Minimise cost × hinge loss + (‖G − I‖² + ‖M − I‖²) / 2, by coordinate ascent on the dual.

    G and M are brought up to date once per block of pairs, so the work is in matrix products.
    """
    g, m = np.eye(x.shape[1], dtype=np.float32), np.eye(x.shape[1], dtype=np.float32)
    signs, duals = np.where(same, 1, -1).astype(np.float32), np.zeros(len(x), np.float32)
    random = np.random.default_rng(0)
    for _ in range(_PASSES):
        for block in np.array_split(random.permutation(len(x)), len(x) // _BLOCK + 1):
            a, b, sign = x[block], y[block], signs[block]
            d, across = a - b, a @ b.T
            kernel = (d @ d.T) ** 2 + ((a @ a.T) * (b @ b.T) + across * across.T) / 2
            kernel *= np.outer(sign, sign)
            slack, steps = 1 - sign * sub_sml(a, b, g, m), np.zeros(len(block), np.float32)
            for i, dual in enumerate(duals[block].tolist()):
                step = min(max(slack.item(i) / (kernel.item(i, i) + 1e-9), -dual), cost - dual)
                if step:
                    steps[i] = step
                    slack -= step * kernel[i]
            duals[block] += steps
            weights = (steps * sign)[:, None]
            change = a.T @ (b * weights / 2)
            g += change + change.T
            m -= d.T @ (d * weights)
    return g, m


class DiagonalMetric:
    """A weight per feature on the squared differences, from a linear support vector machine."""

    costs: tuple[float, ...] = (1.0, 3.0, 10.0)

    def __init__(self, features: Features, pairs: Ints, progress: Progress) -> None:
        self._gram = np.zeros((len(pairs), len(pairs)), np.float32)
        for block in _columns(features, progress):
            squares = (block[pairs[:, 0]] - block[pairs[:, 1]]) ** 2
            self._gram += squares @ squares.T

    def prepare(self, training: Ints) -> Fit:
        scale = 1 / (float(self._gram[training, training].mean()) or 1.0)

        def fit(training: Ints, same: Flags, test: Ints, cost: float) -> Singles:
            rows = self._gram[:, training] * scale
            machine = SVC(C=cost, kernel="precomputed", tol=0.01).fit(rows[training], same)
            return np.asarray(machine.decision_function(rows[test]), np.float32)

        return fit
