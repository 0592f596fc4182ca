"""A `Chart` on the screen."""

from PySide6.QtCore import QEvent, QPointF, Qt, Signal
from PySide6.QtGui import QColor, QMouseEvent, QPen
from PySide6.QtWidgets import QVBoxLayout, QWidget

import pyqtgraph  # isort: skip - after PySide6, so that it takes that binding

from facetruth.workflows.charts import Chart, LineStyle, as_text


def pen_of(style: LineStyle, width: float = 2) -> QPen:
    pen = QPen(QColor(style.colour), width)
    pen.setCapStyle(Qt.PenCapStyle.FlatCap)
    if style.dashes:
        pen.setDashPattern(list(style.dashes))
    return pen


class ChartView(QWidget):
    """`compact` leaves out the legend and the y label, where something beside it says both."""

    clicked = Signal(float, float)

    def __init__(self, compact: bool = False) -> None:
        super().__init__()
        self._compact = compact
        self.chart = Chart("", "", "", [])
        self.plot = pyqtgraph.PlotWidget(background=None, enableMenu=False)
        self.plot.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.plot.setMouseEnabled(False, False)
        self.plot.hideButtons()
        for side in ("bottom", "left"):  # or 0.08 would read 80
            self.plot.getAxis(side).enableAutoSIPrefix(False)
        self.plot.showGrid(True, True, 0.15)
        self.plot.viewport().installEventFilter(self)
        self._legend = None if compact else self.plot.addLegend(offset=(-10, -10))
        self._marker = pyqtgraph.ScatterPlotItem(size=9)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addWidget(self.plot)
        self.setMinimumHeight(110)

    def show_chart(self, chart: Chart) -> None:
        self.chart, ink = chart, self.palette().text().color()
        self.plot.clear()
        self.plot.setBackground(self.palette().window().color())
        for side, text in (
            ("bottom", chart.x_label),
            ("left", "" if self._compact else chart.y_label),
        ):
            axis = self.plot.getAxis(side)
            axis.setStyle(maxTickLevel=1, hideOverlappingLabels=False)
            axis.setPen(self.palette().placeholderText().color())
            axis.setTextPen(ink)
            axis.setLabel(as_text(text) or None, color=ink.name())
        if self._legend:
            self._legend.setLabelTextColor(ink)
        for curve, style in chart.styled():
            x, y = curve.points()
            pen = pen_of(style, 2 * self.devicePixelRatioF())
            pen.setCosmetic(True)  # its width is then in the screen's own pixels
            line = pyqtgraph.PlotCurveItem(
                x, y, pen=pen, name=as_text(curve.name), connect="finite", antialias=True
            )
            self.plot.addItem(line)
        self.plot.addItem(self._marker)
        self.mark(None)
        x_range, y_range = chart.ranges()
        self.plot.setRange(xRange=x_range, yRange=y_range, padding=0.03)

    def mark(self, point: tuple[float, float] | None) -> None:
        """Put a dot on the chart, or take it away."""
        self._marker.setData(pos=[point] if point else [], brush=self.palette().text().color())

    def place_of(self, x: float, y: float) -> QPointF:
        """Where a point of the chart is in the plot's viewport."""
        scene = self.plot.getViewBox().mapViewToScene(QPointF(x, y))
        return QPointF(self.plot.mapFromScene(scene))

    def eventFilter(self, watched: object, event: QEvent) -> bool:
        if isinstance(event, QMouseEvent) and event.type() == QEvent.Type.MouseButtonPress:
            box, place = self.plot.getViewBox(), self.plot.mapToScene(event.position().toPoint())
            if box.sceneBoundingRect().contains(place):
                point = box.mapSceneToView(place)
                self.clicked.emit(point.x(), point.y())
                return True
        return False

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.PaletteChange and self.chart.curves:
            self.show_chart(self.chart)
