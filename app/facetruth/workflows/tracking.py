"""Running a baseline tracker on every face of a truth, and writing what it finds."""

from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from pathlib import Path
from threading import Event

from facetruth import formats
from facetruth.errors import FacetruthError, InputError
from facetruth.formats import LabelSet, alignment
from facetruth.labels import Face, Mark
from facetruth.media import Media, open_media
from facetruth.tasks import Cancelled, Progress, counted, silent, usable_cores
from facetruth.vision.trackers import Tracker, can_start, start_tracker
from facetruth.workflows.scores.folders import clips_in
from facetruth.workflows.scores.inputs import clip_side
from facetruth.workflows.scores.side import TRUTH
from facetruth.workflows.scores.truth import read_truth, resolve

MAX_TRACKERS = 500
_MOST_THREADS = 8
RESULTS = "results"
"""The folder for results, in a folder of clips or in a project."""


def run_tracker(
    media: Media,
    name: str,
    truth: Mapping[int, Sequence[Face]],
    seed: int = 0,
    progress: Progress = silent,
) -> dict[int, list[Face]]:
    """Start a tracker on each face's first true box. It sees no more of the truth than that."""
    if not media.is_sequence:
        raise InputError(media.path, "holds stills; a tracker needs a video or --sequence")
    first = min((index for index, faces in truth.items() if faces), default=len(media))
    indexes = range(first, len(media))
    trackers: dict[int, Tracker] = {}
    found: dict[int, list[Face]] = {}
    for index in counted(indexes, f"Tracking with {name}", len(indexes), progress):
        faces = found[index] = []
        try:
            image = media[index]
        except InputError:
            continue  # all faces are lost on an unreadable frame
        for track, tracker in trackers.items():
            if box := tracker.update(image):
                faces.append(Face(track, Mark(box)))
        for face in truth.get(index, ()):
            if face.track not in trackers and not face.ignored and can_start(image, face.bounds):
                if len(trackers) == MAX_TRACKERS:
                    raise FacetruthError(f"The truth has over {MAX_TRACKERS} tracks, the limit")
                trackers[face.track] = start_tracker(name, image, face.bounds, seed)
                faces.append(Face(face.track, Mark(face.bounds)))
    if not trackers:
        raise FacetruthError("The truth has no box on the picture for a tracker to start from")
    return found


def write_result(path: Path, faces: Mapping[int, Sequence[Face]], format: str | None = None) -> str:
    """Write boxes by frame, by default in a format that keeps frame numbers and ids."""
    several = len({face.track for found in faces.values() for face in found}) > 1
    format = format or ("mot" if several else "ground-truth")
    if several and format == "otb":
        raise FacetruthError("OTB's format holds one face, and there are several; choose mot")
    labels = LabelSet({index: list(found) for index, found in faces.items()}, tracked=True)
    start = min(faces) + 1 if format == "otb" else None
    formats.write_labels(labels, format, path, overwrite=True, start_frame=start)
    return format


def track_file(
    path: Path,
    name: str,
    init: Path,
    out: Path,
    *,
    format: str | None = None,
    init_format: str | None = None,
    start_frame: int | None = None,
    sequence: bool | None = None,
    seed: int = 0,
    progress: Progress = silent,
) -> list[str]:
    """What `facetruth track` does. Gives sentences that say how it went."""
    source = resolve(init)
    if out.exists() and (out.is_dir() or out.samefile(source) or out.samefile(path)):
        raise InputError(out, "is a folder, the clip or its truth; choose another name")
    labels = read_truth(source, init_format, start_frame, progress).labels
    with open_media(path, sequence, progress) as opened, opened.clone(0) as media:  # no cache
        only_first_box = labels.frame_count == 1
        labels = alignment.line_up(labels, media, strict=not only_first_box)
        truth = clip_side(labels, TRUTH, media)
        faces = run_tracker(media, name, truth.faces, seed, progress)
    written = write_result(out, faces, format)
    lost = sum(not found for found in faces.values())
    span = f"frames {min(faces) + 1}–{max(faces) + 1}"
    return [*labels.skipped, f"Wrote {out} as {written}: {span}, with no box on {lost:,} of them."]


def track_clips(
    folder: Path, results: Path, names: Sequence[str], progress: Progress = silent
) -> None:
    """Write `results/TRACKER/CLIP.txt` for each clip that has truth and no such file yet.

    A clip that fails does not hold up the others; its error is raised at the end.
    """
    stopped = Event()

    def heed(*_: object) -> None:
        if stopped.is_set():
            raise Cancelled

    pool = ThreadPoolExecutor(min(usable_cores(), _MOST_THREADS), "tracking")
    try:
        runs = [
            pool.submit(track_file, clip.media, name, clip.truth, out, progress=heed)
            for clip in clips_in(folder)
            for name in names
            if clip.media
            and clip.truth
            and not (out := results / name / f"{clip.name}.txt").exists()
        ]
        while waiting := wait(runs, timeout=0.1).not_done:
            progress("Running trackers", len(runs) - len(waiting), len(runs))
    finally:
        stopped.set()
        pool.shutdown(cancel_futures=True)
    for run in runs:
        run.result()
