"""A person's idea of the box, as it differs from the engine's."""

import math
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from facetruth.assist.follow.sightings import Sighting, plainness
from facetruth.labels import Box

_DEFINITION_WEIGHT = 0.3
"""The say that the engine's own box has, so that one box on a hidden face changes nothing."""


class Style(NamedTuple):
    """The shift of the centre, in face heights, and the logs of the two stretches."""

    x: float = 0.0
    y: float = 0.0
    width: float = 0.0
    height: float = 0.0

    @classmethod
    def learn(cls, examples: Iterable[tuple[Sighting, Box]]) -> "Style":
        """The median over drawn boxes, in which those on plain faces count most."""
        styles, weights = [cls()], [_DEFINITION_WEIGHT]
        for face, drawn in examples:
            seen = face.box
            x, y = ((a - b) / seen.height for a, b in zip(drawn.centre, seen.centre, strict=True))
            stretch = math.log(drawn.width / seen.width), math.log(drawn.height / seen.height)
            styles.append(cls(x, y, *stretch))
            weights.append(float(plainness(face.score, face.turn)))
        middle = np.quantile(np.array(styles), 0.5, axis=0, weights=weights, method="inverted_cdf")
        return cls(*middle.tolist())

    def apply(self, box: Box) -> Box:
        if not any(self):
            return box
        width, height = box.width * math.exp(self.width), box.height * math.exp(self.height)
        centred = Box.centred(*box.centre, width, height)
        return centred.moved(self.x * box.height, self.y * box.height)
