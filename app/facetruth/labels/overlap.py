"""Overlap of many boxes at once. Boxes are rows of x, y, width, height."""

from collections.abc import Sequence

import numpy as np

from facetruth.labels.shapes import Box, Floats

_FEW = 16


def box_array(boxes: Sequence[Box]) -> Floats:
    return np.array(boxes, dtype=np.float64).reshape(-1, 4)


def areas(boxes: Floats) -> Floats:
    return boxes[..., 2] * boxes[..., 3]


def intersections(a: Floats, b: Floats) -> Floats:
    """Shared areas, row by row. Pass `a[:, None]` and `b[None]` for every pair."""
    low = np.maximum(a[..., :2], b[..., :2])
    high = np.minimum(a[..., :2] + a[..., 2:], b[..., :2] + b[..., 2:])
    sides = np.maximum(high - low, 0)
    shared: Floats = sides[..., 0] * sides[..., 1]
    return shared


def ious(a: Floats, b: Floats) -> Floats:
    """Intersection over union, broadcast like `intersections`; 0 for empty boxes."""
    shared = intersections(a, b)
    union = areas(a) + areas(b) - shared
    ratio: Floats = np.divide(shared, union, out=np.zeros(np.shape(shared)), where=union > 0)
    return ratio


def pair_up(a: Sequence[Box], b: Sequence[Box], least: float) -> list[tuple[int, int]]:
    """Match boxes one to one, best IoU first, down to IoU `least`. Gives index pairs."""
    if not a or not b:
        return []
    if len(a) * len(b) <= _FEW:  # the usual case, and several times as fast without arrays
        every = [(-x.iou(y), i, j) for i, x in enumerate(a) for j, y in enumerate(b)]
        ranked = [(i, j) for worse, i, j in sorted(every) if -worse >= least]
    else:
        overlap = ious(box_array(a)[:, None], box_array(b)[None])
        rows, columns = np.nonzero(overlap >= least)
        order = np.argsort(-overlap[rows, columns], kind="stable")
        ranked = list(zip(rows[order].tolist(), columns[order].tolist(), strict=True))
    pairs: dict[int, int] = {}
    taken: set[int] = set()
    for row, column in ranked:
        if row not in pairs and column not in taken:
            pairs[row] = column
            taken.add(column)
    return list(pairs.items())
