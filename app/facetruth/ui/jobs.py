"""Slow work, off the interface thread, with progress and cancelling."""

import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import partial
from typing import Any, TypeVar

from PySide6.QtCore import QObject, Qt, Signal

from facetruth.tasks import Cancelled, Progress, give_way, lower_priority, urgently

T = TypeVar("T")
_MOST_THREADS = 10_000
"""Jobs wait for one another, so none may have to wait for a thread."""


@dataclass(eq=False)
class Job:
    title: str
    """Shown in the status bar; empty for work that the person need not know about."""
    key: str = ""
    blocking: bool = False
    state: tuple[str, int, int] = ("", 0, 0)
    cancelled: bool = False
    resting_until: float = 0.0
    future: Future[None] = field(init=False)

    def cancel(self) -> None:
        self.cancelled = True

    def wait(self) -> None:
        self.future.result()

    def progress(self, what: str, done: int, total: int) -> None:
        while not self.cancelled and time.monotonic() < self.resting_until:
            time.sleep(0.01)
        give_way()
        if self.cancelled:
            raise Cancelled
        self.state = what, done, total


class Jobs(QObject):
    changed = Signal()
    failed = Signal(object)
    _called = Signal(object)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.running: list[Job] = []
        self._threads: dict[bool, ThreadPoolExecutor] = {}
        self._called.connect(self._call, Qt.ConnectionType.QueuedConnection)

    def _call(self, call: Callable[[], object]) -> None:
        with urgently():
            call()

    def post(self, call: Callable[[], object]) -> None:
        """From any thread, have something run on the interface thread."""
        self._called.emit(call)

    def start(
        self,
        title: str,
        work: Callable[[Progress], T],
        done: Callable[[T], object] | None = None,
        *,
        key: str = "",
        blocking: bool = False,
        failed: Callable[[Exception], object] | None = None,
        ended: Callable[[], object] | None = None,
    ) -> Job:
        """Run `work` on a thread, then `done` here with its result, unless it was cancelled.

        It cancels and waits for earlier jobs with the same `key`. A `blocking` job holds the
        project, so nothing can be edited meanwhile. `ended` is called however the job ends. An
        error is shown to the person, unless `failed` takes it. Closing a project cancels all jobs.
        """
        job, earlier = Job(title, key, blocking), [j for j in self.running if key and j.key == key]
        for other in earlier:
            other.cancel()

        def finish(result: Any, error: Exception | None) -> None:
            self.running.remove(job)
            self.changed.emit()
            if error:
                (failed or self.failed.emit)(error)
            elif done and not job.cancelled:
                done(result)
            if ended:
                ended()

        def run() -> None:
            for other in earlier:
                other.wait()
            try:
                job.progress("", 0, 0)
                self.post(partial(finish, work(job.progress), None))
            except Cancelled:  # not kept, since its traceback holds on to decoded frames
                job.cancel()
                self.post(partial(finish, None, None))
            except Exception as error:
                self.post(partial(finish, None, error))

        if blocking not in self._threads:  # kept, as starting a thread on busy cores is slow
            prepare = None if blocking else lower_priority
            self._threads[blocking] = ThreadPoolExecutor(_MOST_THREADS, "job", prepare)
        job.future = self._threads[blocking].submit(run)
        self.running.append(job)
        self.changed.emit()
        return job

    def find(self, key: str) -> Job | None:
        return next((job for job in self.running if job.key == key and not job.cancelled), None)

    def rest(self, seconds: float) -> None:
        """Have the running background jobs leave the cores to something more pressing."""
        for job in self.running:
            if job.title and not job.blocking:
                job.resting_until = time.monotonic() + seconds

    @property
    def blocked(self) -> bool:
        return any(job.blocking for job in self.running)

    def shut_down(self) -> None:
        """Wait for all jobs, and end their threads."""
        while self._threads:
            self._threads.popitem()[1].shutdown()

    def cancel_all(self, but: Job | None = None) -> list[Job]:
        others = [job for job in self.running if job is not but]
        for job in others:
            job.cancel()
        return others
