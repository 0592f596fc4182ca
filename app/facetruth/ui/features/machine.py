"""The Machine menu, and the proposing and following that go on while the person works."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING, Any

from PySide6.QtWidgets import QInputDialog

from facetruth.labels import Kind
from facetruth.labels.schemes import scheme_names
from facetruth.tasks import Progress
from facetruth.ui.actions import Action
from facetruth.ui.jobs import Job

if TYPE_CHECKING:
    from facetruth.project import Change
    from facetruth.ui.window import Window

_HEAD_START = 1.0
"""Seconds for which proposing rests after a correction, so that the frames near it come first."""
_ENGINES = {
    "auto": "Best available",
    "neural": "Neural",
    "haar": "Haar cascades",
    "skin": "Skin colour",
}


class Proposing:
    def __init__(self, window: Window) -> None:
        self._window, self._session = window, window.session
        self._waiting_to_start = False
        self._faces: int | None = None
        self._session.opened.connect(self._opened)
        self._session.surveyed.connect(self._resume)
        self._session.changed.connect(self._heed_face_count)

    def _opened(self) -> None:
        self._waiting_to_start = self._session.propose_on_opening
        self._faces = self._session.project.expected_faces

    def _resume(self) -> None:
        """Once the picture and the labels are up, which matter more."""
        session, project = self._session, self._session.project

        def go_on(finished: bool) -> None:
            if not (finished or project.proposing_stopped or session.jobs.find("propose")):
                self.start()

        if self._waiting_to_start:
            self._waiting_to_start = False
            session.jobs.start("", lambda progress: project.proposed, go_on)

    def _heed_face_count(self, change: Change) -> None:
        project = self._session.project
        if project.expected_faces != self._faces:
            self._faces = project.expected_faces
            if project.engine and not project.proposing_stopped:
                self.start()

    def start(self, **options: Any) -> None:
        session, project = self._session, self._session.project
        session.attempt(lambda: setattr(project, "proposing_stopped", False))

        def done(_: None) -> None:
            self._window.say(f"Proposing is done. {project.engine_notice}")

        def ended() -> None:
            same = session.is_open and session.project is project
            if same and job.cancelled and not session.jobs.find("propose"):
                session.attempt(lambda: setattr(project, "proposing_stopped", True))

        job = session.jobs.start(
            "Proposing",
            lambda progress: project.propose(**options, progress=progress),
            done,
            key="propose",
            ended=ended,
        )

    def stop(self) -> None:
        if job := self._session.jobs.find("propose"):
            job.cancel()


class Following:
    """Follows one track at a time, the last one corrected first."""

    def __init__(self, window: Window) -> None:
        self._session = session = window.session
        self._waiting: list[int] = []
        self._job: Job | None = None
        self._unprepared = True
        session.surveyed.connect(self._prepare)
        session.changed.connect(self._changed)
        session.opened.connect(self._opened)

    def _opened(self) -> None:
        self._waiting, self._job = self._session.project.recall("to follow", []), None
        self._unprepared = True
        self._next()

    def _prepare(self) -> None:
        """Load the engine once the picture is up, so that the first correction is quick too."""
        session, project = self._session, self._session.project

        def work(progress: Progress) -> None:
            from facetruth.project import following

            following.prepare(project, progress)

        if self._unprepared and project.media.is_sequence and project.engine:
            self._unprepared = False
            session.jobs.start("", work, failed=lambda error: None)  # following will say why

    def _changed(self, change: Change) -> None:
        self.follow([track for track in change.tracks if self._session.project.corrected(track)])

    def follow(self, tracks: list[int]) -> None:
        if tracks:
            self._session.jobs.rest(_HEAD_START)
            chosen = self._session.track
            self._waiting = [track for track in self._waiting if track not in tracks]
            self._waiting += sorted(tracks, key=lambda track: track == chosen)
            self._next()

    def _next(self) -> None:
        session, project = self._session, self._session.project
        session.attempt(lambda: project.remember("to follow", self._waiting))
        if not self._waiting:
            return
        track = self._waiting[-1]

        def ended() -> None:
            if self._job is job and session.is_open and session.project is project:
                self._waiting = [] if job.cancelled else self._waiting[:-1]
                self._next()

        work = partial(project.follow, track)
        self._job = job = session.jobs.start(
            f"Following face {track}", work, key="follow", ended=ended
        )


def install(window: Window) -> None:
    session, proposing, following = window.session, Proposing(window), Following(window)

    def ask_faces() -> None:
        from facetruth.project.project import MAX_FACES

        prompt, current = (
            "Faces on each frame, or 0 for any number:",
            session.project.expected_faces,
        )
        count, given = QInputDialog.getInt(
            window, "Number of faces", prompt, current or 0, 0, MAX_FACES
        )
        if given:
            session.edit(lambda project: setattr(project, "expected_faces", count))

    def is_engine(name: str) -> bool:
        return bool(session.project.recall("engine wanted", "auto") == name)

    def set_scheme(name: str) -> None:
        session.edit(lambda project: project.remember("scheme", name))

    def toggle_suggesting() -> None:
        session.edit(lambda project: project.set_suggest_only(not project.rules.suggest_only))

    plurals = {Kind.BOX: "boxes", Kind.ELLIPSE: "ellipses", Kind.LANDMARKS: "landmarks"}
    window.commands.add(
        Action(
            "Machine",
            0,
            "Propose everywhere",
            lambda: proposing.start(shape=session.kind),
            ("Ctrl+P",),
            label=lambda: f"Propose {plurals[session.kind]} everywhere",
        ),
        Action(
            "Machine",
            1,
            "Propose again from the start",
            lambda: proposing.start(shape=session.kind, again=True),
        ),
        Action(
            "Machine",
            2,
            "Stop proposing",
            proposing.stop,
            enabled=lambda: session.jobs.find("propose"),
        ),
        Action(
            "Machine",
            3,
            "Follow this face",
            lambda: following.follow([session.track or 0]),
            ("Ctrl+T",),
            enabled=lambda: session.track and session.project.media.is_sequence,
        ),
        Action("Machine", 500, "Number of faces…", ask_faces),
        *(
            Action(
                "Machine/Engine",
                501,
                text,
                partial(proposing.start, engine=name),
                checked=partial(is_engine, name),
            )
            for name, text in _ENGINES.items()
        ),
        *(
            Action(
                "Machine/Landmark scheme",
                502,
                name.replace("&", "&&"),
                partial(set_scheme, name),
                checked=partial(lambda name: session.project.scheme == name, name),
            )
            for name in scheme_names()
        ),
        Action(
            "Machine",
            503,
            "Only suggest: add nothing to the ground truth",
            toggle_suggesting,
            checked=lambda: session.project.rules.suggest_only,
        ),
    )
