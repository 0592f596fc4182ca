"""Carrying a track's corrections to the frames between them.

Each span between two corrections is stamped, once followed, with what it was followed from. The
stamps are stored with the results, so undo, a cancelled call and a reopened project all leave
exactly the spans to do whose stamps don't fit.
"""

from __future__ import annotations

import hashlib
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, field
from functools import partial
from itertools import count
from math import prod
from typing import TYPE_CHECKING
from weakref import WeakKeyDictionary

import numpy as np

from facetruth.assist.follow.follower import NEIGHBOURS, Batch, Corrections, Follower, Leg, Span
from facetruth.assist.follow.sightings import Frame, Sightings
from facetruth.assist.follow.style import Style
from facetruth.labels import Box, Image, Kind
from facetruth.media import Media
from facetruth.project.anchors import box_anchors, last_edited
from facetruth.project.fitting import readable
from facetruth.project.followed import changes
from facetruth.project.rows import DRAWN
from facetruth.project.watching import Watch
from facetruth.tasks import Progress, silent
from facetruth.vision.detection import same_face
from facetruth.vision.engines import Engine, open_engine

if TYPE_CHECKING:
    from facetruth.project import Project

_WHAT = "Following"
_STYLE_EXAMPLES = 15
_AHEAD = 32
_ENOUGH_DETAIL = 80
"""Pixels from forehead to chin."""
_TWO_DECODERS_UP_TO = 4_000_000
"""Pixels. One for each direction saves seeks, but at 4K it would bring the window to 1 GiB."""


@dataclass
class _Memory:
    """What outlives a call: the engine, and the evidence of the frames seen so far."""

    lock: threading.Lock = field(default_factory=threading.Lock)
    engine_name: tuple[str, str] | None = None
    follower: Follower | None = None


_memories: WeakKeyDictionary[Project, _Memory] = WeakKeyDictionary()
_WATCH = Watch(heeds_machine=False)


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


def styled(project: Project) -> Callable[[Box], Box]:
    """Turns the engine's box into the person's idea of one, going by the last that they drew."""
    tracks = range(1, project.recall("last track", 0) + 1)
    rows = (r for t in tracks if project.corrected(t) for r in project.said_rows(t, Kind.BOX))
    drawn = sorted((row for row in rows if row.state == DRAWN), key=lambda row: row.edit)
    if not drawn:
        return Style().apply
    sightings, examples = Sightings(_open_engine(project, silent)), []
    for row in drawn[-_STYLE_EXAMPLES:]:
        image, box = readable(project.media, row.frame), row.shape().bounds
        faces = [] if image is None else sightings.around(Frame(row.frame, image), box.scaled(0.7))
        examples += [(face, box) for face in faces if same_face(face.box, box)][:1]
    return Style.learn(examples).apply


def _stamp(said: Corrections, span: Span) -> str:
    """Stands for the correction at each end, and for the frames marked not visible between."""
    parts = span, *map(said.boxes.get, span), said.hidden_within(*span)
    return hashlib.blake2s(repr(parts).encode(), digest_size=8).hexdigest()


def follow(project: Project, track: int, progress: Progress) -> None:
    """Follow the spans whose corrections have changed, from the newest correction outward."""
    with _WATCH.stale(project, track) as (revision, stale):
        if stale:
            _follow(project, track, revision, range(stale[0].start, stale[-1].stop), progress)


def _follow(project: Project, track: int, revision: int, stale: range, progress: Progress) -> None:
    anchors = box_anchors(project, track, stale, NEIGHBOURS + 1)
    boxes = {index: mark.shape.bounds for index, mark in anchors.items()}
    said = Corrections(boxes, project.hidden(track), len(project))
    spans = [span for span in said.spans if span.before < stale.stop and span.after >= stale.start]
    prefix, first = f"followed {track} after ", min([stale.start, *(s.before for s in spans[:1])])
    stored = {int(key): stamp for key, stamp in project.store.facts(prefix).items()}
    stamps = {span: _stamp(said, span) for span in spans}
    todo = {span for span, stamp in stamps.items() if stored.get(span.before) != stamp}
    if not todo or not (anchors or stored):
        return
    kept = {span.before for span in stamps.keys() - todo}
    void: dict[str, object] = {
        f"{prefix}{before}": ""
        for before, stamp in stored.items()
        if stamp and first <= before < stale.stop and before not in kept
    }
    if not project.derive(track, revision, {}, facts=void):
        return

    here = last_edited(project, revision)
    legs = [leg for span in todo for leg in said.legs(span)]
    legs.sort(key=lambda leg: (abs(leg.origin - here), leg.origin, -leg.direction))
    for batch, engine in _batches(project, said, legs, progress):
        for marks in changes(project, track, said, batch, engine):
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
    large = project.media.names is None and prod(project.media.size()) > _TWO_DECODERS_UP_TO
    with (
        _follower(project, progress) as follower,
        project.media.clone(blur=blur) as backward,
        nullcontext(backward) if large else project.media.clone(cache_bytes=0) as onward,
    ):

        def read(media: Media, index: int) -> Image | None:
            return readable(project.media if index in ahead else media, index)

        batches = follower.follow(said, legs, partial(read, onward), tick, partial(read, backward))
        for batch in batches:
            yield batch, follower.sightings.engine.name
            ahead = range(0)
            tick()
    progress(_WHAT, total, total)
