"""The faces of this frame, and the review queue."""

from __future__ import annotations

from typing import TYPE_CHECKING

from PySide6.QtWidgets import QVBoxLayout, QWidget

from facetruth.labels import GUESS_DOUBT, Face, State
from facetruth.ui.actions import Actions
from facetruth.ui.panels.rows import RowList, RowLook
from facetruth.ui.session import Session
from facetruth.ui.theme import FAILED, STATE_COLOURS
from facetruth.ui.widgets import action_button, label, row

if TYPE_CHECKING:
    from facetruth.project.queue import Stretch

_FACE_ROWS = 4
_WORTH_SAYING = 0.25


class ReviewPanel(QWidget):
    def __init__(self, session: Session, commands: Actions) -> None:
        super().__init__()
        self._session, self._commands = session, commands
        self._faces: list[Face | int] = []
        """The faces that are there, then the tracks marked not visible."""
        self._face_looks: list[RowLook] = []
        self._stretches: list[Stretch] = []
        self.faces = RowList(lambda n: self._face_looks[n], "No face here. Drag to draw one.")
        self.faces.setMaximumHeight(_FACE_ROWS * self.faces.row_height)
        self.queue = RowList(self._stretch_look)
        self._queue_title = label("Review queue", bold=True)
        self._layout = QVBoxLayout(self)
        self._layout.setContentsMargins(6, 8, 6, 0)
        for widget in (label("Faces here", bold=True), self.faces, self._queue_title, self.queue):
            self._layout.addWidget(widget)
        self.setMinimumWidth(230)
        self.faces.clicked.connect(lambda n: session.select(self._track_of(self._faces[n])))
        self.queue.clicked.connect(lambda n: session.review(self._stretches[n].index))
        session.refreshed.connect(self._show_faces)
        session.moved.connect(self._mark_stretch)
        for signal in (session.surveyed, session.closed):
            signal.connect(self._show_queue)

    def add_buttons(self) -> None:
        names = {"Accept and go on": "Accept  ↵", "Not visible from here": "Not visible"}
        names["Remove here"] = "Remove"
        buttons = [action_button(self._commands[name], text) for name, text in names.items()]
        for button in buttons:
            button.setAutoRaise(False)
        self._layout.insertWidget(2, row(*buttons, None))
        self._layout.insertSpacing(3, 8)

    @staticmethod
    def _track_of(face: Face | int) -> int:
        return face if isinstance(face, int) else face.track

    def _face_look(self, face: Face | int) -> RowLook:
        if isinstance(face, int):
            return RowLook(f"Face {face}", "not visible", self.palette().mid().color())
        own = face.mark(self._session.kind)
        mark = own or face.marks[0]
        words = [mark.state.value if own else f"no {self._session.kind}"]
        if own and (mark.state is State.GUESSED or mark.doubt >= _WORTH_SAYING):
            words.append(mark.reason)
        yaw = (
            ""
            if face.yaw is None
            else f"{abs(face.yaw):.0f}° {'right' if face.yaw > 0 else 'left'}"
        )
        title = [f"Face {face.track}", face.pose or "", yaw, "ignored" * face.ignored]
        return RowLook(
            " · ".join(filter(None, title)),
            ": ".join(filter(None, words)),
            STATE_COLOURS[mark.state],
        )

    def _show_faces(self) -> None:
        frame = self._session.frame
        self._faces = [*frame.faces, *frame.hidden] if frame else []
        tracks = list(map(self._track_of, self._faces))
        current = tracks.index(self._session.track) if self._session.track in tracks else -1
        looks = list(map(self._face_look, self._faces))
        if (looks, current) != (self._face_looks, self.faces.current):
            self._face_looks = looks
            self.faces.show_rows(len(looks), current)

    def _stretch_look(self, number: int) -> RowLook:
        from facetruth.project.frames import UNPROCESSED

        stretch, session = self._stretches[number], self._session
        assert session.outlook
        media, count = session.project.media, stretch.stop - stretch.start
        title = media.title(stretch.index)
        if media.is_sequence:
            span = f"Frames {stretch.start + 1:,}–{stretch.stop:,}  ({count:,})"
            title = span if count > 1 else f"Frame {stretch.start + 1:,}"
        summary = session.outlook.summary
        state = State.GUESSED if stretch.doubt >= GUESS_DOUBT else State.PROPOSED
        colour = FAILED if summary.failed[stretch.index] else STATE_COLOURS[state]
        if stretch.reason == UNPROCESSED:  # as on the timeline
            colour = self.palette().mid().color()
        unexplained = "a little unsure" if media.is_sequence else "not reviewed"
        return RowLook(title, stretch.reason or unexplained, colour)

    def _show_queue(self) -> None:
        outlook = self._session.outlook
        self._stretches = outlook.queue if outlook else []
        count = len(self._stretches)
        due = outlook.due if outlook else 0
        title = f"Review queue: {due:,} to do" + f", {count - due:,} optional" * (count > due)
        title = title if count else "Review queue"
        self._queue_title.setText(title if due or not count else f"Optional checks: {count:,}")
        self.queue.empty = "Nothing needs a person." if outlook else ""
        self.queue.current = self._current_stretch()
        self.queue.show_rows(count, self.queue.current)

    def _current_stretch(self) -> int:
        outlook = self._session.outlook
        return int(outlook.places[self._session.index]) if outlook else -1

    def _mark_stretch(self) -> None:
        if (current := self._current_stretch()) != self.queue.current:
            self.queue.show_rows(len(self._stretches), current)
