"""The timeline: failed frames, a lane per track coloured by state, and any score curves."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from PySide6.QtCore import QEvent, QPointF, QRectF, Qt
from PySide6.QtGui import (
    QColor,
    QImage,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QPen,
    QPixmap,
    QPolygonF,
    QWheelEvent,
)
from PySide6.QtWidgets import QSizePolicy, QWidget

from facetruth.labels import Floats
from facetruth.ui.session import Session
from facetruth.ui.theme import FAILED, STATE_COLOURS

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from facetruth.project.outlook import Outlook

_LEFT, _RIGHT = 48, 8
_RULER, _FAILED, _LANES, _CURVES = 17, 9, 48, 44
_TALLEST_LANE, _FEWEST_FRAMES = 16, 20


class Timeline(QWidget):
    """Drag to move, Shift+drag to select frames, and turn the wheel to zoom."""

    def __init__(self, session: Session) -> None:
        super().__init__(toolTip="Drag to move. Shift+drag selects frames. The wheel zooms.")
        self._session = session
        self._view = range(1)
        self._curves: Sequence[tuple[Floats, QPen]] = ()
        self._failures: Sequence[range] = ()
        self._anchor: int | None = None
        self._followed: tuple[int, object] = 0, None
        self._drawn: tuple[object, QPixmap] | None = None
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
        self.set_curves(())
        session.opened.connect(self._opened)
        session.surveyed.connect(self._redraw)
        session.refreshed.connect(self._follow)

    def set_curves(
        self, curves: Sequence[tuple[Floats, QPen]], failures: Sequence[range] = ()
    ) -> None:
        """Show values from 0 to 1 under the lanes: one per frame, or NaN for none.

        The first curve lies on top, and the frames of `failures` are shaded behind it.
        """
        self._curves, self._failures = curves, failures
        self.setFixedHeight(_RULER + _FAILED + _LANES + (_CURVES if curves else 0))
        self._redraw()

    def _opened(self) -> None:
        self._view = range(len(self._session.project))
        self.set_curves(())

    def _redraw(self) -> None:
        self._drawn = None
        self.update()

    def _look_at(self, start: float, frames: int) -> None:
        total = len(self._session.project)
        frames = min(max(frames, _FEWEST_FRAMES), total)
        first = min(max(round(start), 0), total - frames)
        self._view = range(first, first + frames)
        self.update()

    def _follow(self) -> None:
        if self._session.is_open and self._session.wanted not in self._view:
            self._look_at(self._session.wanted - len(self._view) / 2, len(self._view))
        session, (before, chosen) = self._session, self._followed
        self._followed = session.wanted, (session.track, session.span)
        if chosen != self._followed[1]:
            self.update()
        elif before != session.wanted:  # a step repaints only the cursor
            for index in (before, session.wanted):
                self.update(round(self.x_of(index + 0.5)) - 6, 0, 13, self.height())

    @property
    def _width(self) -> int:
        return max(1, self.width() - _LEFT - _RIGHT)

    def x_of(self, index: float) -> float:
        """Where a frame begins."""
        return _LEFT + (index - self._view.start) * self._width / len(self._view)

    def _index_at(self, x: float) -> int:
        index = self._view.start + math.floor((x - _LEFT) * len(self._view) / self._width)
        return min(max(index, 0), len(self._session.project) - 1)

    @staticmethod
    def _lane_height(outlook: Outlook) -> float:
        return min(_TALLEST_LANE, (_LANES - 2) // len(outlook.lanes.states))

    # The mouse

    def mousePressEvent(self, event: QMouseEvent) -> None:
        session, place = self._session, event.position()
        if not session.frame or event.button() != Qt.MouseButton.LeftButton:
            return
        index = self._index_at(place.x())
        if event.modifiers() & Qt.KeyboardModifier.ShiftModifier:
            self._anchor = index
            session.set_span(range(min(index, session.index), max(index, session.index) + 1))
            return
        self._anchor, track = None, None
        if session.outlook and session.project.media.is_sequence:
            lane = math.floor(
                (place.y() - _RULER - _FAILED - 2) / self._lane_height(session.outlook)
            )
            track = session.outlook.lanes.track_at(lane, index)
        session.span = None
        session.go(index, track)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._session.frame and event.buttons() & Qt.MouseButton.LeftButton:
            index = self._index_at(event.position().x())
            if self._anchor is not None:
                self._session.span = range(min(index, self._anchor), max(index, self._anchor) + 1)
            self._session.go(index, wait=False)

    def wheelEvent(self, event: QWheelEvent) -> None:
        if self._session.frame:
            share = (event.position().x() - _LEFT) / self._width
            frames = round(len(self._view) * 0.8 ** (event.angleDelta().y() / 120))
            frames = min(max(frames, _FEWEST_FRAMES), len(self._session.project))
            slide = event.angleDelta().x() / 120 * frames / 20
            self._look_at(self._view.start + share * (len(self._view) - frames) - slide, frames)

    def changeEvent(self, event: QEvent) -> None:
        self._redraw()

    # Painting

    def paintEvent(self, event: QPaintEvent) -> None:
        session = self._session
        if not session.is_open:
            return
        key = (self.size(), self.devicePixelRatioF(), self._view, session.track)
        if self._drawn is None or self._drawn[0] != key:
            self._drawn = key, self._background()
        with QPainter(self) as painter:
            painter.drawPixmap(0, 0, self._drawn[1])
            painter.setClipRect(_LEFT - 5, 0, self._width + 10, self.height())
            if span := session.span:
                tint = QColor(self.palette().highlight().color())
                tint.setAlpha(90)
                left, right = self.x_of(span.start), self.x_of(span.stop)
                painter.fillRect(QRectF(left, 0, max(right - left, 2), self.height()), tint)
            x, ink = self.x_of(session.wanted + 0.5), self.palette().text()
            painter.fillRect(QRectF(round(x) - 1, _RULER - 3, 2, self.height()), ink)
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(ink)
            tip = [(-5, _RULER - 7), (5, _RULER - 7), (0, _RULER)]
            painter.drawPolygon(QPolygonF([QPointF(round(x) + dx, y) for dx, y in tip]))

    def _background(self) -> QPixmap:
        ratio = self.devicePixelRatioF()
        pixmap = QPixmap(self.size() * ratio)
        pixmap.setDevicePixelRatio(ratio)
        pixmap.fill(self.palette().window().color())
        with QPainter(pixmap) as painter:
            font = self.font()
            font.setPixelSize(11)
            painter.setFont(font)
            painter.setPen(self.palette().placeholderText().color())
            area = QRectF(_LEFT, _RULER, self._width, self.height() - _RULER)
            painter.fillRect(area, self.palette().base())
            self._paint_ruler(painter)
            if self._session.outlook:
                self._paint_lanes(painter, self._session.outlook)
            if self._curves:
                self._paint_curves(painter)
        return pixmap

    def _caption(self, painter: QPainter, text: str, middle: float) -> None:
        flags = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
        painter.drawText(QRectF(0, middle - 8, _LEFT - 7, 16), flags, text)

    def _paint_ruler(self, painter: QPainter) -> None:
        least = len(self._view) * 70 / self._width
        step = next(m * 10**e for e in range(9) for m in (1, 2, 5) if m * 10**e >= least)
        for number in range((self._view.start // step + 1) * step, self._view.stop + 1, step):
            x = self.x_of(number - 0.5)
            painter.drawLine(QPointF(x, _RULER - 3), QPointF(x, _RULER - 1))
            if x < self.width() - 4 * len(str(number)):
                painter.drawText(
                    QRectF(x - 40, 0, 80, 13), Qt.AlignmentFlag.AlignCenter, str(number)
                )

    def _columns(self, values: NDArray[Any], worst: Any) -> NDArray[Any]:
        """A value per screen column: the worst of its frames, so that no single frame is lost."""
        import numpy as np

        count = round(self._width * self.devicePixelRatioF())
        shown = values[..., self._view.start : self._view.stop]
        return np.asarray(
            worst.reduceat(shown, np.arange(count) * shown.shape[-1] // count, axis=-1)
        )

    def _strip(self, painter: QPainter, pixels: NDArray[Any], top: float, height: float) -> None:
        image = QImage(pixels.tobytes(), len(pixels), 1, QImage.Format.Format_ARGB32).copy()
        painter.drawImage(QRectF(_LEFT, top, self._width, height), image)

    def _paint_lanes(self, painter: QPainter, outlook: Outlook) -> None:
        import numpy as np

        from facetruth.project.rows import STATES

        lanes, session = outlook.lanes, self._session
        waiting = self.palette().mid().color()
        colours = np.array([0, waiting.rgba(), FAILED.rgba()], dtype=np.uint32)
        failed = outlook.summary.failed * (2 - outlook.unprocessed.view(np.uint8))
        self._strip(painter, colours[self._columns(failed, np.maximum)], _RULER, _FAILED - 1)
        self._caption(painter, "failed", _RULER + _FAILED / 2 - 1)
        # Negative states count from the end: no face, and not visible.
        shades = [*(STATE_COLOURS[state].rgba() for state in STATES), 0, waiting.rgba()]
        colours = np.array(shades, dtype=np.uint32)
        height, is_sequence = self._lane_height(outlook), session.project.media.is_sequence
        for lane, states in enumerate(self._columns(lanes.states, np.maximum)):
            top, tracks = _RULER + _FAILED + 2 + lane * height, lanes.tracks[lanes.lane == lane]
            chosen = is_sequence and session.track in tracks
            painter.setOpacity(1 if chosen or session.track is None or not is_sequence else 0.6)
            self._strip(painter, colours[states], top, height - (2 if height > 5 else 1))
            if not is_sequence:
                self._caption(painter, "faces", top + height / 2)
            elif chosen or (len(tracks) == 1 and height > 10):
                self._caption(
                    painter, f"#{session.track if chosen else tracks[0]}", top + height / 2
                )
        painter.setOpacity(1)

    def _paint_curves(self, painter: QPainter) -> None:
        import numpy as np
        from pyqtgraph import arrayToQPath  # loaded with the panel that gives the curves

        top, height = _RULER + _FAILED + _LANES + 2, _CURVES - 4
        self._caption(painter, "score", top + height / 2)
        painter.fillRect(QRectF(_LEFT, top - 2, self._width, 1), self.palette().mid())
        failing = np.zeros(len(self._session.project), np.uint8)
        for frames in self._failures:
            failing[frames.start : frames.stop] = 1
        tint = QColor(FAILED)
        tint.setAlpha(55)
        shades = np.array([0, tint.rgba()], dtype=np.uint32)
        self._strip(painter, shades[self._columns(failing, np.maximum)], top - 1, height + 3)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        for values, pen in reversed(self._curves):
            padded = np.full(len(self._session.project), np.nan)
            padded[: len(values)] = values[: len(padded)]
            ys = padded[self._view.start : self._view.stop]
            ys = ys if len(ys) <= self._width else self._columns(padded, np.fmin)
            xs = _LEFT + (np.arange(len(ys)) + 0.5) * self._width / len(ys)
            painter.setPen(pen)
            painter.drawPath(arrayToQPath(xs, top + (1 - np.clip(ys, 0, 1)) * height, "finite"))
