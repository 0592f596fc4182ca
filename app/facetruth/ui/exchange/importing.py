"""The import dialog, which says what would be imported before anything is."""

from __future__ import annotations

from collections import Counter
from typing import TYPE_CHECKING

from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QFileDialog, QListWidget, QListWidgetItem, QSpinBox

from facetruth.files import printable
from facetruth.formats import FORMATS, ChooseLabels
from facetruth.ui.exchange.form import FormatDialog
from facetruth.ui.widgets import button, row
from facetruth.workflows.exchange import Imported, ImportPlan, plan_import
from facetruth.workflows.scores.truth import truth_of_clip

if TYPE_CHECKING:
    from facetruth.ui.window import Window

_JOB = "import preview"
_NAME = Qt.ItemDataRole.UserRole
_MOST_LABELS = 2000


class ImportDialog(FormatDialog):
    def __init__(self, window: Window) -> None:
        super().__init__(window, "Import labels", "Import")
        self.format.insertItem(0, "Recognise it", None)
        self.format.setCurrentIndex(0)
        self.place.setPlaceholderText("A file, or a folder with a file per image")
        self.start = QSpinBox(maximum=len(self.project))
        self.start.setSpecialValueText("As the labels say")
        self.start.setToolTip("The frame that the first line belongs to")
        self.labels = QListWidget()
        self.labels.setMaximumHeight(7 * self.fontMetrics().lineSpacing())
        choosers = button("File…", self._choose_file), button("Folder…", self._choose_folder)
        self.form.addRow("From", row(self.place, *choosers))
        self.form.addRow("&Format", self.format)
        self.form.addRow("&Start frame", self.start)
        self.form.addRow("&Take as faces", self.labels)
        self.form.setRowVisible(self.start, self.project.media.is_sequence)
        self._plan: ImportPlan | None = None
        self._timer = QTimer(self, singleShot=True, interval=150)
        self._timer.timeout.connect(self._look)
        for signal in (self.place.textChanged, self.format.currentIndexChanged):
            signal.connect(self._start_over)
        self._start_frame = 0
        self.start.valueChanged.connect(self._start_changed)
        self.labels.itemChanged.connect(self._changed)
        self.accepted.connect(self._import)
        self.finished.connect(self._stop_looking)
        self._start_over()
        self.place.setFocus()
        media = self.project.media
        if media.is_sequence and (own := truth_of_clip(media.path.absolute())) and own.is_file():
            self.place.setText(str(own))
            self.place.selectAll()

    def _choose_file(self) -> None:
        endings = " ".join(sorted({f"*{entry.ending}" for entry in FORMATS.values()}))
        kinds = f"Labels ({endings});;All files (*)"
        self.take(QFileDialog.getOpenFileName(self, "Import", str(self.path), kinds)[0])

    def _choose_folder(self) -> None:
        self.take(QFileDialog.getExistingDirectory(self, "Import", str(self.path)))

    def _start_over(self) -> None:
        self.labels.clear()
        self.form.setRowVisible(self.labels, False)
        self._changed()

    def _start_changed(self, frame: int) -> None:
        if frame != self._start_frame:  # Enter announces the value again, and must still import
            self._start_frame = frame
            self._changed()

    def _stop_looking(self) -> None:
        self._timer.stop()
        if job := self.main.session.jobs.find(_JOB):
            job.cancel()

    def _changed(self) -> None:
        self._stop_looking()
        self._plan = None
        self.go.setEnabled(False)
        if self.place.text().strip():
            self.explain("Reading…")
            self._timer.start()
        else:
            self.explain("Choose the labels. You will see what they hold before they are imported.")

    def _look(self) -> None:
        items = [self.labels.item(n) for n in range(self.labels.count())]
        ticked = [i.data(_NAME) for i in items if i.checkState() is Qt.CheckState.Checked]
        if items and not ticked:
            self.explain("Tick the labels that are faces.")
            return
        source = self.project, self.path, self.format.currentData(), self.start.value() or None

        def failed(error: Exception) -> None:
            if not job.cancelled:
                self._refused(error)

        job = self.main.session.jobs.start(
            "Reading labels",
            lambda progress: plan_import(*source, classes=ticked or None, progress=progress),
            self._show,
            key=_JOB,
            failed=failed,
        )

    def _offer(self, classes: Counter[str], taken: list[str]) -> None:
        if self.labels.count() or len(classes) < 2:
            return
        for name, count in classes.most_common(_MOST_LABELS):
            item = QListWidgetItem(printable(f"{name[:100]}  ({count:,})"))
            item.setData(_NAME, name)
            item.setCheckState(Qt.CheckState.Checked if name in taken else Qt.CheckState.Unchecked)
            self.labels.addItem(item)
        self.form.setRowVisible(self.labels, True)

    def _show(self, plan: ImportPlan) -> None:
        self._plan = plan
        self._offer(plan.classes, plan.taken)
        self.explain(f"Ready to import {plan.outcome.contents}.", *plan.outcome.notes)
        self.go.setEnabled(True)

    def _refused(self, error: Exception) -> None:
        if isinstance(error, ChooseLabels):
            self._offer(error.classes, [])
            self.explain("Tick the labels that are faces.")
        else:
            self.refuse(error)

    def _import(self) -> None:
        if self._plan:
            carry_out(self.main, self._plan)


def carry_out(window: Window, plan: ImportPlan) -> None:
    session = window.session

    def done(imported: Imported) -> None:
        window.notify(" ".join([str(imported), *imported.notes]))
        if imported.indexes and session.index not in imported.indexes:
            session.go(imported.indexes[0])
        if imported.kinds and session.kind not in imported.kinds:
            session.set_kind(imported.kinds[0])

    session.jobs.start("Importing", plan.carry_out, done, blocking=True)
