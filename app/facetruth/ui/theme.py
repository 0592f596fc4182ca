"""Colours. The window follows the system's light or dark theme unless the person picks one."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QGuiApplication, QPalette
from PySide6.QtWidgets import QApplication

from facetruth.workflows.overlay import STATE_COLOURS as _RGB

STATE_COLOURS = {state: QColor(*rgb) for state, rgb in _RGB.items()}
FAILED = QColor(235, 77, 75)
BACKDROP = QColor(24, 26, 30)
"""Behind pictures, in either theme."""

_Role = QPalette.ColorRole
_LIGHT_AND_DARK = {
    _Role.Window: ("#f2f3f5", "#282b31"),
    _Role.Base: ("#ffffff", "#1e2025"),
    _Role.AlternateBase: ("#e4e7eb", "#33373e"),
    _Role.Button: ("#f7f8fa", "#373b43"),
    _Role.Mid: ("#c5cad1", "#4a4f58"),
    _Role.ToolTipBase: ("#ffffff", "#373b43"),
    _Role.PlaceholderText: ("#646b76", "#9aa1ac"),
    _Role.Highlight: ("#2374d9", "#2f7fe0"),
    _Role.HighlightedText: ("#ffffff", "#ffffff"),
    _Role.Link: ("#1a63c0", "#6db2ff"),
}
_TEXT_ROLES = (_Role.Text, _Role.WindowText, _Role.ButtonText, _Role.ToolTipText)


def apply_theme(choice: str) -> None:
    """`choice` is System, Light or Dark."""
    system = QGuiApplication.styleHints().colorScheme() == Qt.ColorScheme.Dark
    dark = system if choice == "System" else choice == "Dark"
    palette = QPalette(*(QColor(_LIGHT_AND_DARK[r][dark]) for r in (_Role.Button, _Role.Window)))
    for role, colours in _LIGHT_AND_DARK.items():
        palette.setColor(role, QColor(colours[dark]))
    for role in _TEXT_ROLES:
        palette.setColor(role, QColor(("#1c1f24", "#e6e8eb")[dark]))
        palette.setColor(QPalette.ColorGroup.Disabled, role, QColor(("#a0a6af", "#6c727c")[dark]))
    QGuiApplication.setPalette(palette)
    for widget in QApplication.allWidgets():
        if sheet := widget.styleSheet():  # it holds on to the colours that it was first given
            widget.setStyleSheet(sheet)
