"""A report's tables and charts, in the window."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtWidgets import QFileDialog, QFrame, QScrollArea, QWidget

from facetruth.ui.datasets.grid import table_grid
from facetruth.ui.datasets.page import Page
from facetruth.ui.exchange.written import announce
from facetruth.ui.widgets import button, column, label, row
from facetruth.workflows.charts import Chart
from facetruth.workflows.fresh import unused
from facetruth.workflows.report import Part, Table, write_report

if TYPE_CHECKING:
    from facetruth.ui.window import Window

_MOST_ROWS = 200


def _table(table: Table) -> QWidget:
    more = f" (the first {_MOST_ROWS}; the web page has all)" * (len(table.rows) > _MOST_ROWS)
    return column(label(table.title + more, bold=True), table_grid(table, most_rows=_MOST_ROWS))


def _chart(chart: Chart) -> QWidget:
    from facetruth.ui.evaluation.plot import ChartView

    view = ChartView()
    view.show_chart(chart)
    view.setFixedHeight(240)
    view.setMaximumWidth(720)
    return column(label(chart.title, bold=True), view)


class ReportPage(Page):
    def __init__(self, window: Window) -> None:
        super().__init__(window)
        self.parts: Sequence[Part] = ()
        self._area = QScrollArea(widgetResizable=True)
        self._area.setFrameShape(QFrame.Shape.NoFrame)
        self.setFocusProxy(self._area)
        self.body.addWidget(self._area, 1)
        self.body.addWidget(row(button("Save as a web page…", self._ask_where), None))

    def show_report(self, title: str, remark: str, parts: Sequence[Part]) -> None:
        self.parts = parts
        self.tell(title, remark)
        widgets: list[QWidget] = []
        for part in parts:
            if isinstance(part, str):
                widgets.append(label(part, wrap=True))
            elif isinstance(part, Chart):
                widgets.append(_chart(part))
            elif isinstance(part, Table) and part.on_page:
                widgets.append(_table(part))
        self._area.setWidget(column(*widgets, None, margin=4))
        self.main.show_page(self)

    def _ask_where(self) -> None:
        start = str(self.project.folder.parent)
        if parent := QFileDialog.getExistingDirectory(self, "Make the report's folder in", start):
            out, title = unused(Path(parent), "data-set-report"), self.heading.text()
            if page := self.session.attempt(lambda: write_report(out, title, self.parts)):
                announce(self.main, page)
