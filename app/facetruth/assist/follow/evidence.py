"""The trails of both directions, laid side by side and merged into one account of each frame."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from facetruth.assist.follow.trail import Rows
from facetruth.labels import Box, Floats
from facetruth.labels.overlap import ious


def trust(rows: Rows, arrival: Box | None) -> Floats:
    """For each row of a trail, the chance that it is still on the right head.

    A trail that misses the correction at its end went wrong somewhere, most likely where the
    hazard was greatest.
    """
    if arrival is None or len(rows) < 2:
        return np.ones(len(rows))
    miss = np.clip((0.5 - ious(rows["box"][-1], np.array(arrival))) / 0.3, 0, 1)
    hazards = np.where(rows["held"], rows["hazard"] + rows["stranger"] / 10, 1.0)
    hazards[0] = 0
    chance: Floats = 1 - 0.99 * miss * np.cumsum(hazards) / (hazards.sum() + 1e-9)
    return chance


def to_states(boxes: Floats) -> Floats:
    """Boxes as centre, log size and log aspect, in which errors are about independent."""
    logs = np.log(np.maximum(boxes[..., 2:], 1e-3), dtype=np.float64)
    shape = logs @ [[0.5, 0.5], [0.5, -0.5]]
    return np.concatenate([boxes[..., :2] + boxes[..., 2:] / 2, shape], axis=-1)


def to_boxes(states: Floats) -> Floats:
    sides = np.exp(states[:, 2:] @ [[1, 1], [1, -1]])
    return np.hstack([states[:, :2] - sides / 2, sides])


@dataclass(frozen=True)
class Evidence:
    """One entry for each of `frames`, which ascend. Steps lead from the entry before."""

    frames: NDArray[np.int64]
    guide: Floats
    """The states that the trails held."""
    best: Rows
    """The row of the direction that has the better claim."""
    trust: Floats
    risk: Floats
    gap: Floats
    """How far the directions disagree, as 1 - IoU."""
    regained: NDArray[np.bool_]
    """No direction came here without losing the face."""
    linked: NDArray[np.bool_]
    step: Floats
    step_spread: Floats
    step_trouble: Floats

    @classmethod
    def merge(cls, frames: NDArray[np.int64], rows: Rows, chances: Floats) -> "Evidence":
        """`rows` and their `chances` are 2 × frames: forward, then backward."""
        held = rows["held"].any(axis=0)
        frames, rows = frames[held], rows[:, held]
        chances = chances[:, held] * rows["held"]
        claims = chances / (1 + rows["risk"] + 3 * rows["stranger"])
        states = to_states(rows["box"])
        gap = (1 - ious(rows["box"][0], rows["box"][1])) * rows["held"].all(axis=0)
        shares = _shares(_shares(claims) ** np.where(gap > 0.7, 12, 2))  # never between two heads
        pick = (claims * (rows["score"] + 0.05)).argmax(axis=0), np.arange(len(frames))

        def arriving(values: NDArray[np.generic]) -> Floats:
            """A backward step is written in the row that it leads to, which is the earlier one."""
            return np.stack([values[0], np.roll(values[1], 1, axis=0)]).astype(np.float64)

        usable = arriving(chances * rows["linked"]) * (np.diff(frames, prepend=-9) == 1)
        match = np.clip(arriving(rows["match"]), 0.2, 1)
        weights = _shares((usable * match) ** 2)
        steps = arriving(rows["step"]) * [[[1]], [[-1]]]
        step = (steps * weights[..., None]).sum(axis=0)
        weakness = 1 / np.maximum((match * weights).sum(axis=0), 0.2) - 1
        return cls(
            frames,
            guide=(states * shares[..., None]).sum(axis=0),
            best=rows[pick],
            trust=chances[pick],
            risk=np.where(chances > 0.5 * chances.max(axis=0), rows["risk"], np.inf).min(axis=0),
            gap=gap * chances.min(axis=0),
            regained=(rows["regained"] | ~rows["held"]).all(axis=0),
            linked=usable.any(axis=0),
            step=step,
            step_spread=np.sqrt(((steps - step) ** 2 * weights[..., None]).sum(axis=0)),
            step_trouble=weakness**2 + 4 * (1 - usable.max(axis=0)) ** 2,
        )


def _shares(weights: Floats) -> Floats:
    shares: Floats = weights / np.maximum(weights.sum(axis=0), 1e-300)
    return shares
