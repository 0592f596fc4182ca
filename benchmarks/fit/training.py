"""Fitting the linear maps and cascades of `facetruth.vision.regression`."""

import numpy as np
from scipy.linalg import cho_factor, cho_solve

from facetruth.vision.regression import Frame, Linear, dots, rows

FOLDS = 3


def mean_shape(shapes):
    """The mean after alignment, upright, centred, and 1 along its longer side."""
    mean = np.mean(
        [(shape - shape.mean()) / np.abs(shape - shape.mean()).mean() for shape in shapes], 0
    )
    for _ in range(3):
        mean = np.mean([Frame.fitting(mean, shape).to_model(shape) for shape in shapes], 0)
        low, high = rows(mean).min(0), rows(mean).max(0)
        mean = (mean - dots((low + high) / 2)) / (high - low).max()
    return mean


def ridge(features, targets, groups, penalty, rank, weights=None):
    """A `Linear`, and each row's prediction by a map that never saw the row's group.

    Later stages are trained on those predictions, which err as they will on new faces.
    """
    weights = np.ones(len(features)) if weights is None else weights
    centre = np.average(features, 0, weights.astype(np.float32)).astype(np.float32)
    offset = np.average(targets, 0, weights)
    root = np.sqrt(weights / weights.sum()).astype(np.float32)[:, None]
    folds = [np.asarray(groups) % FOLDS == fold for fold in range(FOLDS)]
    sums = []
    for fold in folds:
        x = (features[fold].astype(np.float32) - centre) * root[fold]
        sums.append((x.T @ x, x.T @ ((targets[fold] - offset) * root[fold]).astype(np.float32)))
    gram, moment = (sum(parts) for parts in zip(*sums, strict=True))

    def solve(gram, moment):
        gram[np.diag_indices_from(gram)] += penalty
        return cho_solve(cho_factor(gram.T, overwrite_a=True, check_finite=False), moment)

    unseen = np.empty_like(targets)
    for fold, (own_gram, own_moment) in zip(folds, sums, strict=True):
        unseen[fold] = (features[fold] - centre) @ solve(gram - own_gram, moment - own_moment)
    full = solve(gram, moment)
    basis = np.linalg.eigh(full.T @ moment)[1][:, ::-1][:, :rank]
    down, scale = in_bytes(full @ basis)
    up = scale[:, None] * basis.T
    linear = Linear(down, up, (offset - centre @ down @ up).astype(np.float32))
    return linear, unseen @ basis @ basis.T + offset


def in_bytes(matrix):
    """Whole numbers that fit a byte, and the scale of each column."""
    scale = np.abs(matrix).max(0) / 127
    return np.round(matrix / scale), scale


def stored(key, linear):
    return {
        f"{key}.down": linear.down.astype(np.int8),
        f"{key}.up": linear.up,
        f"{key}.offset": linear.offset,
    }


def robust(errors, medians=1.5):
    """Weights that keep hopeless starts and wrong labels from ruling the squares."""
    return np.minimum(1, medians * np.median(errors) / np.maximum(errors, 1e-9))


def cascade(key, mean, closeups, truths, starts, groups, stages):
    """The arrays of a `Cascade`, and where it takes each start when not fitted on its group.

    `stages` holds a sampling, a penalty and a rank for each.
    """
    arrays = {f"{key}.samplings": np.array([sampling for sampling, _, _ in stages])}
    shapes, truths = np.array(starts), np.array(truths)
    for number, (sampling, penalty, rank) in enumerate(stages):
        frames = [Frame.fitting(mean, shape) for shape in shapes]
        units = np.array([frame.unit for frame in frames])[:, None]
        features = np.array(
            [
                sampling.describe(closeup.grey, frame, frame.to_model(shape))
                for closeup, frame, shape in zip(closeups, frames, shapes, strict=True)
            ]
        )
        wanted = (truths - shapes) / units
        before = np.abs(wanted).mean(1)
        targets = rows(wanted).reshape(len(shapes), -1)
        step, moves = ridge(features, targets, groups, penalty, rank, robust(before))
        arrays |= stored(f"{key}.{number}", step)
        shapes = shapes + units * dots(moves.reshape(len(shapes), -1, 2))
        after = np.abs((truths - shapes) / units).mean(1)
        print(
            f"{key} {number}: median error {np.median(before):.4f} to {np.median(after):.4f}",
            flush=True,
        )
    return arrays, shapes
