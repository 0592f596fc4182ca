"""Rewrites the text outputs soon after each change, on a thread of its own."""

import threading
import time
from collections.abc import Callable

from facetruth.errors import explain
from facetruth.tasks import Cancelled, Progress, give_way, lower_priority

_DELAY = 0.3
_REST_PER_SECOND_OF_WORK = 4


class Autosave:
    def __init__(self, save: Callable[[Progress], None]) -> None:
        self.fault = ""
        """Why the last attempt failed. It is tried again until it works."""
        self._save = save
        self._wanted, self._stopped = threading.Event(), threading.Event()
        self._thread = threading.Thread(target=self._run, name="autosave", daemon=True)
        self._wanted.set()
        self._thread.start()

    def request(self) -> None:
        self._wanted.set()

    def stop(self) -> None:
        self._stopped.set()
        self._wanted.set()
        self._thread.join()

    def _check(self, what: str, done: int, total: int) -> None:
        give_way()
        if self._stopped.is_set():
            raise Cancelled

    def _run(self) -> None:
        lower_priority()
        rest = _DELAY
        while self._wanted.wait() and not self._stopped.wait(rest):
            started = time.thread_time()
            self._wanted.clear()
            try:
                self._save(self._check)
                self.fault = ""
                rest = min(
                    max(_DELAY, (time.thread_time() - started) * _REST_PER_SECOND_OF_WORK), 3
                )
            except Cancelled:
                return
            except Exception as error:  # whatever it is, the files must not silently go stale
                self.fault, rest = explain(error), 2
                self._wanted.set()
