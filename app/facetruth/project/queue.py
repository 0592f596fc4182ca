"""The review queue: stretches of frames that need a person, worst first."""

from dataclasses import dataclass

import numpy as np

from facetruth.labels import GUESS_DOUBT
from facetruth.project.overview import Summary


@dataclass(frozen=True)
class Stretch:
    index: int  # the frame best corrected first
    start: int
    stop: int
    doubt: float
    reason: str


def review_queue(summary: Summary, is_sequence: bool) -> list[Stretch]:
    needy = np.flatnonzero(summary.failed | (summary.doubt >= GUESS_DOUBT))
    if not len(needy):
        return []
    breaks = np.flatnonzero(np.diff(needy) > 1) + 1 if is_sequence else np.arange(1, len(needy))
    stretches = []
    for run in np.split(needy, breaks):
        start, stop = int(run[0]), int(run[-1]) + 1
        worst = run[summary.doubt[run] == summary.doubt[run].max()]
        index = int(worst[len(worst) // 2])
        stretches.append(
            Stretch(index, start, stop, float(summary.doubt[index]), summary.reason[index])
        )
    return sorted(stretches, key=lambda stretch: -stretch.doubt)
