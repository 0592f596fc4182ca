"""Face verification: rate pairs, combine ratings, and look at a method's scores."""

from __future__ import annotations

from collections.abc import Sequence
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtWidgets import QFileDialog, QWidget

from facetruth.tasks import Progress
from facetruth.ui.actions import Action, Needs

if TYPE_CHECKING:
    from facetruth.ui.window import Window
    from facetruth.workflows.rate_pairs import RatingSession
    from facetruth.workflows.report import Gallery, Table
    from facetruth.workflows.score_pairs import PairResult

_TABLES = "Tables (*.csv *.txt);;All files (*)"
_PAGES = "facetruth.ui.pair_pages"
"""It takes 0.3 s to import, so the jobs do that."""


class Pairs:
    def __init__(self, window: Window) -> None:
        self._window = window
        self._page: QWidget | None = None

    def _ask_splits(self) -> Path | None:
        settings = self._window.settings
        title, last = "Folder of splits, such as Split/FP", str(settings.value("splits", ""))
        if name := QFileDialog.getExistingDirectory(self._window, title, last):
            settings.setValue("splits", name)
        return Path(name) if name else None

    def _show(self, page: QWidget) -> None:
        self._window.show_page(page)
        if self._page:
            self._window.pages.removeWidget(self._page)
            self._page.deleteLater()
        self._page = page

    def rate(self) -> None:
        if not (folder := self._ask_splits()):
            return
        name, _ = QFileDialog.getSaveFileName(
            self._window,
            "Your file of ratings: a new one, or one to go on with",
            "my-ratings.csv",
            _TABLES,
            options=QFileDialog.Option.DontConfirmOverwrite,
        )

        def work(progress: Progress) -> RatingSession:
            import_module(_PAGES)
            from facetruth.datasets.verification.protocol import read_protocol
            from facetruth.workflows.rate_pairs import RatingSession

            return RatingSession(read_protocol(folder), Path(name))

        def done(session: RatingSession) -> None:
            from facetruth.ui.pair_pages import RatingPage

            self._show(RatingPage(self._window, session))

        if name:
            self._window.session.jobs.start("Reading pairs", work, done, key="pairs")

    def score(self) -> None:
        if folder := self._ask_splits():
            name, _ = QFileDialog.getOpenFileName(self._window, "Scores: a,b,score", ".", _TABLES)
            if name:
                self._score(folder, Path(name))

    def combine(self) -> None:
        if not (folder := self._ask_splits()):
            return
        names, _ = QFileDialog.getOpenFileNames(self._window, "A file per rater", ".", _TABLES)
        if names:
            start = str(Path(names[0]).with_name("people.csv"))
            out, _ = QFileDialog.getSaveFileName(self._window, "Save the means", start, _TABLES)
            if out:
                self._score(folder, Path(out), list(map(Path, names)), partial=True)

    def _score(
        self, folder: Path, file: Path, raters: Sequence[Path] = (), partial: bool = False
    ) -> None:
        def work(progress: Progress) -> tuple[PairResult, list[Table], list[Gallery | str]]:
            import_module(_PAGES)
            from facetruth.datasets.verification.protocol import read_protocol
            from facetruth.workflows.rate_pairs import combine_ratings
            from facetruth.workflows.score_pairs import score_file

            protocol = read_protocol(folder)
            tables = [combine_ratings(protocol, raters, file)] if raters else []
            result = score_file(protocol, file, partial)
            return result, tables, result.galleries()

        def done(found: tuple[PairResult, list[Table], list[Gallery | str]]) -> None:
            from facetruth.ui.pair_pages import ResultPage

            self._show(ResultPage(self._window, *found))

        def failed(error: Exception) -> None:
            from facetruth.workflows.score_pairs import MissingScores

            if isinstance(error, MissingScores):
                rest = {"Score the rest": lambda: self._score(folder, file, partial=True)}
                self._window.notify(str(error), {**rest, "Dismiss": lambda: None})
            else:
                self._window.report(error)

        self._window.session.jobs.start("Scoring pairs", work, done, key="pairs", failed=failed)


def install(window: Window) -> None:
    pairs = Pairs(window)
    window.commands.add(
        Action("Tools", 300, "Score pairs…", pairs.score, needs=Needs.NOTHING),
        Action("Tools", 310, "Rate pairs…", pairs.rate, needs=Needs.NOTHING),
        Action("Tools", 320, "Combine ratings…", pairs.combine, needs=Needs.NOTHING),
    )
