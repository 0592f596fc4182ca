"""Working out what a person means, so that no dialog has to ask."""

from collections.abc import Mapping, Sequence
from itertools import chain
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from facetruth.labels import GUESS_DOUBT, Box, Face, Kind, Shape
from facetruth.project.frames import UNPROCESSED, Frame
from facetruth.project.lanes import Lanes
from facetruth.project.summary import Summary

if TYPE_CHECKING:
    from facetruth.project import Project
    from facetruth.project.outlook import Outlook

_NEARBY_FRAMES = 30
_ON_A_FACE_IOU = 0.2
_STRETCHES_TO_TRY, _FRAMES_TO_TRY = 50, 100
_MOST_OFFERED = 24
_ALIKE_IOU = 0.9
_UNLIKE_AREA = 6
"""A face this many times as large or small is another, though a whole head is twice its face."""


def _best_overlap(
    box: Box, faces: Sequence[Face], selected: int | None, least: float
) -> int | None:
    def fit(face: Face) -> float:
        return box.iou(face.bounds) * (2 if face.track == selected else 1)

    best = max(faces, key=fit, default=None)
    return best.track if best and fit(best) > least else None


def missing_faces(project: "Project", frame: Frame) -> list[Face]:
    """The tracks that nearby frames have and this one lacks, each where it was nearest in time."""
    found: dict[int, Face] = {}
    if project.media.is_sequence:
        steps = (
            frame.index + sign * n for n in (1, 2, 4, 8, 16, _NEARBY_FRAMES) for sign in (-1, 1)
        )
        for near in project.read([index for index in steps if 0 <= index < len(project)]):
            for face in near.faces:
                found.setdefault(face.track, face)
    here = {face.track for face in frame.faces}
    return [face for track, face in found.items() if track not in here]


def track_for_drawing(project: "Project", frame: Frame, shape: Shape, selected: int | None) -> int:
    """The face that a drawn shape is on, or else a missing one, the selected one or a new one."""
    box = shape.bounds
    if track := _best_overlap(box, frame.faces, selected, _ON_A_FACE_IOU):
        return track
    missing = missing_faces(project, frame)
    areas = box.area / _UNLIKE_AREA, box.area * _UNLIKE_AREA
    alike = [face for face in missing if areas[0] < face.bounds.area < areas[1]]
    if track := _best_overlap(box, alike, selected, 0):
        return track
    short = len(frame.faces) + len(frame.hidden) < (project.expected_faces or 0)
    if selected and project.media.is_sequence and not (short and frame.face(selected)):
        return selected
    return missing[0].track if short and len(missing) == 1 else project.new_track(frame.index)


def track_to_hide(project: "Project", frame: Frame, selected: int | None) -> int:
    """Which face "not visible" is said of. On a frame that is short of faces, a missing one."""
    short = len(frame.faces) + len(frame.hidden) < (project.expected_faces or 0)
    if selected and not (short and frame.face(selected)):
        return selected
    if not short and (frame.hidden or len(frame.faces) == 1):
        return frame.hidden[0] if frame.hidden else frame.faces[0].track
    missing = [f.track for f in missing_faces(project, frame) if f.track not in frame.hidden]
    return missing[0] if missing else project.new_track()


def earlier_shape(project: "Project", index: int, track: int | None, kind: Kind) -> Face | None:
    """The track's face on the nearest frame before that has such a shape."""
    for frame in project.read(range(index - 1, max(-1, index - 1 - _NEARBY_FRAMES), -1)):
        face = frame.faces[0] if track is None and len(frame.faces) == 1 else frame.face(track)
        if face and face.mark(kind):
            return face
    return None


def other_tracks(
    lanes: Lanes, index: int, track: int, present_first: bool
) -> list[tuple[int, int, int]]:
    """Tracks to join or swap with, nearest in time first, with their first and last frames."""
    gap = np.maximum(np.maximum(lanes.first - index, index - lanes.last), 0)
    order = np.lexsort((gap, (gap == 0) != present_first))
    found = np.column_stack([lanes.tracks, lanes.first, lanes.last])[order[: _MOST_OFFERED + 1]]
    return [(other, first, last) for other, first, last in found.tolist() if other != track]


def still_as_shown(now: Frame, track: int, shown: Shape) -> bool:
    """Whether the machine has left a shape about where the person saw it, so it may be accepted."""
    face = now.face(track)
    mark = face.mark(Kind.of(shown)) if face else None
    return bool(mark and (mark.shape == shown or mark.shape.bounds.iou(shown.bounds) > _ALIKE_IOU))


def accept_as_shown(project: "Project", shown: Mapping[tuple[int, int], Shape]) -> None:
    """Accept the faces, by index and track, whose shapes are still those that were shown."""
    now = {frame.index: frame for frame in project.read(sorted({index for index, _ in shown}))}
    chosen: dict[int, list[int]] = {}
    for (index, track), shape in shown.items():
        if still_as_shown(now[index], track, shape):
            chosen.setdefault(index, []).append(track)
    project.accept_faces(chosen)


def needing_person(summary: Summary) -> NDArray[np.intp]:
    return np.flatnonzero(summary.failed | (summary.doubt >= GUESS_DOUBT))


def next_in_order(project: "Project", summary: Summary, index: int, step: int) -> int | None:
    """The nearest frame in one direction that needs a person, going round at the end.

    The summary may be a moment old, so candidates are looked at again. After an edit of many frames
    it may be wrong about thousands; then the first that was not looked at has to do.
    """
    others = needing_person(summary)
    before, after = others[others < index], others[others > index]
    order = chain(after, before) if step > 0 else chain(before[::-1], after[::-1])
    for tried, candidate in enumerate(map(int, order)):
        if tried == _FRAMES_TO_TRY or project.frame(candidate).needs_person:
            return candidate
    return None


def next_to_review(
    project: "Project", outlook: "Outlook", index: int, in_order: bool, settling: bool
) -> int | None:
    """Where to go after accepting a frame: to the worst that still needs a person.

    While the machine is `settling` the frames round a correction, other stretches go first. When
    no frame needs a person, the walk goes on through the rest of the queue.
    """
    later = optional = None
    for stretch in () if in_order else outlook.queue[:_STRETCHES_TO_TRY]:
        rest = range(max(stretch.start, index + 1), min(stretch.stop, index + 3))
        reach = _NEARBY_FRAMES * project.media.is_sequence
        unsettled = settling and stretch.start - reach <= index < stretch.stop + reach
        for frame in project.read([stretch.index, *rest, stretch.start, stretch.stop - 1]):
            if frame.index == index or frame.unreadable:
                continue
            if not frame.needs_person:
                optional = frame.index if optional is None and frame.doubt else optional
            elif frame.reason == UNPROCESSED or unsettled:
                later = frame.index if later is None else later
            else:
                return frame.index
    if later is None:
        later = next_in_order(project, outlook.summary, index, 1)
    return optional if later is None else later
