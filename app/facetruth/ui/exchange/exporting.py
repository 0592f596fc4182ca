"""The export dialog."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtWidgets import QComboBox, QFileDialog

from facetruth.formats import FORMATS, Format, WouldReplace, Written
from facetruth.ui.exchange.form import FormatDialog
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
        self.accepted.connect(self._export)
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

    def _export(self) -> None:
        self.main.session.attempt(lambda: self.project.remember(self._key, self.entry.name))
        _start(self.main, self.entry.name, self.path, self.faces.currentData(), overwrite=False)


def _start(window: Window, format: str, out: Path, track: int | None, overwrite: bool) -> None:
    project = window.session.project

    def done(written: Written) -> None:
        window.notify(" ".join([str(written), *written.notes]))

    def failed(error: Exception) -> None:
        if isinstance(error, WouldReplace):
            question = f"{error}. Replace, and keep a backup ending in .bak?"
            confirm(window, question, "Replace", lambda: _start(window, format, out, track, True))
        else:
            window.report(error)

    window.session.jobs.start(
        "Exporting",
        lambda progress: export_labels(
            project, format, out, overwrite=overwrite, track=track, progress=progress
        ),
        done,
        failed=failed,
    )
