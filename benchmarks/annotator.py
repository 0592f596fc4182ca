"""How much a person must draw, measured with a simulated annotator on public truth.

    python -m benchmarks.annotator boxes | one-box | any-start | passing | refresh | shots

FACETRUTH_DATA names the folder that holds `data/`; FACETRUTH_MODELS decides the engine.
The annotator draws frame 1, then redraws a wrong frame until none is left. Facetruth is driven
through its public Python names alone.
"""

import tempfile
import time
from collections import Counter
from contextlib import contextmanager, suppress
from pathlib import Path

import click
import numpy as np

from benchmarks.proposing import SEQUENCES, data, plain_haar, sequence, source
from facetruth import Box, Project, open_media
from facetruth.project import following
from facetruth.tasks import Cancelled
from facetruth.vision import cuts
from facetruth.vision.trackers import start_tracker

HELD_OUT = ("FaceOcc2", "Football1", "Freeman1")
"""Not looked at while the follower was tuned."""


@contextmanager
def fresh_project(path: Path):
    with tempfile.TemporaryDirectory() as folder, Project.open(path, folder=folder) as project:
        yield project


def overlaps(boxes: dict[int, Box | None], truth: list[Box]) -> np.ndarray:
    return np.array([boxes[i].iou(box) if boxes.get(i) else 0.0 for i, box in enumerate(truth)])


# Each method gives a function that takes one drawn box and returns all the boxes as they then are.


def facetruth(project: Project):
    track = None

    def draw(index, box):
        nonlocal track
        track = project.set_box(index, box, track)
        project.follow(track)
        return project.boxes(track)

    return draw


def fixed(boxes: dict[int, Box | None]):
    boxes = dict(boxes)
    return lambda index, box: boxes.update({index: box}) or boxes


def interpolation(length: int):
    drawn = {}

    def draw(index, box):
        drawn[index] = box
        keys = sorted(drawn)
        sides = (np.interp(range(length), keys, [drawn[k][n] for k in keys]) for n in range(4))
        return dict(enumerate(map(Box, *sides)))

    return draw


class Csrt:
    """Restarted at each drawn box, up to the next. Its runs are kept, since they never change."""

    def __init__(self, frames, truth: list[Box]) -> None:
        self._frames, self._truth, self._runs = frames, truth, {}

    def annotating(self, stop_under: float = 0.0):
        """In order, nothing after the first wrong frame matters, so `stop_under` may end a run."""
        boxes, drawn = {}, set()

        def draw(origin, box):
            drawn.add(origin)
            if origin not in self._runs:
                self._runs[origin] = start_tracker("csrt", self._frames[origin], box), [box]
            tracker, run = self._runs[origin]
            for index in range(origin, min([len(self._truth), *(d for d in drawn if d > origin)])):
                if index - origin == len(run):
                    run.append(tracker.update(self._frames[index]))
                boxes[index] = found = run[index - origin]
                if (found.iou(self._truth[index]) if found else 0) < stop_under:
                    break
            return boxes

        return draw


def worst_first(overlap: np.ndarray, least: float) -> int:
    return int(overlap.argmin())


def in_order(overlap: np.ndarray, least: float) -> int:
    return int(np.argmax(overlap < least))


def queue_order(project: Project, length: int) -> list[int]:
    """Each stretch from its worst frame outward, and then the frames that the queue leaves out."""
    listed = [
        index
        for stretch in project.review_queue()
        for index in sorted(
            range(stretch.start, stretch.stop), key=lambda i: abs(i - stretch.index)
        )
    ]
    return [index for index in dict.fromkeys([*listed, *range(length)]) if index < length]


def boxes_drawn(draw, truth: list[Box], least: float, choose) -> int:
    index, drawn = 0, 1
    while (overlap := overlaps(draw(index, truth[index]), truth)).min() < least:
        index, drawn = choose(overlap, least), drawn + 1
    return drawn


def ours(path: Path, truth: list[Box], least: float, orders: list[str]) -> dict[str, int]:
    counts = {}
    for order in orders:
        looked = {0}
        with fresh_project(path) as project:

            def by_queue(overlap, least, project=project, looked=looked):
                for index in queue_order(project, len(truth)):
                    looked.add(index)
                    if overlap[index] < least:
                        return index
                raise AssertionError("the queue's order leaves a frame out")

            choose = {"worst": worst_first, "order": in_order, "queue": by_queue}[order]
            counts[order] = boxes_drawn(facetruth(project), truth, least, choose)
        if order == "queue":
            counts["looked at"] = len(looked)
    return counts


def baselines(path: Path, truth: list[Box], leasts: list[float]) -> dict[str, int]:
    with open_media(path) as media:
        frames = [media[index] for index in range(len(truth))]
    # Haar is given the benefit of the best of its boxes.
    haar = {i: max(plain_haar(frames[i]), key=box.iou, default=None) for i, box in enumerate(truth)}
    csrt, counts = Csrt(frames, truth), {}
    for least in leasts:
        methods = {
            "Haar": (fixed(haar), in_order),
            "linear worst": (interpolation(len(truth)), worst_first),
            "linear order": (interpolation(len(truth)), in_order),
            "CSRT worst": (csrt.annotating(), worst_first),
            "CSRT order": (csrt.annotating(least), in_order),
        }
        for name, (draw, choose) in methods.items():
            counts[f"{name} {least}"] = boxes_drawn(draw, truth, least, choose)
    return counts


def tabulate(names: tuple[str, ...], measure) -> dict[str, int]:
    """Print a row per sequence as it is measured, then the sums. Gives the sums over all."""
    rows = {}

    def show(title, values):
        print(f"| {title} |", " | ".join(map(str, values)), "|", flush=True)

    for name in names or SEQUENCES:
        rows[name] = row = measure(name)
        if len(rows) == 1:
            show("", row)
            show("---", ["---"] * len(row))
        show(name + "*" * (name in HELD_OUT), row.values())
    for title, group in (("Held out (*)", HELD_OUT), ("All", rows)):
        sums = {key: sum(rows[name][key] for name in group if name in rows) for key in row}
        show(title, sums.values())
    return sums


@click.group(help=__doc__)
def main() -> None:
    pass


sequences = click.argument("names", nargs=-1, type=click.Choice(SEQUENCES))


@main.command()
@sequences
@click.option("--iou", "leasts", multiple=True, default=[0.7, 0.5])
@click.option("--order", "orders", multiple=True, default=["worst", "order", "queue"])
@click.option("--baselines", "others", is_flag=True, help="Measure Haar, interpolation and CSRT.")
def boxes(names, leasts, orders, others) -> None:
    """Boxes drawn until every frame is right."""

    def measure(name):
        path, truth = source(name)
        if others:
            return baselines(path, truth, leasts)
        counts = ((least, ours(path, truth, least, orders)) for least in leasts)
        return {f"{key} {least}": n for least, found in counts for key, n in found.items()}

    tabulate(names, measure)


def after_one_box(path: Path, truth: list[Box], start: int) -> dict[str, int]:
    with fresh_project(path) as project:
        overlap = overlaps(facetruth(project)(start, truth[start]), truth)
        first = queue_order(project, len(truth))[: len(truth) // 5]
        project.close()
        lines = (project.folder / "ground_truth.txt").read_text().splitlines()
    rows = (map(int, line.replace(":", ",").split(",")) for line in lines)
    written = {frame - 1: Box(*box) for frame, *box in rows if frame <= len(truth)}
    row = {"frames": len(truth), "written": len(written)}
    row["of those under 0.5"] = sum(box.iou(truth[i]) < 0.5 for i, box in written.items())
    for least in (0.5, 0.7):
        row[f"under {least}: in first fifth"] = int((overlap[first] < least).sum())
        row[f"at best, {least}"] = min(int((overlap < least).sum()), len(first))
    return row


def shares(row: dict[str, int]) -> str:
    written, wrong = row["written"], row["of those under 0.5"]
    return f"{written / row['frames']:.1%} written, {wrong / max(written, 1):.2%} of them under 0.5"


def spread(length: int, count: int) -> list[int]:
    """The middle frames of `count` equal parts of a sequence."""
    return [(2 * part + 1) * length // (2 * count) for part in range(count)]


@main.command("one-box")
@sequences
@click.option("--frame", default=1, type=click.IntRange(min=1), help="The frame that is drawn.")
def one_box(names, frame) -> None:
    """The ground truth and the review queue after one box is drawn."""
    print(shares(tabulate(names, lambda name: after_one_box(*source(name), frame - 1))))


@main.command("any-start")
@sequences
@click.option("--starts", default=5, type=click.IntRange(min=1), help="Starts per sequence.")
def any_start(names, starts) -> None:
    """As one-box, from evenly spread frames. Rows are sums over the starts."""
    runs = {}

    def measure(name):
        path, truth = source(name)
        total = Counter()
        for start in spread(len(truth), starts):
            runs[name, start + 1] = after_one_box(path, truth, start)
            total.update(runs[name, start + 1])
        return total

    print(shares(tabulate(names, measure)))
    for (name, frame), row in runs.items():
        print(f"{name} from frame {frame}: {shares(row)}")


@main.command()
@sequences
def passing(names) -> None:
    """Frames whose ground truth is worse while a correction is followed than before and after.

    Each sequence is proposed, and then its worst frame is corrected four times.
    """

    def measure(name):
        path, truth = source(name)
        row = Counter()
        with fresh_project(path) as project:

            def written():
                """Each frame's overlap, or -1 where the ground truth has no face."""
                faces = (frame.truth() for frame in project.frames(0, len(truth)))
                pairs = zip(faces, truth, strict=True)
                return [max((f.bounds.iou(box) for f in own), default=-1) for own, box in pairs]

            project.propose(faces=1)
            track = max(project.tracks, key=lambda track: len(project.boxes(track)))
            states = []
            project.listeners.append(lambda change: states.append(written()))
            for _ in range(4):
                index = int(overlaps(project.boxes(track), truth).argmin())
                states.clear()
                project.set_box(index, truth[index], track)
                project.follow(track)
                seen = np.array(states)
                missing, wrong = seen < 0, (seen >= 0) & (seen < 0.5)
                right = (seen[[0, -1]] >= 0.5).all(axis=0)
                row["right before and after"] += int(right.sum())
                row["of those, missing meanwhile"] += int(missing.any(axis=0)[right].sum())
                row["any frame, wrong only meanwhile"] += int(
                    (wrong.any(axis=0) & ~wrong[0] & ~wrong[-1]).sum()
                )
        return row

    tabulate(names, measure)


@main.command()
@sequences
def refresh(names) -> None:
    """Seconds from a correction until the next 30 frames are stored, at 640×480 in H.264."""
    for name in names or SEQUENCES:
        clip, truth = sequence(name)
        indexes = np.linspace(10, len(truth) - 35, 7).astype(int).tolist()
        with fresh_project(clip) as project:
            track = project.set_box(0, truth[0])
            project.follow(track)
            later = [refresh_time(project, track, index, truth) for index in indexes]
        first = []
        for index in indexes:
            with fresh_project(clip) as project:
                following.prepare(project)  # as the window does when a clip opens
                first.append(refresh_time(project, None, index, truth))
        for title, runs in (("corrections", later), ("first boxes", first)):
            seconds, right = np.transpose(runs)
            times = f"median {np.median(seconds):.3f}, longest {seconds.max():.3f}"
            print(f"{name}, {title}: {times}; {right.mean():.0%} have IoU 0.5", flush=True)


def refresh_time(project: Project, track: int | None, index: int, truth) -> tuple[float, float]:
    """Seconds, and the share of the 30 frames that are then right."""
    project.media[index]  # the person is looking at this frame
    before, began = project.machine_revision, time.perf_counter()
    track = project.set_box(index, truth[index], track)

    def stop_once_stored(what, done, total):
        if project.machine_revision > before:
            raise Cancelled

    with suppress(Cancelled):
        project.follow(track, stop_once_stored)
    seconds, boxes = time.perf_counter() - began, project.boxes(track)
    after = range(index + 1, index + 31)
    return seconds, np.mean([i in boxes and boxes[i].iou(truth[i]) >= 0.5 for i in after])


@main.command()
def shots() -> None:
    """The frames that each face is followed onto, from every 60th frame of two edited clips."""
    for name in ("short_hamilton_clip.mp4", "two_people_meme1.mp4"):
        with fresh_project(data() / "video" / name) as project:
            signatures = list(map(cuts.signature, project.media))
            starts = [i for i in range(1, len(project)) if cuts.is_cut(*signatures[i - 1 : i + 1])]
            print(f"{name}: new shots at indexes {starts}")
            project.propose()
            faces = [(i, f.bounds) for i in range(10, len(project), 60) for f in project.faces(i)]
        for index, box in faces:
            with fresh_project(data() / "video" / name) as project:
                held = np.array(sorted(facetruth(project)(index, box)))
            runs = np.split(held, np.flatnonzero(np.diff(held) > 1) + 1)
            where = ", ".join(f"{run[0]}-{run[-1]}" for run in runs)
            print(f"  from {index} at x={box.centre[0]:.0f}: {where}", flush=True)


if __name__ == "__main__":
    main()
