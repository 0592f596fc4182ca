"""The export dialog."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QComboBox, QFileDialog

from facetruth.formats import FORMATS, Format, WouldReplace, Written
from facetruth.formats.text import plural
from facetruth.tasks import Progress
from facetruth.ui.exchange.form import FormatDialog
from facetruth.ui.jobs import Job
from facetruth.ui.widgets import button, confirm, row
from facetruth.workflows.exchange import export_labels, suggested_format, suggested_place

if TYPE_CHECKING:
    from facetruth.ui.window import Window


class ExportDialog(FormatDialog):
    def __init__(self, window: Window) -> None:
        super().__init__(window, "Export labels", "Export")
        self.faces = QComboBox()
        self.faces.addItem("All", None)
        if track := window.session.track:
            self.faces.addItem(f"Face {track} only", track)
        self.form.addRow("&Format", self.format)
        self.form.addRow("To", row(self.place, button("Choose…", self._choose)))
        self.form.addRow("F&aces", self.faces)
        self.form.setRowVisible(self.faces, self.project.media.is_sequence and bool(track))
        kind = window.session.kind
        self._key = f"export format for {kind}"
        first = self.project.recall(self._key) or suggested_format(self.project, kind)
        self.format.setCurrentIndex(max(self.format.findData(first), 0))
        self._suggested = ""
        self.format.currentIndexChanged.connect(self._describe)
        self.place.textChanged.connect(lambda text: self.go.setEnabled(bool(text.strip())))
        self._job: Job | None = None
        self.rejected.connect(lambda: self._job and self._job.cancel())
        self._describe()

    @property
    def entry(self) -> Format:
        return FORMATS[self.format.currentData()]

    def _describe(self) -> None:
        entry = self.entry
        if self.place.text() == self._suggested:
            self._suggested = str(suggested_place(self.project, entry))
            self.place.setText(self._suggested)
        files = f"A folder of {entry.ending} files" if entry.folder else f"One {entry.ending} file"
        self.explain(
            f"{files}. Holds {entry.contents}.",
            f"Coordinates: {entry.origin}.",
            "Guesses are left out. Nothing is replaced without asking.",
        )

    def _choose(self) -> None:
        if self.entry.folder:
            self.take(QFileDialog.getExistingDirectory(self, "Export into", str(self.path.parent)))
        else:
            later = QFileDialog.Option.DontConfirmOverwrite
            self.take(
                QFileDialog.getSaveFileName(self, "Export to", str(self.path), options=later)[0]
            )

    def accept(self) -> None:
        """The dialog stays until the export is done, so that a refusal can be mended in it."""
        self._export(overwrite=False)

    def _export(self, overwrite: bool) -> None:
        project, format, out = self.project, self.entry.name, self.path
        track, session = self.faces.currentData(), self.main.session
        if not self.isVisible():
            return
        self._set_busy(True)
        if session.jobs.find("follow"):  # half way, many boxes have yet to be corrected
            self.explain("Waiting until your corrections have been followed…")
            QTimer.singleShot(100, self, lambda: self._export(overwrite))
            return
        session.attempt(lambda: project.remember(self._key, format))

        def work(progress: Progress) -> Written:
            return export_labels(
                project, format, out, overwrite=overwrite, track=track, progress=progress
            )

        def failed(error: Exception) -> None:
            if not job.cancelled:
                self._refused(error)

        self.explain("Exporting…")
        self._job = job = session.jobs.start("Exporting", work, self._tell, failed=failed)

    def _set_busy(self, busy: bool) -> None:
        for control in (self.go, self.format, self.place.parentWidget(), self.faces):
            if control:
                control.setEnabled(not busy)

    def _refused(self, error: Exception) -> None:
        self._set_busy(False)
        self._describe()
        self.place.setFocus()
        if isinstance(error, WouldReplace):
            question = f"{error}. Replace, and keep a backup ending in .bak?"
            confirm(self, question, "Replace", lambda: self._export(overwrite=True))
        else:
            self.refuse(error)

    def _tell(self, written: Written) -> None:
        text = f"Wrote {plural(written.faces, 'face')} to {written.path.name}."
        if unfinished := written.unfinished:
            left = plural(unfinished, "failed frame" if written.is_sequence else "failed image")
            text += f" {left} may lack faces."
        tell = partial(self.main.notify, topic="export")
        details = partial(tell, " ".join([str(written), *written.notes]))
        tell(text, {"Details": details, "Dismiss": lambda: None})
        super().accept()
