"""All that the window shows of a whole project, worked out in one go off its thread."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from facetruth.project.choosing import needing_person
from facetruth.project.frames import UNPROCESSED
from facetruth.project.lanes import Lanes, lay_out
from facetruth.project.project import Project
from facetruth.project.queue import Stretch
from facetruth.project.summary import Summary
from facetruth.tasks import Progress, giving_way


@dataclass(frozen=True)
class Outlook:
    summary: Summary
    queue: list[Stretch]
    places: NDArray[np.int32]
    """Per frame, the place of its stretch in the queue, or -1."""
    lanes: Lanes
    due: int
    """How many of the queue's stretches need a person; the rest are optional."""
    unprocessed: NDArray[np.bool_]

    def stretch_at(self, index: int) -> Stretch | None:
        place = int(self.places[index])
        return self.queue[place] if place >= 0 else None


def survey(project: Project, progress: Progress) -> Outlook:
    summary, queue = project.overview.summary(progress), project.review_queue()
    places = np.full(len(project), -1, dtype=np.int32)
    for place, stretch in enumerate(giving_way(queue)):
        places[stretch.start : stretch.stop] = place
    lanes = lay_out(summary, project.media.is_sequence, project.rules.links.hidden())
    due = np.count_nonzero(np.bincount(places[needing_person(summary)] + 1)[1:])
    return Outlook(summary, queue, places, lanes, int(due), summary.reason == UNPROCESSED)
