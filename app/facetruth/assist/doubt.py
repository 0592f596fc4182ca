"""How much to doubt a followed box, and why.

Each cue, times its weight, suggests an error as 1 - IoU, and independent errors add in squares.
`benchmarks/fit/doubt.py` fits the weights to the errors made on OTB sequences.
"""

import json
from collections.abc import Iterable, Mapping
from functools import cache

import numpy as np

from facetruth.assist.follow.evidence import Evidence, to_states
from facetruth.assist.follow.smoother import Estimate
from facetruth.files import resource
from facetruth.labels import Box, Floats
from facetruth.labels.overlap import ious

OVERLAP = "overlap"
TOLERATED = 0.28
"""The error from which a box is a guess."""
FITTED = resource("fitted/doubt.json")
UNFITTED = {
    "blind zoom": 1.6,  # a box that is a quarter too wide and high has an error of 1.6 × log 1.25
    "gap": 0.2,
    "astray": 0.5,
    "covered": 0.4,
    "stranger": 0.35,
    OVERLAP: 0.6,
}
"""Weights that are set by reason, as the sequences hardly show these cues."""
_CUES_BY_REASON = {
    "the detector did not confirm it": ("unseen", "risk", "never seen"),
    "the detector is unsure": ("faint",),
    "the head is turned": ("turn", "aside"),
    "the box may have slipped off the face": ("off face", "off filter"),
    "the corrections before and after lead to different boxes": ("gap", "astray"),
    "the face looks different here": ("novelty", "oddness", "mismatch"),
    "the size has changed": ("zoom",),
    "the size is unsure; draw a box where the face is plain": ("blind zoom",),
    "far from any correction": ("age",),
    "a sudden jump": ("speed",),
    "another face crosses": ("covered",),
    "found again; is it the same person?": ("stranger",),
    "overlaps another track": (OVERLAP,),
}
_REASONS = {cue: reason for reason, names in _CUES_BY_REASON.items() for cue in names}


def cues(evidence: Evidence, estimate: Estimate) -> dict[str, Floats]:
    """The signs of a wrong box on each frame; 0 where there is none."""
    best, boxes = evidence.best, estimate.boxes
    score, age = best["score"], np.sqrt(1 - np.exp(-estimate.age / 50))
    # With no box on a plain face, nothing says how the person's box should sit on one.
    blind = 1 - estimate.gauged
    return {
        "unseen": 1.0 * (score == 0),
        "risk": np.sqrt(evidence.risk),
        "never seen": blind * (1 - score) * age,
        "faint": (1 - score) * (score > 0),
        "turn": best["turn"],
        # A box beside its face was mostly drawn on a turned head, and is wrong once it turns back.
        "aside": (to_states(boxes) - to_states(best["face"]))[:, 0] / boxes[:, 2] * score,
        "off face": estimate.disagreement,
        "off filter": 1 - ious(boxes, best["box"]),
        "gap": evidence.gap,
        "astray": 1 - evidence.trust,
        "novelty": estimate.novelty,
        "oddness": estimate.oddness,
        "mismatch": np.maximum(1 - best["match"], 0),
        "zoom": np.minimum(estimate.zoom, 0.5),
        "blind zoom": blind**2 * estimate.zoom,
        "age": age,
        "speed": estimate.speed,
        "covered": best["covered"],
        "stranger": best["stranger"],
    }


def crowding(box: Box, others: Iterable[Box]) -> float:
    """The cue from other tracks' boxes: two on one face cannot both be right."""
    return max((box.iou(other) for other in others), default=0.0)


@cache
def _weights() -> dict[str, float]:
    fitted: dict[str, float] = json.loads(FITTED.read_text(encoding="utf-8"))
    return fitted | UNFITTED


def weigh(signs: Mapping[str, Floats]) -> tuple[list[float], list[str]]:
    """Doubts from 0 to 1, and the chief reason for each."""
    names = list(signs)
    squares = np.square([_weights()[name] * signs[name] for name in names])
    total = squares.sum(axis=0)
    doubts = total / (total + TOLERATED**2)
    return doubts.tolist(), [_REASONS[names[i]] for i in squares.argmax(axis=0).tolist()]
