"""Asking what to merge, and how to export folds and crops."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import (
    QDialog,
    QDialogButtonBox,
    QFileDialog,
    QFormLayout,
    QHeaderView,
    QLineEdit,
    QSpinBox,
    QTableWidget,
    QTableWidgetItem,
    QVBoxLayout,
    QWidget,
)

from facetruth.files import printable
from facetruth.ui.widgets import button, label, row
from facetruth.workflows.fresh import unused
from facetruth.workflows.merge import Source

Button = QDialogButtonBox.StandardButton


class OutputDialog(QDialog):
    """Some settings and a new folder. It comes back on a refusal, with all that was typed."""

    def __init__(
        self,
        parent: QWidget,
        title: str,
        remark: str,
        fields: Mapping[str, QWidget],
        out: Path,
        run: Callable[[Path], object],
    ) -> None:
        super().__init__(parent)
        self.setWindowTitle(title)
        self.setMinimumWidth(640)
        self.rejected.connect(self.deleteLater)
        self.out, self.fault = QLineEdit(str(out)), label(bold=True, wrap=True)
        self.buttons = QDialogButtonBox(Button.Ok | Button.Cancel)
        self.buttons.button(Button.Ok).setText(title.split()[0])
        self.buttons.accepted.connect(lambda: run(out.parent / Path(self.out.text()).expanduser()))
        self.buttons.rejected.connect(self.reject)
        form = QFormLayout(self)
        form.addRow(label(remark, muted=True, wrap=True))
        for name, field in fields.items():
            form.addRow(name, field)
        form.addRow("New folder", row(self.out, button("Choose…", lambda: self._choose(out))))
        form.addRow(self.fault)
        form.addRow(self.buttons)
        self.fault.hide()
        self.buttons.button(Button.Ok).setDefault(True)

    def _choose(self, first: Path) -> None:
        if parent := QFileDialog.getExistingDirectory(self, "Make it in", str(first.parent)):
            self.out.setText(str(unused(Path(parent), first.stem, first.suffix)))

    def refuse(self, why: str) -> None:
        self.fault.setText(printable(why))
        self.fault.show()
        self.open()


class SourceList(QWidget):
    """Projects and label files, each with an optional name and start frame."""

    def __init__(self, first: Path) -> None:
        super().__init__()
        self._paths: list[Path] = []
        self._start = str(first.parent)
        self.table = QTableWidget(0, 3)
        self.table.setHorizontalHeaderLabels(["Project or labels", "Annotator", "Start frame"])
        self.table.horizontalHeader().setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        self.table.verticalHeader().hide()
        self.table.setWordWrap(False)
        self.table.setTextElideMode(Qt.TextElideMode.ElideLeft)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addWidget(self.table)
        layout.addWidget(
            row(
                button("Add a project or folder…", self._add_folder),
                button("Add label files…", self._add_files),
                button("Remove", self._remove),
                None,
            )
        )
        self.add(first)

    def add(self, path: Path) -> None:
        line = len(self._paths)
        self._paths.append(path)
        self.table.insertRow(line)
        item = QTableWidgetItem(printable(str(path)))
        item.setFlags(item.flags() & ~Qt.ItemFlag.ItemIsEditable)
        self.table.setItem(line, 0, item)
        self.table.setCellWidget(line, 1, QLineEdit(placeholderText="automatic"))
        if not Source(path).project:
            start = QSpinBox(maximum=2**31 - 1)
            start.setSpecialValueText("as given")
            self.table.setCellWidget(line, 2, start)

    def _add_folder(self) -> None:
        if folder := QFileDialog.getExistingDirectory(
            self, "Project or folder of labels", self._start
        ):
            self.add(Path(folder))

    def _add_files(self) -> None:
        for file in QFileDialog.getOpenFileNames(self, "Label files", self._start)[0]:
            self.add(Path(file))

    def _remove(self) -> None:
        if (line := self.table.currentRow()) >= 0:
            del self._paths[line]
            self.table.removeRow(line)

    @property
    def sources(self) -> list[Source]:
        found = []
        for line, path in enumerate(self._paths):
            name, start = self.table.cellWidget(line, 1), self.table.cellWidget(line, 2)
            assert isinstance(name, QLineEdit)
            frame = start.value() if isinstance(start, QSpinBox) else 0
            found.append(Source(path, name.text().strip(), start_frame=frame or None))
        return found
