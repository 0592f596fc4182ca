"""The demo: its first clip at once, and the others in the background."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

from facetruth.tasks import Progress
from facetruth.ui.features.evaluation import Evaluating
from facetruth.workflows import demo

if TYPE_CHECKING:
    from facetruth.ui.window import Window

_GREETING = (
    "The machine proposes; you correct. Press N for a frame that needs you, drag to fix it, and "
    "press Enter. O says that the face is not visible. F1 lists the keys."
)


class Demo:
    def __init__(self, window: Window) -> None:
        self._window, self._jobs, self._library = window, window.session.jobs, window.library
        self._unfinished: Path | None = None
        self._library.demo_wanted.connect(lambda folder: self._open(folder))
        window.session.opened.connect(lambda: self._finish())

    def _open(self, folder: Path | None) -> None:
        place = self._unfinished = (folder or demo.default_folder()).absolute()
        library = self._library

        def work(progress: Progress) -> Path:
            from facetruth.workflows.demo_clips import first_clip

            return first_clip(place)

        def show(clip: Path) -> None:
            library.open(clip, then=lambda: self._window.notify(_GREETING))

        self._jobs.start(
            "Making the demo", work, lambda clip: library.list_clips(place, lambda: show(clip))
        )

    def _finish(self) -> None:
        """Opening another clip cancels all jobs, so this resumes with each."""
        place, library = self._unfinished, self._library
        if place is None or library.folder != place:
            return

        def work(progress: Progress) -> None:
            from facetruth.workflows.demo_clips import make_clips
            from facetruth.workflows.demo_table import make_demo_table

            make_clips(place, progress)
            self._jobs.post(lambda: library.list_clips(place) if library.folder == place else None)
            make_demo_table(place, progress)

        def done(_: None) -> None:
            self._unfinished = None
            show = Evaluating.of(self._window).show_table
            self._window.notify(
                "Four baseline trackers have run on the sample clips.",
                {"Scores by condition": show, "Dismiss": lambda: None},
            )

        self._jobs.start("Making the demo's clips", work, done)


def install(window: Window) -> None:
    Demo(window)
