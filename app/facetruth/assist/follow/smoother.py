"""The likeliest boxes, given the filter's steps, the engine's faces and a person's boxes.

Steps are exact over a few frames but drift; faces are noisy but do not. Together they give a
Gaussian over the path. The person's boxes then condition it, as in Gaussian-process regression,
through what else may set their boxes apart from the path: a lasting style, a habit with turned
faces, a likeness of pose, a passing difference, and the slip of a hand. So one odd correction
mends its own surroundings, and corrections that agree move everything.

Only a box on a plainly seen face shows a style. On a hidden or turned one, the engine's face is
as likely to be off, so the difference is laid to the view and fades as the face comes clear.

Spreads are standard deviations, in box sizes or in logs of size.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import solveh_banded
from scipy.ndimage import gaussian_filter1d

from facetruth.assist.follow.evidence import Evidence, to_boxes, to_states
from facetruth.assist.follow.sightings import plainness
from facetruth.labels import Floats

_X, _Y, _SIZE, _ASPECT = range(4)
_STEP, _STEP_PER_SPEED, _STEP_IN_TROUBLE = 0.015, 0.15, 0.05
_FACE = 0.2, 0.2, 0.35
"""A face's error lasts for many frames, so one sighting counts for less than it seems to."""
_GUIDE = 1.0
_STICKY = 0.04
"""People leave a box's size alone until it is clearly off: up to this much is not followed."""
_STYLE, _TURN, _ZOOM = 0.3, 0.6, 0.3
_VIEW, _MOST_BY_VIEW = 0.2, 0.25
"""What a poor view does to the engine's face. A greater difference is the person's after all."""
_SLIP, _BRIEF, _LONG, _POSE = 0.04, 0.04, 0.04, 0.05
_BRIEF_FRAMES, _LONG_FRAMES = 4, 40
_CHANGE_OF_MIND = 0.3
"""Neighbouring corrections whose sizes differ by more than this are meant to."""


class Estimate(NamedTuple):
    boxes: Floats
    disagreement: Floats
    """How far the face lies from where the path has it."""
    novelty: Floats
    """How unlike any corrected frame the head looks."""
    oddness: Floats
    """How unlike both that and the nearest plain view of the face."""
    speed: Floats
    zoom: Floats
    """How far the size is from that of any correction."""
    age: Floats
    """Frames to the nearest correction."""
    gauged: float
    """How plainly the face was seen in the best of the person's boxes, from 0 to 1."""


def estimate(evidence: Evidence, at: NDArray[np.intp], drawn: Floats) -> Estimate:
    """`drawn` holds the person's boxes, for the entries `at` of the evidence, which ascend."""
    best, wanted = evidence.best, to_states(drawn)
    sizes = np.exp(evidence.guide[:, _SIZE])
    speed = np.hypot(*evidence.step[:, :2].T) / sizes
    looks = best["look"].astype(np.float32) / 127
    unlike = np.maximum(1 - looks @ looks[at].T, 0)
    unlike[at, np.arange(len(at))] = 0
    apart = np.abs(evidence.frames[:, None] - evidence.frames[at])
    passing = (
        _BRIEF**2 * np.exp(-apart / _BRIEF_FRAMES)
        + _LONG**2 * np.exp(-apart / _LONG_FRAMES)
        + _POSE**2 * np.exp(-unlike / 0.3)
    )
    weights = best["score"] ** 2 * evidence.trust * np.where(best["meshed"], 1, 0.5)
    weights /= 1 + (best["turn"] / 0.1) ** 2
    plain = plainness(best["score"], best["turn"])
    gauged = float(plain[at].max())

    states, disagreement = np.empty_like(evidence.guide), np.zeros(len(sizes))
    for axis in (_SIZE, _ASPECT, _X, _Y):
        unit = sizes if axis < _SIZE else np.ones(len(sizes))
        if axis == _ASPECT:
            path, covariance = np.full(len(sizes), wanted[:, axis].mean()), np.zeros(apart.shape)
            habits = np.column_stack([unit, 0.3 * _local_mean(np.abs(best["turn"]), weights)])
        else:
            path, covariance, habits, off = _path(evidence, axis, unit, weights, speed, at, gauged)
            habits = np.column_stack([habits, _VIEW * (1 - gauged) * (1 - plain) * unit])
            disagreement += (off / unit) ** 2
        errors = wanted[:, axis] - path[at]
        if axis == _SIZE:
            changes = _changes(evidence.frames, at, errors, plain[at])
        habits = np.hstack([habits, changes * unit[:, None]])
        covariance += habits @ habits[at].T + passing * np.outer(unit, unit[at])
        among = covariance[at] + np.diag((_SLIP * unit[at]) ** 2)
        states[:, axis] = path + covariance @ np.linalg.solve(among, errors)
    zoom = np.abs(states[:, _SIZE, None] - wanted[:, _SIZE]).min(axis=1)
    novelty = unlike.min(axis=1)
    oddness = np.sqrt(novelty * _unlike_nearest(looks, np.flatnonzero(plain > 0.7)))
    measures = np.sqrt(disagreement), novelty, oddness, speed, zoom, apart.min(axis=1)
    return Estimate(to_boxes(states), *measures, gauged)


def _unlike_nearest(looks: Floats, chosen: NDArray[np.intp]) -> Floats:
    """How unlike each look is to the nearest in time of those `chosen`."""
    if not len(chosen):
        return np.zeros(len(looks))
    nearest = chosen[np.searchsorted((chosen[1:] + chosen[:-1]) / 2, np.arange(len(looks)))]
    unlike: Floats = np.maximum(1 - (looks * looks[nearest]).sum(axis=1), 0)
    return unlike


def _path(
    evidence: Evidence,
    axis: int,
    unit: Floats,
    weights: Floats,
    speed: Floats,
    at: NDArray[np.intp],
    gauged: float,
) -> tuple[Floats, Floats, Floats, Floats]:
    """One axis of the path that steps and faces give.

    Returns its mean, its covariance with the entries `at`, how it would move under each habit
    that the person may have, and how far the faces lie off it.
    """
    best, guide = evidence.best, evidence.guide[:, axis]
    heights = best["face"][:, 2:].max(axis=1, initial=1e-3).astype(np.float64)  # a turn narrows it
    seen = to_states(best["face"])[:, axis]
    faces = np.log(heights) if axis == _SIZE else seen
    reach = unit if axis == _SIZE else heights
    if axis == _X:  # a box that holds more than the face stays on the head as that turns
        margin = np.average(evidence.guide[:, _SIZE] - np.log(heights), weights=weights + 1e-12)
        faces -= np.clip(2.5 * margin + 0.25, 0, 0.5) * best["turn"] * heights
    shares = weights / (weights.sum() + 1e-9)
    style = shares @ ((guide - faces) / reach)
    engines = shares @ (seen - faces) if axis == _SIZE else 0
    faces += reach * (
        style - (1 - gauged) * np.clip(style - engines, -_MOST_BY_VIEW, _MOST_BY_VIEW)
    )

    trouble = (_STEP_PER_SPEED * speed) ** 2 + _STEP_IN_TROUBLE**2 * evidence.step_trouble
    variance = (_STEP**2 + trouble * (0.25 if axis == _SIZE else 1)) * unit**2
    stiffness = evidence.linked / (variance + evidence.step_spread[:, axis] ** 2)
    onward = np.roll(stiffness, -1)
    tug = stiffness * evidence.step[:, axis]
    tether = 1 / (_GUIDE * unit) ** 2

    def solve(pull: Floats, *others: Floats) -> Floats:
        bands = np.stack([-stiffness, pull + tether + stiffness + onward])
        forces = np.column_stack([pull * faces + tether * guide + tug - np.roll(tug, -1), *others])
        solved: Floats = solveh_banded(bands, forces) if len(pull) > 1 else forces / bands[1]
        return solved

    pull = weights / (_FACE[axis] * unit) ** 2
    pull /= 1 + ((faces - solve(pull)[:, 0]) / unit / 0.15) ** 2  # outliers count for less
    turn = best["turn"] if axis == _X else np.abs(best["turn"]) / 2
    pokes = np.zeros((len(guide), len(at)))
    pokes[at, np.arange(len(at))] = 1
    solved = solve(pull, pull * reach * _STYLE * gauged, pull * reach * turn * _TURN, pokes)
    path = solved[:, 0]
    off = _local_mean(np.clip(faces - path, -0.4 * unit, 0.4 * unit), weights)
    habits = [solved[:, 1], solved[:, 2], 0.3 * off]
    if axis == _SIZE:
        path = gaussian_filter1d(path, 1.5, mode="nearest")
        path -= _STICKY * np.tanh((path - path[at].mean()) / (2 * _STICKY))
        habits.append(_ZOOM * (path - path[at].mean()))
    return path, solved[:, 3:], np.column_stack(habits), off


def _local_mean(values: Floats, weights: Floats) -> Floats:
    mean: Floats = gaussian_filter1d(weights * values, 1) / (gaussian_filter1d(weights, 1) + 0.1)
    return mean


def _changes(
    frames: NDArray[np.int64], at: NDArray[np.intp], errors: Floats, plain: Floats
) -> Floats:
    """A ramp between each two corrections that differ too much for a slip, which then lasts.

    Both must be on a `plain` face, or the view may be all that has changed.
    """
    starts, stops = frames[at[:-1]], frames[at[1:]]
    ramps = np.clip((frames[:, None] - starts) / (stops - starts), 0, 1) - 0.5
    heights = np.clip(5 * (np.abs(np.diff(errors)) - _CHANGE_OF_MIND), 0, 0.5)
    scaled: Floats = ramps * heights * np.minimum(plain[1:], plain[:-1])
    return scaled
