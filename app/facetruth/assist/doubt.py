"""How much to doubt a followed box, and why.

Each cause for doubt suggests an error, as 1 - IoU, and independent errors add in squares. The
weights are rounded from a fit to the errors made on OTB sequences; the causes that those
hardly show (directions at odds, other faces, a face found again) are set by reason.
"""

from collections.abc import Iterable, Mapping

import numpy as np

from facetruth.assist.follow.evidence import Evidence, to_states
from facetruth.assist.follow.smoother import Estimate
from facetruth.labels import Box, Floats
from facetruth.labels.overlap import ious

OVERLAP = "overlaps another track"
_TOLERATED = 0.28
"""The error from which a box is a guess."""


def suspicions(evidence: Evidence, estimate: Estimate, gauged: bool) -> dict[str, Floats]:
    """For each reason, the error that it suggests on each frame.

    `gauged` is whether the engine saw a face in any drawn box. If not, nothing says how large a
    box should be for its face, and a change of size may be all drift.
    """
    best, boxes = evidence.best, estimate.boxes
    # A box beside its face was mostly drawn on a turned head, and is wrong once that turns back.
    aside = (to_states(boxes) - to_states(best["face"]))[:, 0] / boxes[:, 2] * best["score"]
    unsure = np.hypot(0.24 * (1 - best["score"]), 0.2 * np.sqrt(evidence.risk))
    return {
        "followed without the detector's help": unsure * (best["score"] == 0),
        "the detector is unsure": unsure * (best["score"] > 0),
        "the head is turned": np.hypot(0.6 * best["turn"], 0.9 * aside),
        "the box may have slipped off the face": np.hypot(
            1.2 * estimate.disagreement, 0.15 * (1 - ious(boxes, best["box"]))
        ),
        "the corrections before and after lead to different boxes": np.hypot(
            0.2 * evidence.gap, 0.5 * (1 - evidence.trust)
        ),
        "the face looks different here": np.hypot(
            0.16 * estimate.novelty, 0.3 * np.maximum(1 - best["match"], 0)
        ),
        "the size has changed": np.minimum(0.35 * estimate.zoom, 0.17) if gauged else estimate.zoom,
        "far from any correction": 0.08 * np.sqrt(1 - np.exp(-estimate.age / 50)),
        "a sudden jump": 0.3 * estimate.speed,
        "another face crosses": 0.4 * best["covered"],
        "found again; is it the same person?": 0.35 * best["stranger"],
    }


def crowding(box: Box, others: Iterable[Box]) -> float:
    """The error suggested by other tracks' boxes: two on one face cannot both be right."""
    return 0.6 * max((box.iou(other) for other in others), default=0.0)


def weigh(errors: Mapping[str, Floats]) -> tuple[list[float], list[str]]:
    """Doubts from 0 to 1, and the chief reason for each."""
    reasons, squares = list(errors), np.square(list(errors.values()))
    total = squares.sum(axis=0)
    doubts = total / (total + _TOLERATED**2)
    return doubts.tolist(), [reasons[i] for i in squares.argmax(axis=0).tolist()]
