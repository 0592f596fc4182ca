"""Asking where a report goes, and telling the person that a file was written."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import QUrl
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import QFileDialog

from facetruth.tasks import Progress
from facetruth.ui.window import Window
from facetruth.workflows.report import report_folder


def ask_for_report(window: Window, about: Path, write: Callable[[Path, Progress], Path]) -> None:
    """It is named after `about`, and offered beside it. `write` gives the page that it made."""
    if name := QFileDialog.getExistingDirectory(window, "Put the report in", str(about.parent)):
        window.session.jobs.start(
            "Writing the report",
            lambda progress: write(report_folder(Path(name), about.stem), progress),
            lambda page: announce(window, page),
        )


def announce(window: Window, path: Path) -> None:
    url = QUrl.fromLocalFile(str(path.absolute()))
    choices = {"Open": lambda: QDesktopServices.openUrl(url), "Dismiss": lambda: None}
    window.notify(f"Wrote {path}", choices, topic="export")
