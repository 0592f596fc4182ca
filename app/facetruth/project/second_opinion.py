"""What the machine would have put in the place of an imported label."""

from facetruth.labels import Kind, Shape, State
from facetruth.project.frames import Frame
from facetruth.project.ledger import Ledger
from facetruth.project.rows import SUBJECTS, Layer


def engine_shapes(project: Ledger, frame: Frame, kind: Kind) -> dict[int, Shape]:
    """By track, the machine's shapes that lie under the imported labels that it doubts."""
    doubted = {
        face.track
        for face in frame.faces
        if (mark := face.mark(kind)) and mark.state is State.IMPORTED and mark.reason
    }
    rows = project.store.rows([frame.index]) if doubted else ()
    return {
        track: row.shape()
        for row in rows
        if (row.layer, row.subject) == (Layer.PROPOSED, SUBJECTS[kind]) and row.score
        if (track := project.rules.links.at(row.strand, row.frame)[0]) in doubted
    }
