"""Playing a sequence in its own time, or looping a stretch of it."""

import time
from bisect import bisect_right

from PySide6.QtCore import QObject, Qt, QTimer, Signal

from facetruth.ui.session import Session


class Playback(QObject):
    """Frames are skipped only when the display cannot keep up."""

    changed = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._session = session
        self.speed = 1.0
        self._loop: range | None = None
        self._began = self._began_at = 0.0
        self._asked = 0
        self._timer = QTimer(self, interval=4, timerType=Qt.TimerType.PreciseTimer)
        self._timer.timeout.connect(self._tick)
        session.closed.connect(self.stop)

    @property
    def playing(self) -> bool:
        return self._timer.isActive()

    def play(self, loop: range | None = None) -> None:
        """From here to the end, or round and round the given frames."""
        session, self._loop = self._session, loop
        frames = loop or range(len(session.project))
        self._start_at(session.index if session.index in frames[:-1] else frames.start)
        self._timer.start()
        self.changed.emit()

    def stop(self) -> None:
        if self.playing:
            self._timer.stop()
            if self._session.wanted == self._asked:
                self._session.go(self._session.index)  # stay on the frame that the person sees
            self.changed.emit()

    def _start_at(self, index: int) -> None:
        self._began, self._began_at = time.monotonic(), self._session.project.media.time(index)
        self._ask(index)

    def _ask(self, index: int) -> None:
        self._asked = index
        self._session.go(index, wait=False)

    def _tick(self) -> None:
        session = self._session
        if session.held or session.wanted != self._asked:  # the person took over
            self.stop()
        elif session.settled:
            media = session.project.media
            frames = self._loop or range(len(media))
            now = self._began_at + (time.monotonic() - self._began) * self.speed
            due = frames.start + bisect_right(frames, now, key=media.time) - 1
            if session.index < frames[-1]:
                if due > session.index + 4:  # far behind: slow down rather than leap
                    self._start_at(min(session.index + 2, frames[-1]))
                elif due > session.index:
                    self._ask(due)
            elif not self._loop:
                self.stop()
            elif now > media.time(frames[-1]) + 1 / media.fps:
                self._start_at(frames.start)
