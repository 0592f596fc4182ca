"""Ellipses and landmarks ride on a track's boxes, and carry its corrections along."""

from __future__ import annotations

from bisect import bisect
from typing import TYPE_CHECKING

from facetruth.assist.carrying import REACH, Correction, Seen, carried
from facetruth.assist.refit import Fitter, face_box
from facetruth.labels import Face, Kind, Landmarks, Mark, Shape, machine_mark
from facetruth.media import Media
from facetruth.project import anchors
from facetruth.project.fitting import basis_of, fitter_for, no_surer, readable
from facetruth.project.frames import Frame
from facetruth.project.ledger import CHUNK
from facetruth.project.rows import Layer, Row
from facetruth.project.watching import Watch
from facetruth.tasks import Progress

if TYPE_CHECKING:
    from facetruth.project import Project

_WATCH = Watch(heeds_machine=True)


def carry(project: Project, track: int, progress: Progress) -> None:
    """Bring a track's ellipses and landmarks into line with its boxes and corrections."""
    with _WATCH.stale(project, track) as (revision, stale):
        runs = project.recall("runs", {})
        for frames in () if anchors.has_boxes(project, track) else stale:
            # The follower leaves out the frames that it starts from.
            implied = anchors.implied(project, track, frames).items()
            project.derive(track, revision, {i: machine_mark(mark.shape, 0) for i, mark in implied})
        for kind in anchors.RIDING:
            said, starts = _reached(project, track, kind, stale)
            if starts and (said or kind in runs or project.said(f"carried {kind} {track}")):
                with project.media.clone(cache_bytes=0) as media:
                    carrier = _Carrier(project, media, track, kind, said, swept=kind in runs)
                    carrier.run(starts, revision, progress)


def _reached(
    project: Project, track: int, kind: Kind, stale: list[range]
) -> tuple[anchors.Anchors, set[int]]:
    """The corrections that bear on changed frames, and the starts of the chunks to carry again.

    A change reaches as far as the next correction on each side. The frames there need the
    corrections within their own reach.
    """
    said: anchors.Anchors = {}
    starts: set[int] = set()
    read, margin = 0, 2 * REACH + CHUNK
    for frames in stale:
        around = range(max(frames.start - margin, read), frames.stop + margin)
        said, read = said | anchors.corrections(project, track, kind, around), around.stop
        start = max(0, frames.start - REACH, *(i for i in said if i < frames.start))
        stop = min(len(project), frames.stop + REACH, *(i for i in said if i >= frames.stop))
        starts.update(range(start - start % CHUNK, stop, CHUNK))
    return said, starts


class _Carrier:
    """One pass over chunks of a track, starting with those nearest to the last edit."""

    def __init__(
        self,
        project: Project,
        media: Media,
        track: int,
        kind: Kind,
        corrections: anchors.Anchors,
        swept: bool,
    ) -> None:
        self._project, self._media, self._track, self._kind = project, media, track, kind
        self._said, self._indexes, self._swept = corrections, list(corrections), swept
        self._corrections: dict[int, Correction | None] = {}
        self._fitter: Fitter | None = None

    def run(self, starts: set[int], revision: int, progress: Progress) -> None:
        project, track, kind = self._project, self._track, self._kind
        at = anchors.last_edited(project, revision)
        for done, start in enumerate(sorted(starts, key=lambda i: abs(i + CHUNK / 2 - at))):
            frames = list(project.frames(start, start + CHUNK))
            indexes = [frame.index for frame in frames]
            proposed = self._rows(indexes, Layer.PROPOSED)
            followed = self._rows(indexes, Layer.FOLLOWED)
            marks: dict[int, Mark[Shape] | None] = {}
            for frame in frames:
                progress(f"Carrying the {kind}", done * CHUNK, len(starts) * CHUNK)
                before = followed.get(frame.index)
                mark = self._mark(frame, proposed.get(frame.index))
                if mark != (before and before.mark()):
                    marks[frame.index] = mark
            facts = {f"carried {kind} {track}": True}
            if marks and not project.derive(track, revision, marks, kind, facts):
                return

    def _rows(self, indexes: list[int], layer: Layer) -> dict[int, Row]:
        return anchors.layer_rows(self._project, self._track, self._kind, indexes, layer)

    def _mark(self, frame: Frame, proposed: Row | None) -> Mark[Shape] | None:
        """What should lie over the proposal on a frame, if anything."""
        index, basis = frame.index, basis_of(frame.face(self._track))
        if basis is None or index in self._said:
            return None
        place = bisect(self._indexes, index)
        near = (i for i in self._indexes[max(place - 1, 0) : place + 1] if abs(i - index) < REACH)
        corrections = list(filter(None, map(self._correction, near)))
        corrections.sort(key=lambda one: abs(one.seen.at - index))
        schemes = [_scheme_of(one.shape) for one in corrections] or [self._project.scheme]
        corrections = [one for one in corrections if _scheme_of(one.shape) == schemes[0]]
        if not (corrections or self._swept):
            return None
        seen = self._seen(index, basis, proposed, schemes[0])
        if seen is None:
            return None
        mark = no_surer(carried(seen, corrections) if corrections else seen.fitted, basis)
        return None if proposed and mark == proposed.mark() else mark

    def _correction(self, index: int) -> Correction | None:
        if index not in self._corrections:
            project, shape = self._project, self._said[index].shape
            basis = basis_of(project.frame(index).face(self._track))
            proposed = anchors.layer_rows(
                project, self._track, self._kind, [index], Layer.PROPOSED
            ).get(index)
            seen = basis and self._seen(index, basis, proposed, _scheme_of(shape))
            self._corrections[index] = seen and Correction(seen, shape)
        return self._corrections[index]

    def _seen(self, index: int, basis: Face, proposed: Row | None, scheme: str) -> Seen | None:
        """The stored proposal if it is still on the face, or else a new fit."""
        box = face_box(basis)
        mark = proposed.mark() if proposed else None
        place = mark and face_box(Face(0).with_mark(mark))
        if (
            mark
            and place
            and _scheme_of(mark.shape) in ("", scheme)
            and place.iou(box) >= anchors.SAME_PLACE
        ):
            return Seen(index, box, mark)
        if (image := readable(self._media, index)) is None:
            return None
        fitter = self._fitter = self._fitter or fitter_for(self._project)
        return Seen(index, box, fitter.mark(image, fitter.locate(image, basis), self._kind, scheme))


def _scheme_of(shape: Shape) -> str:
    return shape.scheme if isinstance(shape, Landmarks) else ""
