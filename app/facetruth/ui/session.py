"""What is open, and where the person is in it. Every widget shows this and holds no labels."""

from __future__ import annotations

import time
from bisect import bisect_left, bisect_right
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from PySide6.QtCore import QObject, QTimer, Signal

from facetruth.errors import FacetruthError
from facetruth.labels import Face, Kind, Shape
from facetruth.tasks import Progress, urgently
from facetruth.ui.jobs import Job, Jobs

if TYPE_CHECKING:
    from facetruth.project import Change, Frame, Project
    from facetruth.project.outlook import Outlook
    from facetruth.project.store import Edit
    from facetruth.ui.loader import Loader, Picture

T = TypeVar("T")
_PATIENCE, _LONGEST_SEEK = 0.02, 2.0


class Session(QObject):
    """`index`, `picture` and `frame` change together, so labels never show on another frame."""

    opened = Signal()
    closed = Signal()
    """The project is gone, and its jobs are cancelled."""
    moved = Signal()
    """Another frame is shown."""
    refreshed = Signal()
    """Anything about the shown frame changed: picture, labels, selection or kind of shape."""
    changed = Signal(object)
    """A `Change` to the project's labels, anywhere, by a person or by the machine."""
    surveyed = Signal()
    """There is a new `outlook`."""
    failed = Signal(object)
    """An exception to show."""

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.jobs = Jobs(self)
        self.jobs.failed.connect(self.failed)
        self.jobs.changed.connect(self._catch_up)
        self._blocked = self._jobs_resting = False
        self.kind = Kind.BOX
        self.propose_on_opening = True
        self._project: Project | None = None
        self._loader: Loader | None = None
        self._closing: Job | None = None
        self._survey_timer = QTimer(self, singleShot=True)
        self._survey_timer.timeout.connect(self._survey)
        self._place_timer = QTimer(self, singleShot=True, interval=1000)
        self._place_timer.timeout.connect(self._remember_place)
        self._forget()

    def _forget(self) -> None:
        self.index = self.wanted = 0
        self.tone = (0.0, 1.0)
        self.track: int | None = None
        """The selected face. In a sequence it stays selected on frames that it is missing from."""
        self.span: range | None = None
        """The frames selected on the timeline."""
        self.subset: list[int] | None = None
        """The stills that the list is narrowed to, which stepping keeps to."""
        self.picture: Picture | None = None
        self.frame: Frame | None = None
        self.outlook: Outlook | None = None
        self.undoable: Edit | None = None
        self.redoable: Edit | None = None
        self.held = False
        """A drag is going on, so the frame must not change."""
        self._outlook_stale, self._survey_seconds = False, 0.0
        self._put_off: list[Change] = []

    @property
    def is_open(self) -> bool:
        return self._project is not None

    @property
    def project(self) -> Project:
        assert self._project is not None
        return self._project

    @property
    def face(self) -> Face | None:
        return self.frame.face(self.track) if self.frame else None

    @property
    def shape(self) -> Shape | None:
        """The selected face's shape of the kind being edited."""
        mark = self.face.mark(self.kind) if self.face else None
        return mark.shape if mark else None

    @property
    def settled(self) -> bool:
        """Whether the frame on show is the one last asked for, so that it may be edited."""
        return self.frame is not None and self.index == self.wanted and not self.jobs.blocked

    # Opening and closing

    def open(
        self,
        path: Path,
        folder: Path | None = None,
        sequence: bool | None = None,
        *,
        propose: bool = True,
        then: Callable[[], object] | None = None,
        failed: Callable[[Exception], object] | None = None,
    ) -> None:
        """Close what is open and open this, in the background; `then` runs once it is open."""
        self.close()
        closing, made = self._closing, []

        def work(progress: Progress) -> Project:
            from facetruth.project import Project
            from facetruth.ui import loader  # noqa: F401 - imported off the interface thread

            if closing:
                closing.wait()
            project = Project.open(path, folder, sequence, progress=progress)
            made.append(project)
            return project

        def done(project: Project) -> None:
            self.propose_on_opening = propose
            self._take(made.pop())
            if then:
                then()

        def ended() -> None:
            for project in made:  # it was opened just as the person cancelled
                project.close()

        title = f"Opening {path.name}"
        self.jobs.start(title, work, done, key="open", blocking=True, failed=failed, ended=ended)

    def _take(self, project: Project) -> None:
        from facetruth.ui.loader import Loader

        def arrived(picture: Picture) -> None:
            self.jobs.post(lambda: self._show(picture) if self._project is project else None)

        def changed(change: Change) -> None:
            self.jobs.post(lambda: self._changed(change) if self._project is project else None)

        self._project, self._loader = project, Loader(project.media, arrived)
        project.listeners.append(changed)
        place, names = project.recall("place", {}), project.media.names
        index = place.get("index", 0)
        if names and place.get("name") and names[min(index, len(names) - 1)] != place["name"]:
            index = names.index(place["name"]) if place["name"] in names else index
        self.kind, self.track = Kind(place.get("kind", project.shape)), place.get("track")
        self.undoable, self.redoable = project.undoable, project.redoable
        self.opened.emit()
        self.go(index, wait=False)
        self._want_survey()

    def _remember_place(self) -> None:
        if self._project is not None and self.frame and not self.jobs.blocked:
            names = self.project.media.names
            name = names[self.index] if names else None
            place = {"index": self.index, "name": name, "track": self.track, "kind": self.kind}
            self.attempt(lambda: self.project.remember("place", place))

    def close(self) -> None:
        """Stop all jobs and close the project, without making the interface wait."""
        self._remember_place()
        project, loader = self._project, self._loader
        others = self.jobs.cancel_all(but=self._closing)
        if project is None or loader is None:
            return
        self._project = self._loader = None
        loader.stop()
        self._forget()

        def work(progress: Progress) -> None:
            loader.thread.join()
            for job in others:
                job.wait()
            project.close()

        self._closing = self.jobs.start("", work)
        self.closed.emit()
        self.refreshed.emit()

    def shut_down(self) -> None:
        """Close, and wait until all is on disk."""
        self.close()
        self.jobs.shut_down()

    # Moving about

    def go(self, index: int, track: int | None = None, *, wait: bool = True) -> None:
        """Show a frame as soon as it is decoded, and select a face on it if one is given."""
        if self._loader is None or self.held or self.jobs.blocked:
            return
        self.wanted = min(max(index, 0), len(self.project) - 1)
        if track or (
            self.frame and self.wanted != self.index and not self.project.media.is_sequence
        ):
            self.track = track
        picture = self._loader.request(self.wanted, self.tone, _PATIENCE * wait)
        if picture is None and wait:
            self._jobs_resting = True
            self.jobs.rest(_LONGEST_SEEK)
        if picture is None or picture is self.picture:
            self.refreshed.emit()
        else:
            self._show(picture)

    def review(self, index: int) -> None:
        """Go to a frame, and select the face that is in doubt there."""
        if not self.jobs.blocked:
            self.go(index, self.project.frame(index).most_doubtful())

    def step(self, by: int) -> None:
        if not self.subset:
            self.go(self.wanted + by)
            return
        edge = (
            bisect_right(self.subset, self.wanted) - 1
            if by > 0
            else bisect_left(self.subset, self.wanted)
        )
        self.go(self.subset[min(max(edge + by, 0), len(self.subset) - 1)])

    def _show(self, picture: Picture) -> None:
        arrived = self.picture and self.index == self.wanted and self.picture.tone == self.tone
        if arrived or (self.held and picture.index != self.index) or self.jobs.blocked:
            return
        if self._jobs_resting and picture.index == self.wanted:
            self._jobs_resting = False
            self.jobs.rest(0)
        first = self.frame is None
        moved, self.index, self.picture = picture.index != self.index, picture.index, picture
        self._read_frame()
        if moved or first:
            self._place_timer.start()
            self.moved.emit()
        self.refreshed.emit()
        QTimer.singleShot(8, self, self._look_ahead)

    def _look_ahead(self) -> None:
        if self._loader:
            self._loader.look_ahead()

    def _read_frame(self) -> None:
        self.frame = frame = self.project.frame(self.index)
        alone = len(frame.faces) == 1 and self.track not in frame.hidden
        if alone and (self.track is None or self._has_ended(self.track)):
            self.track = frame.faces[0].track

    def _has_ended(self, track: int) -> bool:
        """Whether a track is not merely missing here, but lies wholly before or after."""
        if not self.outlook or not self.frame or self.frame.face(track):
            return False
        if len(self.frame.faces) + len(self.frame.hidden) < (self.project.expected_faces or 0):
            return False
        lanes = self.outlook.lanes
        own = lanes.tracks == track
        return not (own & (lanes.first <= self.index) & (self.index <= lanes.last)).any()

    def select(self, track: int | None) -> None:
        self.track = track
        self.refreshed.emit()

    def set_kind(self, kind: Kind) -> None:
        self.kind = kind
        self.refreshed.emit()

    def set_span(self, span: range | None) -> None:
        self.span = span
        self.refreshed.emit()

    def set_tone(self, brightness: float, gamma: float) -> None:
        self.tone = brightness, gamma
        self.go(self.wanted, wait=False)

    # Changes

    def attempt(self, action: Callable[[], T]) -> T | None:
        """Do something quick that may be refused; if it is, the person is told why."""
        try:
            return action()
        except (FacetruthError, OSError) as error:
            self.failed.emit(error)
            return None

    @urgently()
    def edit(self, action: Callable[[Project], T]) -> T | None:
        """Make a quick edit and show it at once."""
        result = self.attempt(lambda: action(self.project))
        self.refresh()
        return result

    def refresh(self) -> None:
        if self._project is not None and self.frame and not self.jobs.blocked:
            self.undoable, self.redoable = self.project.undoable, self.project.redoable
            self._read_frame()
            self.refreshed.emit()

    def _changed(self, change: Change) -> None:
        if self.jobs.blocked:
            self._put_off.append(change)
            return
        if change.edit or self.index in change.frames:
            self.refresh()
        self._want_survey()
        self.changed.emit(change)

    def _catch_up(self) -> None:
        """Take in what happened while a job held the project."""
        was_blocked, self._blocked = self._blocked, self.jobs.blocked
        if was_blocked and not self._blocked and self.is_open:
            changes, self._put_off = self._put_off, []
            for change in changes:
                self._changed(change)
            self.go(self.wanted)

    def _want_survey(self) -> None:
        self._outlook_stale = True
        if not self._survey_timer.isActive() and not self.jobs.find("survey"):
            self._survey_timer.start(int(1000 * min(0.03 + 3 * self._survey_seconds, 1)))

    def _survey(self) -> None:
        if (project := self._project) is None:
            return
        self._outlook_stale = False

        def work(progress: Progress) -> tuple[Outlook, float]:
            from facetruth.project.outlook import survey

            started = time.thread_time()
            return survey(project, progress), time.thread_time() - started

        def done(result: tuple[Outlook, float]) -> None:
            self.outlook, self._survey_seconds = result
            self.surveyed.emit()
            if self._outlook_stale:
                self._want_survey()

        self.jobs.start("" if self.outlook else "Reading labels", work, done, key="survey")

    @property
    def up_to_date(self) -> bool:
        """Whether the outlook shows every change so far."""
        return bool(self.outlook) and not self._outlook_stale and not self.jobs.find("survey")
