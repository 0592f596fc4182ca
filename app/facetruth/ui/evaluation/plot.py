"""A `Chart` on the screen."""

from PySide6.QtCore import QEvent, Qt, Signal
from PySide6.QtGui import QMouseEvent, QPalette
from PySide6.QtWidgets import QVBoxLayout, QWidget

import pyqtgraph  # isort: skip - after PySide6, so that it takes that binding

from facetruth.ui.evaluation.pens import pen_of
from facetruth.workflows.charts import Chart, as_text


class ChartView(QWidget):
    """`compact` leaves out the legend and the axes' labels, where something beside it says them."""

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
        self.setMinimumHeight(70)
        self._lines: list[pyqtgraph.PlotCurveItem] = []
        self._look: object = None

    def show_chart(self, chart: Chart) -> None:
        self.chart = chart
        names = [(curve.name, style) for curve, style in chart.styled()]
        look = (
            chart.x_label,
            chart.y_label,
            names,
            QPalette(self.palette()),
            self.devicePixelRatioF(),
        )
        if look != self._look:
            self._look = look
            self._lay_out()
        for line, curve in zip(self._lines, chart.curves, strict=True):
            line.setData(*chart.drawn(curve), connect="finite")
        self.mark(None)
        x_range, y_range = chart.ranges()
        self.plot.setRange(xRange=x_range, yRange=y_range, padding=0.03)

    def _lay_out(self) -> None:
        chart, ink = self.chart, self.palette().text().color()
        self.plot.clear()
        self.plot.setBackground(self.palette().window().color())
        for side, text in (("bottom", chart.x_label), ("left", chart.y_label)):
            axis = self.plot.getAxis(side)
            axis.setStyle(maxTickLevel=1, hideOverlappingLabels=False)
            axis.setPen(self.palette().placeholderText().color())
            axis.setTextPen(ink)
            axis.setLabel(None if self._compact else as_text(text), color=ink.name())
        if self._legend:
            self._legend.setLabelTextColor(ink)
        self._lines = []
        for curve, style in chart.styled():
            pen = pen_of(style, 2 * self.devicePixelRatioF())
            pen.setCosmetic(True)  # its width is then in the screen's own pixels
            line = pyqtgraph.PlotCurveItem(pen=pen, name=as_text(curve.name), antialias=True)
            self._lines.append(line)
            self.plot.addItem(line)
        self.plot.addItem(self._marker)

    def mark(self, point: tuple[float, float] | None) -> None:
        """Put a dot on the chart, or take it away."""
        self._marker.setData(pos=[point] if point else [], brush=self.palette().text().color())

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
