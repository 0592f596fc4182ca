"""The Face menu: selecting, removing and describing faces, and mending tracks."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QMenu

from facetruth.labels import Kind, Landmarks, Pose
from facetruth.ui.actions import Action, Needs

if TYPE_CHECKING:
    from facetruth.ui.window import Window


class Faces:
    def __init__(self, window: Window) -> None:
        self._window, self._session = window, window.session

    @property
    def track(self) -> int:
        assert self._session.track
        return self._session.track

    def tracked(self) -> bool:
        return bool(self._session.track) and self._session.project.media.is_sequence

    def cycle(self, step: int) -> None:
        session = self._session
        assert session.frame
        tracks = [*(face.track for face in session.frame.faces), *session.frame.hidden]
        place = tracks.index(self.track) + step if session.track in tracks else min(step, 0)
        session.select(tracks[place % len(tracks)])
        self._window.canvas.centre_on_face()

    def remove(self, only_shape: bool) -> None:
        session = self._session
        kind = session.kind if only_shape else None
        session.edit(lambda project: project.remove(session.index, self.track, kind))

    def remove_track(self) -> None:
        track, self._session.track = self.track, None
        self._session.edit(lambda project: project.remove_track(track))
        self._window.say(f"Removed track {track} from every frame. Ctrl+Z brings it back.")

    def is_hidden(self) -> bool:
        return bool(self._session.frame and self._session.track in self._session.frame.hidden)

    def toggle_visible(self) -> None:
        from facetruth.project.choosing import track_to_hide

        session, frame = self._session, self._session.frame
        assert frame
        if session.track is None and len(frame.faces) > 1 and not frame.failed:
            self._window.say("Select the face first: click it, or press Tab.")
            return
        session.track = track = track_to_hide(session.project, frame, session.track)
        span, session.span = session.span, None
        if track in frame.hidden:
            session.edit(lambda project: project.show(frame.index, track))
        elif span and frame.index in span:
            session.edit(lambda project: project.hide(span.start, track, span.stop))
        else:
            session.edit(lambda project: project.hide(frame.index, track))

    def split(self) -> None:
        session = self._session
        if new := session.edit(lambda project: project.split(self.track, session.index)):
            self._window.say(f"From here on, track {self.track} is track {new}.")
            session.select(new)

    def _with_other(self, verb: str, act: Callable[[int, int], None]) -> None:
        """With two faces to swap there is nothing to ask; otherwise offer the likeliest first."""
        from facetruth.project.choosing import other_tracks

        session, track = self._session, self.track
        assert session.frame and session.outlook
        here = [face.track for face in session.frame.faces if face.track != track]
        others = other_tracks(
            session.outlook.lanes, session.index, track, present_first=verb == "Swap with"
        )

        def choose(other: int) -> None:
            session.edit(lambda _: act(track, other))
            if session.frame and not session.frame.face(track) and session.frame.face(other):
                session.select(other)

        if verb == "Swap with" and len(here) == 1:
            choose(here[0])
        else:
            menu, canvas = QMenu(self._window), self._window.canvas
            menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
            for other, first, last in others:
                item = menu.addAction(f"{verb} track {other}  (frames {first + 1:,}–{last + 1:,})")
                item.triggered.connect(lambda _=False, other=other: choose(other))
            menu.setActiveAction(menu.actions()[0])
            menu.popup(canvas.mapToGlobal(canvas.rect().center()))

    def join(self) -> None:
        self._with_other("Join to", partial(self._session.project.join, index=self._session.index))

    def swap(self) -> None:
        self._with_other(
            "Swap with", partial(self._session.project.swap, index=self._session.index)
        )

    def set_pose(self, pose: Pose) -> None:
        self._session.edit(lambda p: p.describe(self._session.index, self.track, pose=pose))

    def has_pose(self, pose: Pose) -> bool:
        return bool(self._session.face and self._session.face.pose is pose)

    def is_ignored(self) -> bool:
        return bool(self._session.face and self._session.face.ignored)

    def toggle_ignored(self) -> None:
        ignored = not self.is_ignored()
        self._session.edit(lambda p: p.describe(self._session.index, self.track, ignored=ignored))

    def hovered_point(self) -> tuple[int, Landmarks, frozenset[int]] | None:
        track, point = self._window.canvas.hovered or (None, 0)
        face = self._session.frame and self._session.frame.face(track)
        if face and face.landmarks and self._session.kind is Kind.LANDMARKS:
            return face.track, face.landmarks.shape, frozenset({point})
        return None

    def toggle_point(self, pin: bool) -> None:
        if found := self.hovered_point():
            track, old, point = found
            new = (
                old._replace(pinned=old.pinned ^ point)
                if pin
                else old._replace(occluded=old.occluded ^ point)
            )
            self._session.edit(lambda project: project.set_shape(self._session.index, new, track))


def install(window: Window) -> None:
    session, faces, frame = window.session, Faces(window), Needs.FRAME

    def any_face() -> bool:
        return bool(session.frame and (session.frame.faces or session.frame.hidden))

    def selected() -> bool:
        return session.face is not None

    def among_tracks() -> bool:
        if not (faces.tracked() and session.outlook):
            return False
        return bool((session.outlook.lanes.tracks[:2] != session.track).any())

    window.commands.add(
        Action("Face", 0, "Next face", partial(faces.cycle, 1), ("Tab",), frame, any_face),
        Action(
            "Face", 1, "Previous face", partial(faces.cycle, -1), ("Shift+Tab",), frame, any_face
        ),
        Action(
            "Face",
            100,
            "Remove here",
            partial(faces.remove, False),
            ("Delete", "Backspace"),
            frame,
            selected,
        ),
        Action(
            "Face",
            101,
            "Remove only this shape",
            partial(faces.remove, True),
            ("Ctrl+Delete",),
            frame,
            lambda: session.shape and session.face and len(session.face.marks) > 1,
        ),
        Action(
            "Face",
            102,
            "Remove the track",
            faces.remove_track,
            ("Shift+Delete",),
            frame,
            faces.tracked,
        ),
        Action(
            "Face",
            103,
            "Not visible from here",
            faces.toggle_visible,
            ("O",),
            frame,
            lambda: session.project.media.is_sequence,
            checked=faces.is_hidden,
        ),
        Action("Face", 200, "Split the track from here", faces.split, ("K",), frame, faces.tracked),
        Action(
            "Face", 201, "Join to another track from here…", faces.join, ("J",), frame, among_tracks
        ),
        Action(
            "Face",
            202,
            "Swap with another track from here…",
            faces.swap,
            ("W",),
            frame,
            among_tracks,
        ),
        *(
            Action(
                "Face/Pose",
                300,
                pose.capitalize(),
                partial(faces.set_pose, pose),
                (str(key),),
                frame,
                selected,
                partial(faces.has_pose, pose),
            )
            for key, pose in enumerate(Pose, 1)
        ),
        Action(
            "Face",
            301,
            "Ignore in scores",
            faces.toggle_ignored,
            ("I",),
            frame,
            selected,
            faces.is_ignored,
        ),
        Action(
            "Face",
            400,
            "Mark the point occluded, or not",
            partial(faces.toggle_point, False),
            ("X",),
            frame,
            faces.hovered_point,
        ),
        Action(
            "Face",
            401,
            "Pin or unpin the point",
            partial(faces.toggle_point, True),
            ("U",),
            frame,
            faces.hovered_point,
        ),
    )
    window.canvas.menu_wanted.connect(lambda place: window.commands.menu("Face").popup(place))
