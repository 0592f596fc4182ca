"""A report's table as plain labels."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QGridLayout, QWidget

from facetruth.ui.widgets import label
from facetruth.workflows.report import Table, cell_text, numeric_columns

_LONG = 60


def table_grid(table: Table, digits: int = 4, most_rows: int | None = None) -> QWidget:
    cells = QWidget()
    grid = QGridLayout(cells)
    grid.setContentsMargins(0, 0, 0, 14)
    grid.setHorizontalSpacing(20)
    numeric, wide = numeric_columns(table), len(table.header)
    for line, values in enumerate([table.header, *table.rows[:most_rows]]):
        for place, text in enumerate(cell_text(value, digits) for value in values):
            cell = label(text, muted=not line, wrap=len(text) > _LONG)
            side = Qt.AlignmentFlag.AlignRight if numeric[place] else Qt.AlignmentFlag.AlignLeft
            cell.setAlignment(side | Qt.AlignmentFlag.AlignTop)
            grid.addWidget(cell, line, place)
            wide = place if cell.wordWrap() else wide
    grid.setColumnStretch(wide, 1)
    return cells
