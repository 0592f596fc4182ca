"""Cut labels down to what a format can hold, counting what is lost."""

from collections import Counter
from collections.abc import Sequence
from itertools import chain

from facetruth.errors import FacetruthError
from facetruth.formats.cfp import POINTS
from facetruth.formats.table import Format, Holds
from facetruth.formats.writing import Page, faces_on, score, whole
from facetruth.labels import Box, Ellipse, Face, Landmarks, Mark, Shape, State
from facetruth.tasks import giving_way


def fit(
    pages: Sequence[Page], entry: Format, track: int | None, losses: Counter[str]
) -> list[Page]:
    """The pages with the faces that can be written.

    A page that loses all its faces goes too, as writing it would say that it has none.
    """
    if track is None and entry.name == "otb" and any(len(page.faces) > 1 for page in pages):
        track = Counter(face.track for face in faces_on(pages)).most_common(1)[0][0]
    if track is not None and not any(face.track == track for face in faces_on(pages)):
        raise FacetruthError(f"There is no face {track} to export")
    holds, points = _held(pages, entry)
    fitted = []
    for page in giving_way(pages):
        kept = []
        for face in page.faces:
            if track is not None and face.track != track:
                losses[f"Only face {track} was written; others left out"] += 1
            elif found := _fit(face, holds, points, losses):
                kept.append(found)
        if kept or not page.faces:
            fitted.append(page._replace(faces=kept))
    _count_details(fitted, entry, losses)
    return fitted


def _held(pages: Sequence[Page], entry: Format) -> tuple[Holds, int]:
    """What this file will hold, and the one number of points it allows, if it has a rule."""
    faces = faces_on(pages)
    if entry.name == "fddb":  # a list has ellipses or rectangles, never both
        ellipses = any(face.ellipse for face in faces)
        return entry.holds & ~(Holds.BOXES if ellipses else Holds.ELLIPSES), 0
    if entry.name == "yolo":
        counts = Counter(len(face.landmarks.shape.points) for face in faces if face.landmarks)
        return entry.holds, max(counts, key=counts.__getitem__, default=0)
    return entry.holds, POINTS if entry.name == "cfp" else 0


def _fit(face: Face, holds: Holds, points: int, losses: Counter[str]) -> Face | None:
    if face.ignored and Holds.IGNORED not in holds:
        losses["Ignored faces cannot be marked as such, and were left out"] += 1
        return None
    if face.ellipse is None and face.landmarks is None and Holds.BOXES in holds:
        return face
    landmarks = face.landmarks if Holds.LANDMARKS in holds else None
    if landmarks and points and len(landmarks.shape.points) != points:
        landmarks = None
    ellipse = face.ellipse if Holds.ELLIPSES in holds else None
    box = face.box if Holds.BOXES in holds else None
    if Holds.BOXES in holds and not box and not ellipse and (face.ellipse or not landmarks):
        box = Mark(face.bounds, *face.marks[0][1:])
        noun = "Ellipses" if face.ellipse else "Sets of landmarks"
        losses[f"{noun} were written as the box around them"] += 1
        face = face._replace(ellipse=None) if face.ellipse else face._replace(landmarks=None)
    if not (box or ellipse or landmarks):
        wanted = "an ellipse" if Holds.ELLIPSES in holds else f"{points or ''} landmarks".strip()
        losses[f"Faces without {wanted} were left out"] += 1
        return None
    for noun, had, has in (
        ("Boxes", face.box, box),
        ("Ellipses", face.ellipse, ellipse),
        ("Sets of landmarks", face.landmarks, landmarks),
    ):
        if had and not has:
            losses[f"{noun} do not fit this format, and were left out"] += 1
    return face._replace(box=box, ellipse=ellipse, landmarks=landmarks)


def _count_details(pages: Sequence[Page], entry: Format, losses: Counter[str]) -> None:
    shapes = [face.landmarks.shape for face in faces_on(pages) if face.landmarks]
    if Holds.OCCLUDED not in entry.holds:
        losses["Points lost their mark as occluded"] += sum(len(s.occluded) for s in shapes)
    if Holds.POSE not in entry.holds and entry.name != "cfp":
        losses["Pose tags were left out"] += sum(f.pose is not None for f in faces_on(pages))
    if Holds.SCORES not in entry.holds:
        scored = (score(face.marks[0]) != 1 for face in faces_on(pages))
        losses["Confidence scores were left out"] += sum(scored)
    if entry.whole:
        boxes = (face.box.shape for face in faces_on(pages) if face.box)
        losses["Boxes were rounded to whole pixels"] += sum(box != whole(box) for box in boxes)
        losses["Sets of landmarks were rounded to whole pixels"] += sum(
            any(value % 1 != 0.5 for point in shape.points for value in point) for shape in shapes
        )


def _came_from_file(mark: Mark[Shape]) -> bool:
    """An imported shape that a person accepted is known by its few digits."""
    if mark.state is not State.ACCEPTED:
        return mark.state is State.IMPORTED
    shape = mark.shape
    values = chain.from_iterable(shape.points) if isinstance(shape, Landmarks) else shape[:4]
    return all(abs(value - round(value, 9)) < 1e-12 for value in values)


def tidy(face: Face) -> Face:
    """Round what was drawn or proposed to a thousandth of a pixel; what was imported stays."""
    for mark in face.marks:
        if _came_from_file(mark):
            continue
        shape = mark.shape
        if isinstance(shape, Landmarks):
            shape = shape._replace(
                points=tuple((round(x, 3), round(y, 3)) for x, y in shape.points)
            )
        elif isinstance(shape, Ellipse):
            shape = Ellipse._make(
                [*(round(value, 3) for value in shape[:4]), round(shape.angle, 6)]
            )
        else:
            shape = Box._make([round(value, 3) for value in shape])
        face = face.with_mark(Mark._make((shape, *mark[1:])))
    return face
