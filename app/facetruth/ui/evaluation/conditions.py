"""The table of mean f by condition and tracker, and setting a clip's conditions."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor
from PySide6.QtWidgets import (
    QComboBox,
    QDialog,
    QDialogButtonBox,
    QFileDialog,
    QFormLayout,
)

from facetruth.datasets import conditions
from facetruth.datasets.conditions import Conditions
from facetruth.ui.evaluation.reviewer import Reviewer
from facetruth.ui.evaluation.totals import ScoreTable
from facetruth.ui.exchange.written import ask_for_report
from facetruth.ui.page import Page
from facetruth.ui.widgets import button
from facetruth.ui.window import Window
from facetruth.vision.trackers import TRACKERS
from facetruth.workflows import tracking
from facetruth.workflows.report import Table
from facetruth.workflows.scores import clips, reporting, review
from facetruth.workflows.scores.by_condition import CONDITIONS, TITLE, conditions_in
from facetruth.workflows.scores.inputs import Source
from facetruth.workflows.scores.scores import Scores

_HINT = "Choose a condition to list its clips, and click a clip to review its failures."


class ConditionsPage(Page):
    """About the folder of clips that is open, or else the folder that the open clip is in."""

    def __init__(
        self, window: Window, reviewing: Callable[[Callable[[Reviewer], object]], object]
    ) -> None:
        super().__init__(
            window,
            button("Results folder…", self._choose_results),
            button("Run the baselines", self._run_baselines),
            button("Report…", self._choose_report),
        )
        self._session, self._reviewing = window.session, reviewing
        self._folder = self._results = Path()
        self._scores: Scores | None = None
        self._listed: list[str] = []
        self.table, self.clips = ScoreTable(), ScoreTable()
        self.body.addWidget(self.table)
        self.body.addWidget(self.clips, 1)
        self.table.itemSelectionChanged.connect(self._list_clips)
        self.clips.cellClicked.connect(lambda number, _: self._review(self._listed[number]))
        self._session.jobs.changed.connect(self._after_demo)
        self._demo_runs = False

    def _after_demo(self) -> None:
        """The demo makes its results in the background."""
        ran, self._demo_runs = self._demo_runs, bool(self._session.jobs.find("demo"))
        if ran and not self._demo_runs and self.isVisible() and self._session.is_open:
            self.load()

    def load(self, results: Path | None = None) -> None:
        folder = self.main.library.folder or self._session.project.media.path.absolute().parent
        if results or folder != self._folder:
            self._folder, self._results = folder, results or folder / tracking.RESULTS
        given = [self._results] if results or self._results.exists() else []
        self.tell(f"{TITLE}: {folder.name}", self.remark.text())
        self._session.jobs.start(
            "Scoring the clips",
            lambda progress: clips.score_folder(folder, given, progress),
            self._show,
            key="conditions",
        )

    def _show(self, scores: Scores) -> None:
        self._scores, table = scores, scores.tables[-1]
        self.table.show_table(table)
        self.table.setFixedHeight(self.table.height_for(min(len(table.rows), 16)))
        for number, cells in enumerate(table.rows):
            for column, cell in enumerate(cells):
                if (item := self.table.item(number, column)) and not cells[1]:
                    item.setForeground(self.palette().placeholderText())
                elif item and isinstance(cell, float):
                    item.setBackground(QColor(40, 150, 255, round(130 * cell**2)))
        notices = [*scores.errors, *(n for n in scores.notices if n.startswith("Left out"))]
        if not scores.cases:
            notices = [*scores.errors, f"There are no results for these clips in {self._results}."]
        if self._session.jobs.find("demo"):
            notices = ["The demo is still making its clips and results."]
        self.tell(self.heading.text(), " ".join([*notices[:4], _HINT]))
        self._list_clips()

    def _list_clips(self) -> None:
        if not self._scores:
            return
        groups = [own["clips"] for own in self._scores.extras["conditions"].values()]
        chosen = [
            groups[index.row()]
            for index in self.table.selectionModel().selectedRows()
            if index.row() < len(groups)
        ]
        self._listed = [name for group in chosen or groups for name in group]
        results = self._scores.results
        rows = [
            [name, *(own["clips"].get(name, {}).get("f") for own in results.values())]
            for name in self._listed
        ]
        self.clips.show_table(Table("", ["clip", *results], rows))
        self.clips.clearSelection()

    def _review(self, name: str) -> None:
        window, session, folder, results = self.main, self._session, self._folder, self._results

        def found(files: tuple[Path, list[Source]]) -> None:
            def opened() -> None:
                self._reviewing(lambda reviewer: reviewer.load(files[1]))

            window.library.open(files[0], propose=False, then=opened)

        session.jobs.start("", lambda _: review.files_of_clip(folder, results, name), found)

    def _choose_results(self) -> None:
        if name := QFileDialog.getExistingDirectory(self, "Folder of results", str(self._folder)):
            self.load(Path(name))

    def _run_baselines(self) -> None:
        folder, results = self._folder, self._results
        self._session.jobs.start(
            "Running the baselines",
            lambda progress: tracking.track_clips(folder, results, TRACKERS, progress),
            lambda _: self.load(),
            key="baselines",
        )

    def _choose_report(self) -> None:
        if scores := self._scores:
            ask_for_report(
                self.main,
                self._folder,
                lambda folder, progress: reporting.write_scores(scores, folder, progress=progress),
            )


class ConditionsDialog(QDialog):
    def __init__(self, window: Window) -> None:
        super().__init__(window)
        self._session = session = window.session
        self.setWindowTitle("Conditions of this clip")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        now = conditions_in(session.project)
        choices = {
            "Faces": conditions.FACES,
            "Background": conditions.BACKGROUNDS.values(),
            "Light": conditions.LIGHTS.values(),
            "Movement": conditions.MOVEMENTS,
        }
        form = QFormLayout(self)
        self.boxes = [QComboBox(editable=title == "Movement") for title in choices]
        for box, (title, words), value in zip(
            self.boxes, choices.items(), now or Conditions(), strict=True
        ):
            box.addItems(list(words))
            box.setCurrentText(value)
            form.addRow(title, box)
        buttons = QDialogButtonBox(
            QDialogButtonBox.StandardButton.Ok | QDialogButtonBox.StandardButton.Cancel
        )
        form.addRow(buttons)
        buttons.accepted.connect(self.accept)
        buttons.rejected.connect(self.reject)
        self.accepted.connect(self._store)

    def _store(self) -> None:
        words = [box.currentText().strip().casefold() or "simple" for box in self.boxes]
        self._session.edit(lambda project: project.say("Set the conditions", {CONDITIONS: words}))
