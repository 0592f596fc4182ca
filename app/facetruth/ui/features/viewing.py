"""The View menu."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtGui import QGuiApplication

from facetruth.labels import Kind, Landmarks
from facetruth.labels.schemes import scheme_of
from facetruth.ui.actions import Action, Needs
from facetruth.ui.theme import apply_theme

if TYPE_CHECKING:
    from facetruth.ui.panels.sheet import ContactSheet
    from facetruth.ui.window import Window

_KINDS = {
    Kind.BOX: (
        "Boxes",
        "B",
        "Drag from corner to corner to draw a box; with Shift, of a new face.",
    ),
    Kind.ELLIPSE: ("Ellipses", "E", "Drag from the chin to the crown to draw an ellipse."),
    Kind.LANDMARKS: (
        "Landmarks",
        "L",
        "Drag a point and the rest follow; with Ctrl it moves alone.",
    ),
}


class _Sheet:
    def __init__(self, window: Window) -> None:
        self._window = window
        self._sheet: ContactSheet | None = None
        self._left_for_a_fix = False

    def showing(self) -> bool:
        return self._window.pages.currentWidget() is self._sheet

    def toggle(self) -> None:
        from facetruth.ui.panels.sheet import ContactSheet

        window, session = self._window, self._window.session
        if self.showing():
            window.show_picture()
            return
        if self._sheet is None:
            self._sheet = ContactSheet(session, window.show_picture)
            self._sheet.grid.picked.connect(self._fix)
        window.show_page(self._sheet)
        self._sheet.show_faces(afresh=not self._left_for_a_fix)
        self._left_for_a_fix = False

    def _fix(self, index: int, track: int) -> None:
        self._left_for_a_fix = True
        self._window.session.go(index, track)
        self._window.show_picture()
        self._window.say("Fix it, then press S to go back to the sheet.")


def install(window: Window) -> None:
    session, canvas, sheet = window.session, window.canvas, _Sheet(window)

    def choose_kind(kind: Kind) -> None:
        canvas.cancel()
        session.set_kind(kind)
        window.say(_KINDS[kind][2])

    def escape() -> None:
        if window.pages.currentWidget() is not canvas:
            window.show_picture()
        elif not canvas.cancel():
            window.playback.stop()
            if session.span:
                session.set_span(None)
            else:
                session.select(None)

    def flip(name: str) -> None:
        setattr(canvas, name, not getattr(canvas, name))
        canvas.update()

    def point_views() -> list[str]:
        faces = session.frame.faces if session.frame else ()
        shape = next((face.landmarks.shape for face in faces if face.landmarks), None)
        return list(scheme_of(shape).views) if isinstance(shape, Landmarks) else []

    def next_point_view() -> None:
        views = ["", *point_views()]
        place = views.index(canvas.points_view) if canvas.points_view in views else 0
        canvas.points_view = views[(place + 1) % len(views)]
        window.say(f"Showing {canvas.points_view or 'all points'}.")
        canvas.update()

    def theme() -> str:
        return str(window.settings.value("theme", "System"))

    def choose_theme(name: str) -> None:
        window.settings.setValue("theme", name)
        apply_theme(name)

    def brighten(stops: float) -> None:
        session.set_tone(min(max(session.tone[0] + stops, -1), 2), session.tone[1])

    QGuiApplication.styleHints().colorSchemeChanged.connect(lambda: apply_theme(theme()))
    picture = Needs.PICTURE
    window.commands.add(
        *(
            Action(
                "View",
                0,
                text,
                partial(choose_kind, kind),
                (key,),
                picture,
                checked=partial(lambda k: session.kind is k, kind),
            )
            for kind, (text, key, _) in _KINDS.items()
        ),
        Action(
            "View",
            100,
            "Contact sheet",
            sheet.toggle,
            ("S",),
            enabled=lambda: sheet.showing() or (session.outlook and canvas.isVisible()),
            checked=sheet.showing,
        ),
        Action("View", 200, "Fit to window", canvas.fit, ("F",), picture),
        Action(
            "View",
            201,
            "Keep zoomed on the face",
            lambda: canvas.keep_on_face(not canvas.on_face),
            ("Z",),
            picture,
            checked=lambda: canvas.on_face,
        ),
        Action(
            "View", 202, "Zoom in", partial(canvas.zoom, 1.25), ("+", "="), picture, repeats=True
        ),
        Action("View", 203, "Zoom out", partial(canvas.zoom, 0.8), ("-",), picture, repeats=True),
        Action(
            "View",
            300,
            "Hide shapes",
            partial(flip, "show_shapes"),
            ("H",),
            picture,
            checked=lambda: not canvas.show_shapes,
        ),
        Action(
            "View",
            301,
            "Magnify the point",
            partial(flip, "magnify"),
            ("M",),
            picture,
            checked=lambda: canvas.magnify,
        ),
        Action(
            "View",
            302,
            "Inner points only",
            next_point_view,
            ("V",),
            picture,
            point_views,
            lambda: bool(canvas.points_view),
        ),
        Action("View", 400, "Brighter", partial(brighten, 0.2), ("Ctrl+Up",), repeats=True),
        Action("View", 401, "Darker", partial(brighten, -0.2), ("Ctrl+Down",), repeats=True),
        Action(
            "View",
            402,
            "Reset brightness",
            partial(session.set_tone, 0.0, 1.0),
            ("Ctrl+0",),
            enabled=lambda: session.tone != (0, 1),
        ),
        *(
            Action(
                "View/Theme",
                500,
                name,
                partial(choose_theme, name),
                (),
                Needs.NOTHING,
                checked=partial(lambda n: theme() == n, name),
            )
            for name in ("System", "Light", "Dark")
        ),
        Action("View", 600, "Cancel the drag, or go back", escape, ("Esc",)),
    )
