"""The buttons above the picture and beside the timeline. Each shows an action of the table."""

from math import log2

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QPainter, QPaintEvent, QPolygonF
from PySide6.QtWidgets import (
    QComboBox,
    QMainWindow,
    QSizePolicy,
    QSlider,
    QToolBar,
    QToolButton,
    QWidget,
)

from facetruth.ui.actions import Actions
from facetruth.ui.playback import Playback
from facetruth.ui.session import Session
from facetruth.ui.widgets import action_button, label, row

_GROUPS = (
    {"Boxes": "Box", "Ellipses": "Ellipse", "Landmarks": "Landmarks"},
    {"Undo": "Undo", "Redo": "Redo"},
    {"Fit to window": "Fit", "Keep zoomed on the face": "Zoom on face"},
    {"Contact sheet": "Contact sheet"},
)
_LISTED_COUNTS = 10


def _expected_faces(session: Session, commands: Actions) -> QComboBox:
    box = QComboBox()
    box.setToolTip("A frame with another number of faces is failed")
    box.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    box.addItems(["Any", *map(str, range(1, _LISTED_COUNTS)), "More…"])

    def show() -> None:
        count = (session.project.expected_faces or 0) if session.is_open else 0
        box.setItemText(_LISTED_COUNTS, f"{count}…" if count >= _LISTED_COUNTS else "More…")
        box.setCurrentIndex(min(count, _LISTED_COUNTS))

    def choose(count: int) -> None:
        if count == _LISTED_COUNTS:
            commands["Number of faces…"].trigger()
        elif session.settled:
            session.edit(lambda project: setattr(project, "expected_faces", count))
        show()

    box.activated.connect(choose)
    session.opened.connect(show)
    session.changed.connect(lambda change: None if box.view().isVisible() else show())
    return box


def _tone_sliders(session: Session) -> list[QWidget]:
    sliders = [QSlider(Qt.Orientation.Horizontal) for _ in range(2)]

    def show() -> None:
        for slider, value in zip(sliders, (session.tone[0], log2(session.tone[1])), strict=True):
            if slider.value() != round(10 * value):
                slider.blockSignals(True)
                slider.setValue(round(10 * value))
                slider.blockSignals(False)

    for slider in sliders:
        slider.setRange(-10, 20)
        slider.setFixedWidth(80)
        slider.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        slider.setToolTip("Changes only what you see. View > Reset brightness undoes it")
        slider.valueChanged.connect(
            lambda: session.set_tone(sliders[0].value() / 10, 2 ** (sliders[1].value() / 10))
        )
    session.refreshed.connect(show)
    return [label("Brightness", muted=True), sliders[0], label("Gamma", muted=True), sliders[1]]


def add_toolbar(window: QMainWindow, commands: Actions, session: Session) -> QToolBar:
    bar = window.addToolBar("Tools")
    bar.setMovable(False)
    bar.toggleViewAction().setVisible(False)
    for group in _GROUPS:
        for name, text in group.items():
            bar.addWidget(action_button(commands[name], text))
        bar.addSeparator()
    bar.addWidget(row(label(" Faces", muted=True), _expected_faces(session, commands)))
    gap = QWidget()
    gap.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Preferred)
    bar.addWidget(gap)
    bar.addWidget(row(None, *_tone_sliders(session), margin=4))
    return bar


class _TransportButton(QToolButton):
    """Draws its own sign, sharp at any scale and in the theme's colour."""

    def __init__(self, direction: int, playback: Playback) -> None:
        super().__init__(autoRaise=True, toolButtonStyle=Qt.ToolButtonStyle.ToolButtonIconOnly)
        self._direction, self._playback = direction, playback
        self.setFixedSize(30, 30)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setAutoRepeat(direction != 0)
        playback.changed.connect(self.update)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(Qt.PenStyle.NoPen)
            if self.underMouse() and self.isEnabled():
                painter.setBrush(self.palette().alternateBase())
                painter.drawRoundedRect(self.rect(), 4, 4)
            painter.setBrush(self.palette().buttonText())
            painter.translate(15, 15)
            size = 0.7 * self._direction or 1
            painter.scale(size, abs(size))
            if not self._direction and self._playback.playing:
                painter.drawRects([QRectF(-6, -7, 4, 14), QRectF(2, -7, 4, 14)])
                return
            painter.drawPolygon(QPolygonF([QPointF(-6, -8), QPointF(7, 0), QPointF(-6, 8)]))
            if self._direction:
                painter.drawRect(QRectF(7, -8, 3, 16))


def transport(commands: Actions, playback: Playback) -> QWidget:
    buttons = []
    for direction, name in ((-1, "Previous frame"), (0, "Play"), (1, "Next frame")):
        buttons.append(_TransportButton(direction, playback))
        buttons[-1].setDefaultAction(commands[name])
    made = row(*buttons)
    made.setSizePolicy(QSizePolicy.Policy.Fixed, QSizePolicy.Policy.Preferred)
    return made
