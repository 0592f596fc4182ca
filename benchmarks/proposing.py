"""The first pass and the engines, beside plain OpenCV on the same pictures.

    python benchmarks/proposing.py speed | quality | stills | crowds

FACETRUTH_DATA names the folder that holds `data/`. Each engine whose model files are present runs.
Sequences are scaled to 640×480 and encoded as H.264, and every method reads that file.
"""

import os
import tempfile
import time
from collections import Counter
from functools import partial
from pathlib import Path

import click
import cv2
import numpy as np

from facetruth import Project
from facetruth.assist.propose import propose_video
from facetruth.formats import read_labels
from facetruth.labels import Box, State
from facetruth.labels.overlap import pair_up
from facetruth.media import open_media, read_image, write_video
from facetruth.vision import models
from facetruth.vision.blazeface import BlazeFace
from facetruth.vision.engines import open_mesh
from facetruth.vision.haar import HaarEngine, grey, load_cascade
from facetruth.vision.neural import NeuralEngine
from facetruth.vision.yunet import YuNet

SIZE = 640, 480
OTB = ("David", "DragonBaby", "Football1", "Freeman1", "Girl", "Jumping", "Man")
SEQUENCES = (*OTB, "FaceOcc2")
CASCADE = load_cascade("frontalface_default")


def data() -> Path:
    if "FACETRUTH_DATA" not in os.environ:
        raise click.UsageError("Set FACETRUTH_DATA to the folder that holds data/")
    return Path(os.environ["FACETRUTH_DATA"]) / "data"


def engines():
    yield HaarEngine()
    for model, detector in ((models.BLAZEFACE, BlazeFace), (models.YUNET, YuNet)):
        if path := models.find(model):
            yield NeuralEngine(detector(path), open_mesh())


def plain_haar(image) -> list[Box]:
    found = CASCADE.detectMultiScale(grey(image), 1.1, 3, minSize=(20, 20))
    return [Box(*map(float, box)) for box in found]


def source(name: str) -> tuple[Path, list[Box]]:
    """A sequence as it came, and its truth."""
    media, labels = data() / "otb" / name, data() / "otb" / name / "groundtruth_rect.txt"
    if name == "FaceOcc2":
        media, labels = data() / "video/faceocc2.webm", data() / "video/faceocc2_gt.txt"
    return media, [faces[0].bounds for faces in read_labels(labels, "otb").frames.values()]


def sequence(name: str) -> tuple[Path, dict[int, Box]]:
    """The scaled clip, which is kept in the temporary folder, and its truth."""
    path, truth = source(name)
    clip = Path(tempfile.gettempdir()) / "facetruth-benchmark" / f"{name}.mp4"
    with open_media(path) as media:
        if not clip.exists():
            write_video(clip, (cv2.resize(image, SIZE) for image in media))
        scale = np.tile(np.divide(SIZE, media.size()), 2)
    return clip, {index: Box(*box * scale) for index, box in enumerate(truth)}


def haar_fps(clip: Path, frames: int) -> float:
    """Haar is slow, so it is timed on frames spread over the clip; its cost varies with them."""
    with open_media(clip) as media:
        began = time.perf_counter()
        sample = [image for i, image in enumerate(media) if i % max(len(media) // frames, 1) == 0]
        decoded = time.perf_counter()
        for image in sample:
            plain_haar(image)
        return 1 / ((decoded - began) / len(media) + (time.perf_counter() - decoded) / len(sample))


def csrt_fps(clip: Path, frames: int, first: Box) -> float:
    with open_media(clip) as media:
        tracker = cv2.TrackerCSRT.create()
        tracker.init(media[0], tuple(map(round, first)))
        began = time.perf_counter()
        done = [tracker.update(media[index]) for index in range(1, min(frames, len(media)))]
        return len(done) / (time.perf_counter() - began)


def our_fps(clip: Path, engine) -> float:
    with open_media(clip) as media:
        began = time.perf_counter()
        return sum(1 for _ in propose_video(media, engine)) / (time.perf_counter() - began)


@click.group(help=__doc__)
def main() -> None:
    pass


@main.command()
@click.argument("names", nargs=-1, type=click.Choice(SEQUENCES))
@click.option("--frames", default=20, help="Frames on which the slow baselines are timed.")
def speed(names: tuple[str, ...], frames: int) -> None:
    """Frames a second, decoding included, and the ratios to Haar and to CSRT."""
    ours = list(engines())
    print("| Sequence | Haar on each frame | CSRT |", " | ".join(e.name for e in ours), "|")
    lengths, table = [], []
    for name in names or SEQUENCES:
        clip, truth = sequence(name)
        with open_media(clip) as media:
            lengths.append(len(media))
        baselines = haar_fps(clip, frames), csrt_fps(clip, 2 * frames, truth[0])
        table.append([*baselines, *(our_fps(clip, engine) for engine in ours)])
        _print_rates(name, *table[-1])
    _print_rates("All", *1 / np.average(1 / np.array(table), axis=0, weights=lengths))


def _print_rates(name: str, haar: float, csrt: float, *rates: float) -> None:
    cells = [f"{rate:.0f} ({rate / haar:.1f}×, {rate / csrt:.1f}×)" for rate in rates]
    print(f"| {name} | {haar:.1f} | {csrt:.0f} |", " | ".join(cells), "|", flush=True)


@main.command()
@click.option("--every", default=5, help="Judge one frame in so many.")
@click.option("--iou", default=0.3, help="The overlap of a hit. OTB often boxes whole heads.")
def quality(every: int, iou: float) -> None:
    """Misses / false alarms. Only trusted boxes count; a guess is a miss."""
    ours = list(engines())
    print("| Sequence | Frames | Haar on each frame |", " | ".join(e.name for e in ours), "|")
    totals = np.zeros((1 + len(ours), 2), int)
    judged = 0
    for name in SEQUENCES:
        clip, truth = sequence(name)
        indexes = list(truth)[::every]
        with open_media(clip) as media:
            results = [{index: plain_haar(media[index]) for index in indexes}]
            results += [_trusted(media, engine) for engine in ours]
        errors = np.zeros_like(totals)
        for row, boxes in zip(errors, results, strict=True):
            for index in indexes:
                hit = any(box.iou(truth[index]) >= iou for box in boxes[index])
                row += 1 - hit, len(boxes[index]) - hit
        totals, judged = totals + errors, judged + len(indexes)
        print(f"| {name} | {len(indexes)} |", " | ".join(f"{a} / {b}" for a, b in errors), "|")
    print(f"| All | {judged} |", " | ".join(f"{a} / {b}" for a, b in totals), "|")


def _trusted(media, engine) -> list[list[Box]]:
    return [
        [face.bounds for face in proposal.faces if face.box.state is State.PROPOSED]
        for proposal in propose_video(media, engine)
    ]


@main.command()
@click.argument("folds", nargs=-1, type=int)
def stills(folds: tuple[int, ...]) -> None:
    """On FDDB: faces found at 0.1 false positives an image, and how true the scores are."""
    cv2.setNumThreads(1)
    truth = {}
    for fold in folds or (5, 6):
        truth |= read_labels(data() / f"fddb/FDDB-folds/FDDB-fold-{fold:02}-ellipseList.txt").images
    paths = {name: data() / "fddb/originalPics" / f"{name}.jpg" for name in truth}
    sample = [read_image(path) for path in list(paths.values())[::10]]
    began = time.process_time()
    for image in sample:
        plain_haar(image)
    print(f"Plain Haar: {(time.process_time() - began) / len(sample) * 1000:.1f} ms of CPU")
    for engine in engines():
        scored, spent = [], 0.0
        for name, faces in truth.items():
            image = read_image(paths[name])
            began = time.process_time()
            found = engine.detect(image, least=0.05)
            spent += time.process_time() - began
            # An ellipse takes in the top of the head, so the boxes overlap it less than fully.
            hits = dict(pair_up([f.box for f in found], [f.bounds for f in faces], 0.3))
            scored += [(face.score, number in hits) for number, face in enumerate(found)]
        scores, true = np.array(sorted(scored, key=lambda pair: -pair[0])).T
        recall = true[np.cumsum(1 - true) <= len(truth) / 10].sum() / sum(map(len, truth.values()))
        bands = Counter(zip(np.digitize(scores, [0.5, 0.9]).tolist(), true.tolist(), strict=True))
        shares = [f"{bands[b, 1] / max(bands[b, 0] + bands[b, 1], 1):.1%}" for b in range(3)]
        print(f"{engine.name}: {recall:.1%} found, {spent / len(truth) * 1000:.1f} ms of CPU;")
        print("  real faces among scores under 0.5, up to 0.9, and above:", *shares)


def _tiled(frames: int):
    """1080p of 50 faces: David and FaceOcc2 by turns, each tile four frames after the last."""
    clips = []
    for name, first in ("david", 330), ("faceocc2", 0):
        with open_media(data() / f"video/{name}.webm") as media:
            clips.append([media[first + n][12:228, 64:256].copy() for n in range(frames + 200)])
    for index in range(frames):
        tiles = [clips[(n + n // 10) % 2][index + 4 * n] for n in range(50)]
        yield np.vstack([np.hstack(tiles[row : row + 10]) for row in range(0, 50, 10)])


def _street(height: int, frames: int):
    with open_media(data() / "video/facenet_video.mp4") as media:
        for index in range(frames):
            yield cv2.resize(media[index], (height * 16 // 9, height))


CROWDS = {"1080p": partial(_street, 1080), "4K": partial(_street, 2160), "50-faces": _tiled}


@main.command()
@click.argument("names", nargs=-1, type=click.Choice(list(CROWDS)))
@click.option("--frames", default=60)
def crowds(names: tuple[str, ...], frames: int) -> None:
    """A whole `propose` on many faces: the boxes, and then landmarks on them."""
    for name in names or CROWDS:
        clip = Path(tempfile.gettempdir()) / "facetruth-benchmark" / f"{name}-{frames}.mp4"
        if not clip.exists():
            write_video(clip, CROWDS[name](frames))
        with tempfile.TemporaryDirectory() as folder, Project.open(clip, folder) as project:
            for shape in "box", "landmarks":
                began, spent = time.perf_counter(), time.process_time()
                project.propose(shape)
                rate = frames / (time.perf_counter() - began)
                cpu = 1000 * (time.process_time() - spent) / frames
                faces = sum(len(frame.faces) for frame in project.frames()) / frames
                print(f"{name}, {faces:.1f} faces, {shape}: {rate:.1f} fps, {cpu:.0f} ms of CPU")


if __name__ == "__main__":
    main()
