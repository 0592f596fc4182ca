"""Edits and stalls on large projects, through the library and a real window.

    python benchmarks/scale.py WORK [hour] [crowd] [stills] [1080p] [4k]

The media is made in the folder WORK. Needs Linux, a display and the ffmpeg program.
"""

import os
import random
import resource
import shutil
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
from PySide6.QtCore import QEventLoop, Qt, QTimer
from PySide6.QtGui import QKeySequence
from PySide6.QtTest import QTest

from facetruth import Box, Face, Kind, Project
from facetruth.assist.propose import Proposal
from facetruth.labels import machine_mark
from facetruth.media import write_image, write_video
from facetruth.project import proposing
from facetruth.ui import app
from facetruth.workflows.demo_clips import DemoClip
from facetruth.workflows.exchange import export_labels, import_labels

# name: frames, width, faces on each frame (none: the machine proposes while the person works)
CASES = {
    "hour": (90_000, 640, 12),
    "crowd": (20_000, 640, 50),
    "stills": (100_000, 640, 2),
    "1080p": (15_000, 1920, 0),
    "4k": (1_000, 3840, 0),
}
TOUR = {
    "seek": "End Home N",
    "play": "Space Space",
    "contact sheet": "S PgDown Return S",
    "fit": "Tab E P L P B",
    "accept range": "Shift+Return",
    "split": "Tab K Ctrl+Z",
}


def make_media(work, name, frames, width):
    import cv2

    clip, path = DemoClip(), work / (name if name == "stills" else f"{name}.mp4")
    if path.exists():
        return path
    if name == "stills":
        for number in range(frames):
            image = path / f"{number // 1000}" / f"p{number}.jpg"
            if number % 1000:
                image.hardlink_to(image.with_name(f"p{number // 1000 * 1000}.jpg"))
            else:
                write_image(image, clip[0])
        return path
    size = width, (width * 9 // 16 if width > 640 else 480)
    write_video(work / "part.mp4", (cv2.resize(clip[n], size) for n in range(50)))
    loop = ["-stream_loop", str(frames // 50 - 1), "-i", work / "part.mp4", "-c", "copy", path]
    subprocess.run(["ffmpeg", "-v", "error", *loop], check=True)
    return path


def fill(path, faces):
    """As if the machine had found these faces, one in 500 of them in doubt."""
    rng = random.Random(0)

    def face(number):
        box = Box(10 + 60 * (number % 10) + rng.random(), 10 + 90 * (number // 10), 50, 70)
        return Face(number + 1, machine_mark(box, 0.7 if rng.random() < 0.002 else 0.1, "made up"))

    with Project.open(path) as project:
        run = proposing.start_run(project, Kind.BOX, {}, again=False)
        recorder = proposing.Recorder(project, Kind.BOX, run)
        for start in range(0, len(project), 1000):
            indexes = range(start, start + 1000)
            recorder.store([Proposal(i, tuple(map(face, range(faces)))) for i in indexes])


def timed(action):
    started = time.perf_counter()
    action()
    return time.perf_counter() - started


def library(path):
    started = time.perf_counter()
    with Project.open(path) as project:
        print(f"  open {time.perf_counter() - started:.2f} s,", end=" ")
        print(f"read all {timed(project.review_queue):.1f} s, save {timed(project.save):.2f} s")
        middle, times = len(project) // 2, {}
        edits = {"draw": lambda n: project.set_box(n, Box(12, 12, 50, 70), 1)}
        edits |= {"accept": project.accept, "remove": lambda n: project.remove(n, 2)}
        if project.media.is_sequence:
            edits |= {"hide": lambda n: project.hide(n, 3), "swap": lambda n: project.swap(4, 5, n)}
            edits |= {"split": lambda n: project.split(6, n)}
        for name, edit in edits.items():
            times[name] = [timed(lambda n=n, edit=edit: edit(middle + n)) for n in range(10)]
        times["undo"] = [timed(project.undo) for _ in range(10 * len(edits))]
        print(
            "  slowest, ms:", ", ".join(f"{name} {1000 * max(t):.1f}" for name, t in times.items())
        )


def pause(seconds):
    loop = QEventLoop()
    QTimer.singleShot(round(1000 * seconds), loop.quit)
    loop.exec()


def work_in(window, path, frames):
    """Step, correct and accept for a while, with a 5 ms timer that shows each stall."""
    session, beats, edits = window.session, [], []
    heart = QTimer(interval=5, timerType=Qt.TimerType.PreciseTimer)
    heart.timeout.connect(lambda: beats.append(time.perf_counter()))
    heart.start()
    started = time.perf_counter()
    window.library.open(path)
    for what, done in (("editable", lambda: session.frame), ("timeline", lambda: session.outlook)):
        while not done():
            pause(0.005)
        print(f"  window: {what} after {time.perf_counter() - started:.2f} s")
    session.go(frames // 2)
    for _ in range(10):
        while not (session.settled and session.frame.faces):
            session.go(session.wanted if session.frame.faces else 0)
            pause(0.05)
        session.select(session.frame.faces[0].track)
        nudge = Qt.Key.Key_Right, Qt.KeyboardModifier.AltModifier
        edits.append(timed(lambda nudge=nudge: QTest.keyClick(window.canvas, *nudge)))
        for key in (*[Qt.Key.Key_D] * 4, Qt.Key.Key_Return):
            pause(0.15)
            QTest.keyClick(window.canvas, key)
        pause(0.3)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    print(
        f"  window: edit {1000 * np.median(edits):.1f} ms (slowest {1000 * max(edits):.1f}),",
        end=" ",
    )
    print(f"longest stall {1000 * np.diff(beats).max():.0f} ms, peak {peak:.0f} MiB")
    tour(window, beats, path.with_name("exported.txt"))
    window.close()


def tour(window, beats, out):
    """The longest stall of each feature that looks at the whole project."""
    session, project, stalls = window.session, window.session.project, {}

    def watch(name, action, seconds):
        first = len(beats) - 1
        action()
        pause(seconds)
        while session.jobs.blocked or session.jobs.find("tour"):
            pause(0.05)
        stalls[name] = 1000 * np.diff(beats[first:]).max()

    def press(keys):
        for key in keys.split():
            QTest.keySequence(window.focusWidget(), QKeySequence(key))
            pause(0.7)

    def job(work, blocking):
        return lambda: session.jobs.start("Tour", work, key="tour", blocking=blocking)

    for name, keys in TOUR.items():
        watch(name, lambda keys=keys: press(keys), 0.1)
    session.jobs.cancel_all()
    out.unlink(missing_ok=True)
    watch("export", job(lambda p: export_labels(project, "mot", out, progress=p), False), 0.5)
    watch("import", job(lambda p: import_labels(project, out, progress=p), True), 0.5)
    watch("undo it", lambda: press("Ctrl+Z"), 1)
    print("  longest stall, ms:", ", ".join(f"{name} {ms:.0f}" for name, ms in stalls.items()))


def main():
    work, stage = Path(sys.argv[1]), sys.argv[2:]
    if stage[:1] == ["--window"]:
        path, frames = Path(stage[1]), int(stage[2])
        app.run(lambda w: QTimer.singleShot(1500, lambda: work_in(w, path, frames)))
        return
    for name in stage or CASES:
        frames, width, faces = CASES[name]
        path = make_media(work, name, frames, width)
        print(f"{name}: {frames:,} frames, {frames * faces:,} boxes", flush=True)
        folder = Path(f"{path}.facetruth")
        if not faces:
            shutil.rmtree(folder, ignore_errors=True)
        elif not folder.exists():
            fill(path, faces)
        if faces:
            library(path)
        sys.stdout.flush()
        command = [sys.executable, __file__, work, "--window", path, str(frames)]
        subprocess.run(command, check=True, env=os.environ | {"XDG_CONFIG_HOME": str(work)})


if __name__ == "__main__":
    main()
