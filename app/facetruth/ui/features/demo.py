"""The demo: its first clip at once, and the others in the background."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

from facetruth.tasks import Progress

if TYPE_CHECKING:
    from facetruth.ui.window import Window


def open_demo(window: Window, folder: Path | None = None) -> None:
    from facetruth.workflows import demo

    jobs, library, place = (
        window.session.jobs,
        window.library,
        (folder or demo.default_folder()).absolute(),
    )

    def make_first(progress: Progress) -> Path:
        from facetruth.workflows.demo_clips import first_clip

        return first_clip(place)

    def make_rest() -> None:
        """Opening another clip cancels all jobs, so this starts again with each."""
        if library.folder == place and not jobs.find("demo") and not finished:
            jobs.start("Making the demo's clips", rest, finished.append, key="demo")

    def rest(progress: Progress) -> None:
        from facetruth.workflows.demo_clips import make_clips

        make_clips(place, progress)
        jobs.post(lambda: library.list_clips(place) if library.folder == place else None)
        demo.table(place, progress)

    def opened() -> None:
        window.notify(
            "The machine proposes; you correct. Press N for a frame that needs you, drag to fix "
            "it, and press Enter. O says that the face is not visible. F1 lists the keys."
        )

    finished: list[None] = []
    window.session.opened.connect(make_rest)
    jobs.start(
        "Making the demo",
        make_first,
        lambda clip: library.list_clips(place, lambda: library.open(clip, then=opened)),
    )


def install(window: Window) -> None:
    window.library.demo_wanted.connect(lambda folder: open_demo(window, folder))
