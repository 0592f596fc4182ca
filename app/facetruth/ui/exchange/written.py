"""Telling the person that a file was written."""

from pathlib import Path

from PySide6.QtCore import QUrl
from PySide6.QtGui import QDesktopServices

from facetruth.ui.window import Window


def announce(window: Window, path: Path) -> None:
    url = QUrl.fromLocalFile(str(path.absolute()))
    choices = {"Open": lambda: QDesktopServices.openUrl(url), "Dismiss": lambda: None}
    window.notify(f"Wrote {path}", choices)
