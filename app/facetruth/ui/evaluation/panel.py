"""The evaluation panel: totals, curves and failures, and what they add to picture and timeline."""

import math

import numpy as np
from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtGui import QColor, QHideEvent, QPainter, QResizeEvent, QShowEvent
from PySide6.QtWidgets import (
    QBoxLayout,
    QComboBox,
    QMenu,
    QPushButton,
    QSizePolicy,
    QSlider,
    QSplitter,
    QTabBar,
    QVBoxLayout,
    QWidget,
)

from facetruth.files import printable
from facetruth.ui.canvas.viewport import Viewport
from facetruth.ui.evaluation import files
from facetruth.ui.evaluation.failures import FailureList
from facetruth.ui.evaluation.overlay import paint_result
from facetruth.ui.evaluation.pens import timeline_pen
from facetruth.ui.evaluation.plot import ChartView
from facetruth.ui.evaluation.reviewer import Reviewer
from facetruth.ui.evaluation.totals import ScoreTable, swatch
from facetruth.ui.widgets import action_button, column, label, row
from facetruth.ui.window import Window
from facetruth.workflows.charts import TRUTH_STYLE, as_text, result_style
from facetruth.workflows.report import Table
from facetruth.workflows.scores.comparison import Mode
from facetruth.workflows.scores.detections import DetectionEvaluation
from facetruth.workflows.scores.figures import MEANINGS
from facetruth.workflows.scores.tracks import TrackingEvaluation

_COLUMNS = {
    "result": "result",
    "subset": "subset",
    "points": "points",
    "f": "f",
    "precision": "prec.",
    "recall": "recall",
    "success_auc": "success",
    "precision_20px": "20 px",
    "true_positive_rate": "found",
    "continuous_rate": "continuous",
    "misses": "misses",
    "false_positives": "false alarms",
    "median": "median",
    "auc": "AUC",
    "failure_rate": "failures",
    "threshold": "up to",
    **{key: key.upper() for key in ("mota", "idf1", "hota", "motp")},
    "id_switches": "id switches",
    "lost": "lost",
}
"""The totals that the panel has room for, with their headings."""
_MOST_ROWS, _LONGEST_NOTICE = 6, 170
_MOST_FRAMES_FOR_ALL = 5000
"""On a longer timeline several curves are a blur, so it has only the chosen one."""
_EMPTY = "Compare trackers, detectors or landmarks with this project's truth."


class Panel(QWidget):
    def __init__(self, window: Window) -> None:
        super().__init__()
        self._window, self._session = window, window.session
        self.reviewer = reviewer = Reviewer(window.session, window.playback, self)
        self._to_truth = False
        self._owners: list[int] = []
        """The result that each row of the totals is about."""
        self.mode = QComboBox()
        self.mode.setToolTip("The rules to score by")
        self.mode.addItems(list(Mode))
        self.totals, self.chart = ScoreTable(), ChartView(compact=True)
        self.notice, self.confidence = label(muted=True, wrap=True), label()
        self.slider = QSlider(Qt.Orientation.Horizontal)
        self.chart_tabs = QTabBar(expanding=False, drawBase=False, documentMode=True)
        self._axes = label(muted=True)
        self.failures = FailureList(window, reviewer)
        self._lay_out()
        self.mode.textActivated.connect(lambda text: reviewer.set_mode(Mode(text)))
        self.totals.cellPressed.connect(lambda number, _: reviewer.choose(self._owners[number]))
        self.chart_tabs.currentChanged.connect(self._show_chart)
        self.chart.clicked.connect(self._chart_clicked)
        self.slider.valueChanged.connect(self._slid)
        reviewer.scored.connect(self._show)
        reviewer.noticed.connect(window.notify)
        window.canvas.overlays.append(self._paint)
        self._show()

    def _lay_out(self) -> None:
        commands = self._window.commands
        add, more = QMenu(self), QMenu(self)
        add.addActions([commands["Load results…"], commands["Load a folder as one result…"]])
        add.addMenu(commands.menu("Tools/Run a tracker"))
        add.addMenu(commands.menu("Tools/Run a detector"))
        more.addAction(commands["Remove the chosen result"])
        more.addSeparator()
        wanted = (
            "Export a video with the overlays…",
            "Scores by condition",
            "Conditions of this clip…",
            "Score pairs…",
        )
        more.addActions([commands[text] for text in wanted])
        buttons = [QPushButton(text) for text in ("Add", "More")]
        for button, menu in zip(buttons, (add, more), strict=True):
            button.setMenu(menu)
        for control in (*buttons, self.mode, self.slider, self.chart_tabs):
            control.setFocusPolicy(Qt.FocusPolicy.NoFocus)  # the keys stay with the picture
        report = action_button(commands["Write a report…"], "Report…")
        report.setAutoRaise(False)
        self._slider_row = row(self.confidence, self.slider)
        self.confidence.setMinimumWidth(
            self.fontMetrics().horizontalAdvance("Confidence ≥ 0.00000")
        )
        self._axes.setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        self._axes.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        above = row(self.chart_tabs, self._axes)
        if isinstance(line := above.layout(), QBoxLayout):
            line.setStretch(1, 1)
        curves = column(above, self.chart)
        if curves_layout := curves.layout():
            curves_layout.setSpacing(0)
        self._lower = QSplitter(Qt.Orientation.Vertical)
        self._lower.addWidget(curves)
        self._lower.addWidget(self.failures)
        self._lower.setSizes([360, 640])
        self._lower.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Ignored)
        self._lower.setMinimumHeight(self._lower.minimumSizeHint().height())
        self._empty = label(muted=True, wrap=True)
        self._empty.setAlignment(Qt.AlignmentFlag.AlignCenter)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(6, 6, 6, 2)
        layout.setSpacing(4)
        for widget in (
            row(buttons[0], self.mode, None, report, buttons[1]),
            self.totals,
            self._slider_row,
            self.notice,
        ):
            layout.addWidget(widget)
        layout.addWidget(self._lower, 1)
        self._load = action_button(commands["Load results…"], "Load results…")
        self._load.setAutoRaise(False)
        self._start = column(None, self._empty, row(None, self._load, None), None)
        layout.addWidget(self._start, 1)

    def showEvent(self, event: QShowEvent) -> None:
        self.reviewer.set_active(True)
        self._show_around()

    def hideEvent(self, event: QHideEvent) -> None:
        self.reviewer.set_active(False)
        self._show_around()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.totals.setFixedHeight(self.totals.height_for(min(len(self._owners), _MOST_ROWS)))

    # Showing the scores

    def _show(self) -> None:
        view = self.reviewer.view
        scored, evaluations = view.comparison, view.evaluations
        self.mode.setCurrentText(scored.mode)
        self.mode.setEnabled(bool(scored.results))
        self._show_totals()
        notices = view.notices
        text = printable(" ".join(notices))
        self.notice.setText(text if len(text) < _LONGEST_NOTICE else f"{text[:_LONGEST_NOTICE]}…")
        self.notice.setToolTip("".join(f"<p>{as_text(notice)}</p>" for notice in notices))
        self._empty.setText(text or ("Scoring…" if self.reviewer.sources else _EMPTY))
        self._start.setVisible(not evaluations)
        self._load.setVisible(not self.reviewer.sources)
        for widget in (self._lower, self.notice):
            widget.setVisible(bool(evaluations))
        titles = [printable(chart.title).replace("&", "&&") for chart in view.charts]
        if titles != [self.chart_tabs.tabText(n) for n in range(self.chart_tabs.count())]:
            while self.chart_tabs.count():
                self.chart_tabs.removeTab(0)
            for title in titles:
                self.chart_tabs.addTab(title)
        self._show_chart()
        self._show_slider()
        self._show_around()
        if evaluations and self._to_truth:
            self._to_truth = False
            if self._session.wanted not in scored.truth.span:
                self._session.go(scored.truth.span.start)
        self._window.refresh_actions()

    def _show_totals(self) -> None:
        view = self.reviewer.view
        summaries = [own.summary for own in view.outcomes]
        summaries = summaries or [[{"result": side.name}] for side in view.comparison.results]
        self._owners = [number for number, rows in enumerate(summaries) for _ in rows]
        rows = [own for summary in summaries for own in summary]
        keys = [key for key in _COLUMNS if any(key in own for own in rows)]
        if all(own.get("subset") == "all" for own in rows):
            keys = [key for key in keys if key != "subset"]
        self.totals.show_table(
            Table("", [_COLUMNS[key] for key in keys], [list(map(own.get, keys)) for own in rows]),
            [swatch(result_style(number)) for number in self._owners],
            [MEANINGS.get(key, "") for key in keys],
        )
        self.totals.setVisible(bool(rows))
        self.totals.setFixedHeight(self.totals.height_for(min(len(rows), _MOST_ROWS)))
        selected = [self._owners[item.row()] for item in self.totals.selectedItems()]
        if rows and self.reviewer.chosen not in selected:
            self.totals.selectRow(self._owners.index(self.reviewer.chosen))

    def _show_chart(self) -> None:
        number, evaluation = self.chart_tabs.currentIndex(), self.reviewer.evaluation
        if 0 <= number < len(self.reviewer.view.charts):
            self.chart.show_chart(chart := self.reviewer.view.charts[number])
            self._axes.setText(f"x: {chart.x_label}")
            self.chart.setToolTip(
                f"{chart.y_label} against “{chart.x_label}”. Click a curve to go to such a frame."
            )
            if isinstance(evaluation, DetectionEvaluation):
                totals = evaluation.totals()
                rate = totals["continuous_rate" if number else "true_positive_rate"]
                self.chart.mark((totals["false_positives"], rate))

    def _show_slider(self) -> None:
        evaluation = self.reviewer.evaluation
        self._slider_row.setVisible(isinstance(evaluation, DetectionEvaluation))
        if isinstance(evaluation, DetectionEvaluation):
            thresholds, threshold = evaluation.roc.thresholds, evaluation.threshold
            self.confidence.setText(
                f"Confidence ≥ {threshold:.5g}" if math.isfinite(threshold) else "Any confidence"
            )
            if not self.slider.isSliderDown():
                with QSignalBlocker(self.slider):
                    self.slider.setRange(0, max(len(thresholds) - 1, 0))
                    self.slider.setPageStep(max(len(thresholds) // 20, 1))
                    self.slider.setValue(int(np.searchsorted(thresholds, threshold)))

    def _slid(self, place: int) -> None:
        if isinstance(evaluation := self.reviewer.evaluation, DetectionEvaluation):
            self.reviewer.set_threshold(float(evaluation.roc.thresholds[place]))

    def _chart_clicked(self, x: float, y: float) -> None:
        """Go to the frame behind that place, on the curve that is nearest."""
        reviewer, chart = self.reviewer, self.chart.chart
        names = [own.result.name for own in reviewer.view.evaluations]
        reviewer.choose(names.index(chart.nearest(x, y, names[reviewer.chosen]).name))
        evaluation = reviewer.evaluation
        assert evaluation
        titles = [own.title for own in evaluation.charts()]
        if isinstance(evaluation, DetectionEvaluation):
            reviewer.set_threshold(evaluation.threshold_at(x))
        if (index := evaluation.frame_at(titles.index(chart.title), x)) is not None:
            self._session.go(index)

    # On the picture and the timeline

    def _show_around(self) -> None:
        evaluations = self.reviewer.view.evaluations if self.isVisible() else ()
        chosen = self.reviewer.chosen
        curves = [
            (own.scores, timeline_pen(result_style(number), number == chosen, len(own.scores)))
            for number, own in enumerate(self.reviewer.view.outcomes if evaluations else ())
        ]
        if curves:
            first = curves.pop(chosen)
            curves = [first, *curves] if len(first[0]) <= _MOST_FRAMES_FOR_ALL else [first]
        in_time = evaluations and isinstance(evaluations[0], TrackingEvaluation)
        failures = self.reviewer.failures if in_time else ()
        self._window.timeline.set_curves(curves, [range(f.first, f.last + 1) for f in failures])
        self._window.canvas.truth_colour = QColor(TRUTH_STYLE.colour) if evaluations else None
        self._window.canvas.update()

    def _paint(self, painter: QPainter, view: Viewport) -> None:
        evaluations = self.reviewer.view.evaluations if self.isVisible() else ()
        for number, evaluation in sorted(
            enumerate(evaluations), key=lambda e: e[0] == self.reviewer.chosen
        ):
            name = evaluation.result.name if number == self.reviewer.chosen else None
            drawing = evaluation.drawing(self._session.index)
            paint_result(painter, view, drawing, result_style(number), name)

    # Commands

    def go_to_truth(self) -> None:
        """Move to the first frame with truth, once that is known."""
        self._to_truth = True
        self._show()

    def choose_results(self) -> None:
        files.choose_results(self._window, self.reviewer)

    def choose_result_folder(self) -> None:
        files.choose_result_folder(self._window, self.reviewer)

    def choose_report(self) -> None:
        files.choose_report(self._window, self.reviewer)

    def choose_video(self) -> None:
        files.choose_video(self._window, self.reviewer)

    def edit_note(self) -> None:
        if self.reviewer.failure is None:
            self.reviewer.step(1)
        self.failures.note.setFocus()
