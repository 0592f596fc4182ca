"""What the skin tool finds, and what it says."""

from facetruth.assist.refit import face_box
from facetruth.errors import FacetruthError, explain
from facetruth.labels import GUESS_DOUBT, Box, Kind, Point
from facetruth.project import Project
from facetruth.project.fitting import persons_mark
from facetruth.vision import skin
from facetruth.vision.detection import same_face


def objection(project: Project, index: int) -> str:
    """Why the tool cannot work on a picture; empty if it can."""
    try:
        return _sentence(skin.GREY) if skin.is_grey(project.media[index]) else ""
    except FacetruthError as error:
        return explain(error)


def search(
    project: Project, index: int, where: Point | Box | None, tolerance: float
) -> tuple[list[skin.SkinRegion], str]:
    regions, note = _regions(project, index, where, tolerance)
    advice = "Move the slider until the mask covers the face, then keep it." * bool(regions)
    return regions, f"{_sentence(note)} {advice}".strip()


def _regions(
    project: Project, index: int, where: Point | Box | None, tolerance: float
) -> tuple[list[skin.SkinRegion], str]:
    """The skin at a point, in a box or anywhere, with what the person should know about it.

    In the whole picture, a face that the project has is searched inside its box, and one that a
    person has given an ellipse is left alone.
    """
    image = project.media[index]
    if where is None:
        faces = project.faces(index)
        boxes = [face_box(face) for face in faces if not persons_mark(face, Kind.ELLIPSE)]
        found = [
            *filter(None, (skin.in_box(image, box, tolerance) for box in boxes)),
            *(
                region
                for region in skin.whole_image(image, tolerance)
                if region.doubt < GUESS_DOUBT
                if not any(same_face(region.ellipse.bounds, face.bounds) for face in faces)
            ),
        ]
        if found or skin.is_grey(image):
            return found, "" if found else skin.GREY
        return [], "no face without an ellipse is found; click on one"
    if isinstance(where, Box):
        region, around = skin.in_box(image, where, tolerance), where
    else:
        region, around = skin.at_point(image, where, tolerance), Box.centred(*where, 24, 24)
    if region is None:
        return [], skin.why_none(image, around)
    return [region], region.reason if region.doubt >= GUESS_DOUBT else ""


def _sentence(note: str) -> str:
    return note and f"{note[0].upper()}{note[1:]}."
