"""Carrying a track's corrections to the frames between them."""

from collections.abc import Callable
from itertools import pairwise
from typing import TYPE_CHECKING

from facetruth.labels import GUESS_DOUBT, Box, machine_mark
from facetruth.tasks import Progress

if TYPE_CHECKING:
    from facetruth.project import Project


def styled(project: "Project") -> Callable[[Box], Box]:
    """Turns a detector's box into the person's idea of one."""
    return lambda box: box


def follow(project: "Project", track: int, progress: Progress) -> None:
    """Interpolate between corrections, as guesses, where the track has no box."""
    revision = project.revision(track)
    for (start, first), (stop, last) in pairwise(project.anchors(track).items()):
        progress("Following", start, len(project))
        marks = {}
        for frame in project.frames(start + 1, stop):
            if not frame.face(track):
                share = (frame.index - start) / (stop - start)
                ends = zip(first.shape.bounds, last.shape.bounds, strict=True)
                box = Box(*(a + share * (b - a) for a, b in ends))
                marks[frame.index] = machine_mark(box, GUESS_DOUBT, "between corrections")
        if not project.derive(track, revision, marks):
            return
