"""The contact sheet: a grid of face crops, accepted a page at a time."""

from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray
from PySide6.QtCore import QRectF, Qt, QTimer, Signal
from PySide6.QtGui import (
    QHideEvent,
    QImage,
    QKeyEvent,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QPen,
    QResizeEvent,
)
from PySide6.QtWidgets import QAbstractScrollArea, QComboBox, QFrame, QVBoxLayout, QWidget

from facetruth.formats.text import plural
from facetruth.labels import Box, Kind, Mark, Shape, State
from facetruth.media import Media
from facetruth.project import Frame
from facetruth.project.choosing import accept_as_shown
from facetruth.project.summary import FACE
from facetruth.ui.canvas import painting
from facetruth.ui.canvas.viewport import Viewport
from facetruth.ui.images import to_qimage
from facetruth.ui.loader import toned
from facetruth.ui.session import Session
from facetruth.ui.theme import BACKDROP, FAILED
from facetruth.ui.thumbnails import Thumbnails
from facetruth.ui.widgets import button, label, row

Key: TypeAlias = tuple[int, Box, tuple[float, float]]
"""A frame, the square of it that is shown, and the tone."""

_ROOM_AROUND = 1.5
_CELLS_PER_PAGE = 100
_SMALLEST_CELL = 56
_CROP = 160
_CHOICES = {
    "Not yet reviewed": {State.IMPORTED, State.PROPOSED, State.GUESSED},
    "Guesses only": {State.GUESSED},
    "All faces": set(State),
}


def _square(shape: Shape) -> Box:
    """In whole pixels, so that a slight change of the shape needs no new crop."""
    box = shape.bounds
    side = max(8, round(max(box.width, box.height) * _ROOM_AROUND))
    return Box(round(box.centre[0] - side / 2), round(box.centre[1] - side / 2), side, side)


class Grid(QAbstractScrollArea):
    """Scrolls by whole rows, so that what is accepted is exactly what is in view."""

    picked = Signal(int, int)
    painted = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._faces: NDArray[Any] = np.zeros(0, dtype=FACE)
        self.seen: dict[tuple[int, int], Shape] = {}
        """By index and track, the shapes whose crops were last painted."""
        self.left_out: set[tuple[int, int]] = set()
        self._marks: dict[tuple[int, int], list[Mark[Shape]]] = {}
        """All of a face's shapes, since all are accepted; the kind being edited is first."""
        self._read: list[tuple[int, int]] = []
        """The page whose marks were last asked for."""
        self._media: tuple[Media, Media] | None = None
        self._last: tuple[object, Any] = (None, None)
        self._crops: Thumbnails[Key] = Thumbnails(session, self._crop, self.viewport().update)
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOn)
        session.closed.connect(self._closed)

    def _closed(self) -> None:
        self._media, self._last, self.left_out = None, (None, None), set()
        self.show_faces(self._faces[:0])

    def show_faces(self, faces: NDArray[Any]) -> None:
        """Keeps the first face in view where it can."""
        first = self._faces[self._first : self._first + 1]
        self._faces, self._read = faces, []
        self._fit()
        if len(first):
            self.scroll_to(int(first["index"][0]), int(first["track"][0]), stay=True)
        self.viewport().update()

    def scroll_to(self, index: int, track: int, stay: bool = False) -> None:
        faces = self._faces
        later = faces["index"] >= index
        if self._session.is_open and self._session.project.media.is_sequence:
            later = (faces["track"] > track) | ((faces["track"] == track) & later)
        if later.any() or not stay:
            self.verticalScrollBar().setValue(
                int(later.argmax()) // self._columns if len(later) else 0
            )

    @property
    def _columns(self) -> int:
        area = self.viewport().size()
        side = max(_SMALLEST_CELL, (area.width() * area.height() / _CELLS_PER_PAGE) ** 0.5)
        columns = max(1, round(area.width() / side))
        while (
            side > _SMALLEST_CELL
            and columns * (area.height() * columns // area.width()) < _CELLS_PER_PAGE
        ):
            columns += 1
        return columns

    @property
    def _side(self) -> int:
        return max(1, self.viewport().width() // self._columns)

    @property
    def _rows(self) -> int:
        return max(1, self.viewport().height() // self._side)

    @property
    def _first(self) -> int:
        return self.verticalScrollBar().value() * self._columns

    def _fit(self) -> None:
        bar = self.verticalScrollBar()
        bar.setRange(0, max(0, (len(self._faces) - 1) // self._columns))
        bar.setPageStep(self._rows)

    def hideEvent(self, event: QHideEvent) -> None:
        self._marks, self._read = {}, []

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._fit()

    def _page(self) -> list[tuple[int, int]]:
        page = self._faces[self._first : self._first + self._rows * self._columns]
        return list(zip(page["index"].tolist(), page["track"].tolist(), strict=True))

    def cell(self, number: int) -> QRectF:
        down, across = divmod(number, self._columns)
        return QRectF(
            across * self._side + 1, down * self._side + 1, self._side - 2, self._side - 2
        )

    def mousePressEvent(self, event: QMouseEvent) -> None:
        for number, face in enumerate(self._page()):
            if self.cell(number).contains(event.position()):
                if event.button() == Qt.MouseButton.RightButton:
                    self.left_out ^= {face}
                    self.viewport().update()
                else:
                    self.picked.emit(*face)

    def _crop(self, key: Key) -> QImage:
        index, square, tone = key
        source = self._session.project.media
        if self._media is None or self._media[0] is not source:
            self._media = source, source.clone(cache_bytes=0)
        if self._last[0] != (source, index):
            self._last = (source, index), self._media[1][index]
        whole, (x, y, side, _) = self._last[1], map(int, square)
        top, left = min(max(y, 0), len(whole) - 1), min(max(x, 0), whole.shape[1] - 1)
        part = whole[top : max(top + 1, y + side), left : max(left + 1, x + side)]
        crop = QImage(_CROP, _CROP, QImage.Format.Format_RGB32)
        crop.fill(BACKDROP)
        scale = crop.width() / side
        place = QRectF(
            (left - x) * scale, (top - y) * scale, part.shape[1] * scale, len(part) * scale
        )
        size = place.size().toSize()
        smooth = Qt.TransformationMode.SmoothTransformation
        with QPainter(crop) as painter:
            image = to_qimage(toned(part, tone))
            painter.drawImage(
                place, image.scaled(size, Qt.AspectRatioMode.IgnoreAspectRatio, smooth)
            )
        return crop

    def _read_marks(self) -> None:
        if not (page := self._page()):
            return
        project, kind = self._session.project, self._session.kind

        def work(_: object) -> dict[int, Frame]:
            return {frame.index: frame for frame in project.read(sorted({i for i, _ in page}))}

        def done(frames: dict[int, Frame]) -> None:
            self._marks = {
                (index, track): sorted(face.marks, key=lambda m: Kind.of(m.shape) is not kind)
                for index, track in page
                if (face := frames[index].face(track))
            }
            self.viewport().update()

        self._session.jobs.start("", work, done, key="sheet marks")

    def paintEvent(self, event: QPaintEvent) -> None:
        page, wanted, self.seen = self._page(), [], {}
        if page and page != self._read:
            self._read = page
            QTimer.singleShot(0, self, self._read_marks)
        with QPainter(self.viewport()) as painter:
            painter.fillRect(self.viewport().rect(), BACKDROP)
            painter.setRenderHints(
                QPainter.RenderHint.Antialiasing | QPainter.RenderHint.SmoothPixmapTransform
            )
            font = self.font()
            font.setPixelSize(10)
            painter.setFont(font)
            for number, face in enumerate(page):
                if marks := self._marks.get(face):
                    wanted.append((face[0], _square(marks[0].shape), self._session.tone))
                    if (crop := self._crops.get(wanted[-1])) and not crop.isNull():
                        self._paint_cell(painter, self.cell(number), crop, marks, face)
                        self.seen[face] = marks[0].shape
        self._crops.want(sorted(wanted))
        self.painted.emit()

    def _paint_cell(
        self,
        painter: QPainter,
        cell: QRectF,
        crop: QImage,
        marks: list[Mark[Shape]],
        face: tuple[int, int],
    ) -> None:
        painter.save()
        painter.drawImage(cell, crop)
        painter.setClipRect(cell)
        painter.translate(cell.topLeft())
        view = Viewport(size=(cell.width(), cell.height())).showing(_square(marks[0].shape))
        for mark in marks:
            painting.paint_shape(painter, view, mark.shape, painting.mark_pen(mark))
            painter.setOpacity(0.55)
        painter.restore()
        painting.paint_tag(painter, cell.bottomLeft(), str(face[0] + 1), painting.SHADE)
        if face in self.left_out:
            painter.fillRect(cell, painting.SHADE)
            painter.setPen(QPen(FAILED, 3))
            painter.drawLine(cell.topRight(), cell.bottomLeft())


class ContactSheet(QWidget):
    def __init__(self, session: Session, leave: Callable[[], object]) -> None:
        super().__init__()
        self._session = session
        self.grid = Grid(session)
        self.choice = QComboBox()
        self.choice.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.choice.addItems(list(_CHOICES))
        self._count = label()
        self._afresh = False
        self.accept = button("", self.accept_page)
        hint = label("Click a face to fix it. Right-click leaves it out.", muted=True)
        back = button("Back to the picture (S)", leave)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(0)
        layout.addWidget(
            row(self.choice, self._count, None, hint, None, self.accept, back, margin=6)
        )
        layout.addWidget(self.grid)
        self.setFocusProxy(self.grid)
        self.choice.currentIndexChanged.connect(lambda: self.show_faces())
        self.grid.painted.connect(self._show_button)
        session.surveyed.connect(lambda: self.show_faces() if self.isVisible() else None)

    def show_faces(self, afresh: bool = False) -> None:
        """Keeps the place, or starts afresh on the selected track, at the stretch in hand."""
        session, states = self._session, _CHOICES[self.choice.currentText()]
        self._afresh |= afresh

        def done(faces: NDArray[Any]) -> None:
            self._count.setText(plural(len(faces), "face"))
            self.grid.show_faces(faces)
            if self._afresh and session.outlook:
                stretch = session.outlook.stretch_at(session.index)
                start = stretch.start if stretch and session.project.media.is_sequence else 0
                self.grid.scroll_to(start, session.track or 0)
            self._afresh = False

        if outlook := session.outlook:
            by_track = session.project.media.is_sequence
            session.jobs.start(
                "", lambda _: outlook.summary.faces_in(states, by_track), done, key="sheet"
            )

    def _accepted(self) -> list[tuple[int, int]]:
        return [face for face in self.grid.seen if face not in self.grid.left_out]

    def _show_button(self) -> None:
        count = len(self._accepted())
        self.accept.setEnabled(count > 0)
        self.accept.setText(f"Accept these {count} (Enter)" if count else "Accept (Enter)")

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter) and not event.isAutoRepeat():
            self.accept_page()

    def accept_page(self) -> None:
        jobs, project = self._session.jobs, self._session.project
        shown = {face: self.grid.seen[face] for face in self._accepted()}
        if jobs.blocked or not shown:
            return
        jobs.start("Accepting", lambda _: accept_as_shown(project, shown), blocking=True)
        self.grid.seen = {}
        if self.choice.currentText() == "All faces":
            bar = self.grid.verticalScrollBar()
            bar.setValue(bar.value() + bar.pageStep())
