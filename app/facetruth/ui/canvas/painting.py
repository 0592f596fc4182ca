"""Painting pictures and shapes. Sizes are in screen units, so they hold at any zoom and scaling."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from typing import TYPE_CHECKING

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPen, QPolygonF

from facetruth.labels import Box, Landmarks, Mark, Shape, State
from facetruth.labels.schemes import scheme_of
from facetruth.ui.canvas.viewport import Viewport
from facetruth.ui.theme import STATE_COLOURS
from facetruth.workflows.overlay import outlines

if TYPE_CHECKING:
    from facetruth.ui.loader import Picture

SHADE = QColor(0, 0, 0, 130)
CROWD = 20
"""Among more shapes, those that are not chosen get a hairline, which is many times as quick."""
_BLOCKY_FROM = 12


def paint_picture(painter: QPainter, view: Viewport, picture: Picture) -> None:
    image = picture.image
    target = view.rect(Box(0, 0, image.width(), image.height()))
    if (
        picture.reduced
        and target.width() * painter.device().devicePixelRatioF() < picture.reduced.width()
    ):
        image = picture.reduced
    painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform, view.scale < _BLOCKY_FROM)
    painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)
    painter.drawImage(target, image)
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)


def paint_shape(
    painter: QPainter, view: Viewport, shape: Shape, pen: QPen, only: Collection[int] | None = None
) -> None:
    """An outline on a dark edge, so that it shows on any picture. `only` picks among landmarks.

    A pen of width 0 gives plain hairlines.
    """
    if isinstance(shape, Landmarks):
        _paint_landmarks(painter, view, shape, pen, only)
        return
    painter.setBrush(Qt.BrushStyle.NoBrush)
    for stroke in (QPen(SHADE, pen.widthF() + 2), pen) if pen.widthF() else (pen,):
        painter.setPen(stroke)
        if isinstance(shape, Box):
            painter.drawRect(view.rect(shape))
        else:
            painter.drawPolyline(QPolygonF(list(map(view.to_screen, outlines(shape)[0]))))


def _paint_landmarks(
    painter: QPainter, view: Viewport, shape: Landmarks, pen: QPen, only: Collection[int] | None
) -> None:
    places, colour = list(map(view.to_screen, shape.points)), pen.color()
    faint = QColor(colour.red(), colour.green(), colour.blue(), 190)
    painter.setPen(QPen(faint, 1, pen.style()) if pen.widthF() else pen)
    for part in scheme_of(shape).contours(shape.points):
        points = [n for n in (*part.points, *part.points[: part.closed]) if not only or n in only]
        painter.drawPolyline(QPolygonF([places[n] for n in points]))
    if not pen.widthF():
        painter.setPen(QPen(colour, 1.5))
        painter.drawPoints(QPolygonF([places[n] for n in only] if only else places))
        return
    radius = min(2.4, max(1.0, shape.bounds.height * view.scale / 110))
    for n in only or range(len(places)):
        occluded, pinned = n in shape.occluded, n in shape.pinned
        painter.setPen(QPen(QColor(255, 110, 110), 1.3) if occluded else QPen(SHADE, 0.8))
        painter.setBrush(
            Qt.GlobalColor.transparent if occluded else QColor("white") if pinned else colour
        )
        size = radius + (1 if pinned or occluded else 0)
        painter.drawEllipse(places[n], size, size)


def mark_pen(mark: Mark[Shape], selected: bool = False) -> QPen:
    """A guess is dashed, so that it can be told without colour."""
    style = Qt.PenStyle.DashLine if mark.state is State.GUESSED else Qt.PenStyle.SolidLine
    return QPen(STATE_COLOURS[mark.state], 2 if selected else 1.4, style)


def paint_handles(painter: QPainter, places: Iterable[QPointF], radius: float = 3.5) -> None:
    painter.setPen(QPen(QColor(20, 20, 20), 1))
    painter.setBrush(QColor("white"))
    for place in places:
        painter.drawRect(QRectF(place.x() - radius, place.y() - radius, 2 * radius, 2 * radius))


def paint_tag(
    painter: QPainter, corner: QPointF, text: str, colour: QColor, pad: float = 0
) -> QRectF:
    """Text on a plate whose bottom-left corner is given."""
    metrics = painter.fontMetrics()
    width, height = metrics.horizontalAdvance(text) + 8 + 2 * pad, metrics.height() + 1 + pad
    plate = QRectF(corner.x(), corner.y() - height, width, height)
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(colour)
    painter.drawRoundedRect(plate, 3, 3)
    painter.setPen(QColor(16, 18, 22) if colour.lightness() > 100 else QColor(235, 235, 235))
    painter.drawText(plate, Qt.AlignmentFlag.AlignCenter, text)
    return plate
