"""What the two dialogs share."""

from __future__ import annotations

import os
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import Qt
from PySide6.QtWidgets import (
    QComboBox,
    QDialog,
    QDialogButtonBox,
    QFormLayout,
    QLineEdit,
    QVBoxLayout,
)

from facetruth.errors import FacetruthError, explain
from facetruth.files import printable
from facetruth.formats import FORMATS
from facetruth.ui.widgets import label

if TYPE_CHECKING:
    from facetruth.ui.window import Window


class FormatDialog(QDialog):
    """A form with a path and a format, a few lines of explanation, and the button that acts."""

    def __init__(self, window: Window, title: str, verb: str) -> None:
        super().__init__(window)
        self.setWindowTitle(title)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.main, self.project = window, window.session.project
        self.place, self.format = QLineEdit(), QComboBox(maxVisibleItems=len(FORMATS) + 1)
        for entry in FORMATS.values():
            self.format.addItem(entry.title, entry.name)
        self.form = QFormLayout()
        self.form.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)
        self.words = label(wrap=True)
        self.words.setAlignment(Qt.AlignmentFlag.AlignTop)
        self.words.setMinimumHeight(5 * self.fontMetrics().lineSpacing())
        buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Cancel)
        self.go = buttons.addButton(verb, QDialogButtonBox.ButtonRole.AcceptRole)
        buttons.accepted.connect(self.accept)
        buttons.rejected.connect(self.reject)
        layout = QVBoxLayout(self)
        layout.addLayout(self.form)
        layout.addSpacing(6)
        layout.addWidget(self.words, 1)
        layout.addWidget(buttons)
        buttons.button(QDialogButtonBox.StandardButton.Cancel).setAutoDefault(False)
        self.go.setDefault(True)
        self.setMinimumWidth(620)
        window.session.closed.connect(self.reject)

    @property
    def path(self) -> Path:
        """What is typed; a bare name is beside the media."""
        typed = Path(os.path.expanduser(self.place.text().strip()))  # noqa: PTH111 - never raises
        return self.project.media.path.absolute().parent / typed

    def take(self, chosen: str) -> None:
        if chosen:
            self.place.setText(chosen)

    def refuse(self, error: Exception) -> None:
        """What the person can mend is said in the dialog."""
        if isinstance(error, FacetruthError | OSError):
            self.explain(explain(error))
        else:
            self.reject()
            self.main.report(error)

    def explain(self, *sentences: str) -> None:
        self.words.setText(printable("\n".join(sentences)))
        self.resize(self.width(), max(self.height(), self.heightForWidth(self.width())))
