"""The Evaluation tab and its commands. All else about it is loaded when it is first used."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, QSize, Qt
from PySide6.QtWidgets import QScrollArea, QWidget

from facetruth.ui.actions import Action, Needs
from facetruth.ui.late_imports import when_loaded

if TYPE_CHECKING:
    from facetruth.ui.evaluation.conditions import ConditionsPage
    from facetruth.ui.evaluation.panel import Panel
    from facetruth.ui.evaluation.reviewer import Reviewer
    from facetruth.ui.window import Window

TRACKERS = {"camshift": "CAMSHIFT", "particle": "Particle filter", "csrt": "CSRT", "kcf": "KCF"}
DETECTORS = {"auto": "Best available", "haar": "Haar cascades", "skin": "Skin colour"}


class _Tab(QScrollArea):
    """It scrolls on a low screen, where it would otherwise make the window taller than that."""

    def __init__(self) -> None:
        super().__init__(widgetResizable=True)
        self.setFrameShape(QScrollArea.Shape.NoFrame)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)

    def sizeHint(self) -> QSize:
        return QSize(460, 500)


class Evaluating(QObject):
    def __init__(self, window: Window) -> None:
        super().__init__(window)
        self._window, self._tab = window, _Tab()
        self.made: Panel | None = None
        self.page: ConditionsPage | None = None
        self._show_tab = window.add_tab("Evaluation", self._make_tab)

    @staticmethod
    def of(window: Window) -> Evaluating:
        return next(child for child in window.children() if isinstance(child, Evaluating))

    def _when_loaded(self, then: Callable[[], object], part: str = "panel") -> None:
        when_loaded(self._window.session, f"evaluation.{part}", then)

    def _make_tab(self) -> QWidget:
        self._when_loaded(self._fill_tab)
        self._window.session.opened.connect(lambda: self._when_loaded(self._fill_tab))
        return self._tab

    def _fill_tab(self) -> Panel:
        from facetruth.ui.evaluation.panel import Panel

        if self.made is None:
            self.made = Panel(self._window)
            self._tab.setWidget(self.made)
            self.made.setAutoFillBackground(False)
        return self.made

    def with_panel(self, then: Callable[[Panel], object]) -> None:
        """Bring the panel into view, and do something with it."""
        if not self._window.canvas.isVisible():
            self._window.show_picture()
        self._show_tab()
        self._when_loaded(lambda: then(self._fill_tab()))

    def reviewing(self, then: Callable[[Reviewer], object]) -> None:
        self.with_panel(lambda panel: then(panel.reviewer))

    def show_table(self, results: Path | None = None) -> None:
        def show() -> None:
            from facetruth.ui.evaluation.conditions import ConditionsPage

            self.page = self.page or ConditionsPage(self._window, self.reviewing)
            self._window.show_page(self.page)
            self.page.load(results)

        self._when_loaded(show, "conditions")

    def set_conditions(self) -> None:
        def show() -> None:
            from facetruth.ui.evaluation.conditions import ConditionsDialog

            ConditionsDialog(self._window).open()

        self._when_loaded(show, "conditions")

    def has_results(self) -> bool:
        return bool(self.made and self.made.reviewer.view.evaluations)

    def has_sources(self) -> bool:
        return bool(self.made and self.made.reviewer.sources)

    def has_several(self) -> bool:
        return bool(self.made and len(self.made.reviewer.view.evaluations) > 1)

    def has_failures(self) -> bool:
        return bool(self.made and self.made.reviewer.failures)

    def is_sequence(self) -> bool:
        return self._window.session.project.media.is_sequence


def open_review(window: Window, path: Path, folder: Path | None, notices: Sequence[str]) -> None:
    def opened() -> None:
        Evaluating.of(window).with_panel(lambda panel: panel.go_to_truth())
        for notice in notices:
            window.notify(notice)

    window.library.open(path, folder, propose=False, then=opened)


def open_table(window: Window, clips: Path, results: Path | None) -> None:
    window.library.open(
        clips, propose=False, then=lambda: Evaluating.of(window).show_table(results)
    )


def install(window: Window) -> None:
    own = Evaluating(window)
    failures = own.has_failures

    def tool(
        order: int,
        text: str,
        run: Callable[[Panel], object],
        *keys: str,
        enabled: Callable[[], bool] | None = None,
    ) -> Action:
        return Action(
            "Tools", order, text, lambda: own.with_panel(run), keys, Needs.PICTURE, enabled
        )

    def track(name: str) -> None:
        own.reviewing(lambda reviewer: reviewer.run_tracker(name))

    def detect(engine: str) -> None:
        own.reviewing(lambda reviewer: reviewer.run_detector(engine))

    window.commands.add(
        tool(0, "Evaluate", lambda panel: None, "Ctrl+R"),
        tool(1, "Load results…", lambda panel: panel.choose_results(), "Ctrl+L"),
        tool(2, "Load a folder as one result…", lambda panel: panel.choose_result_folder()),
        *(
            Action("Tools/Run a tracker", 3, title, partial(track, name), enabled=own.is_sequence)
            for name, title in TRACKERS.items()
        ),
        *(
            Action("Tools/Run a detector", 4, f"{title} detector", partial(detect, engine))
            for engine, title in DETECTORS.items()
        ),
        tool(
            8,
            "Remove the chosen result",
            lambda panel: panel.reviewer.remove(),
            enabled=own.has_sources,
        ),
        tool(
            9,
            "Next result",
            lambda panel: panel.reviewer.choose_next(),
            "Ctrl+Tab",
            enabled=own.has_several,
        ),
        tool(10, "Next failure", lambda panel: panel.reviewer.step(1), "T", enabled=failures),
        tool(
            11,
            "Previous failure",
            lambda panel: panel.reviewer.step(-1),
            "Shift+T",
            enabled=failures,
        ),
        tool(
            12,
            "Loop the failure",
            lambda panel: panel.reviewer.toggle_loop(),
            "Y",
            enabled=lambda: failures() and own.is_sequence(),
        ),
        tool(
            13, "Note on the failure", lambda panel: panel.edit_note(), "Shift+Y", enabled=failures
        ),
        tool(
            20,
            "Write a report…",
            lambda panel: panel.choose_report(),
            "Ctrl+Shift+R",
            enabled=own.has_results,
        ),
        tool(
            21,
            "Export a video with the overlays…",
            lambda panel: panel.choose_video(),
            enabled=lambda: own.has_results() and own.is_sequence(),
        ),
        Action("Tools", 30, "Scores by condition", own.show_table, enabled=own.is_sequence),
        Action(
            "Tools",
            31,
            "Conditions of this clip…",
            own.set_conditions,
            (),
            Needs.PICTURE,
            enabled=own.is_sequence,
        ),
    )
