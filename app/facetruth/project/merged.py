"""What a merge leaves in its new project: the consensus, everyone's version and the agreement."""

from collections.abc import Iterable, Mapping, Sequence

from facetruth.datasets.agreement import Agreement
from facetruth.datasets.consensus import Consensus
from facetruth.datasets.matching import Version
from facetruth.labels import Kind, Shape
from facetruth.project.editor import Editor, check
from facetruth.project.ledger import PROPOSING_STOPPED, SUGGEST_ONLY, Ledger
from facetruth.project.rows import (
    ASIDE,
    BOX,
    EMPTY,
    LABELLED,
    Layer,
    face_rows,
    frame_row,
    mark_row,
)
from facetruth.project.shape_text import from_text, to_text
from facetruth.tasks import Progress, counted

_AGREEMENT, _VERSIONS = "agreement", "versions "


def store_merge(
    project: Editor,
    consensus: Consensus,
    versions: Sequence[Version],
    aside: Iterable[int],
    facts: Mapping[str, object],
    progress: Progress,
) -> None:
    """Fill an empty project. Unlike an import, this keeps the machine's marks its own, and it
    comes before the history, so that one undo too many cannot empty the project."""
    frames, machine, stored = consensus.frames, set(), dict(facts)
    rows = [frame_row(index, ASIDE) for index in aside]
    for index, faces in counted(frames.items(), "Storing", len(frames), progress):
        stored[_VERSIONS + project.media.title(index)] = [
            (number, to_text(mark.shape))
            for number, version in enumerate(versions)
            for face in version.frames.get(index, ())
            for mark in face.marks
            if mark.state.by_person
        ]
        for face in faces:
            bare = face._replace(box=None, ellipse=None, landmarks=None)
            rows += face_rows(index, face.track, Layer.SAID, bare)
            for mark in face.marks:
                check(mark.shape)
                layer = Layer.SAID
                if (index, face.track, Kind.of(mark.shape)) in consensus.unreviewed:
                    layer = Layer.PROPOSED
                    machine.add(index)
                rows.append(mark_row(index, face.track, layer, mark))
        if not faces:
            rows.append(frame_row(index, EMPTY))
        if index not in machine:
            rows.append(frame_row(index, LABELLED))
    store = project.store
    with store.transaction():
        store.add(rows)
        store.put_facts(stored | {_AGREEMENT: consensus.agreement, SUGGEST_ONLY: not machine}, 0)
        store.put_seen(BOX, 0, dict.fromkeys(machine, False))
        # Opening it in the window must not replace what was followed with fresh proposals.
        store.put(PROPOSING_STOPPED, bool(machine))
        store.put("last track", max((row.strand for row in rows), default=0))
    project.reread()


def agreement_of(project: Ledger) -> Agreement | None:
    """How well the annotators agreed, if the project came from a merge."""
    found: Agreement | None = project.said(_AGREEMENT)
    return found


def versions_on(project: Ledger, index: int) -> list[tuple[int, Shape]]:
    """The shapes that were merged on a frame, each with its annotator's place in the agreement."""
    stored = project.said(_VERSIONS + project.media.title(index), [])
    return [(number, from_text(text)) for number, text in stored]
