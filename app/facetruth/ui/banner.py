"""Messages above the picture. They never block the work, and stay until dismissed."""

from collections.abc import Callable, Mapping

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame, QHBoxLayout, QVBoxLayout, QWidget

from facetruth.ui.widgets import button, label

_MOST = 3


class Banner(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self._layout = QVBoxLayout(self)
        self._layout.setContentsMargins(0, 0, 0, 0)
        self._layout.setSpacing(1)
        self.messages: dict[str, QFrame] = {}
        self._latest: dict[str, str] = {}
        self.hide()

    def add(
        self,
        text: str,
        choices: Mapping[str, Callable[[], object]] | None = None,
        error: bool = False,
        topic: str = "",
    ) -> None:
        """It takes the place of the last message on the same `topic`."""
        if topic:
            self.remove(self._latest.get(topic, ""))
            self._latest[topic] = text
        if text in self.messages:
            return
        if len(self.messages) == _MOST:
            self.remove(next(iter(self.messages)))
        frame = self.messages[text] = QFrame()
        frame.setObjectName("message")
        rgb = "235, 77, 75" if error else "64, 170, 255"
        frame.setStyleSheet(f"#message {{ background: rgba({rgb}, 55); }}")
        line = QHBoxLayout(frame)
        line.setContentsMargins(10, 4, 6, 4)
        words = label(text, wrap=True)
        words.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        words.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        line.addWidget(words, 1)
        for title, run in (choices or {"Dismiss": lambda: None}).items():
            choice = button(title, lambda: self.remove(text))
            choice.clicked.connect(lambda _=False, run=run: run())
            line.addWidget(choice)
        self._layout.addWidget(frame)
        self.show()

    def remove(self, text: str) -> None:
        if frame := self.messages.pop(text, None):
            frame.hide()
            frame.deleteLater()
        self.setVisible(bool(self.messages))

    def clear(self) -> None:
        for text in list(self.messages):
            self.remove(text)
