"""Carrying a track's corrections to the frames between them.

Each span between two corrections is stamped, once followed, with what it was followed from. The
stamps are stored with the results, so undo, a cancelled call and a reopened project all leave
exactly the spans to do whose stamps don't fit.
"""

from __future__ import annotations

import hashlib
import threading
from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from itertools import chain, count
from typing import TYPE_CHECKING
from weakref import WeakKeyDictionary

import numpy as np

from facetruth.assist import doubt
from facetruth.assist.follow.follower import Batch, Corrections, Follower, Leg, Span
from facetruth.assist.follow.sightings import Frame, Sightings
from facetruth.assist.follow.style import Style
from facetruth.errors import InputError
from facetruth.labels import Box, Image, Kind, Mark, State, machine_mark
from facetruth.media import Media
from facetruth.project.links import REMOVED
from facetruth.project.riding import box_anchors
from facetruth.project.rows import BOX, DRAWN, PROPOSED, Layer, Row
from facetruth.tasks import Progress, silent
from facetruth.vision.detection import same_face
from facetruth.vision.engines import Engine, open_engine

if TYPE_CHECKING:
    from facetruth.project import Project, frames

_WHAT = "Following"
_FOLLOWED = ", followed"
"""Ends the author's name on a followed box."""
_STORED_AT_ONCE = 128
_STYLE_EXAMPLES = 15
_AHEAD = 32
_ENOUGH_DETAIL = 80
"""Pixels from forehead to chin."""
_AGREE = 0.7


@dataclass
class _Memory:
    """What outlives a call: the engine, and the evidence of the frames seen so far."""

    lock: threading.Lock = field(default_factory=threading.Lock)
    engine_name: tuple[str, str] | None = None
    follower: Follower | None = None


_memories: WeakKeyDictionary[Project, _Memory] = WeakKeyDictionary()


def _open_engine(project: Project, progress: Progress) -> Engine:
    wanted = str(project.recall("engine wanted", "auto"))
    return open_engine("auto" if wanted == "skin" else wanted, progress)


@contextmanager
def _follower(project: Project, progress: Progress) -> Iterator[Follower]:
    memory = _memories.setdefault(project, _Memory())
    while not memory.lock.acquire(timeout=0.02):
        progress(_WHAT, 0, 0)
    try:
        name = str(project.recall("engine wanted", "auto")), project.engine
        if memory.follower is None or memory.engine_name != name:
            memory.follower, memory.engine_name = Follower(_open_engine(project, progress)), name
        yield memory.follower
    finally:
        memory.lock.release()


def prepare(project: Project, progress: Progress = silent) -> None:
    """Load the engine ahead of the first correction, which then shows its effect sooner."""
    with _follower(project, progress):
        pass


def _read(media: Media, index: int) -> Image | None:
    with suppress(InputError):  # a damaged frame is one on which the face is not seen
        return media[index]
    return None


def styled(project: Project) -> Callable[[Box], Box]:
    """Turns the engine's box into the person's idea of one, going by the last that they drew."""
    tracks = range(1, project.recall("last track", 0) + 1)
    rows = (r for t in tracks if project.corrected(t) for r in project.said_rows(t, Kind.BOX))
    drawn = sorted((row for row in rows if row.state == DRAWN), key=lambda row: row.edit)
    if not drawn:
        return Style().apply
    sightings, examples = Sightings(_open_engine(project, silent)), []
    for row in drawn[-_STYLE_EXAMPLES:]:
        image, box = _read(project.media, row.frame), row.shape().bounds
        faces = [] if image is None else sightings.around(Frame(row.frame, image), box.scaled(0.7))
        examples += [(face, box) for face in faces if same_face(face.box, box)][:1]
    return Style.learn(examples).apply


def _stamp(said: Corrections, span: Span) -> str:
    """Stands for the correction at each end, and for the frames marked not visible between."""
    parts = span, *map(said.boxes.get, span), said.hidden_within(*span)
    return hashlib.blake2s(repr(parts).encode(), digest_size=8).hexdigest()


def follow(project: Project, track: int, progress: Progress) -> None:
    """Follow the spans whose corrections have changed, from the newest correction outward."""
    revision, prefix = project.revision(track), f"followed {track} after "
    anchors = box_anchors(project, track)
    boxes = {index: mark.shape.bounds for index, mark in anchors.items()}
    said = Corrections(boxes, project.hidden(track), len(project))
    stored = {int(key): stamp for key, stamp in project.store.facts(prefix).items()}
    stamps = {span: _stamp(said, span) for span in said.spans}
    todo = {span for span, stamp in stamps.items() if stored.get(span.before) != stamp}
    if not todo or not (anchors or stored):
        return
    kept = {span.before for span in stamps.keys() - todo}
    void: dict[str, object] = {
        f"{prefix}{before}": "" for before in stored if stored[before] and before not in kept
    }
    if not project.derive(track, revision, {}, facts=void):
        return

    edit = project.store.edit_up_to(revision)
    here = (edit and edit.frame) or 0
    legs = [leg for span in todo for leg in said.legs(span)]
    legs.sort(key=lambda leg: (abs(leg.origin - here), leg.origin, -leg.direction))
    for batch, author in _batches(project, said, legs, progress):
        for marks in _changes(project, track, said, batch, author):
            if not project.derive(track, revision, marks):
                return
        if span := batch.finished:
            project.derive(track, revision, {}, facts={f"{prefix}{span.before}": stamps[span]})


def _batches(
    project: Project, said: Corrections, legs: list[Leg], progress: Progress
) -> Iterator[tuple[Batch, str]]:
    if not legs:  # the last correction was taken away
        yield Batch(range(said.length), [], np.zeros((0, 4)), {}, finished=said.spans[0]), ""
        return
    total, ticks = sum(leg.length(said) for leg in legs), count()
    # The project's own reader is already at the corrected frame, where another would have to seek.
    ahead = range(legs[0].origin, legs[0].origin + _AHEAD)

    def tick() -> None:
        progress(_WHAT, min(next(ticks), total), total)

    blur = int(min(box.height for box in said.boxes.values()) / _ENOUGH_DETAIL)
    with _follower(project, progress) as follower, project.media.clone(blur=blur) as media:
        author = follower.sightings.engine.name + _FOLLOWED

        def read(index: int) -> Image | None:
            return _read(project.media if index in ahead else media, index)

        for batch in follower.follow(said, legs, read, tick):
            yield batch, author
            ahead = range(0)
            tick()
    progress(_WHAT, total, total)


def _changes(
    project: Project, track: int, said: Corrections, batch: Batch, author: str
) -> Iterator[dict[int, Mark[Box] | None]]:
    """The batch as marks, a few at a time, less those that are stored already."""
    boxes = {i: Box(*box) for i, box in zip(batch.found, batch.boxes.tolist(), strict=True)}
    for start in batch.frames[::_STORED_AT_ONCE]:
        frames = list(project.frames(start, min(start + _STORED_AT_ONCE, batch.frames.stop)))
        held = [frame for frame in frames if frame.index in boxes]
        marks: dict[int, Mark[Box]] = {}
        if held:
            first = batch.found.index(held[0].index)
            cues = {name: cue[first : first + len(held)] for name, cue in batch.cues.items()}
            cues[doubt.OVERLAP] = np.array(
                [doubt.crowding(boxes[frame.index], _rivals(frame, track)) for frame in held]
            )
            for frame, level, reason in zip(held, *doubt.weigh(cues), strict=True):
                box = boxes[frame.index]
                marks[frame.index] = machine_mark(box, level, reason, 1 - level, author)
        for index in _settled(project, track, said, batch, marks):
            del marks[index]
        changed = (f.index for f in frames if _differs(f, track, marks.get(f.index)))
        yield {index: marks.get(index) for index in changed}


def _proposals(project: Project, indexes: Iterable[int]) -> Iterator[tuple[int, Row]]:
    """The proposed boxes on these frames, each with its track."""
    rows, _ = project.rows_by_frame(sorted(indexes))
    for row in chain.from_iterable(rows.values()):
        if (row.layer, row.subject) == (Layer.PROPOSED, BOX):
            owner, hidden = project.rules.links.at(row.strand, row.frame)
            if not hidden and owner != REMOVED:
                yield owner, row


def _restyles(project: Project, track: int, said: Corrections, batch: Batch) -> bool:
    """Whether the corrections on either side may ask for another kind of box than was proposed.

    A slight one does not, and neither does one drawn on a hidden face.
    """
    place = bisect_left(said.order, batch.frames.start)
    ends = set(said.order[max(place - 1, 0) : place + 1])
    slight = {
        row.frame
        for owner, row in _proposals(project, ends)
        if owner == track and row.shape().bounds.iou(said.boxes[row.frame]) > _AGREE
    }
    return batch.gauged and slight != ends


def _settled(
    project: Project, track: int, said: Corrections, batch: Batch, marks: dict[int, Mark[Box]]
) -> set[int]:
    """The frames that are better left to their trusted proposals.

    A guess that agrees with the track's own proposal would only fail a good frame; unless the
    person wants another kind of box, being on the same face is agreement enough. A face that
    was lost and found again replaces that proposal only with a sure box on the same face, which
    brings the person's style, and is never laid over another track's as a guess.
    """
    unsure = {index for index, mark in marks.items() if mark.state is State.GUESSED}
    restyled = bool(unsure) and _restyles(project, track, said, batch)
    settled = set()
    for owner, row in _proposals(project, unsure | (batch.regained & marks.keys())):
        index = row.frame
        proposal, box = row.shape().bounds, marks[index].shape
        if index not in batch.regained:
            agree = proposal.iou(box) > _AGREE if restyled else same_face(proposal, box)
            better = owner == track and agree
        elif owner == track:
            better = index in unsure or not same_face(proposal, box)
        else:
            better = index in unsure and same_face(proposal, box)
        if better and row.state == PROPOSED:
            settled.add(index)
    return settled


def _rivals(frame: frames.Frame, track: int) -> Iterator[Box]:
    """The other tracks' boxes. A proposal is none: on the same face, it gives way."""
    for face in frame.faces:
        mark = face.box
        if face.track != track and mark and (mark.state.by_person or _is_followed(mark)):
            yield mark.shape


def _is_followed(mark: Mark[Box]) -> bool:
    return mark.author.endswith(_FOLLOWED)


def _differs(frame: frames.Frame, track: int, new: Mark[Box] | None) -> bool:
    face = frame.face(track)
    old = face.box if face else None
    if old is None or not _is_followed(old):
        return new is not None or any(track in tracks for tracks in frame.covered.values())
    alike = new and new.state is old.state and abs(new.doubt - old.doubt) < 0.03
    return not (new and alike and new.shape.iou(old.shape) > 0.985)
