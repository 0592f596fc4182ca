"""The picture: zooming and panning it, and turning drags into edits."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from PySide6.QtCore import QEvent, QPoint, QPointF, Qt, Signal
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPaintEvent, QWheelEvent
from PySide6.QtWidgets import QWidget

from facetruth.labels import Box, Face, Kind, Landmarks, Mark, Point, Shape, State, handles
from facetruth.ui.canvas import grips, painting, scene
from facetruth.ui.canvas.grips import Cursor, Grip
from facetruth.ui.canvas.viewport import Viewport
from facetruth.ui.session import Session
from facetruth.ui.theme import BACKDROP

Keys, Button = Qt.KeyboardModifier, Qt.MouseButton
_CLICK_SLOP, _SMALLEST_DRAWN, _MARGIN = 3, 6, 8


@dataclass
class _Drag:
    grip: Grip
    pressed: QPointF
    track: int | None
    """None while drawing anew."""
    new_face: bool = False
    shape: Shape | None = None
    """None until the pointer has really moved."""


class Canvas(QWidget):
    drawn = Signal(int, int)
    """A shape was drawn anew, at this index and on this track."""
    menu_wanted = Signal(QPoint)

    def __init__(self, session: Session) -> None:
        super().__init__(mouseTracking=True, focusPolicy=Qt.FocusPolicy.StrongFocus)
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self.setMinimumSize(220, 140)
        self._session = session
        self.overlays: list[Callable[[QPainter, Viewport], None]] = []
        """Painted over the picture and under the labels, in widget coordinates."""
        self.hints: list[Callable[[], str]] = []
        """Each says in the corner what can be done here, or gives an empty text."""
        self.on_click: Callable[[Point], object] | None = None
        """While set, it takes clicks in place of selecting. Esc clears it."""
        self.show_shapes = self.magnify = True
        self.points_view = ""
        self.truth_colour: QColor | None = None
        """While results are compared, all but guesses have this colour in place of their own."""
        self.on_face = False
        self.hovered: tuple[int, int] | None = None
        """The track and number of the landmark under the pointer."""
        self._zoom: Viewport | None = None
        self._fitted = Box(0, 0, 1, 1)
        self._drag: _Drag | None = None
        self._panning: QPointF | None = None
        self._painted: object = None
        session.opened.connect(self.fit)
        session.closed.connect(self.cancel)
        session.moved.connect(self._moved)
        session.refreshed.connect(self._refresh)

    def _refresh(self) -> None:
        """A new frame goes on the screen at once, ahead of the panels."""
        if self._session.picture is None or self._painted is self._session.picture:
            self.update()
        else:
            self.repaint()

    # The view

    @property
    def view(self) -> Viewport:
        aspect = self._session.project.media.pixel_aspect if self._session.is_open else 1.0
        view = replace(self._zoom or Viewport(), size=(self.width(), self.height()), aspect=aspect)
        return view if self._zoom else view.showing(self._fitted, _MARGIN)

    def set_view(self, view: Viewport | None) -> None:
        self._zoom = view
        self.update()

    def fit(self) -> None:
        self.on_face = False
        self.set_view(None)

    def zoom(self, factor: float, at: QPointF | None = None) -> None:
        self.set_view(self.view.zoomed(factor, at or QPointF(self.rect().center())))

    def keep_on_face(self, keep: bool) -> None:
        self.fit()
        self.on_face = keep
        self.centre_on_face()

    def centre_on_face(self) -> None:
        session = self._session
        face = session.face or next(iter(session.frame.faces if session.frame else ()), None)
        if self.on_face and face:
            box = (session.shape or face).bounds
            if self._zoom and session.project.media.is_sequence:
                self.set_view(replace(self._zoom, centre=box.centre))
            else:
                room = 1.4 if session.kind is Kind.LANDMARKS else 2
                self.set_view(self.view.showing(box.scaled(room)))

    def _moved(self) -> None:
        session, self.hovered = self._session, None
        assert session.picture and session.frame
        width, height = session.picture.image.size().toTuple()
        if width:
            self._fitted = Box(0, 0, width, height)
        if not session.project.media.is_sequence:
            self._zoom = None
            # Leave room for shapes that run over the edge, so that all handles can be reached.
            limit = self._fitted.scaled(2)
            boxes = [self._fitted, *(m.shape.bounds for f in session.frame.faces for m in f.marks)]
            corners = [corner for box in boxes for corner in (box[:2], (box.right, box.bottom))]
            self._fitted = Box.around(corner for corner in corners if limit.contains(*corner))
        self.centre_on_face()

    # The mouse

    def _faces_at(self, point: Point) -> list[Face]:
        """Smallest first, so that a face in front of a larger one can be reached."""
        session = self._session
        faces = session.frame.faces if session.frame and self.show_shapes else ()
        under = [
            f for f in faces if handles.contains((f.mark(session.kind) or f.marks[0]).shape, *point)
        ]
        return sorted(under, key=lambda face: (face.track != session.track, face.bounds.area))

    def _grip_at(self, place: QPointF, keys: Qt.KeyboardModifier) -> tuple[Grip, int | None]:
        session, view = self._session, self.view
        point, reach = view.to_image(place), scene.REACH / view.scale
        anew = grips.new_grip(session.kind is Kind.ELLIPSE, point)
        if keys & Keys.ShiftModifier or not self.show_shapes or not session.frame:
            return anew, None
        redraw = keys & Keys.ControlModifier and session.kind is not Kind.LANDMARKS
        marks = [(face.track, face.mark(session.kind)) for face in session.frame.faces]
        for track, mark in sorted(marks, key=lambda pair: pair[0] != session.track):
            # A press beside another face's box is more likely the start of a new box than a resize.
            if mark and not redraw and (track == session.track or session.kind is Kind.LANDMARKS):
                only = scene.shown_points(mark.shape, self.points_view)
                if grip := grips.part_grip(mark.shape, point, reach, only):
                    return grip, track
        for face in self._faces_at(point):
            if (mark := face.mark(session.kind)) and not redraw:
                return grips.whole_grip(mark.shape, point), face.track
        return anew, None

    def mousePressEvent(self, event: QMouseEvent) -> None:
        session, place = self._session, event.position()
        if self._drag:
            self.cancel()
        elif event.button() == Button.MiddleButton:
            self._panning = place
            self.setCursor(Cursor.ClosedHandCursor)
        elif not session.frame or session.jobs.blocked:
            return
        elif event.button() == Button.RightButton:
            if under := self._faces_at(self.view.to_image(place)):
                session.select(under[0].track)
            self.menu_wanted.emit(event.globalPosition().toPoint())
        elif event.button() == Button.LeftButton and session.picture and not session.picture.fault:
            session.go(session.index)  # the drag belongs to the frame that the person sees
            grip, track = self._grip_at(place, event.modifiers())
            self._drag = _Drag(grip, place, track, bool(event.modifiers() & Keys.ShiftModifier))
            session.held = True
            session.select(track or session.track)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        place, drag = event.position(), self._drag
        if self._panning is not None:
            self.set_view(self.view.panned(place - self._panning))
            self._panning = place
        elif drag:
            slop = _CLICK_SLOP if drag.grip.point is None else 0
            if drag.shape is not None or (place - drag.pressed).manhattanLength() > slop:
                alone = bool(event.modifiers() & (Keys.ControlModifier | Keys.AltModifier))
                drag.shape = drag.grip.follow(self.view.to_image(place), alone)
                self.update()
        else:
            grip, track = self._grip_at(place, event.modifiers())
            self.setCursor(Cursor.CrossCursor if self.on_click else grip.cursor)
            self._hover((track, grip.point) if track and grip.point is not None else None)

    def _hover(self, hovered: tuple[int, int] | None) -> None:
        if hovered != self.hovered:
            self.hovered = hovered
            self._session.refreshed.emit()

    def leaveEvent(self, event: QEvent) -> None:
        if not self._drag and not self.rect().contains(self.mapFromGlobal(self.cursor().pos())):
            self._hover(None)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if event.button() == Button.MiddleButton:
            self._panning = None
            self.unsetCursor()
        elif event.button() == Button.LeftButton and (drag := self._drag):
            self.mouseMoveEvent(event)
            self._drag, self._session.held = None, False
            self._finish(drag, self.view.to_image(event.position()))

    def _finish(self, drag: _Drag, point: Point) -> None:
        session, shape = self._session, drag.shape
        slip = (
            shape and not drag.track and min(shape.bounds[2:]) * self.view.scale < _SMALLEST_DRAWN
        )
        if shape is None or slip:
            under = [face.track for face in self._faces_at(point)]
            session.select(drag.track or next(iter(under), None))
            if self.on_click:
                self.on_click(point)
        elif drag.track:
            session.edit(lambda project: project.set_shape(session.index, shape, drag.track))
        else:
            session.edit(lambda project: self._draw(shape, drag.new_face))

    def _draw(self, shape: Shape, new_face: bool) -> None:
        from facetruth.project.choosing import track_for_drawing

        session, project = self._session, self._session.project
        assert session.frame
        if new_face:
            track = project.new_track(session.index)
        else:
            track = track_for_drawing(project, session.frame, shape, session.track)
        session.track = project.set_shape(session.index, shape, track)
        self.drawn.emit(session.index, track)

    def cancel(self) -> bool:
        """End a drag or a tool with no edit. Says whether there was one."""
        busy = bool(self._drag or self.on_click)
        self._drag, self.on_click, self._session.held = None, None, False
        self._session.refreshed.emit()
        return busy

    def wheelEvent(self, event: QWheelEvent) -> None:
        self.zoom(1.25 ** (event.angleDelta().y() / 120), event.position())

    # Painting

    def _faces_shown(self) -> list[Face]:
        """The frame's faces with the drag applied, the selected one last."""
        session, drag = self._session, self._drag
        assert session.frame
        faces = sorted(session.frame.faces, key=lambda face: face.track == session.track)
        if drag and drag.shape and drag.track:
            mark = Mark(drag.shape, State.DRAWN)
            faces = [face.with_mark(mark) if face.track == drag.track else face for face in faces]
        return faces if self.show_shapes else []

    def notes(self) -> list[tuple[str, QColor]]:
        hints = [
            (text, scene.PLATE) for hint in self.hints if not self.on_click and (text := hint())
        ]
        return scene.standing(self._session) + hints

    def paintEvent(self, event: QPaintEvent) -> None:
        session, view, drag = self._session, self.view, self._drag
        self._painted = session.picture
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), BACKDROP)
            if not session.picture or not session.frame:
                return
            painting.paint_picture(painter, view, session.picture)
            for overlay in self.overlays if self.show_shapes else ():
                painter.save()
                overlay(painter, view)
                painter.restore()
            faces = self._faces_shown()
            style = self.points_view, self.truth_colour, len(faces) > painting.CROWD
            for face in faces:
                selected = face.track == session.track
                scene.paint_face(painter, view, face, session.kind, selected, *style)
            if drag and drag.shape and not drag.track:
                pen = painting.mark_pen(Mark(drag.shape, State.DRAWN), selected=True)
                painting.paint_shape(painter, view, drag.shape, pen)
            scene.paint_notes(painter, self.notes())
            held = (drag.track, drag.grip.point) if drag else self.hovered or (None, None)
            for face in faces:
                if face.track == held[0] and face.landmarks and held[1] is not None:
                    self._paint_point(painter, view, face.landmarks.shape, held[1])

    def _paint_point(self, painter: QPainter, view: Viewport, shape: Landmarks, point: int) -> None:
        if point < len(shape.points):
            scene.paint_point_name(painter, view, shape, point)
            if self.magnify:
                scene.paint_magnifier(painter, view, self._session, shape, shape.points[point])
