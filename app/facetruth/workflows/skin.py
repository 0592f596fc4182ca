"""What the skin tool finds, and what it says."""

from facetruth.errors import FacetruthError, explain
from facetruth.labels import Box, Point
from facetruth.project import Project
from facetruth.project.fitting import skin_regions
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
