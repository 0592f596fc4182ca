"""The skin tool: a bar over the picture, a mask on it, and ellipses that can be kept."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

from PySide6.QtCore import QEvent, QObject, Qt
from PySide6.QtGui import QColor, QImage, QPainter, QPen
from PySide6.QtWidgets import QFrame, QSlider, QVBoxLayout

from facetruth.assist.refit import face_box
from facetruth.labels import Kind, Point
from facetruth.project.choosing import track_for_drawing
from facetruth.ui.canvas import painting
from facetruth.ui.canvas.viewport import Viewport
from facetruth.ui.widgets import button, label, row
from facetruth.workflows import skin

if TYPE_CHECKING:
    from facetruth.labels import Box
    from facetruth.project import Project
    from facetruth.ui.window import Window
    from facetruth.vision.skin import SkinRegion

_TINT = QColor(0, 225, 255, 95)
_HINT = "Click on a face's cheek or nose. Esc leaves the tool."
_STEPS = 20
"""The slider's steps for each doubling of the tolerance."""


def _tinted(region: SkinRegion) -> QImage:
    height, width = region.mask.shape
    pixels = region.mask.tobytes()
    image = QImage(pixels, width, height, width, QImage.Format.Format_Indexed8)
    image.setColorTable([0, _TINT.rgba()])
    return image.convertToFormat(QImage.Format.Format_ARGB32_Premultiplied)


class SkinTool(QFrame):
    """Nothing is stored until the person keeps it."""

    def __init__(self, window: Window) -> None:
        super().__init__(window.canvas, frameShape=QFrame.Shape.StyledPanel)
        self.setAutoFillBackground(True)
        self._window, self._session, self._canvas = window, window.session, window.canvas
        self._searching = False
        self._where: Point | Box | None = None
        self._asked = 0
        """Counts the questions, so that the answer to an earlier one is known as such."""
        self.regions: list[SkinRegion] = []
        self._masks: list[QImage] = []
        self.slider = QSlider(Qt.Orientation.Horizontal)
        self.slider.setRange(-2 * _STEPS, 2 * _STEPS)
        self.slider.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.slider.setToolTip("How far a colour may be from the face's and still count as skin")
        self.slider.valueChanged.connect(self._ask_again)
        self.message = label(_HINT, wrap=True)
        self.in_face = button("Selected face", self._in_selected_face)
        self.everywhere = button("Whole picture", lambda: self._ask(None))
        self.keep = button("Keep (Q)", self._keep)
        layout = QVBoxLayout(self)
        layout.addWidget(
            row(self.in_face, self.everywhere, label(" Tolerance"), self.slider, self.keep)
        )
        layout.addWidget(self.message)
        self.setCursor(Qt.CursorShape.ArrowCursor)
        self.setAttribute(Qt.WidgetAttribute.WA_NoMousePropagation)
        self._canvas.overlays.append(self._paint)
        self._canvas.installEventFilter(self)
        self._session.moved.connect(self._start_over)
        self._session.refreshed.connect(self._show_state)

    @property
    def active(self) -> bool:
        return self._canvas.on_click == self._clicked

    def toggle(self) -> None:
        """Start the tool; or keep what it shows; or, with nothing to keep, leave it."""
        if not self.active:
            self._canvas.on_click = self._clicked
            self._session.set_kind(Kind.ELLIPSE)
            self._start_over()
        elif self.regions:
            self._keep()
        else:
            self._canvas.cancel()

    def _start_over(self) -> None:
        self._asked, self._searching = self._asked + 1, False
        self._show([], _HINT)
        if self.active:
            self._run(lambda project, index: ([], skin.objection(project, index) or _HINT))

    def _clicked(self, point: Point) -> None:
        if (face := self._session.face) and face.bounds.contains(*point):
            self._in_selected_face()
        else:
            self._ask(point)

    def _in_selected_face(self) -> None:
        if face := self._session.face:
            self._ask(face_box(face))

    def _ask(self, where: Point | Box | None) -> None:
        self._where, self._searching = where, True
        self._ask_again()

    def _ask_again(self) -> None:
        """A search is left to finish, so that a moving slider shows results as they come."""
        if not self._searching:
            return
        self._asked += 1
        if not self._session.jobs.find("skin"):
            where, tolerance = self._where, 2 ** (self.slider.value() / _STEPS)
            self._run(lambda project, index: skin.search(project, index, where, tolerance))

    def _run(self, find: Callable[[Project, int], tuple[list[SkinRegion], str]]) -> None:
        project, index, asked = self._session.project, self._session.index, self._asked

        def done(found: tuple[list[SkinRegion], str]) -> None:
            current = asked == self._asked
            if self.active and index == self._session.index and (current or self._searching):
                self._show(*found)
                if not current:
                    self._ask_again()

        self._session.jobs.start("", lambda _: find(project, index), done, key="skin")

    def _show(self, regions: list[SkinRegion], message: str) -> None:
        self.regions, self._masks = regions, list(map(_tinted, regions))
        self.message.setText(message)
        self._show_state()
        self._canvas.update()

    def _show_state(self) -> None:
        self.setVisible(self.active)
        self.in_face.setEnabled(bool(self._session.face))
        self.keep.setEnabled(bool(self.regions) and self._session.settled)
        self._place()

    def _keep(self) -> None:
        session, regions, whole = self._session, self.regions, self._where is None
        self._start_over()

        def store(project: Project) -> None:
            index, ellipses = session.index, [region.ellipse for region in regions]
            if whole:
                session.track = project.set_shapes(index, ellipses)[-1]
            else:
                track = track_for_drawing(project, project.frame(index), ellipses[0], session.track)
                session.track = project.set_shape(index, ellipses[0], track)

        session.edit(store)

    def _paint(self, painter: QPainter, view: Viewport) -> None:
        if self.active:
            painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
            for region, mask in zip(self.regions, self._masks, strict=True):
                painter.drawImage(view.rect(region.window), mask)
                pen = QPen(QColor("white"), 2, Qt.PenStyle.DashLine)
                painting.paint_shape(painter, view, region.ellipse, pen)

    def _place(self) -> None:
        width = min(self._canvas.width() - 16, 620)
        height = self.heightForWidth(width)
        self.setGeometry(
            (self._canvas.width() - width) // 2, self._canvas.height() - height - 8, width, height
        )

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Resize:
            self._place()
        return False
