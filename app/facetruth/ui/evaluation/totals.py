"""Tables of scores on the screen."""

from collections.abc import Sequence
from functools import cache

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QIcon, QPainter, QPixmap
from PySide6.QtWidgets import QFrame, QHeaderView, QTableWidget, QTableWidgetItem

from facetruth.files import printable
from facetruth.ui.evaluation.pens import pen_of
from facetruth.workflows.charts import LineStyle
from facetruth.workflows.report import Table, cell_text, numeric_columns

_SWATCH = QSize(30, 12)


@cache
def swatch(style: LineStyle) -> QIcon:
    pixmap = QPixmap(_SWATCH * 2)
    pixmap.fill(Qt.GlobalColor.transparent)
    with QPainter(pixmap) as painter:
        painter.setPen(pen_of(style, 4))
        painter.drawLine(0, _SWATCH.height(), 2 * _SWATCH.width(), _SWATCH.height())
    icon = QIcon(pixmap)
    icon.addPixmap(pixmap, QIcon.Mode.Selected)
    return icon


class ScoreTable(QTableWidget):
    """Read-only, and it never takes the keyboard from the picture."""

    def __init__(self) -> None:
        super().__init__()
        self.setEditTriggers(QTableWidget.EditTrigger.NoEditTriggers)
        self.setSelectionBehavior(QTableWidget.SelectionBehavior.SelectRows)
        self.setSelectionMode(QTableWidget.SelectionMode.SingleSelection)
        self.setHorizontalScrollMode(QTableWidget.ScrollMode.ScrollPerPixel)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setIconSize(_SWATCH)
        self.setShowGrid(False)
        self.setWordWrap(False)
        self.setStyleSheet(
            "QTableView { selection-background-color: rgba(70, 140, 255, 70); "
            "selection-color: palette(text) }"
        )
        self.verticalHeader().hide()
        self.verticalHeader().setMinimumSectionSize(10)
        self.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 5)
        self.horizontalHeader().setHighlightSections(False)
        self.horizontalHeader().setMaximumSectionSize(420)
        self.horizontalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Fixed)

    def show_table(
        self, table: Table, icons: Sequence[QIcon] = (), tips: Sequence[str] = ()
    ) -> None:
        """`icons` go with the rows, and `tips` with the headings."""
        self.setRowCount(len(table.rows))
        self.setColumnCount(len(table.header))
        self.setHorizontalHeaderLabels([printable(title) for title in table.header])
        for column, tip in enumerate(tips):
            if heading := self.horizontalHeaderItem(column):
                heading.setToolTip(tip)
        numeric = numeric_columns(table)
        for number, cells in enumerate(table.rows):
            for column, cell in enumerate(cells):
                item = QTableWidgetItem(printable(cell_text(cell, 3)))
                side = (
                    Qt.AlignmentFlag.AlignRight if numeric[column] else Qt.AlignmentFlag.AlignLeft
                )
                item.setTextAlignment(side | Qt.AlignmentFlag.AlignVCenter)
                if icons and not column:
                    item.setIcon(icons[number])
                self.setItem(number, column, item)
        self.resizeColumnsToContents()

    def height_for(self, rows: int) -> int:
        header = self.horizontalHeader()
        bar = self.horizontalScrollBar().sizeHint().height() * (header.length() > self.width())
        above = max(header.sizeHint().height(), header.height()) + 2
        return above + rows * self.verticalHeader().defaultSectionSize() + bar
