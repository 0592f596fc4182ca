"""What the data-set entries of the Tools menu do."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from PySide6.QtWidgets import QSpinBox, QWidget

from facetruth.datasets.crops import MARGIN
from facetruth.errors import FacetruthError, explain
from facetruth.project.merged import agreement_of
from facetruth.tasks import Progress
from facetruth.ui.datasets.audit import AuditPage
from facetruth.ui.datasets.dialogs import OutputDialog, SourceList
from facetruth.ui.datasets.duplicates import DuplicatesPage
from facetruth.ui.datasets.report import ReportPage
from facetruth.workflows import crops, folds, merge, summary
from facetruth.workflows.fresh import unused

if TYPE_CHECKING:
    from facetruth.ui.window import Window

T = TypeVar("T")


class Tools:
    """For the project that is open when it is made."""

    def __init__(self, window: Window) -> None:
        self._window, self._session = window, window.session
        self.project = window.session.project

    @cached_property
    def _duplicates(self) -> DuplicatesPage:
        return DuplicatesPage(self._window)

    @cached_property
    def _audit(self) -> AuditPage:
        return AuditPage(self._window)

    @cached_property
    def _report(self) -> ReportPage:
        return ReportPage(self._window)

    def find_duplicates(self) -> None:
        self._window.show_page(self._duplicates)
        self._duplicates.search()

    def audit(self) -> None:
        self._window.show_page(self._audit)
        self._audit.update_audit()

    def summarise(self) -> None:
        self._summarise(partial(summary.summarise, self.project))

    def summarise_clips(self) -> None:
        library = self._window.library
        if library.folder:
            places = {clip: library.project_of(clip) for clip in library.clips}
            self._summarise(partial(summary.summarise_clips, library.folder, places))

    def _summarise(self, work: Callable[[Progress], summary.DataSummary]) -> None:
        def done(found: summary.DataSummary) -> None:
            self._report.show_report("summary", found.title, "", found.parts())

        self._session.jobs.start("Summarising", work, done, key="summary")

    def show_agreement(self) -> None:
        if agreement := agreement_of(self.project):
            remark = "On the frames that both saw. Landmark error is a share of the face's size."
            parts = merge.agreement_parts(agreement)
            self._report.show_report("agreement", "Agreement", remark, parts)

    def _ask(
        self,
        title: str,
        remark: str,
        fields: Mapping[str, QWidget],
        name: str,
        job: Callable[[Path], Callable[[Progress], T]],
        done: Callable[[T], object],
    ) -> None:
        """Ask for settings and a new folder, then do the work that `job` makes of them."""

        def run(out: Path) -> None:
            def failed(error: Exception) -> None:
                if isinstance(error, FacetruthError | OSError):
                    dialog.refuse(explain(error))
                else:
                    self._window.report(error)

            def ended() -> None:
                if dialog.isHidden():
                    dialog.deleteLater()

            dialog.hide()
            self._session.jobs.start(title, job(out), done, failed=failed, ended=ended)

        stem, dot, ending = name.partition(".")
        place = unused(
            self.project.folder.parent, f"{self.project.media.path.stem}-{stem}", dot + ending
        )
        dialog = OutputDialog(self._window, title, remark, fields, place, run)
        dialog.open()

    def merge(self) -> None:
        sources, media, window = SourceList(self.project.folder), self.project.media, self._window

        def done(merged: merge.Merged) -> None:
            def opened() -> None:
                choices = {
                    "Agreement": window.commands["Agreement"].trigger,
                    "Dismiss": lambda: None,
                }
                window.notify(" ".join([str(merged), *merged.notes[:3]]), choices)
                if merged.disputes:
                    window.tabs.setCurrentIndex(0)  # the review queue
                    self._session.go(merged.disputes[0].frame, merged.disputes[0].track)

            window.library.open(media.path, merged.folder, propose=False, then=opened)

        self._ask(
            "Merge annotators",
            f"Averages several people's labels for {media.path.name} into a new project, and "
            "queues what they disagree on. Different stretches are joined. No source is changed.",
            {"Sources": sources},
            "merged.facetruth",
            lambda out: partial(merge.merge, sources.sources, out, media.path, media.is_sequence),
            done,
        )

    def export_folds(self) -> None:
        count = QSpinBox(minimum=2, maximum=1000, value=folds.COUNT)
        seed = QSpinBox(maximum=2**31 - 1)
        self._ask(
            "Export folds",
            "Lists in FDDB's layout. Duplicates share a fold, and set-aside images are left out.",
            {"Folds": count, "Seed": seed},
            "folds",
            lambda out: partial(folds.export_folds, self.project, out, count.value(), seed.value()),
            lambda found: self._window.notify(" ".join([str(found), *found.unreadable[:3]])),
        )

    def export_crops(self) -> None:
        margin = QSpinBox(
            maximum=round(100 * crops.MOST_MARGIN), value=round(100 * MARGIN), suffix="%"
        )
        self._ask(
            "Export face crops",
            "A picture per face: the box around its landmarks, with a fixed margin.",
            {"Margin on each side": margin},
            "crops",
            lambda out: partial(crops.export_crops, self.project, out, margin.value() / 100),
            lambda found: self._window.notify(" ".join([str(found), *found.faults[:3]])),
        )
