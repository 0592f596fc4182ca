"""The pages on which pairs are rated, and on which a method's scores are shown."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from PySide6.QtCore import QEvent, QRect, QSize, Qt
from PySide6.QtGui import QIcon, QImage, QKeyEvent, QKeySequence, QPainter, QPaintEvent, QPixmap
from PySide6.QtWidgets import (
    QGridLayout,
    QListWidget,
    QListWidgetItem,
    QScrollArea,
    QTabWidget,
    QWidget,
)

from facetruth.datasets.verification.ratings import RATINGS
from facetruth.errors import FacetruthError
from facetruth.files import printable
from facetruth.ui.datasets.grid import table_grid
from facetruth.ui.evaluation.plot import ChartView
from facetruth.ui.exchange.written import ask_for_report
from facetruth.ui.images import to_qimage
from facetruth.ui.page import Page
from facetruth.ui.widgets import button, label, row
from facetruth.ui.window import Window
from facetruth.workflows.rate_pairs import MEANINGS, RatingSession
from facetruth.workflows.report import Gallery, Table
from facetruth.workflows.score_pairs import PairResult, pair_picture

_BACK = Qt.Key.Key_Left, Qt.Key.Key_A, Qt.Key.Key_Backspace
_ONWARD = Qt.Key.Key_Right, Qt.Key.Key_D


class _PairView(QWidget):
    image = QImage()

    def paintEvent(self, event: QPaintEvent) -> None:
        size = self.image.size().scaled(self.size(), Qt.AspectRatioMode.KeepAspectRatio)
        place = QRect(self.rect().topLeft(), size)
        place.moveCenter(self.rect().center())
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
            painter.drawImage(place, self.image)


class RatingPage(Page):
    """Shows no name, number or answer, and takes a rating only for a pair that is on show."""

    def __init__(self, window: Window, session: RatingSession) -> None:
        super().__init__(window)
        self.session, self.view = session, _PairView()
        self.buttons = [
            button(f"{rating}  {meaning}", partial(self._rate, rating))
            for rating, meaning in enumerate(MEANINGS, 1)
        ]
        self.body.addWidget(self.view, 1)
        self.body.addWidget(row(None, *self.buttons, None))
        self.keys = {
            **{Qt.Key.Key_0 + rating: partial(self._rate, rating) for rating in RATINGS},
            **dict.fromkeys(_BACK, partial(self._step, -1)),
            **dict.fromkeys(_ONWARD, partial(self._step, 1)),
        }
        self._load()

    def event(self, event: QEvent) -> bool:
        """Ctrl+Z goes back a pair. It would otherwise undo an edit of the project, unseen."""
        if not (isinstance(event, QKeyEvent) and event.matches(QKeySequence.StandardKey.Undo)):
            return super().event(event)
        if event.type() == QEvent.Type.KeyPress:
            self._step(-1)
        event.accept()
        return True

    def _step(self, by: int) -> None:
        self.session.step(by)
        self._load()

    def _rate(self, rating: int) -> None:
        if not self.view.image.isNull():
            try:
                self.session.rate(rating)
            except (FacetruthError, OSError) as error:
                self.main.report(error)
            self._load()

    def _load(self) -> None:
        session, index = self.session, self.session.index
        question = f"Pair {session.place + 1:,}: is this the same person?"
        given = f"   You said {session.rating}." if session.rating else ""
        self.tell(
            "Every pair is rated." if index is None else question + given,
            f"{session.rated:,} of {len(session.order):,} rated, and saved in {session.path.name}. "
            "Press 1 to 5; Left goes back, and Right skips.",
        )
        self._display(index, QImage())
        if index is not None:
            self.main.session.jobs.start(
                "",
                lambda progress: to_qimage(pair_picture(session.protocol, index, 512)),
                partial(self._display, index),
                key="pairs",
            )

    def _display(self, index: int | None, image: QImage) -> None:
        if index == self.session.index:
            self.view.image = image
            self.view.update()


class ResultPage(Page):
    def __init__(
        self,
        window: Window,
        result: PairResult,
        tables: Sequence[Table],
        galleries: Sequence[Gallery | str],
    ) -> None:
        super().__init__(window, button("Save a report…", self._save))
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
        self.tell(result.heading)
        layout = QGridLayout()
        self.body.addLayout(layout, 1)
        layout.addWidget(self.chart, 0, 0)
        layout.addWidget(table_grid(result.comparison(), 2), 1, 0)
        layout.addWidget(self.tabs, 0, 1, 2, 1)
        layout.setRowStretch(0, 1)
        layout.setColumnStretch(0, 4)
        layout.setColumnStretch(1, 5)

    def _save(self) -> None:
        result = self.result
        ask_for_report(self.main, Path.cwd() / result.name, lambda out, _: result.write_report(out))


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
