"""A report's tables and charts, in the window."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from PySide6.QtWidgets import QFrame, QScrollArea, QWidget

from facetruth.ui.datasets.grid import table_grid
from facetruth.ui.evaluation.plot import ChartView
from facetruth.ui.exchange.written import ask_for_report
from facetruth.ui.page import ProjectPage
from facetruth.ui.widgets import button, column, label
from facetruth.workflows.charts import Chart
from facetruth.workflows.report import Part, Table, write_report

if TYPE_CHECKING:
    from facetruth.ui.window import Window

_MOST_ROWS = 200


def _table(table: Table) -> QWidget:
    more = f" (the first {_MOST_ROWS}; the web page has all)" * (len(table.rows) > _MOST_ROWS)
    return column(label(table.title + more, bold=True), table_grid(table, most_rows=_MOST_ROWS))


def _chart(chart: Chart) -> QWidget:
    view = ChartView()
    view.show_chart(chart)
    view.setFixedHeight(240)
    view.setMaximumWidth(720)
    return column(label(chart.title, bold=True), view)


class ReportPage(ProjectPage):
    def __init__(self, window: Window) -> None:
        super().__init__(window, button("Save as a web page…", self._save))
        self._name = ""
        self.parts: Sequence[Part] = ()
        self._area = QScrollArea(widgetResizable=True)
        self._area.setFrameShape(QFrame.Shape.NoFrame)
        self.setFocusProxy(self._area)
        self.body.addWidget(self._area, 1)

    def show_report(self, name: str, title: str, remark: str, parts: Sequence[Part]) -> None:
        """Its folder, if it is saved, is called after the media and `name`."""
        self.parts, self._name = parts, f"{self.project.media.path.stem.replace('.', '-')}-{name}"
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

    def _save(self) -> None:
        title, parts = self.heading.text(), self.parts
        about = self.project.folder.with_name(self._name)
        ask_for_report(self.main, about, lambda out, _: write_report(out, title, parts))
