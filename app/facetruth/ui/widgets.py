"""Small widgets that several panels use. They show every text as plain text."""

from collections.abc import Callable

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction, QPalette
from PySide6.QtWidgets import (
    QBoxLayout,
    QHBoxLayout,
    QLabel,
    QMessageBox,
    QPushButton,
    QToolButton,
    QVBoxLayout,
    QWidget,
)

from facetruth.files import printable


def label(text: str = "", *, muted: bool = False, bold: bool = False, wrap: bool = False) -> QLabel:
    made = QLabel(printable(text), textFormat=Qt.TextFormat.PlainText, wordWrap=wrap)
    if muted:
        made.setForegroundRole(QPalette.ColorRole.PlaceholderText)
    if bold:
        font = made.font()
        font.setBold(True)
        made.setFont(font)
    return made


def button(text: str, run: Callable[[], object]) -> QPushButton:
    """It never takes the keyboard from the picture."""
    made = QPushButton(text.replace("&", "&&"))
    made.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    made.clicked.connect(lambda: run())
    return made


def action_button(action: QAction, text: str = "") -> QToolButton:
    action.setIconText(text)
    made = QToolButton(autoRaise=True)
    made.setDefaultAction(action)
    made.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    return made


def _filled(layout: QBoxLayout, parts: tuple[QWidget | None, ...], margin: int) -> QWidget:
    holder = QWidget()
    holder.setLayout(layout)
    layout.setContentsMargins(margin, margin, margin, margin)
    layout.setSpacing(6)
    for part in parts:
        if part is None:
            layout.addStretch()
        else:
            layout.addWidget(part)
    return holder


def row(*parts: QWidget | None, margin: int = 0) -> QWidget:
    """Side by side; None is a gap that stretches."""
    return _filled(QHBoxLayout(), parts, margin)


def column(*parts: QWidget | None, margin: int = 0) -> QWidget:
    return _filled(QVBoxLayout(), parts, margin)


def confirm(parent: QWidget, question: str, yes: str, then: Callable[[], object]) -> None:
    """Ask before something that undo cannot take back."""
    box = QMessageBox(QMessageBox.Icon.Question, "Facetruth", printable(question), parent=parent)
    box.setTextFormat(Qt.TextFormat.PlainText)
    box.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    box.addButton(yes, QMessageBox.ButtonRole.AcceptRole).clicked.connect(lambda: then())
    box.setDefaultButton(box.addButton(QMessageBox.StandardButton.Cancel))
    box.open()
