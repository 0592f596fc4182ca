"""The Evaluation tab and its commands. All else about it is loaded when it is first used."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject

from facetruth.ui.actions import Action, Needs

if TYPE_CHECKING:
    from facetruth.ui.evaluation.conditions import ConditionsPage
    from facetruth.ui.evaluation.panel import Panel
    from facetruth.ui.window import Window

TRACKERS = {"camshift": "CAMSHIFT", "particle": "Particle filter", "csrt": "CSRT", "kcf": "KCF"}
DETECTORS = {"auto": "Best available", "haar": "Haar cascades", "skin": "Skin colour"}


class Evaluating(QObject):
    def __init__(self, window: Window) -> None:
        super().__init__(window)
        self._window = window
        self.made: Panel | None = None
        self.page: ConditionsPage | None = None
        self._show_tab = window.add_tab("Evaluation", self._make)

    @staticmethod
    def of(window: Window) -> Evaluating:
        return next(child for child in window.children() if isinstance(child, Evaluating))

    def _make(self) -> Panel:
        from facetruth.ui.evaluation.panel import Panel

        self.made = Panel(self._window)
        return self.made

    def panel(self) -> Panel:
        """The panel, brought into view."""
        if not self._window.canvas.isVisible():
            self._window.show_picture()
        self._show_tab()
        assert self.made
        return self.made

    def show_table(self, results: Path | None = None) -> None:
        from facetruth.ui.evaluation.conditions import ConditionsPage

        self.page = self.page or ConditionsPage(self._window, self.panel)
        self._window.show_page(self.page)
        self.page.load(results)

    def set_conditions(self) -> None:
        from facetruth.ui.evaluation.conditions import ConditionsDialog

        ConditionsDialog(self._window).open()

    def has_results(self) -> bool:
        return bool(self.made and self.made.reviewer.view.evaluations)

    def has_failures(self) -> bool:
        return bool(self.made and self.made.reviewer.failures)

    def is_sequence(self) -> bool:
        return self._window.session.project.media.is_sequence


def open_review(window: Window, path: Path, folder: Path | None, notices: Sequence[str]) -> None:
    def opened() -> None:
        Evaluating.of(window).panel().go_to_truth = True
        for notice in notices:
            window.notify(notice)

    window.library.open(path, folder, propose=False, then=opened)


def open_table(window: Window, clips: Path, results: Path | None) -> None:
    window.library.open(
        clips, propose=False, then=lambda: Evaluating.of(window).show_table(results)
    )


def install(window: Window) -> None:
    own = Evaluating(window)
    panel, failures = own.panel, own.has_failures

    def tool(
        order: int,
        text: str,
        run: Callable[[], object],
        *keys: str,
        enabled: Callable[[], bool] | None = None,
    ) -> Action:
        return Action("Tools", order, text, run, keys, Needs.PICTURE, enabled)

    def track(name: str) -> None:
        panel().reviewer.run_tracker(name)

    def detect(engine: str) -> None:
        panel().reviewer.run_detector(engine)

    window.commands.add(
        tool(0, "Evaluate", panel, "Ctrl+R"),
        tool(1, "Load results…", lambda: panel().choose_results()),
        *(
            Action("Tools/Run a tracker", 2, title, partial(track, name), enabled=own.is_sequence)
            for name, title in TRACKERS.items()
        ),
        *(
            Action("Tools/Run a detector", 3, f"{title} detector", partial(detect, engine))
            for engine, title in DETECTORS.items()
        ),
        tool(10, "Next failure", lambda: panel().reviewer.step(1), "T", enabled=failures),
        tool(
            11, "Previous failure", lambda: panel().reviewer.step(-1), "Shift+T", enabled=failures
        ),
        tool(
            12,
            "Loop the failure",
            lambda: panel().reviewer.toggle_loop(),
            "Y",
            enabled=lambda: failures() and own.is_sequence(),
        ),
        tool(13, "Note on the failure", lambda: panel().edit_note(), "Shift+Y", enabled=failures),
        tool(20, "Write a report…", lambda: panel().choose_report(), enabled=own.has_results),
        tool(
            21,
            "Export a video with the overlays…",
            lambda: panel().choose_video(),
            enabled=lambda: own.has_results() and own.is_sequence(),
        ),
        Action("Tools", 30, "Scores by condition", own.show_table, enabled=own.is_sequence),
        tool(31, "Conditions of this clip…", own.set_conditions, enabled=own.is_sequence),
    )
