"""The comparison that the window shows, and the person's place among its failures."""

import time
from collections.abc import Callable, Sequence

from PySide6.QtCore import QObject, Signal

from facetruth.project import Change
from facetruth.scoring.failures import Failure, FailureKind
from facetruth.tasks import Progress, urgently
from facetruth.ui.playback import Playback
from facetruth.ui.session import Session
from facetruth.workflows.scores import comparison, review
from facetruth.workflows.scores.comparison import Mode
from facetruth.workflows.scores.evaluation import Evaluation
from facetruth.workflows.scores.inputs import Source
from facetruth.workflows.scores.view import View

_PAINTING = 0.06
"""Seconds left to the window for painting a preview, before the rest is worked out."""
_LEAD = 6
"""Frames shown before and after a looped stretch, as its cause often lies just before it."""


class Reviewer(QObject):
    scored = Signal()
    """There is a new `view`, or another result is chosen."""
    stepped = Signal()
    """Another failure is the current one."""
    noticed = Signal(str)

    def __init__(self, session: Session, playback: Playback, parent: QObject) -> None:
        super().__init__(parent)
        self._session, self._playback = session, playback
        self._active = False
        self._reset()
        session.opened.connect(self._reset)
        session.closed.connect(self._reset)
        session.changed.connect(self._truth_changed)
        session.moved.connect(self._follow)
        playback.changed.connect(self._playing_changed)

    def _reset(self) -> None:
        self.view, self.chosen, self.current, self.looping = View(), 0, -1, False
        session = self._session
        self.sources = comparison.remembered(session.project) if session.is_open else []
        self._mode: Mode | None = None
        self._thresholds: dict[str, float] = {}
        self._changed: list[range] = []
        self._stale, self._afresh = True, True
        self.scored.emit()
        self._score()

    def set_active(self, active: bool) -> None:
        """Nothing is scored while the panel is out of view."""
        self._active = active
        self._score()

    # Scoring

    def _truth_changed(self, change: Change) -> None:
        if self.sources:
            self._changed.append(change.frames)
            self._rescore()

    def _rescore(self) -> None:
        self._stale = True
        self._score()

    def _score(self) -> None:
        """One job at a time, which takes in all that changed while the last one ran."""
        session = self._session
        if not (self._active and self._stale and session.is_open) or session.jobs.find("score"):
            return
        project, sources, mode = session.project, list(self.sources), self._mode
        earlier = None if self._afresh else self.view.comparison
        changed, thresholds = self._changed, dict(self._thresholds)
        shown, frames = self.view, len(project)
        self._stale, self._afresh, self._changed = False, False, []
        if not sources:
            self._afresh = True
            self._show(View())
            return

        def work(progress: Progress) -> View:
            scored = comparison.compare(project, sources, mode, earlier, changed, progress)
            if loading:
                return View.of(scored, thresholds, frames, progress)
            with urgently():  # ahead of the following and saving that the same fix has started
                if scored is earlier or not (first := shown.preview(scored, frames)):
                    return View.of(scored, thresholds, frames)
            session.jobs.post(lambda: self._show(first) if self.view is shown else None)
            time.sleep(_PAINTING)
            return View.of(scored, thresholds, frames, progress)

        def done(view: View) -> None:
            finished.append(True)
            if loading:
                session.attempt(lambda: comparison.remember(project, view.comparison.sources))
            self._show(view)

        def ended() -> None:
            if not finished and session.is_open and session.project is project:
                self.sources, self._afresh = list(self.view.comparison.sources), True
                self.scored.emit()
            self._score()

        finished: list[bool] = []
        loading = earlier is None or tuple(sources) != earlier.sources or mode != earlier.mode
        session.jobs.start("Scoring" * loading, work, done, key="score", ended=ended)

    def _show(self, view: View) -> None:
        before = self.failure
        self.view, self.chosen = view, min(self.chosen, max(len(view.comparison.results) - 1, 0))
        self._mode = self._mode or (view.comparison.mode if view.evaluations else None)
        if before in self.failures:
            self.current = self.failures.index(before)
        elif before or not view.worst_first:
            self.current = self._here()
        self.scored.emit()

    # Results

    def load(self, sources: Sequence[Source]) -> None:
        self._with_truth(lambda: self.add(sources), sources)

    def _with_truth(self, then: Callable[[], object], results: Sequence[Source] = ()) -> None:
        """Before the first result, take in the clip's own label file.

        Otherwise a benchmark's clip would be scored against the machine's proposals.
        """
        session, project = self._session, self._session.project
        file = None if self.sources else review.own_label_file(project, results)
        if file is None:
            then()
            return

        def done(notices: list[str]) -> None:
            session.go(session.wanted)
            session.refresh()
            for notice in notices:
                self.noticed.emit(notice)
            then()

        session.jobs.start(
            "Reading the truth",
            lambda progress: review.offer_truth(project, file, progress),
            done,
            blocking=True,
        )

    def add(self, sources: Sequence[Source]) -> None:
        """A file that is loaded already is read again, in its place."""
        new = {source.path.absolute(): source for source in sources}
        known = [source.path.absolute() for source in self.sources]
        self._afresh |= any(path in new for path in known)
        self.sources = list((dict(zip(known, self.sources, strict=True)) | new).values())
        self._mode = self._mode if known else None
        if not known:
            self.scored.emit()  # so that the empty panel says that it is scoring
        self._rescore()

    def remove(self) -> None:
        del self.sources[self.chosen : self.chosen + 1]
        self._session.attempt(lambda: comparison.remember(self._session.project, self.sources))
        self._rescore()

    def run_tracker(self, name: str) -> None:
        project = self._session.project
        self._run(f"Running {name}", lambda progress: review.run_baseline(project, name, progress))

    def run_detector(self, engine: str) -> None:
        project, kind = self._session.project, self._session.kind
        self._run(
            "Running a detector",
            lambda progress: review.run_detector(project, engine, kind, progress),
        )

    def _run(self, title: str, work: Callable[[Progress], Source]) -> None:
        jobs = self._session.jobs
        self._with_truth(lambda: jobs.start(title, work, lambda made: self.add([made]), key=title))

    def set_mode(self, mode: Mode) -> None:
        self._mode = mode
        self._rescore()

    def choose(self, number: int) -> None:
        if number != self.chosen:
            self.chosen = number
            self.current = self._here()
            self.scored.emit()

    def choose_next(self) -> None:
        self.choose((self.chosen + 1) % len(self.view.evaluations))

    def set_threshold(self, threshold: float) -> None:
        if self.evaluation:
            self._thresholds[self.evaluation.result.name] = threshold
            self._rescore()

    @property
    def evaluation(self) -> Evaluation | None:
        return self.view.evaluations[self.chosen] if self.view.evaluations else None

    # Failures

    @property
    def failures(self) -> Sequence[Failure]:
        return self.view.failures(self.chosen)

    @property
    def failure(self) -> Failure | None:
        return self.failures[self.current] if 0 <= self.current < len(self.failures) else None

    def _here(self) -> int:
        return self.view.failure_at(self.chosen, self._session.wanted)

    def _follow(self) -> None:
        failure = self.failure
        stays = self.looping or (failure and failure.first <= self._session.wanted <= failure.last)
        if self._active and not stays and (here := self._here()) != self.current:
            self.current = here
            self.stepped.emit()

    def step(self, way: int) -> None:
        self.visit(self.view.failure_beside(self.chosen, self.current, self._session.wanted, way))

    def visit(self, number: int) -> None:
        self.current, looping = number, self.looping
        failure = self.failures[number]
        self._playback.stop()
        self._session.go(
            failure.shown, None if failure.kind is FailureKind.FALSE_ALARM else failure.track
        )
        if looping:
            self.toggle_loop()
        self.stepped.emit()

    def toggle_loop(self) -> None:
        if self.looping:
            self._playback.stop()
            return
        if self.failure is None:
            self.step(1)
        if failure := self.failure:
            frames = range(len(self._session.project))
            self.looping = True
            self._playback.play(frames[max(failure.first - _LEAD, 0) : failure.last + 1 + _LEAD])

    def _playing_changed(self) -> None:
        self.looping &= self._playback.playing
        self._follow()
