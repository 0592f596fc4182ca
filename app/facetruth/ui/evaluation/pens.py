"""A `LineStyle` as Qt draws it."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QPen

from facetruth.workflows.charts import LineStyle

_MOST_IN_BOLD = 1000


def pen_of(style: LineStyle, width: float = 2) -> QPen:
    pen = QPen(QColor(style.colour), width)
    pen.setCapStyle(Qt.PenCapStyle.FlatCap)
    if style.dashes:
        pen.setDashPattern(list(style.dashes))
    return pen


def timeline_pen(style: LineStyle, chosen: bool, frames: int) -> QPen:
    """Qt takes up to 60 ms for a long and jagged curve, but under 1 ms if it is one pixel wide."""
    if frames <= _MOST_IN_BOLD:
        return pen_of(style, 2 if chosen else 1)
    pen = pen_of(LineStyle(style.colour) if chosen else style, 1)
    pen.setCosmetic(True)
    return pen
