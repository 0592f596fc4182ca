"""Asking which results to read, and where to write reports and videos."""

from collections.abc import Sequence
from pathlib import Path

from PySide6.QtWidgets import QFileDialog

from facetruth.tasks import Progress
from facetruth.ui.evaluation.reviewer import Reviewer
from facetruth.ui.exchange.written import announce, ask_for_report
from facetruth.ui.window import Window
from facetruth.workflows.scores import reporting, video
from facetruth.workflows.scores.inputs import Source
from facetruth.workflows.scores.notes import notes_in


def _clip(window: Window) -> Path:
    return window.session.project.media.path.absolute()


def _start(window: Window, sources: Sequence[Source]) -> str:
    """Where the last result was loaded from, or else beside the clip."""
    own = window.session.project.folder
    paths = [source.path for source in sources if not source.path.is_relative_to(own)]
    return str([_clip(window), *paths][-1].parent)


def choose_results(window: Window, reviewer: Reviewer) -> None:
    start = _start(window, reviewer.sources)
    if names := QFileDialog.getOpenFileNames(window, "Result files, one or several", start)[0]:
        reviewer.load([Source(Path(name)) for name in names])


def choose_result_folder(window: Window, reviewer: Reviewer) -> None:
    start = _start(window, reviewer.sources)
    if name := QFileDialog.getExistingDirectory(window, "Folder of a result's files", start):
        reviewer.load([Source(Path(name))])


def choose_report(window: Window, reviewer: Reviewer) -> None:
    window.canvas.setFocus()  # stores a note that is being typed
    project, scored = window.session.project, reviewer.view.comparison

    def write(folder: Path, progress: Progress) -> Path:
        with project.media.clone(0) as media:
            notes = notes_in(project)
            return reporting.write_scores(scored.scores(media), folder, notes, progress)

    ask_for_report(window, _clip(window), write)


def choose_video(window: Window, reviewer: Reviewer) -> None:
    start = str(_clip(window).with_name(f"{_clip(window).stem}-compared.mp4"))
    name, _ = QFileDialog.getSaveFileName(window, "Export a video", start, "Video (*.mp4)")
    if not name:
        return
    project, evaluations = window.session.project, reviewer.view.evaluations
    out = Path(name if Path(name).suffix else f"{name}.mp4")

    def work(progress: Progress) -> None:
        with project.media.clone(0) as media:
            video.export_video(media, evaluations, out, progress)

    window.session.jobs.start("Writing the video", work, lambda _: announce(window, out))
