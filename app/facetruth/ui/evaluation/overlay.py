"""Painting results over the picture."""

from collections.abc import Sequence

from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QColor, QPainter, QPen, QPolygonF

from facetruth.files import printable
from facetruth.labels import Box, Landmarks, Shape
from facetruth.ui.canvas import painting
from facetruth.ui.canvas.viewport import Viewport
from facetruth.ui.evaluation.pens import pen_of
from facetruth.workflows.charts import ERROR_LINE, LineStyle
from facetruth.workflows.overlay import outlines
from facetruth.workflows.scores.evaluation import Drawing

_MOST_NAMED = 3


def paint_result(
    painter: QPainter, view: Viewport, drawing: Drawing, style: LineStyle, name: str | None
) -> None:
    """The chosen result has a `name`. It is bolder, and shows what is wrong with it."""
    width = 2.5 if name else 1.5 if len(drawing.shapes) <= painting.CROWD else 1
    _paint_dashed(painter, view, drawing.shapes, style, width)
    if name is None:
        return
    painter.setPen(pen_of(ERROR_LINE, 1.5))
    for start, end in drawing.lines:
        painter.drawLine(view.to_screen(start), view.to_screen(end))
    tags = [(shape, word, ERROR_LINE) for shape, word in drawing.wrong]
    if not tags and len(drawing.shapes) <= _MOST_NAMED:
        tags = [(shape, printable(name), style) for shape in drawing.shapes]
    below = QPointF(0, painter.fontMetrics().height() + 4)
    for shape, text, look in tags:
        corner = view.rect(shape.bounds).bottomLeft() + below
        painting.paint_tag(painter, corner, text, QColor(look.colour))


def _paint_dashed(
    painter: QPainter, view: Viewport, shapes: Sequence[Shape], style: LineStyle, width: float
) -> None:
    """The dark edge is dashed too: a solid one would fill the gaps that tell results apart."""
    pen = pen_of(style, width)
    boxes, rounds = [], []
    for shape in shapes:
        if isinstance(shape, Landmarks):
            painting.paint_shape(painter, view, shape, pen)
        elif isinstance(shape, Box):
            boxes.append(view.rect(shape))
        else:
            rounds.append(QPolygonF(list(map(view.to_screen, outlines(shape)[0]))))
    edge = QPen(pen)
    edge.setColor(painting.SHADE)
    edge.setWidthF(width + 1.5)
    edge.setDashPattern([length * width / edge.widthF() for length in style.dashes])
    painter.setBrush(Qt.BrushStyle.NoBrush)
    for stroke in (edge, pen) if width > 1 else (pen,):
        painter.setPen(stroke)
        painter.drawRects(boxes)  # in one call, as each call may wait for another thread
        for outline in rounds:
            painter.drawPolyline(outline)
