"""Run a baseline on a protocol."""

from pathlib import Path

import numpy as np
import platformdirs

from facetruth.datasets.verification.baselines import cosine_scores, learned_scores
from facetruth.datasets.verification.cache import Photo, prune
from facetruth.datasets.verification.embedding import Network
from facetruth.datasets.verification.features import half_face
from facetruth.datasets.verification.protocol import (
    Protocol,
    find_protocols,
    read_protocol,
    write_scores,
)
from facetruth.errors import InputError
from facetruth.formats import read_labels
from facetruth.labels import Face, Floats, Pose
from facetruth.scoring.boxes import Ints
from facetruth.tasks import Progress, counted, silent
from facetruth.workflows.make_pairs import main_faces
from facetruth.workflows.score_pairs import PairResult, score_file

MOST_IMAGES, MOST_PAIRS = 15_000, 15_000
"""Learning keeps every dot product; at these sizes it still fits in 8 GiB."""


def run_baseline(
    path: Path,
    method: str | Network,
    out: Path,
    project: Path | None = None,
    cache: Path | None = None,
    progress: Progress = silent,
) -> dict[Path, PairResult]:
    """Run on each protocol at `path`. Gives the files of scores written, with their results."""
    protocols = [read_protocol(folder) for folder in find_protocols(path)]
    is_file = out.suffix.lower() in (".csv", ".txt") and not out.is_dir()
    if is_file and len(protocols) > 1:
        raise InputError(out, "cannot hold both FF and FP; give a folder, or choose one protocol")
    (out.parent if is_file else out).mkdir(parents=True, exist_ok=True)
    name = method if isinstance(method, str) else method.path.stem
    results = {}
    for protocol in protocols:
        file = out if is_file else out / f"{name}-{protocol.kind}.csv"
        write_scores(file, protocol, similarities(protocol, method, project, cache, progress))
        results[file] = score_file(protocol, file)
    return results


def similarities(
    protocol: Protocol,
    method: str | Network,
    project: Path | None = None,
    cache: Path | None = None,
    progress: Progress = silent,
) -> Floats:
    """A score per pair. `project` is the folder of the images' project, if not the usual one."""
    align = isinstance(method, str) or method.align
    cache = cache or platformdirs.user_cache_path("facetruth", appauthor=False) / "features"
    numbers: dict[tuple[Path, Pose], int] = {}
    poses = protocol.poses
    pairs = np.array(
        [
            [numbers.setdefault(side, len(numbers)) for side in zip(images, poses, strict=True)]
            for images in map(protocol.images, range(len(protocol.pairs)))
        ]
    )
    if isinstance(method, str):
        _check_learnable(protocol, pairs, [path for path, _ in numbers])
    faces = main_faces([path for path, _ in numbers], project, progress) if align else {}
    photos = [
        Photo(path, pose, half_face(_points(path, faces.get(path)), pose) if align else None)
        for path, pose in counted(numbers, "Reading points", len(numbers), progress)
    ]
    try:
        if isinstance(method, Network):
            return cosine_scores(method, photos, pairs, cache, progress)
        same, splits = protocol.same, protocol.splits
        return learned_scores(method, photos, pairs, same, splits, cache, progress)
    finally:
        prune(cache)


def _check_learnable(protocol: Protocol, pairs: Ints, paths: list[Path]) -> None:
    if len(protocol.names) < 3:
        cause = "learning needs three splits: to fit on, to choose the cost on, and to test"
        raise InputError(protocol.folder, cause)
    if len(paths) > MOST_IMAGES or len(pairs) > MOST_PAIRS:
        limits = f"{MOST_IMAGES:,} images or {MOST_PAIRS:,} pairs"
        raise InputError(protocol.folder, f"is over the learned methods' limit of {limits}")
    homes: dict[Path, int] = {}
    for pair, split in zip(pairs.tolist(), protocol.splits.tolist(), strict=True):
        for path in (paths[side] for side in pair):
            if homes.setdefault(path, split) != split:
                both = f"splits {protocol.names[homes[path]]} and {protocol.names[split]}"
                raise InputError(path, f"is in {both}, so it would be tested after being learned")


def _points(image: Path, face: Face | None) -> Floats:
    """The project's landmarks, or else those in CFP's `Fiducials` or in a `.pts` file alongside."""
    source = image
    if not (face and face.landmarks):
        image.stat()  # a missing image is the cause to name
        twins = [
            root.with_name("Fiducials") / image.relative_to(root).with_suffix(".txt")
            for root in image.parents
            if root.name == "Images"
        ]
        source = next(filter(Path.is_file, [*twins, image.with_suffix(".pts")]), image)
        if source != image:
            labels = read_labels(source, "pts" if source.suffix == ".pts" else "cfp")
            face = next((faces[0] for faces in labels.faces.values() if faces), None)
    if not (face and face.landmarks):
        advice = (
            "run `facetruth propose FOLDER --shape landmarks` and accept or correct its guesses"
        )
        raise InputError(source, f"has no landmarks to align the face by; {advice}")
    points = face.landmarks.shape.array()
    if len(points) not in (30, 68):
        raise InputError(source, f"has {len(points)} landmarks, but 30 or 68 are needed")
    return points
