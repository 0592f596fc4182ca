"""Painting all that the canvas shows of a frame."""

from collections.abc import Collection, Iterator
from dataclasses import replace
from typing import TYPE_CHECKING

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPen

from facetruth.files import printable
from facetruth.labels import Box, Ellipse, Face, Kind, Landmarks, Point, Shape, State, handles
from facetruth.labels.schemes import scheme_of
from facetruth.ui.canvas import painting
from facetruth.ui.canvas.grips import turn_handle
from facetruth.ui.canvas.viewport import Viewport
from facetruth.ui.session import Session
from facetruth.ui.theme import BACKDROP, FAILED, STATE_COLOURS

if TYPE_CHECKING:
    from facetruth.project import Frame

REACH = 8.0
"""How near the pointer must be to take hold of something, in screen units."""
PLATE = QColor(20, 22, 26, 205)
_MAGNIFIER, _MAGNIFICATION = 190, 3


def shown_points(shape: Shape, view_name: str) -> Collection[int] | None:
    return scheme_of(shape).views.get(view_name) if isinstance(shape, Landmarks) else None


def paint_face(
    painter: QPainter,
    view: Viewport,
    face: Face,
    kind: Kind,
    selected: bool,
    view_name: str,
    truth_colour: QColor | None = None,
    in_crowd: bool = False,
) -> None:
    """The shape being edited in full, and the face's other shapes faintly."""
    main = face.mark(kind)
    for mark in face.marks:
        painter.setOpacity(1 if mark is main else 0.25 if main else 0.6)
        pen = painting.mark_pen(mark, selected and mark is main)
        if truth_colour and mark.state is not State.GUESSED:
            pen.setColor(truth_colour)
        if in_crowd and not selected and not isinstance(mark.shape, Box):
            pen.setWidth(0)
        painting.paint_shape(painter, view, mark.shape, pen, shown_points(mark.shape, view_name))
    painter.setOpacity(1)
    mark = main or face.marks[0]
    shape, rect = mark.shape, view.rect(mark.shape.bounds)
    notes = [
        str(face.track),
        "guess" * (mark.state is State.GUESSED),
        "ignored" * face.ignored,
        f"under {handles.SMALL_FACE} px" * (kind is Kind.ELLIPSE and handles.is_small(shape)),
    ]
    corner = QPointF(rect.left() - 1, max(rect.top() - 5, 16))
    colour = (mark.state is not State.GUESSED and truth_colour) or STATE_COLOURS[mark.state]
    painting.paint_tag(painter, corner, " · ".join(filter(None, notes)), colour)
    if selected and main and isinstance(shape, Box):
        size = 3.5 if min(rect.width(), rect.height()) > 40 else 2
        painting.paint_handles(painter, map(view.to_screen, handles.box_handles(shape)), size)
    elif selected and main and isinstance(shape, Ellipse):
        end, knob = map(view.to_screen, turn_handle(shape, REACH / view.scale))
        painter.setPen(QPen(QColor("white"), 1))
        painter.drawLine(end, knob)
        painting.paint_handles(painter, map(view.to_screen, handles.ellipse_handles(shape)))
        painter.drawEllipse(knob, 4.5, 4.5)


def paint_point_name(painter: QPainter, view: Viewport, shape: Landmarks, point: int) -> None:
    place, part = view.to_screen(shape.points[point]), scheme_of(shape).part_of(point)
    painter.setPen(QPen(QColor("white"), 1.2))
    painter.setBrush(Qt.BrushStyle.NoBrush)
    painter.drawEllipse(place, 6, 6)
    words = [str(point + 1), part.name if part else "", "(occluded)" * (point in shape.occluded)]
    painting.paint_tag(painter, place + QPointF(10, -10), " ".join(filter(None, words)), PLATE)


def paint_magnifier(
    painter: QPainter, view: Viewport, session: Session, shape: Shape, at: Point
) -> None:
    """In the top corner that is further from the pointer."""
    assert session.picture
    right = view.to_screen(at).x() < view.size[0] - 2 * _MAGNIFIER
    left = view.size[0] - _MAGNIFIER - 10 if right else 10
    rect = QRectF(left, 10, _MAGNIFIER, _MAGNIFIER)
    closer = replace(view, scale=view.scale * _MAGNIFICATION, centre=at)
    closer = closer.panned(rect.center() - QPointF(*view.size) / 2)
    painter.save()
    painter.setClipRect(rect)
    painter.fillRect(rect, BACKDROP)
    painting.paint_picture(painter, closer, session.picture)
    painting.paint_shape(painter, closer, shape, QPen(STATE_COLOURS[State.DRAWN]))
    painter.setPen(QPen(QColor("white"), 1))
    for dx, dy in ((1, 0), (-1, 0), (0, 1), (0, -1)):
        painter.drawLine(rect.center() + QPointF(dx, dy) * 6, rect.center() + QPointF(dx, dy) * 16)
    painter.setBrush(Qt.BrushStyle.NoBrush)
    painter.drawRect(rect)
    painter.restore()


def standing(session: Session) -> list[tuple[str, QColor]]:
    """Why this frame needs a person, or what they said of it."""
    frame, picture = session.frame, session.picture
    assert frame and picture
    notes = []
    if picture.fault:
        notes.append((picture.fault, FAILED))
    elif frame.aside:
        notes.append(("Set aside: left out of the ground truth", PLATE))
    elif frame.needs_person:
        notes += [(text, STATE_COLOURS[State.GUESSED]) for text in _doubts(frame)]
    if frame.hidden:
        tracks = ", ".join(f"#{track}" for track in frame.hidden[:8])
        notes.append((f"Not visible: {tracks}. O or a drawn shape ends that", PLATE))
    elif frame.empty:
        notes.append(("Accepted as having no face", PLATE))
    return notes


def _doubts(frame: "Frame") -> Iterator[str]:
    """The worst doubt, and the guesses on other faces that Enter would take in along with it."""
    about = frame.most_doubtful() if len(frame.faces) > 1 else None
    text = f"Face {about}: {frame.reason}" if about else frame.reason
    yield text[:1].upper() + text[1:]
    others = [
        str(face.track)
        for face in frame.faces
        if face.track != about and any(mark.state is State.GUESSED for mark in face.marks)
    ]
    if about and others:
        listed = ", ".join(others[:8]) + " and more" * (len(others) > 8)
        which = "guess on face" if len(others) == 1 else "guesses on faces"
        yield f"Enter also accepts the {which} {listed}"


def paint_notes(painter: QPainter, notes: list[tuple[str, QColor]]) -> None:
    bottom = painter.window().height() - 10.0  # faces are seldom down here
    for text, colour in notes:
        plate = painting.paint_tag(painter, QPointF(10, bottom), printable(text), colour, pad=6)
        bottom = plate.top() - 3
