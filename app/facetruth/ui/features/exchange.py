"""Import and export, and the offer to take in text outputs that were edited elsewhere."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, Qt, QTimer
from PySide6.QtGui import QGuiApplication

from facetruth.ui.actions import Action

if TYPE_CHECKING:
    from facetruth.ui.window import Window


class _EditedOutputs(QObject):
    def __init__(self, window: Window) -> None:
        super().__init__(window)
        self._window, self._session = window, window.session
        self._offer = ""
        timer = QTimer(window, interval=500)
        timer.timeout.connect(self._look)
        self._session.opened.connect(timer.start)
        self._session.closed.connect(timer.stop)
        app = QGuiApplication.instance()
        assert isinstance(app, QGuiApplication)
        app.applicationStateChanged.connect(self._on_return)

    def _on_return(self, state: Qt.ApplicationState) -> None:
        """Saving is what notices an edit, and the person may be back from an editor."""
        active = state is Qt.ApplicationState.ApplicationActive
        if active and self._session.is_open and (autosave := self._session.project.autosave):
            autosave.request()

    def _look(self) -> None:
        jobs = self._session.jobs
        if self._offer in self._window.banner.messages or jobs.blocked or jobs.find("edited"):
            return
        if paths := self._session.project.outputs.edited():
            names = paths[0].name + (f" and {len(paths) - 1:,} more" if len(paths) > 1 else "")
            self._offer = f"{names}: edited outside Facetruth. Import the changes?"
            self._window.notify(self._offer, {"Import": self._take, "Keep aside": self._leave})

    def _take(self) -> None:
        from facetruth.ui.exchange.importing import carry_out
        from facetruth.workflows.exchange import plan_edited

        project = self._session.project
        self._session.jobs.start(
            "Comparing",
            lambda progress: plan_edited(project, project.outputs.edited(), progress),
            lambda plan: carry_out(self._window, plan),
            key="edited",
        )

    def _leave(self) -> None:
        outputs = self._session.project.outputs

        def work(_: object) -> list[Path]:
            kept = outputs.secure_edited()
            outputs.stop_offering()
            return kept

        def done(kept: list[Path]) -> None:
            for path in kept[:1]:
                self._window.notify(f"Your version is kept as {path}.")

        self._session.jobs.start("Saving", work, done, key="edited")


def install(window: Window) -> None:
    def ask_import() -> None:
        from facetruth.ui.exchange.importing import ImportDialog

        window.playback.stop()
        ImportDialog(window).open()

    def ask_export() -> None:
        from facetruth.ui.exchange.exporting import ExportDialog

        window.playback.stop()
        ExportDialog(window).open()

    _EditedOutputs(window)
    window.commands.add(
        Action("File", 400, "Import labels…", ask_import, ("Ctrl+I",)),
        Action("File", 401, "Export labels…", ask_export, ("Ctrl+E",)),
    )
