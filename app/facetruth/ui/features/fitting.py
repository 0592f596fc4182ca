"""Having the machine fit a shape to faces that are already there."""

from __future__ import annotations

from typing import TYPE_CHECKING

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QPainter, QPen

from facetruth.labels import Kind, Mark, Shape, State
from facetruth.ui.actions import Action, Needs
from facetruth.ui.canvas import painting
from facetruth.ui.canvas.viewport import Viewport

if TYPE_CHECKING:
    from facetruth.project import Frame
    from facetruth.ui.window import Window

_NAMES = {Kind.BOX: "a box", Kind.ELLIPSE: "an ellipse", Kind.LANDMARKS: "landmarks"}


def install(window: Window) -> None:
    session = window.session
    read_for: tuple[Frame, Kind] | None = None
    engine_shapes: dict[int, Shape] = {}

    def fit(index: int, track: int | None) -> None:
        project, kind = session.project, session.kind

        def done(marks: list[Mark[Shape]]) -> None:
            guess = next((mark for mark in marks if mark.state is State.GUESSED), None)
            if not marks:
                window.say("Select a face to fit it afresh.")
            else:
                window.say(f"A guess: {guess.reason}." if guess else f"Fitted {_NAMES[kind]}.")

        session.jobs.start(
            "Fitting", lambda progress: project.fit(index, track, kind, progress), done
        )

    def drawn(index: int, track: int) -> None:
        """While editing landmarks, a box is drawn only to say where they should go."""
        face = session.project.frame(index).face(track)
        if session.kind is not Kind.LANDMARKS or not face:
            return
        if face.landmarks and face.landmarks.state.by_person:
            window.say("The face keeps its points. Press P to fit them afresh.")
        else:
            fit(index, track)

    def text() -> str:
        return f"Fit {_NAMES[session.kind]} to {'this' if session.face else 'each'} face"

    def read_engine_shapes() -> None:
        nonlocal read_for, engine_shapes
        if session.frame is None or not session.frame.doubt:
            read_for, engine_shapes = None, {}
        elif read_for != (session.frame, session.kind) and not session.jobs.blocked:
            from facetruth.project import second_opinion

            read_for = session.frame, session.kind
            engine_shapes = second_opinion.engine_shapes(session.project, *read_for)

    def paint_engine_shapes(painter: QPainter, view: Viewport) -> None:
        """A doubted label is shown with what it differs from."""
        read_engine_shapes()
        pen = QPen(QColor("white"), 1.6, Qt.PenStyle.DotLine)
        for shape in engine_shapes.values():
            painting.paint_shape(painter, view, shape, pen)

    def hint() -> str:
        frame, kind = session.frame, session.kind
        if not frame or not window.canvas.show_shapes:
            return ""
        if session.track in engine_shapes:
            return "The engine's is dotted: P takes it, Enter keeps the label"
        faces = [session.face] if session.face else frame.faces
        if faces and kind is not Kind.BOX and not any(face.mark(kind) for face in faces):
            return f"No {kind} yet: P fits here, Ctrl+P everywhere"
        return ""

    window.canvas.hints.append(hint)
    window.canvas.overlays.append(paint_engine_shapes)
    window.canvas.drawn.connect(drawn)
    window.commands.add(
        Action(
            "Machine",
            100,
            "Fit the shape to this face",
            lambda: fit(session.index, session.face.track if session.face else None),
            ("P",),
            Needs.FRAME,
            enabled=lambda: session.frame and session.frame.faces,
            label=text,
        )
    )
