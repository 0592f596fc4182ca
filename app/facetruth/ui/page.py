"""A page that takes the picture's place and is worked with single keys."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QSizePolicy, QVBoxLayout, QWidget

from facetruth.files import printable
from facetruth.ui.widgets import button, label, row

if TYPE_CHECKING:
    from facetruth.ui.window import Window


class Page(QWidget):
    """`tools` stand beside the heading."""

    def __init__(self, window: Window, *tools: QWidget) -> None:
        super().__init__(focusPolicy=Qt.FocusPolicy.StrongFocus)
        self.main = window
        self.keys: dict[int, Callable[[], object]] = {}
        self.heading, self.remark = label(bold=True, wrap=True), label(muted=True, wrap=True)
        font = self.heading.font()
        font.setPointSizeF(font.pointSizeF() * 1.3)
        self.heading.setFont(font)
        self.heading.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Preferred)
        self.body = QVBoxLayout(self)
        self.body.addWidget(row(self.heading, *tools, button("Back (Esc)", window.show_picture)))
        self.body.addWidget(self.remark)

    def tell(self, heading: str, remark: str = "") -> None:
        self.heading.setText(printable(heading))
        self.remark.setText(printable(remark))
        self.remark.setVisible(bool(remark))

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """A key held down decides nothing more, since nobody would have looked."""
        plain = not event.modifiers() & Qt.KeyboardModifier.ControlModifier
        if event.key() == Qt.Key.Key_Escape:  # its menu item is off while nothing is open
            self.main.show_picture()
        elif (run := self.keys.get(event.key())) is None or not plain:
            super().keyPressEvent(event)
        elif not event.isAutoRepeat():
            run()


class ProjectPage(Page):
    """It lasts as long as the project that was open when it was made."""

    def __init__(self, window: Window, *tools: QWidget) -> None:
        super().__init__(window, *tools)
        self.session, self.project = window.session, window.session.project
        self.session.closed.connect(self.deleteLater)

    @property
    def alive(self) -> bool:
        return self.session.is_open and self.session.project is self.project
