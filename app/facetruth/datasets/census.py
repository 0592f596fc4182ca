"""Count what a data set holds."""

from array import array
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from facetruth.labels import Face, Floats, Kind, State

SIZE_EDGES = (20, 40, 80, 160, 320)
UNKNOWN_POSE = "not set"


@dataclass
class Census:
    """Guesses are counted among `shapes` only, since they are not ground truth."""

    shapes: Counter[tuple[Kind, State]] = field(default_factory=Counter)
    poses: Counter[str] = field(default_factory=Counter)
    checked: int = 0
    """Faces of which a person drew or accepted every shape."""
    ignored: int = 0
    heights: "array[float]" = field(default_factory=lambda: array("d"))

    @property
    def faces(self) -> int:
        return len(self.heights)

    def add(self, faces: Iterable[Face]) -> set[int]:
        """Gives the tracks of those that are ground truth."""
        tracks, alike = set(), Counter[tuple[Any, ...]]()
        for face in faces:
            box, ellipse, points = face[1:4]
            states = box and box.state, ellipse and ellipse.state, points and points.state
            alike[states, face.pose, face.ignored] += 1
            if true := face.truth():
                self.heights.append(true.bounds.height)
                tracks.add(face.track)
        for (states, pose, ignored), count in alike.items():
            self.shapes.update({own: count for own in zip(Kind, states, strict=True) if own[1]})
            if trusted := set(states) - {None, State.GUESSED}:
                self.poses[pose or UNKNOWN_POSE] += count
                self.ignored += count * ignored
                self.checked += count * (trusted <= {State.DRAWN, State.ACCEPTED})
        return tracks

    def sizes(self) -> dict[str, int]:
        """Faces by height in pixels."""
        bins = np.searchsorted(SIZE_EDGES, self.heights, side="right")
        names = [
            f"under {SIZE_EDGES[0]}",
            *(f"{low} to {2 * low - 1}" for low in SIZE_EDGES[:-1]),
            f"{SIZE_EDGES[-1]} and over",
        ]
        return dict(zip(names, np.bincount(bins, minlength=len(names)).tolist(), strict=True))

    def height_quantiles(self, shares: Floats) -> Floats:
        return np.asarray(np.quantile(self.heights, shares), np.float64)
