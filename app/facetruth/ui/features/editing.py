"""The Edit menu: the history, accepting, and changing the selected shape from the keyboard."""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from facetruth.labels import Box, Kind, Shape, handles
from facetruth.ui.actions import Action, Needs

if TYPE_CHECKING:
    from facetruth.project.store import Edit
    from facetruth.ui.window import Window

_WAYS = {"Left": (-1, 0), "Right": (1, 0), "Up": (0, -1), "Down": (0, 1)}
_RESIZES = {"Left": "Narrower", "Right": "Wider", "Up": "Shorter", "Down": "Taller"}
_IN_ORDER = "enter goes in order"


class Editing:
    def __init__(self, window: Window) -> None:
        self._window, self._session = window, window.session

    def travel(self, back: bool) -> None:
        session = self._session
        if session.held:
            self._window.canvas.cancel()
            return
        if edit := session.edit(lambda project: project.undo() if back else project.redo()):
            self._window.say(f"{'Undid' if back else 'Redid'}: {edit.label}")
            if edit.frame is not None:
                session.go(
                    edit.frame,
                    edit.track if session.project.frame(edit.frame).face(edit.track) else None,
                )

    @property
    def in_order(self) -> bool:
        return bool(self._window.settings.value(_IN_ORDER, False, bool))

    def accept_and_go_on(self) -> None:
        from facetruth.project import Project, choosing

        window, session = self._window, self._session
        window.playback.stop()

        def accept(project: Project) -> bool:
            shown = session.frame.faces if session.frame else ()
            with project.store.lock:
                now = project.frame(session.index)
                same = len(shown) == len(now.faces) and all(
                    choosing.still_as_shown(now, face.track, mark.shape)
                    for face in shown
                    for mark in face.marks
                )
                if same:
                    project.accept(session.index)
                else:
                    window.say("The machine has just changed this frame. Look again.")
            return same

        earlier = session.undoable
        if not session.edit(accept) or not session.frame:
            return
        if session.frame.failed and not session.frame.unreadable:
            window.say("Still failed: draw or remove a face, or press O if one is not visible.")
        else:
            corrected = any(session.project.corrected(face.track) for face in session.frame.faces)
            self._go_on(to_be_followed=corrected and session.undoable != earlier)

    def _go_on(self, to_be_followed: bool = False) -> None:
        from facetruth.project import choosing

        window, session = self._window, self._session
        project, outlook = session.project, session.outlook
        # The queue says nothing about a kind of shape that has not been proposed.
        if session.subset or (not project.media.is_sequence and session.kind is not project.shape):
            session.step(1)
        elif outlook:
            settling = to_be_followed or not session.up_to_date or bool(session.jobs.find("follow"))
            stretch = self.span()
            index = choosing.next_to_review(
                project, outlook, session.index, self.in_order, settling
            )
            if index is None:
                window.say("Accepted. No other frame needs a person; Ctrl+E exports.")
                return
            session.review(index)
            if not project.frame(index).needs_person:
                window.say("Nothing more needs a person; Ctrl+E exports. These are the least sure.")
            elif stretch and index in stretch:
                window.say("If the whole stretch is right, Shift+Enter accepts it.")

    def span(self) -> range | None:
        """The selected frames, or else the queue's stretch that this frame is in."""
        session, outlook = self._session, self._session.outlook
        stretch = outlook and outlook.stretch_at(session.index)
        return session.span or (stretch.frames if stretch else None)

    def span_label(self) -> str:
        span = self.span()
        return f"Accept frames {span.start + 1:,}–{span.stop:,}" if span else "Accept the range"

    def accept_span(self) -> None:
        session, project, span = self._session, self._session.project, self.span()
        assert span
        said = self.span_label().replace("Accept", "Accepted")

        def done(_: None) -> None:
            self._window.say(f"{said}.")
            session.set_span(None)
            self._go_on()

        session.jobs.start(
            "Accepting", lambda progress: project.accept(span, None, progress), done, blocking=True
        )

    def mark_span(self, first: bool) -> None:
        session, index = self._session, self._session.index
        span = session.span or range(index, index + 1)
        ends = (index, max(index + 1, span.stop)) if first else (min(index, span.start), index + 1)
        session.set_span(range(*ends))

    def change(self, how: Callable[[Shape], Shape]) -> None:
        session, shape = self._session, self._session.shape
        if shape:
            session.edit(
                lambda project: project.set_shape(session.index, how(shape), session.track)
            )

    def copy_earlier(self) -> None:
        from facetruth.project.choosing import earlier_shape

        session = self._session
        face = earlier_shape(session.project, session.index, session.track, session.kind)
        if face and (mark := face.mark(session.kind)):
            session.track = face.track
            session.edit(lambda project: project.set_shape(session.index, mark.shape, face.track))
        else:
            self._window.say(f"The frames just before have no {session.kind} of this face.")


def _turn(degrees: float, shape: Shape) -> Shape:
    return shape if isinstance(shape, Box) else handles.turned(shape, math.radians(degrees))


def install(window: Window) -> None:
    session, editing, frame = window.session, Editing(window), Needs.FRAME

    def changing(menu: str, text: str, how: Callable[[Shape], Shape], key: str) -> Action:
        def possible() -> bool:
            return bool(session.shape) and not (menu == "Rotate" and session.kind is Kind.BOX)

        run = partial(editing.change, how)
        return Action(f"Edit/{menu}", 300, text, run, (key,), frame, possible, repeats=True)

    def travelling(text: str, step: Callable[[], Edit | None], *keys: str) -> Action:
        def label() -> str:
            edit = step()
            return f"{text} {edit.label}".replace("&", "&&") if edit else text

        run = partial(editing.travel, back=text == "Undo")
        return Action("Edit", 0, text, run, keys, enabled=step, repeats=True, label=label)

    window.commands.add(
        travelling("Undo", lambda: session.undoable, "Ctrl+Z"),
        travelling("Redo", lambda: session.redoable, "Ctrl+Shift+Z", "Ctrl+Y"),
        Action(
            "Edit",
            100,
            "Accept and go on",
            editing.accept_and_go_on,
            ("Return", "Enter"),
            frame,
            waits=False,  # nobody has seen that frame yet
        ),
        Action(
            "Edit",
            101,
            "Go on in frame order, not worst first",
            lambda: window.settings.setValue(_IN_ORDER, not editing.in_order),
            checked=lambda: editing.in_order,
        ),
        Action(
            "Edit", 200, "Start the range here", partial(editing.mark_span, True), (",",), frame
        ),
        Action("Edit", 201, "End the range here", partial(editing.mark_span, False), (".",), frame),
        Action(
            "Edit",
            202,
            "Accept the range",
            editing.accept_span,
            ("Shift+Return", "Shift+Enter"),
            frame,
            editing.span,
            label=editing.span_label,
        ),
        Action(
            "Edit",
            300,
            "Copy from the frame before",
            editing.copy_earlier,
            ("C",),
            frame,
            lambda: session.index,
        ),
        *(
            changing("Nudge", way, partial(lambda by, shape: shape.moved(*by), by), f"Alt+{way}")
            for way, by in _WAYS.items()
        ),
        *(
            changing(
                "Resize",
                _RESIZES[way],
                partial(lambda by, shape: handles.resized(shape, *by), by),
                f"Alt+Shift+{way}",
            )
            for way, by in _WAYS.items()
        ),
        changing("Rotate", "Anticlockwise", partial(_turn, -1), "["),
        changing("Rotate", "Clockwise", partial(_turn, 1), "]"),
    )
