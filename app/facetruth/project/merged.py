"""What a merge leaves in its new project: the consensus, everyone's version and the agreement."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import islice

from facetruth.datasets.agreement import Agreement
from facetruth.datasets.consensus import Consensus, MergedFrame
from facetruth.datasets.matching import Version, people_marks
from facetruth.labels import Kind, Landmarks, Shape
from facetruth.project.editor import Editor, check
from facetruth.project.ledger import CHUNK, PROPOSING_STOPPED, SUGGEST_ONLY, Ledger
from facetruth.project.rows import (
    ASIDE,
    BOX,
    EMPTY,
    LABELLED,
    LANDMARKS,
    SUBJECTS,
    Layer,
    Row,
    face_rows,
    frame_row,
)
from facetruth.project.shape_text import from_text, to_text
from facetruth.tasks import Progress

_AGREEMENT, _VERSIONS = "agreement", "versions "


def store_merge(
    project: Editor,
    consensus: Consensus,
    aside: Iterable[int],
    facts: Mapping[str, object],
    progress: Progress,
) -> tuple[int, int]:
    """Fill an empty project, and give the numbers of its frames and faces.

    Unlike an import, this keeps the machine's marks its own, and it comes before the history, so
    that one undo too many cannot empty the project.
    """
    store, merged = project.store, consensus.frames(progress)
    frames = faces = last_track = 0
    machine: list[int] = []
    first_shapes: dict[int, Row] = {}
    with store.transaction():
        store.add(frame_row(index, ASIDE) for index in aside)
        while chunk := list(islice(merged, CHUNK)):
            store.add(rows := [row for frame in chunk for row in _rows(frame)])
            titles = {frame.frame: project.media.title(frame.frame) for frame in chunk}
            versions = {_VERSIONS + titles[i]: _shapes(consensus.versions, i) for i in titles}
            store.put_facts(versions, 0)
            frames, faces = frames + len(chunk), faces + sum(len(frame.faces) for frame in chunk)
            machine += [frame.frame for frame in chunk if frame.unreviewed]
            last_track = max(last_track, max(row.strand for row in rows))
            first_shapes = {row.subject: row for row in reversed(rows)} | first_shapes
        agreement = consensus.tally.agreement()
        store.put_facts({**facts, _AGREEMENT: agreement, SUGGEST_ONLY: not machine}, 0)
        store.put_seen(BOX, 0, dict.fromkeys(machine, False))
        # Opening it in the window must not replace what was followed with fresh proposals.
        store.put(PROPOSING_STOPPED, bool(machine))
        store.put("last track", last_track)
        store.put("shape", [Kind.BOX, *(k for k in Kind if SUBJECTS[k] in first_shapes)][-1])
        if (row := first_shapes.get(LANDMARKS)) and isinstance(points := row.shape(), Landmarks):
            store.put("scheme", points.scheme)
    project.reread()
    return frames, faces


def _rows(merged: MergedFrame) -> list[Row]:
    index, faces, unreviewed = merged
    for face in faces:
        for mark in face.marks:
            check(mark.shape)
    rows = [row for face in faces for row in face_rows(index, face.track, Layer.SAID, face)]
    if machines := {(track, SUBJECTS[kind]) for track, kind in unreviewed}:
        layer = int(Layer.PROPOSED)
        return [r._replace(layer=layer) if (r.strand, r.subject) in machines else r for r in rows]
    return [*rows, *([] if faces else [frame_row(index, EMPTY)]), frame_row(index, LABELLED)]


def _shapes(versions: Sequence[Version], index: int) -> list[tuple[int, str]]:
    return [
        (number, to_text(mark.shape))
        for number, version in enumerate(versions)
        for face in version.frames.get(index, ())
        for mark in people_marks(face)
    ]


def agreement_of(project: Ledger) -> Agreement | None:
    """How well the annotators agreed, if the project came from a merge."""
    found: Agreement | None = project.said(_AGREEMENT)
    return found


def versions_on(project: Ledger, index: int) -> list[tuple[int, Shape]]:
    """The shapes that were merged on a frame, each with its annotator's place in the agreement."""
    stored = project.said(_VERSIONS + project.media.title(index), [])
    return [(number, from_text(text)) for number, text in stored]
