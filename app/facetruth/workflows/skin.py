"""What the skin tool says, and keeping the ellipses that it finds."""

from collections.abc import Sequence

from facetruth.errors import FacetruthError, explain
from facetruth.labels import Box, Ellipse, Kind, Mark, Point, State
from facetruth.labels.overlap import pair_up
from facetruth.project import Project
from facetruth.project.editor import SAME_FACE_IOU
from facetruth.project.fitting import skin_regions
from facetruth.project.rows import EMPTY, Layer, frame_row, mark_row
from facetruth.vision import skin


def objection(project: Project, index: int) -> str:
    """Why the tool cannot work on a picture; empty if it can."""
    try:
        return _sentence(skin.GREY) if skin.is_grey(project.media[index]) else ""
    except FacetruthError as error:
        return explain(error)


def search(
    project: Project, index: int, where: Point | Box | None, tolerance: float
) -> tuple[list[skin.SkinRegion], str]:
    regions, note = skin_regions(project, index, where, tolerance)
    advice = "Move the slider until the mask covers the face, then keep it." * bool(regions)
    return regions, f"{_sentence(note)} {advice}".strip()


def _sentence(note: str) -> str:
    return note and f"{note[0].upper()}{note[1:]}."


def keep_all(project: Project, index: int, ellipses: Sequence[Ellipse]) -> list[int]:
    """Store a picture's ellipses as a person's, in one step of the history. Gives their tracks.

    Each goes to the face that it overlaps, unless a person gave that face an ellipse already.
    """
    with project.editing(f"Draw {Kind.ELLIPSE}{'s' * (len(ellipses) > 1)}", index) as draft:
        frame = project.frame(index)
        free = [f for f in frame.faces if not (f.ellipse and f.ellipse.state.by_person)]
        places = [ellipse.bounds for ellipse in ellipses], [face.bounds for face in free]
        mates, tracks, newest = dict(pair_up(*places, SAME_FACE_IOU)), [], 0
        for number, ellipse in enumerate(ellipses):
            if number not in mates:  # on a still, a number counts as used only once it is stored
                newest = max(project.new_track(index), newest + 1)
            tracks.append(free[mates[number]].track if number in mates else newest)
            strand = project.strand_for(draft, tracks[-1], index)
            mark = Mark(ellipse, State.DRAWN, author=project.author)
            draft.rows.append(mark_row(index, strand, Layer.SAID, mark))
        if frame.empty and ellipses:
            draft.rows.append(frame_row(index, EMPTY, False))
    return tracks
