"""A list that asks only for the rows in view, so that 100,000 cost no more than ten."""

from collections.abc import Callable
from dataclasses import dataclass
from html import escape

from PySide6.QtCore import QEvent, QRect, QRectF, QSize, Qt, Signal
from PySide6.QtGui import (
    QColor,
    QHelpEvent,
    QImage,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QResizeEvent,
)
from PySide6.QtWidgets import QAbstractScrollArea, QFrame, QToolTip

from facetruth.files import printable

Align = Qt.AlignmentFlag


@dataclass(frozen=True)
class RowLook:
    title: str
    detail: str = ""
    colour: QColor | None = None
    picture: QImage | None = None
    share: float | None = None
    """Draws a bar that is this full."""


class RowList(QAbstractScrollArea):
    clicked = Signal(int)
    shown = Signal(object)
    """The range of rows just painted."""

    def __init__(
        self, look: Callable[[int], RowLook], empty: str = "", pictures: bool = False
    ) -> None:
        super().__init__()
        self._look, self.empty, self._pictures = look, empty, pictures
        self.count, self.current = 0, -1
        self.row_height = 52 if pictures else 2 * self.fontMetrics().height() + 8
        self.setMinimumHeight(self.row_height)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.verticalScrollBar().setSingleStep(self.row_height // 2)

    def sizeHint(self) -> QSize:
        """With a greatest height, it takes that where the window has the room."""
        usual, most = super().sizeHint(), self.maximumHeight()
        return QSize(usual.width(), most) if most < self.screen().size().height() else usual

    def show_rows(self, count: int, current: int = -1) -> None:
        """Repaint, scrolling to the current row if that has changed."""
        moved, self.count, self.current = current != self.current, count, current
        self._fit_scroll_bar()
        bar, top = self.verticalScrollBar(), current * self.row_height
        if moved and current >= 0:
            bar.setValue(
                min(max(bar.value(), top + self.row_height - self.viewport().height()), top)
            )
        self.viewport().update()

    def _fit_scroll_bar(self) -> None:
        bar, height = self.verticalScrollBar(), self.viewport().height()
        bar.setRange(0, max(0, self.count * self.row_height - height))
        bar.setPageStep(height)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._fit_scroll_bar()

    def row_rect(self, row: int) -> QRect:
        top = row * self.row_height - self.verticalScrollBar().value()
        return QRect(0, top, self.viewport().width(), self.row_height)

    def _row_at(self, y: float) -> int:
        return int(y + self.verticalScrollBar().value()) // self.row_height

    def viewportEvent(self, event: QEvent) -> bool:
        """A row's tooltip has its whole text, which a narrow panel cuts short."""
        if isinstance(event, QHelpEvent) and (row := self._row_at(event.y())) < self.count:
            look = self._look(row)
            text = "<br>".join(escape(printable(line)) for line in (look.title, look.detail))
            QToolTip.showText(event.globalPos(), f"<p>{text}</p>", self, self.row_rect(row))
            return True
        return super().viewportEvent(event)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        row = self._row_at(event.position().y())
        if event.button() == Qt.MouseButton.LeftButton and row < self.count:
            self.clicked.emit(row)

    def paintEvent(self, event: QPaintEvent) -> None:
        top, area = self.verticalScrollBar().value(), self.viewport().rect()
        rows = range(self.count)[
            top // self.row_height : (top + area.height()) // self.row_height + 1
        ]
        with QPainter(self.viewport()) as painter:
            painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
            if not rows:
                painter.setPen(self.palette().placeholderText().color())
                flags = Align.AlignCenter | Qt.TextFlag.TextWordWrap
                painter.drawText(area.adjusted(16, 0, -16, 0), flags, self.empty)
            for row in rows:
                self._paint_row(painter, self.row_rect(row), self._look(row), row == self.current)
        self.shown.emit(rows)

    def _paint_row(self, painter: QPainter, rect: QRect, look: RowLook, current: bool) -> None:
        palette, metrics = self.palette(), self.fontMetrics()
        if current:
            tint = QColor(palette.highlight().color())
            tint.setAlpha(60)
            painter.fillRect(rect, tint)
        if look.colour:
            painter.fillRect(QRect(4, rect.top() + 5, 4, rect.height() - 10), look.colour)
        left = 15
        if self._pictures:
            frame = QRectF(13, rect.top() + 3, 58, rect.height() - 6)
            if look.picture and not look.picture.isNull():
                size = look.picture.size().toSizeF()
                place = QRectF(
                    frame.topLeft(), size.scaled(frame.size(), Qt.AspectRatioMode.KeepAspectRatio)
                )
                place.moveCenter(frame.center())
                painter.drawImage(place, look.picture)
            left = 78
        width, middle = rect.width() - left - 6, rect.center().y() + 1
        for text, brush, top, elide in (
            (look.title, palette.text(), middle - metrics.height(), Qt.TextElideMode.ElideLeft),
            (look.detail, palette.placeholderText(), middle, Qt.TextElideMode.ElideRight),
        ):
            painter.setPen(brush.color())
            shown = metrics.elidedText(printable(text), elide, width)
            painter.drawText(left, top + metrics.ascent(), shown)
        if look.share is not None:
            bar = QRectF(left, rect.bottom() - 2, width * look.share, 2)
            painter.fillRect(bar, look.colour or palette.highlight().color())
