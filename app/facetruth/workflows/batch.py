"""Proposing on many clips, a process per core. Each clip's run is independent and resumes."""

import multiprocessing
import os
import signal
import threading
from collections.abc import Sequence
from concurrent.futures import Future, ProcessPoolExecutor, wait
from concurrent.futures.process import BrokenProcessPool
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from facetruth.errors import FacetruthError, explain
from facetruth.formats.text import plural
from facetruth.media import find_clips
from facetruth.project import Project, location
from facetruth.project.frames import UNREADABLE
from facetruth.tasks import Cancelled, Progress, silent, usable_cores


@dataclass(frozen=True)
class Settings:
    """What `Project.open` and `Project.propose` are given; None keeps a project's own."""

    sequence: bool | None = None
    shape: str | None = None
    engine: str | None = None
    faces: int | None = None
    scheme: str | None = None
    again: bool = False


@dataclass
class Outcome:
    path: Path
    error: str = ""
    folder: Path | None = None
    engine: str = ""
    is_sequence: bool = True
    frames: int = 0
    faces: int = 0
    """Tracks in a sequence; faces on stills."""
    failed: int = 0
    unreadable: list[str] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)

    def __str__(self) -> str:
        if self.error:
            return self.error
        frames, faces = ("frame", "track") if self.is_sequence else ("image", "face")
        counts = f"{plural(self.frames, frames)}, {plural(self.faces, faces)}"
        return f"{self.path}: {counts}, {self.failed:,} failed ({self.engine}) -> {self.folder}"


def propose_one(
    path: Path, folder: Path | None, settings: Settings, jobs: int | None, progress: Progress
) -> Outcome:
    try:
        with Project.open(path, folder, settings.sequence, progress=progress) as project:
            options = {name: value for name, value in vars(settings).items() if name != "sequence"}
            project.propose(**options, jobs=jobs, progress=progress)
            project.save(progress)
            summary, media = project.overview.summary(), project.media
            edited = [
                f"{file} was edited outside Facetruth and is kept; `facetruth import` takes it in."
                for file in project.outputs.edited()
            ]
            return Outcome(
                path,
                folder=project.folder,
                engine=project.engine,
                is_sequence=media.is_sequence,
                frames=len(project),
                faces=len(project.tracks if media.is_sequence else summary.faces),
                failed=int(summary.failed.sum()),
                unreadable=[media.title(i) for i in (summary.reason == UNREADABLE).nonzero()[0]],
                notices=[n for n in (*project.notices, project.engine_notice, *edited) if n],
            )
    except (FacetruthError, OSError) as error:
        return Outcome(path, explain(error))


def _inputs(
    paths: Sequence[Path], folder: Path | None, sequence: bool | None
) -> list[tuple[Path, Path | None]]:
    """Each clip once, with its project folder. For several, `folder` mirrors where they are."""
    found: dict[Path, Path] = {}
    for path in paths:
        own = location.is_project(path) or location.existing_project(path)
        clips = [] if own else find_clips(path, sequence)
        for clip in clips or [path]:
            found.setdefault(Path(os.path.abspath(clip)), clip)  # noqa: PTH100 - links stay apart
    if folder is None or list(found.values()) == [paths[0]]:
        return [(clip, folder) for clip in found.values()]
    roots = [os.path.abspath(p if p not in found.values() else p.parent) for p in paths]  # noqa: PTH100
    top = Path(os.path.commonpath(roots))
    return [(clip, location.project_among(folder, at, top)) for at, clip in found.items()]


_shared: dict[str, Any] = {}


def _start_worker(shares: Any, stop: Any) -> None:
    import cv2

    cv2.setNumThreads(1)
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent says when to stop
    _shared.update(shares=shares, stop=stop)

    def end_with_parent() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)  # an orphan would keep its project locked

    threading.Thread(target=end_with_parent, daemon=True).start()


def _work(number: int, path: Path, folder: Path | None, settings: Settings) -> Outcome:
    def report(what: str, done: int, total: int) -> None:
        if _shared["stop"].value:
            raise Cancelled
        if what == "Proposing":
            _shared["shares"][number] = done / total

    report("", 0, 0)
    return propose_one(path, folder, settings, 1, report)


def _outcome(path: Path, future: Future[Outcome]) -> Outcome:
    try:
        return future.result()
    except BrokenProcessPool:
        return Outcome(path, f"{path}: its process was ended; run the command again to resume")


def propose_all(
    paths: Sequence[Path],
    folder: Path | None = None,
    settings: Settings = Settings(),
    jobs: int | None = None,
    progress: Progress = silent,
) -> list[Outcome]:
    """Propose on videos, images and folders of them. One that fails does not stop the others."""
    inputs = _inputs(paths, folder, settings.sequence)
    workers = min(jobs or usable_cores(), len(inputs))
    if workers == 1:
        return [propose_one(path, place, settings, jobs, progress) for path, place in inputs]
    if settings.engine != "haar":
        from facetruth.vision import models

        models.fetch(progress)
    context = multiprocessing.get_context("spawn")
    shares, stop = context.RawArray("d", len(inputs)), context.RawValue("b")
    with ProcessPoolExecutor(workers, context, _start_worker, (shares, stop)) as pool:
        futures = [pool.submit(_work, n, *given, settings) for n, given in enumerate(inputs)]
        try:
            while wait(futures, timeout=0.2).not_done:
                done = sum(
                    1 if f.done() else share for f, share in zip(futures, shares, strict=True)
                )
                progress(
                    f"Proposing on {len(inputs):,} clips (%)", int(100 * done / len(inputs)), 100
                )
        except BaseException:
            stop.value = 1
            pool.shutdown(cancel_futures=True)
            raise
    return [_outcome(path, future) for (path, _), future in zip(inputs, futures, strict=True)]
