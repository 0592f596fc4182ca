"""The list of a result's failures, with their thumbnails, and the note on the current one."""

from functools import cached_property

from PySide6.QtCore import QEvent, QObject, Qt, QTimer
from PySide6.QtGui import QImage, QKeyEvent
from PySide6.QtWidgets import QLineEdit, QVBoxLayout, QWidget

from facetruth.files import printable
from facetruth.formats.text import plural
from facetruth.labels import Kind
from facetruth.media import Media
from facetruth.scoring.failures import Failure, FailureKind
from facetruth.ui.evaluation.reviewer import Reviewer
from facetruth.ui.images import to_qimage
from facetruth.ui.panels.rows import RowList, RowLook
from facetruth.ui.thumbnails import Thumbnails
from facetruth.ui.widgets import action_button, label, row
from facetruth.ui.window import Window
from facetruth.vision.detection import Engine
from facetruth.workflows.charts import result_style
from facetruth.workflows.scores import pictures
from facetruth.workflows.scores.evaluation import Evaluation
from facetruth.workflows.scores.notes import Note, note_on, notes_in, set_note
from facetruth.workflows.scores.pictures import Scene

_SIZE = 174, 138
_LONGEST_NOTE = 2000


class FailureList(QWidget):
    def __init__(self, window: Window, reviewer: Reviewer) -> None:
        super().__init__()
        self._window, self._session, self._reviewer = window, window.session, reviewer
        self._thumbnails = Thumbnails(
            self._session, self._make, lambda: self.rows.viewport().update()
        )
        self._media: Media | None = None
        self._notes: list[Note] = []
        self._renamed: dict[Scene, Failure] = {}
        self._noting: tuple[Evaluation, Failure] | None = None
        self.rows = RowList(self._look, pictures=True)
        self.rows.setMinimumHeight(2 * self.rows.row_height)
        self.note = QLineEdit(
            placeholderText="Note on this failure (Shift+Y)", maxLength=_LONGEST_NOTE
        )
        self.note.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self.note.installEventFilter(self)
        self._title = label(bold=True)
        self._title.setMinimumWidth(60)
        names = {
            "Previous failure": "Back",
            "Next failure": "Next (T)",
            "Loop the failure": "Loop (Y)",
        }
        buttons = [action_button(window.commands[name], text) for name, text in names.items()]
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(2)
        for widget in (row(self._title, None, *buttons), self.rows, self.note):
            layout.addWidget(widget)
        self.rows.clicked.connect(reviewer.visit)
        self.rows.shown.connect(self._want)
        self.note.editingFinished.connect(self._store_note)
        self._pause = QTimer(self, singleShot=True, interval=1000)
        self._pause.timeout.connect(self._store_note)
        self.note.textEdited.connect(lambda: self._pause.start())
        self._session.closed.connect(self._forget)
        reviewer.scored.connect(self._show)
        reviewer.stepped.connect(self._show)

    def _forget(self) -> None:
        self._media, self._renamed, self._noting = None, {}, None
        self.rows.show_rows(0)

    def _show(self) -> None:
        reviewer = self._reviewer
        evaluation, failure = reviewer.evaluation, reviewer.failure
        self._notes = notes_in(self._session.project) if evaluation else []
        title = plural(len(reviewer.failures), "failure")
        if evaluation and evaluation.kind is Kind.LANDMARKS:
            title = "Worst faces"
        self._title.setText(printable(f"{title} of {evaluation.result.name}") if evaluation else "")
        self.rows.empty = "No failures." if evaluation else ""
        self.rows.show_rows(len(reviewer.failures), reviewer.current)
        if not self.note.hasFocus():  # what is being typed stays with the failure that it is about
            self._store_note()
            self._noting = (evaluation, failure) if evaluation and failure else None
            self.note.setEnabled(bool(self._noting))
            self.note.setText(note_on(self._notes, *self._noting) if self._noting else "")

    def _store_note(self) -> None:
        if self._noting and self.note.isModified() and self._session.is_open:
            self.note.setModified(False)
            (evaluation, failure), text = self._noting, self.note.text()
            self._session.edit(lambda project: set_note(project, evaluation, failure, text))

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        """Enter and Esc store the note and give the keys back to the picture."""
        leaving = Qt.Key.Key_Return, Qt.Key.Key_Enter, Qt.Key.Key_Escape
        if (
            isinstance(event, QKeyEvent)
            and event.type() == QEvent.Type.KeyPress
            and event.key() in leaving
        ):
            self._window.canvas.setFocus()
            self._show()
            return True
        return False

    def _want(self, rows: range) -> None:
        if rows and self._media is None:
            self._media = self._session.project.media.clone(0)
        self._thumbnails.want(list(map(self._scene, rows)))

    def _scene(self, number: int) -> Scene:
        reviewer = self._reviewer
        assert reviewer.evaluation
        style = result_style(reviewer.chosen)
        return Scene.of(reviewer.evaluation, reviewer.failures[number], style)

    def _look(self, number: int) -> RowLook:
        scene, evaluation = self._scene(number), self._reviewer.evaluation
        assert evaluation
        failure = self._renamed.get(scene, scene.failure)
        place, frames = evaluation.place(failure), failure.last - failure.first + 1
        if self._session.project.media.is_sequence:
            place = f"Frames {place} ({frames:,})" if frames > 1 else f"Frame {place}"
        note = note_on(self._notes, evaluation, failure)
        detail = " · ".join(filter(None, (place, note and f"“{note}”")))
        return RowLook(failure.title, detail, picture=self._thumbnails.get(scene))

    @cached_property
    def _engine(self) -> Engine | None:
        return pictures.local_engine()

    def _make(self, scene: Scene) -> QImage:
        """On the thumbnails' thread."""
        image = pictures.frame_or_none(self._media, scene.failure.shown)
        if scene.failure.kind is FailureKind.DRIFTED and image is not None and self._engine:
            self._renamed[scene] = pictures.second_look(scene, image, self._engine)
        return to_qimage(pictures.failure_picture(scene, image, _SIZE, 4))
