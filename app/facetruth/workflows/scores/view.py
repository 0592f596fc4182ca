"""A comparison as the panel shows it, worked out in full away from the window's thread."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from facetruth.labels import Floats
from facetruth.scoring.failures import Failure
from facetruth.tasks import Progress, counted, silent
from facetruth.workflows.charts import Chart
from facetruth.workflows.report import Cell
from facetruth.workflows.scores.comparison import Comparison, Mode
from facetruth.workflows.scores.detections import DetectionEvaluation
from facetruth.workflows.scores.evaluation import Evaluation, joined_charts
from facetruth.workflows.scores.tracks import TrackingEvaluation

_QUICK_BOXES = 50_000


class Outcome(NamedTuple):
    """Of one result. `scores` has a value per frame, or NaN."""

    summary: Sequence[Mapping[str, Cell]]
    scores: Floats
    failures: Sequence[Failure]


@dataclass(frozen=True)
class View:
    """`evaluations` are at the chosen confidences, and each has an outcome."""

    comparison: Comparison = field(default_factory=Comparison)
    evaluations: Sequence[Evaluation] = ()
    outcomes: Sequence[Outcome] = ()
    charts: Sequence[Chart] = ()

    @classmethod
    def of(
        cls,
        scored: Comparison,
        thresholds: Mapping[str, float],
        frames: int,
        progress: Progress = silent,
    ) -> "View":
        evaluations = [
            own.at(thresholds[own.result.name])
            if isinstance(own, DetectionEvaluation) and own.result.name in thresholds
            else own
            for own in scored.evaluations
        ]
        outcomes = [
            Outcome(own.summary(), _per_frame(own, frames), own.failures())
            for own in counted(evaluations, "Scoring", len(evaluations), progress)
        ]
        return cls(scored, evaluations, outcomes, _charts(evaluations))

    def preview(self, scored: Comparison, frames: int) -> "View | None":
        """What can be shown of a fix at once, where the scores of identities take longer.

        The failures are still those of this view.
        """
        tracks = [own for own in scored.evaluations if isinstance(own, TrackingEvaluation)]
        slow = sum(own.true.size for own in tracks if own.several) > _QUICK_BOXES
        if not slow or len(tracks) != len(self.outcomes):
            return None
        outcomes = [
            Outcome(own.summary_so_far(), _per_frame(own, frames), before.failures)
            for own, before in zip(tracks, self.outcomes, strict=True)
        ]
        return View(scored, tracks, outcomes, _charts(tracks))

    @property
    def notices(self) -> list[str]:
        own = (notice for evaluation in self.evaluations for notice in evaluation.notices)
        return list(dict.fromkeys([*self.comparison.notices, *own]))

    @property
    def worst_first(self) -> bool:
        """Otherwise the failures are in frame order."""
        return self.comparison.mode is Mode.LANDMARKS

    def failures(self, result: int) -> Sequence[Failure]:
        return self.outcomes[result].failures if result < len(self.outcomes) else ()

    def failure_at(self, result: int, index: int) -> int:
        """The number of the first failure that covers a frame, or -1."""
        found = (n for n, f in enumerate(self.failures(result)) if f.first <= index <= f.last)
        return next(found, -1)

    def failure_beside(self, result: int, current: int, index: int, way: int) -> int:
        """The next or previous failure: from the `current` one, or if that is -1, from a frame."""
        failures = self.failures(result)
        if current >= 0:
            return (current + way) % len(failures)
        passed = 0 if self.worst_first else sum(failure.first <= index for failure in failures)
        return (passed - (way < 0)) % len(failures)


def _per_frame(evaluation: Evaluation, frames: int) -> Floats:
    scores, (indexes, values) = np.full(frames, np.nan), evaluation.frame_scores()
    scores[indexes] = values
    return scores


def _charts(evaluations: Sequence[Evaluation]) -> list[Chart]:
    return joined_charts(chart for own in evaluations for chart in own.charts())
