"""Time the scorers as whole processes, and check MOT against trackeval.

    python benchmarks/scoring.py fddb
    python benchmarks/scoring.py mot --peer PYTHON       # an environment that has trackeval
    python benchmarks/scoring.py agreement --peer PYTHON
    python benchmarks/scoring.py panel --on hour         # needs the ffmpeg program

FACETRUTH_DATA names the folder that holds data/.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

import numpy as np

sys.path.insert(0, str(Path(__file__).parents[1]))

from tests.support.mot_cases import crowd, save

SCORE = [sys.executable, "-m", "facetruth", "score"]
PEER = Path(__file__).with_name("trackeval_peer.py")
REAL = {
    "david": ("otb/David", "otb/David/groundtruth_rect.txt", "otb-results/David"),
    "fddb": ("fddb/originalPics", "fddb/FDDB-folds", "fddb/results/mtcnn.txt"),
}
MADE = {"hour": (90_000, 1), "pair": (90_000, 2), "crowd": (2_000, 50)}
"""Frames, and faces on each."""


def data() -> Path:
    return Path(os.environ["FACETRUTH_DATA"]) / "data"


def timed(command: list) -> tuple[float, dict]:
    started = time.perf_counter()
    output = subprocess.run(list(map(str, command)), capture_output=True, check=True).stdout
    return time.perf_counter() - started, json.loads(output)


def difference(ours: dict, theirs: dict) -> float:
    return max(abs(ours[key] - value) for key, value in theirs.items())


def fddb(options: argparse.Namespace, scratch: Path) -> None:
    root = data() / "fddb"
    command = [*SCORE, "fddb", root / "FDDB-folds", root / "results/mtcnn.txt", "--json"]
    command += ["--images", root / "originalPics", "--roc", scratch / "roc"]
    print(f"FDDB, mtcnn.txt: {median(timed(command)[0] for _ in range(options.runs)):.2f} s")


def mot_commands(options: argparse.Namespace, scratch: Path, cases: list, frames: int) -> list:
    for number, (truth, result) in enumerate(cases):
        save(scratch / "gt" / f"s{number}" / "gt" / "gt.txt", truth)
        save(scratch / "tracker" / f"s{number}.txt", result)
    folders = scratch / "gt", scratch / "tracker"
    return [[*SCORE, "mot", *folders, "--json"], [options.peer, PEER, *folders, frames, "MOT17"]]


def mot(options: argparse.Namespace, scratch: Path) -> None:
    frames = round(options.boxes / options.faces / 0.854)  # the crowd leaves some boxes out
    truth, result = crowd(0, frames, options.faces, field=round(200 * options.faces**0.5))
    commands = mot_commands(options, scratch, [(truth, result)], frames)
    runs = [list(map(timed, commands)) for _ in range(options.runs)]
    ours, theirs = (median(run[side][0] for run in runs) for side in (0, 1))
    print(
        f"MOT, {len(truth):,} true and {len(result):,} result boxes on {frames:,} frames: "
        f"{ours:.2f} s; trackeval {theirs:.2f} s; ratio {theirs / ours:.1f}; "
        f"largest difference {difference(runs[0][0][1], runs[0][1][1]['s0']):.0e}"
    )


def agreement(options: argparse.Namespace, scratch: Path) -> None:
    cases = [crowd(n, faces=4 + n % 9, field=30 + n, classes=n % 3 == 0) for n in range(300)]
    cases = [case for case in cases if case[0][:, 6].any()]
    (_, ours), (_, theirs) = map(timed, mot_commands(options, scratch, cases, 30))
    own = {**ours["clips"], "COMBINED_SEQ": ours}
    largest = max(difference(own[name], scores) for name, scores in theirs.items())
    print(f"{len(cases)} random sequences and their sum: largest difference {largest:.0e}")


def long_clip(folder: Path, frames: int, faces: int) -> tuple[Path, Path, Path]:
    """A clip, its truth, and four trackers that fail more and more often; the last for good."""
    from benchmarks.scale import make_media

    files = make_media(folder, "clip", frames, 640), folder / "true.txt", folder / "results"
    if files[1].exists():
        return files
    random, steps = np.random.default_rng(0), np.arange(frames)[:, None, None]
    swings = np.sin(steps / random.uniform(40, 200, (faces, 2)) + random.uniform(0, 7, (faces, 2)))
    places = random.uniform(50, (540, 380), (faces, 2)) + 45 * swings
    true = np.dstack([places, np.full((frames, faces, 2), (36, 44))]).reshape(-1, 4)
    keys = np.indices((frames, faces)).reshape(2, -1).T + 1
    for number, share in enumerate((0.3, 0.1, 0.02, 0.5)):
        spells = (random.random((frames, faces)) < share) * random.integers(1, 5, (frames, faces))
        fault = spells[steps[:, 0, 0] // 10].ravel()  # lost, drifted, too large or renamed
        if number == 3:
            fault[len(fault) // 10 :] = 2
        boxes = true + random.normal(0, 2, true.shape)
        boxes += np.array([[0] * 4, [0] * 4, [5, 25, 0, 0], [-15, -15, 30, 30], [0] * 4])[fault]
        names = keys + np.c_[0 * fault, (fault == 4) * faces * (faces > 1)]
        rows = np.c_[names, boxes.round(1), np.ones((len(keys), 3))]
        save(files[2] / f"tracker{number + 1}.txt", rows[fault != 1])
    save(files[1], np.c_[keys, true.round(), np.ones((len(keys), 3))])
    return files


def panel(options: argparse.Namespace, scratch: Path) -> None:
    """From a key that fixes the truth until the new scores are painted, and the longest stalls."""
    os.environ.setdefault("QT_QPA_PLATFORM", "xcb" if "DISPLAY" in os.environ else "offscreen")
    os.environ["XDG_CONFIG_HOME"] = os.environ["XDG_DATA_HOME"] = str(scratch)
    from PySide6.QtCore import QEventLoop, Qt, QTimer
    from PySide6.QtTest import QTest

    from benchmarks.scale import pause
    from facetruth.ui.app import run
    from facetruth.ui.features.evaluation import Evaluating, open_review
    from facetruth.workflows.scores.inputs import Options
    from facetruth.workflows.scores.review import prepare_review

    work = (options.keep or scratch) / options.on
    work.mkdir(parents=True, exist_ok=True)
    if options.on in MADE:
        path, truth, result = long_clip(work, *MADE[options.on])
    else:
        path, truth, result = (data() / name for name in REAL[options.on])
    if not (folder := work / "project").exists():
        prepare_review(path, truth, [result], Options(), folder)
    beats: list[float] = []

    def wait(condition) -> None:
        loop, timer = QEventLoop(), QTimer(interval=1)
        timer.timeout.connect(lambda: condition() and loop.quit())
        timer.start()
        loop.exec()

    def stall(doing: str) -> None:
        pause(0.3)
        print(f"  longest stall while {doing}: {1000 * np.diff(beats).max():.0f} ms", flush=True)
        del beats[:-1]

    def fix(window, reviewer, index: int) -> tuple[float, float]:
        session = window.session
        pause(0.1)
        session.go(index)
        pause(0.5)
        wait(lambda: session.settled and (options.hurried or not session.jobs.running))
        session.select(session.frame.faces[0].track)
        before, started = reviewer.view.comparison, time.perf_counter()
        QTest.keyClick(window.canvas, Qt.Key.Key_Right, Qt.KeyboardModifier.AltModifier)
        wait(lambda: reviewer.view.comparison is not before)
        window.repaint()
        first = time.perf_counter()
        if not session.jobs.find("score"):
            return first - started, first - started
        wait(lambda: not session.jobs.find("score"))  # identities and failures may come later
        window.repaint()
        return first - started, time.perf_counter() - started

    def measure(window) -> None:
        own, session, started = Evaluating.of(window), window.session, time.perf_counter()
        heart = QTimer(interval=5, timerType=Qt.TimerType.PreciseTimer)
        heart.timeout.connect(lambda: beats.append(time.perf_counter()))
        heart.start()
        open_review(window, path, folder, [])
        wait(lambda: own.has_results() and session.outlook)
        print(f"Panel on {options.on}: scored after {time.perf_counter() - started:.1f} s")
        stall("opening")
        reviewer = own.made.reviewer
        faces, results = reviewer.view.comparison.truth.faces, len(reviewer.sources)
        indexes = [index for index in sorted(faces) if faces[index]]
        times = []
        for number, index in enumerate(indexes[5 :: len(indexes) // 20][:20]):
            reviewer.choose(number % results)
            times.append(fix(window, reviewer, index))
            pause(0.1)
        for what, took in zip(("totals", "all"), 1000 * np.array(times).T, strict=True):
            print(f"  a fix, {what}: median {median(took):.0f} ms, worst {max(took):.0f} ms")
        stall("fixing")
        for number in range(3 * results):
            reviewer.choose(number % results)
            own.made.chart_tabs.setCurrentIndex(number % 2)
            pause(0.2)
            QTest.keyClick(window.canvas, Qt.Key.Key_T)
            pause(0.2)
        stall("choosing results, charts and failures")
        window.close()

    run(lambda window: QTimer.singleShot(1000, lambda: measure(window)))


def main() -> None:
    parts = {part.__name__: part for part in (fddb, mot, agreement, panel)}
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("part", choices=parts)
    parser.add_argument("--peer", default=sys.executable, help="a Python that has trackeval")
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--boxes", type=int, default=100_000)
    parser.add_argument("--faces", type=int, default=20, help="per frame")
    parser.add_argument("--on", choices=[*REAL, *MADE], default="david")
    parser.add_argument("--keep", type=Path, help="a folder that keeps the panel's inputs")
    parser.add_argument("--hurried", action="store_true", help="fix while other jobs still run")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        parts[options.part](options, Path(scratch))


if __name__ == "__main__":
    main()
