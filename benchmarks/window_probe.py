"""Runs a Qt program's own entry point and times it from within. `window.py` starts this.

Usage: python window_probe.py facetruth|labelme TASK [PATH]
"""

import json
import os
import random
import runpy
import sys
import time
from pathlib import Path

from PySide6.QtCore import QEvent, QEventLoop, QObject, Qt, QTimer
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

PROGRAM, TASK, *PATHS = sys.argv[1:]
OURS = PROGRAM == "facetruth"
STEPS, PAUSE = 40, 0.15


def pause(seconds):
    loop = QEventLoop()
    QTimer.singleShot(round(1000 * seconds), loop.quit)
    loop.exec()


class Probe(QObject):
    """Knows what each paint of the canvas showed, and when it was on the screen."""

    def __init__(self):
        super().__init__()
        self.window = next(w for w in QApplication.topLevelWidgets() if w.inherits("QMainWindow"))
        self.canvas = next(w for w in QApplication.allWidgets() if type(w).__name__ == "Canvas")
        self.painted, self.window_painted, self.shown_at = None, False, 0.0
        self.canvas.installEventFilter(self)
        self.window.installEventFilter(self)

    def showing(self):
        if OURS:
            return self.window.session.index if self.window.session.settled else None
        return None if self.canvas.pixmap.isNull() else self.canvas.pixmap.cacheKey()

    def eventFilter(self, watched, event):
        if event.type() == QEvent.Type.UpdateRequest and watched is self.window:
            before = self.painted
            watched.event(event)  # paints, and hands the pixels to the display
            if self.painted != before:
                self.shown_at = time.perf_counter()
            return True
        if event.type() == QEvent.Type.Paint:
            self.window_painted = True
            if watched is self.canvas:
                self.painted = self.showing()
        return False

    def until(self, condition):
        while not condition():
            QApplication.processEvents(QEventLoop.ProcessEventsFlag.WaitForMoreEvents)

    def time_until_painted(self, action):
        before, started = self.painted, time.perf_counter()
        action()
        self.until(lambda: self.painted not in (before, None))
        return (self.shown_at if self.shown_at > started else time.perf_counter()) - started

    def series(self, action, count=STEPS):
        times = []
        for _ in range(count):
            times.append(self.time_until_painted(action))
            pause(PAUSE)
        return times

    def stepping(self):
        def key(name):
            return lambda: QTest.keyClick(self.canvas, name)

        self.window.resize(1366, 740)
        self.window.activateWindow()
        self.canvas.setFocus()
        pause(1)
        if OURS:
            session = self.window.session
            if TASK == "step":
                session.jobs.cancel_all()
            pause(1)
        found = {"forward": self.series(key(Qt.Key.Key_D))}
        if OURS:  # start backwards from somewhere new, across the beginning of a group of pictures
            self.time_until_painted(lambda: session.go(1000 + STEPS // 2))
            pause(1)
        found["backward"] = self.series(key(Qt.Key.Key_A))
        if OURS:
            rng = random.Random(0)
            found["seek"] = self.series(lambda: session.go(rng.randrange(len(session.project))), 10)
        return found


def resident_mib():
    status = dict(line.split(":") for line in Path("/proc/self/status").read_text().splitlines())
    return int(status["VmRSS"].split()[0]) / 1024


def measure():
    probe = Probe()
    probe.until(lambda: probe.window_painted)
    found = {"visible": time.time()}
    if TASK == "launch":
        pause(1.5)
        found["memory"] = resident_mib()
    elif TASK == "open":
        pause(1.5)
        path = Path(PATHS[0])
        if OURS:
            found["open"] = probe.time_until_painted(lambda: probe.window.library.open(path))
        else:
            load = probe.window._load_from_file_or_dir
            found["open"] = probe.time_until_painted(lambda: load(file_or_dir=str(path)))
    else:
        probe.until(lambda: probe.painted is not None)
        found["picture"] = time.time()
        found |= probe.stepping() if TASK.startswith("step") else {}
    print(json.dumps(found), flush=True)
    os._exit(0)


QApplication.exec = staticmethod(measure)
sys.argv = [PROGRAM, *([] if TASK == "open" else PATHS)]
runpy.run_module(PROGRAM, run_name="__main__")
