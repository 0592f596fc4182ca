"""What shows when nothing is open."""

from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QHBoxLayout, QWidget

from facetruth.ui.library import Library
from facetruth.ui.panels.rows import RowList, RowLook
from facetruth.ui.widgets import button, column, label, row


class Welcome(QWidget):
    def __init__(self, library: Library) -> None:
        super().__init__()
        self._library = library
        self._entries: list[tuple[Path, Path]] = []
        title = label("Facetruth", bold=True)
        font = title.font()
        font.setPointSizeF(2.4 * font.pointSizeF())
        title.setFont(font)
        about = label("Drop a video, an image or a folder here to start.", muted=True)
        buttons = [
            button("Open a video or image…", library.choose_file),
            button("Open a folder…", library.choose_folder),
            button("Try the demo", library.open_demo),
        ]
        for choice in buttons:
            choice.setMinimumSize(170, 38)
            choice.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self._heading = label("Recent", bold=True)
        self._heading.setContentsMargins(0, 18, 0, 0)
        self.recent = RowList(self._look)
        self.recent.viewport().setCursor(Qt.CursorShape.PointingHandCursor)
        self.recent.clicked.connect(lambda number: library.open(*self._entries[number]))
        about.setContentsMargins(0, 0, 0, 14)
        middle = column(None, title, about, row(*buttons), self._heading, self.recent, None)
        QHBoxLayout(self).addWidget(row(None, middle, None))
        library.recent_changed.connect(self._show_recent)
        self._show_recent()

    def _look(self, number: int) -> RowLook:
        media = self._entries[number][0]
        return RowLook(media.name, str(media.parent))

    def _show_recent(self) -> None:
        self._entries = self._library.recent
        self.recent.setMaximumHeight(max(len(self._entries), 1) * self.recent.row_height)
        self.recent.show_rows(len(self._entries))
        for widget in (self._heading, self.recent):
            widget.setVisible(bool(self._entries))
