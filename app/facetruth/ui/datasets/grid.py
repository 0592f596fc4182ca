"""A report's table as plain labels, without its empty columns."""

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
    filled = [n for n in range(wide) if any(row[n] is not None for row in table.rows)]
    for line, values in enumerate([table.header, *table.rows[:most_rows]]):
        for place, column in enumerate(filled):
            text = cell_text(values[column], digits)
            cell = label(text, muted=not line, wrap=len(text) > _LONG)
            side = Qt.AlignmentFlag.AlignRight if numeric[column] else Qt.AlignmentFlag.AlignLeft
            cell.setAlignment(side | Qt.AlignmentFlag.AlignTop)
            grid.addWidget(cell, line, place)
            wide = place if cell.wordWrap() else wide
    grid.setColumnStretch(wide, 1)
    return cells
