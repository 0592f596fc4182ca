"""Time the scorers as whole processes, and check MOT against trackeval.

    python benchmarks/scoring.py fddb
    python benchmarks/scoring.py mot --peer PYTHON       # an environment that has trackeval
    python benchmarks/scoring.py agreement --peer PYTHON
    python benchmarks/scoring.py panel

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

sys.path.insert(0, str(Path(__file__).parents[1]))

from tests.support.mot_cases import crowd, save

SCORE = [sys.executable, "-m", "facetruth", "score"]
PEER = Path(__file__).with_name("trackeval_peer.py")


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


def panel(options: argparse.Namespace, scratch: Path) -> None:
    """From a fix of the truth until the panel has painted its new scores."""
    os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    os.environ["XDG_CONFIG_HOME"] = os.environ["XDG_DATA_HOME"] = str(scratch)
    from facetruth.ui.app import run
    from facetruth.ui.features.evaluation import Evaluating, open_review
    from facetruth.workflows.scores.inputs import Options
    from facetruth.workflows.scores.review import prepare_review

    root = data()
    path, truth, result = {
        "david": ("otb/David", "otb/David/groundtruth_rect.txt", "otb-results/David"),
        "fddb": ("fddb/originalPics", "fddb/FDDB-folds", "fddb/results/mtcnn.txt"),
    }[options.on]
    folder, _ = prepare_review(root / path, root / truth, [root / result], Options(), scratch / "p")
    times: list[float] = []

    def wait(condition) -> None:
        from PySide6.QtCore import QEventLoop, QTimer

        loop, timer = QEventLoop(), QTimer(interval=1)
        timer.timeout.connect(lambda: condition() and loop.quit())
        timer.start()
        loop.exec()

    def measure(window) -> None:
        own, session = Evaluating.of(window), window.session
        window.show()
        open_review(window, root / path, folder, [])
        wait(own.has_results)
        for index in sorted(own.made.reviewer.view.comparison.truth.faces)[5:105:5]:
            session.go(index)
            wait(lambda: session.settled and not session.jobs.running)
            face, before = session.frame.faces[0], own.made.reviewer.view.comparison
            started = time.perf_counter()
            session.project.set_shape(index, face.marks[0].shape.moved(5, 5), face.track)
            wait(lambda before=before: own.made.reviewer.view.comparison is not before)
            window.repaint()
            times.append(1000 * (time.perf_counter() - started))
        print(f"Panel on {options.on}: median {median(times):.0f} ms, worst {max(times):.0f} ms")
        window.close()
        raise SystemExit

    run(measure)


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
    parser.add_argument("--on", choices=("david", "fddb"), default="david")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        parts[options.part](options, Path(scratch))


if __name__ == "__main__":
    main()
