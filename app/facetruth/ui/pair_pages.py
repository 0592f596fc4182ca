"""The pages on which pairs are rated, and on which a method's scores are shown."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from PySide6.QtCore import QEvent, QRect, QSize, Qt
from PySide6.QtGui import QIcon, QImage, QKeyEvent, QPainter, QPaintEvent, QPixmap
from PySide6.QtWidgets import (
    QGridLayout,
    QListWidget,
    QListWidgetItem,
    QScrollArea,
    QTabWidget,
    QVBoxLayout,
    QWidget,
)

from facetruth.errors import FacetruthError
from facetruth.files import printable
from facetruth.ui.datasets.grid import table_grid
from facetruth.ui.evaluation.plot import ChartView
from facetruth.ui.exchange.written import ask_for_report
from facetruth.ui.images import to_qimage
from facetruth.ui.widgets import button, column, label, row
from facetruth.ui.window import Window
from facetruth.workflows.rate_pairs import MEANINGS, RatingSession
from facetruth.workflows.report import Gallery, Table
from facetruth.workflows.score_pairs import PairResult, pair_picture

_STEPS: dict[int, int] = {
    **dict.fromkeys((Qt.Key.Key_Left, Qt.Key.Key_A, Qt.Key.Key_Backspace), -1),
    **dict.fromkeys((Qt.Key.Key_Right, Qt.Key.Key_D), 1),
}
_RATINGS: dict[int, int] = {Qt.Key.Key_0 + n: n for n in range(1, 6)}


class _Page(QWidget):
    def __init__(self, window: Window) -> None:
        super().__init__()
        self._window = window
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Escape:
            self._window.show_picture()


class _PairView(QWidget):
    image = QImage()

    def paintEvent(self, event: QPaintEvent) -> None:
        size = self.image.size().scaled(self.size(), Qt.AspectRatioMode.KeepAspectRatio)
        place = QRect(self.rect().topLeft(), size)
        place.moveCenter(self.rect().center())
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
            painter.drawImage(place, self.image)


class RatingPage(_Page):
    """Shows no name, number or answer, and takes a rating only for a pair that is on show."""

    def __init__(self, window: Window, session: RatingSession) -> None:
        super().__init__(window)
        self.session, self.view = session, _PairView()
        self.heading, self.count = label(bold=True), label(muted=True)
        self.buttons = [
            button(f"{rating}  {meaning}", partial(self._rate, rating))
            for rating, meaning in enumerate(MEANINGS, 1)
        ]
        keys = label(
            "1 to 5 rate   ·   Left goes back   ·   Right skips   ·   Esc leaves", muted=True
        )
        layout = QVBoxLayout(self)
        layout.addWidget(row(self.heading, None, self.count, button("Close", window.show_picture)))
        layout.addWidget(self.view, 1)
        layout.addWidget(column(row(None, *self.buttons, None), row(None, keys, None)))
        self._load()

    def event(self, event: QEvent) -> bool:
        claimed = isinstance(event, QKeyEvent) and event.key() in _STEPS | _RATINGS
        if claimed and event.type() == QEvent.Type.ShortcutOverride:
            event.accept()
            return True
        return super().event(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in _STEPS:
            self.session.step(_STEPS[event.key()])
            self._load()
        elif event.key() in _RATINGS and not event.isAutoRepeat():
            self._rate(_RATINGS[event.key()])
        else:
            super().keyPressEvent(event)

    def _rate(self, rating: int) -> None:
        if not self.view.image.isNull():
            try:
                self.session.rate(rating)
            except (FacetruthError, OSError) as error:
                self._window.report(error)
            self._load()

    def _load(self) -> None:
        session, index = self.session, self.session.index
        question = f"Pair {session.place + 1:,}: is this the same person?"
        given = f"   You said {session.rating}." if session.rating else ""
        self.heading.setText("Every pair is rated." if index is None else question + given)
        saved = (
            f"{session.rated:,} of {len(session.order):,} rated, and saved in {session.path.name}"
        )
        self.count.setText(printable(saved))
        self._display(index, QImage())
        if index is not None:
            self._window.session.jobs.start(
                "",
                lambda progress: to_qimage(pair_picture(session.protocol, index, 512)),
                partial(self._display, index),
                key="pairs",
            )

    def _display(self, index: int | None, image: QImage) -> None:
        if index == self.session.index:
            self.view.image = image
            self.view.update()


class ResultPage(_Page):
    def __init__(
        self,
        window: Window,
        result: PairResult,
        tables: Sequence[Table],
        galleries: Sequence[Gallery | str],
    ) -> None:
        super().__init__(window)
        self.result, self.chart, self.tabs = result, ChartView(), QTabWidget(documentMode=True)
        self.chart.show_chart(result.chart())
        for table in tables:
            area = QScrollArea()
            area.setWidget(table_grid(table, 2))
            self.tabs.addTab(area, table.title)
        for gallery in galleries:
            if isinstance(gallery, str):
                self.tabs.addTab(label(gallery, wrap=True), "Worst pairs")
            else:
                self.tabs.addTab(_pictures(gallery), gallery.title)
        buttons = button("Save a report…", self._save), button("Close", window.show_picture)
        layout = QGridLayout(self)
        layout.addWidget(row(label(result.heading, bold=True), None, *buttons), 0, 0, 1, 2)
        layout.addWidget(self.chart, 1, 0)
        layout.addWidget(table_grid(result.comparison(), 2), 2, 0)
        layout.addWidget(self.tabs, 1, 1, 2, 1)
        layout.setRowStretch(1, 1)
        layout.setColumnStretch(0, 4)
        layout.setColumnStretch(1, 5)

    def _save(self) -> None:
        result = self.result
        ask_for_report(
            self._window, Path.cwd() / result.name, lambda out, _: result.write_report(out)
        )


def _pictures(gallery: Gallery) -> QListWidget:
    view = QListWidget()
    view.setViewMode(QListWidget.ViewMode.IconMode)
    view.setMovement(QListWidget.Movement.Static)
    view.setResizeMode(QListWidget.ResizeMode.Adjust)
    view.setIconSize(QSize(320, 160))
    view.setSpacing(6)
    for image, caption in gallery.pictures:
        QListWidgetItem(QIcon(QPixmap.fromImage(to_qimage(image))), printable(caption), view)
    return view
