"""Fit resources/fitted/doubt.json. From the project's root, with all three model files:

    python -m benchmarks.fit.doubt

The truth is that of the OTB sequences (Wu, Lim and Yang) that are not held out. Each is followed
from true boxes with both neural engines, and the squared error of the followed boxes is regressed
on their squared cues. Each sequence's figures are printed for weights fitted on the others.
"""

import json
from typing import NamedTuple

import cv2
import numpy as np
from scipy.optimize import nnls

from benchmarks.annotator import HELD_OUT, spread
from benchmarks.proposing import SEQUENCES, engines, source
from facetruth import Box, open_media
from facetruth.assist.doubt import FITTED, TOLERATED, UNFITTED
from facetruth.assist.follow.follower import Corrections, Follower
from facetruth.labels.overlap import ious
from facetruth.vision.neural import NeuralEngine

EVENNESS = 2.0
"""The pull toward all cues counting alike, since five sequences cannot tell many of them apart."""
TRUSTED = 0.82
"""The share of frames that pass after one box on a sequence as it is. This sets the scale."""


class Run(NamedTuple):
    """The followed frames of one trial. A `usual` one has one box, and nothing made up."""

    sequence: str
    usual: bool
    squares: dict[str, np.ndarray]
    errors: np.ndarray


def half_hidden(frames, truth, at, side):
    """The frames with a blotchy card that slides over about half of the face at `at`, and off."""
    blotches = np.random.default_rng(at).integers(40, 220, (5, 5, 3), np.uint8)
    for index, (image, face) in enumerate(zip(frames, truth, strict=True)):
        card, away = face.scaled(1.2), 1.2 - 0.075 * min(25 - abs(index - at), 10)
        card = card.moved(side[0] * away * card.width, side[1] * away * card.height)
        left, top, right, bottom = (max(int(v), 0) for v in (*card[:2], card.right, card.bottom))
        image = image.copy()
        if away < 1.2 and (under := image[top:bottom, left:right]).size:
            under[:] = cv2.resize(blotches, under.shape[1::-1], interpolation=cv2.INTER_CUBIC)
        yield image


def trials(frames, truth):
    """Frames, their truth, the indexes that are drawn, and whether the trial is a usual one."""
    for start in (0, *spread(len(truth), 5)):
        yield frames, truth, [start], True
    yield frames, truth, spread(len(truth), 6), False
    heads = [box.scaled(1.45).moved(0, -0.13 * box.height) for box in truth]
    sides = (0, 1), (-1, 0), (0, -1), (1, 0)
    for turn, (start, side) in enumerate(zip(spread(len(truth), 4), sides, strict=True)):
        part, at = slice(max(start - 80, 0), start + 80), min(start, 80)
        hidden = list(half_hidden(frames[part], truth[part], at, side))
        yield hidden, (heads if turn == 1 else truth)[part], [at], False


def followed(follower: Follower, frames, drawn: dict[int, Box]):
    """The batches that stand when all is followed."""
    said = Corrections(drawn, (), len(frames))
    legs = [leg for span in said.spans for leg in said.legs(span)]
    batches = follower.follow(said, legs, frames.__getitem__, lambda: None)
    return [batch for batch in batches if batch.finished and batch.found]


def runs(name: str):
    path, whole_truth = source(name)
    with open_media(path) as media:
        whole = [media[index] for index in range(len(whole_truth))]
    for engine in (engine for engine in engines() if isinstance(engine, NeuralEngine)):
        seen = Follower(engine).sightings
        for frames, truth, drawn, usual in trials(whole, whole_truth):
            follower = Follower(engine)
            if frames is whole:
                follower.sightings = seen
            if batches := followed(follower, frames, {index: truth[index] for index in drawn}):
                cues = {c: np.concatenate([b.cues[c] for b in batches]) for c in batches[0].cues}
                overlap = [ious(b.boxes, np.array(truth)[b.found]) for b in batches]
                squares = {cue: np.square(values, dtype=float) for cue, values in cues.items()}
                yield Run(name, usual, squares, 1 - np.concatenate(overlap))


def suggested(run: Run, weights: dict[str, float]) -> np.ndarray:
    """The squared error that these weights suggest."""
    return sum(weights.get(cue, 0) ** 2 * squares for cue, squares in run.squares.items())


def fit(chosen: list[Run]) -> dict[str, float]:
    """Least squares with no negative weight. A constant takes up the truth's own jitter.

    Where an unfitted cue suggests more than the whole error, that is not held against the others.
    """
    names = [cue for cue in chosen[0].squares if cue not in UNFITTED]
    cues = np.vstack([np.column_stack([run.squares[cue] for cue in names]) for run in chosen])
    wanted = np.concatenate([run.errors**2 - suggested(run, UNFITTED) for run in chosen]).clip(0)
    sequences = [run.sequence for run in chosen for _ in run.errors]
    _, which, counts = np.unique(sequences, return_inverse=True, return_counts=True)
    say = counts[which] ** -0.5 / np.sqrt(counts).sum()  # a long sequence counts a little more
    scales = np.sqrt(say @ cues**2)
    rows = np.column_stack([cues / scales, np.ones(len(cues))]) * np.sqrt(say)[:, None]
    even = np.sqrt(EVENNESS) * np.pad(np.eye(len(names)) - 1 / len(names), ((0, 0), (0, 1)))
    found, _ = nnls(np.vstack([rows, even]), np.pad(wanted * np.sqrt(say), (0, len(names))))
    weights = dict(zip(names, np.sqrt(found[:-1] / scales), strict=True))
    # For each frame, the square of the scale at which it would become a guess.
    limits = [
        (TOLERATED**2 - suggested(run, UNFITTED)) / suggested(run, weights)
        for run in chosen
        if run.usual
    ]
    scale = np.sqrt(np.quantile(np.concatenate(limits), 1 - TRUSTED))
    return {cue: round(float(scale * weight), 2) for cue, weight in weights.items()}


def judged(run: Run, weights: dict[str, float]) -> list[int]:
    """Frames, those trusted, those of them under 0.5; then, for 0.5 and 0.7, the wrong ones in the
    most doubted fifth and the most that it could hold."""
    doubts = suggested(run, weights | UNFITTED)
    trusted, first = doubts < TOLERATED**2, np.argsort(-doubts)[: len(doubts) // 5]
    counts = [len(doubts), trusted.sum(), (run.errors[trusted] > 0.5).sum()]
    for wrong in (run.errors > 0.5, run.errors > 0.3):
        counts += [wrong[first].sum(), min(wrong.sum(), len(first))]
    return counts


def report(everything: list[Run]) -> None:
    print("frames, trusted, of those under 0.5; first fifth and at best, under 0.5 and under 0.7")
    for name in dict.fromkeys(run.sequence for run in everything):
        weights = fit([run for run in everything if run.sequence != name])
        for usual, title in ((True, "one box"), (False, "others")):
            own = [run for run in everything if (run.sequence, run.usual) == (name, usual)]
            print(f"{name}, {title}:", *np.sum([judged(run, weights) for run in own], axis=0))


if __name__ == "__main__":
    everything = [run for name in SEQUENCES if name not in HELD_OUT for run in runs(name)]
    report(everything)
    FITTED.write_text(json.dumps(fit(everything), indent=2) + "\n", encoding="utf-8")
