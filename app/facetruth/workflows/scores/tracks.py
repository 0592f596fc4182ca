"""Evaluating boxes through a clip."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from facetruth.formats.text import plural
from facetruth.labels import Face, Floats, Mark
from facetruth.scoring import mot, tracking
from facetruth.scoring.boxes import NONE, Boxes, Flags, Ints
from facetruth.scoring.failures import Failure, TrackingFailures
from facetruth.workflows.charts import Chart, Curve
from facetruth.workflows.report import Cell, Table
from facetruth.workflows.scores.evaluation import Drawing, Evaluation, frame_number, nearest
from facetruth.workflows.scores.side import Side

_IDENTITY_KEYS = ("mota", "motp", "id_switches", "idf1", "hota")
_PARTS = ("score", "identities", "_failures")


def tracking_charts(name: str, totals: tracking.TrackingTotals) -> list[Chart]:
    success = Curve(name, tracking.OVERLAPS, totals.success)
    nearness = Curve(name, tracking.DISTANCES, totals.nearness)
    return [
        Chart("Success", "IoU threshold", "Share of frames", [success]),
        Chart("Precision", "Centre error threshold (px)", "Share of frames", [nearness]),
    ]


def hota_chart(name: str, counts: mot.MotCounts) -> Chart:
    return Chart("HOTA", "Least IoU", "HOTA", [Curve(name, mot.ALPHAS, counts.hota_curve)], (0, 1))


class TrackingEvaluation(Evaluation):
    """The f-value and OTB's curves; with several faces, the scores for identities too.

    What an `earlier` evaluation has worked out is used again wherever the boxes are the same.
    """

    def __init__(
        self,
        truth: Side,
        result: Side,
        title: Callable[[int], str] = frame_number,
        earlier: "TrackingEvaluation | None" = None,
    ):
        super().__init__(truth, result, title)
        # Only its parts are kept, or each evaluation would keep all before it alive.
        self._earlier = {key: vars(earlier).get(key) for key in _PARTS} if earlier else {}
        boxes, ignored, excusing = truth.rows
        found = result.rows.boxes
        scored = self._scored(found.frames)
        self._note_extent(found.size - int(np.count_nonzero(scored)))
        self.true = boxes.only(~ignored)
        self._counted: Flags = scored & ~mot.excused(boxes, excusing, found)
        same = (
            earlier and earlier.result is result and np.array_equal(earlier._counted, self._counted)
        )
        self.found: Boxes = earlier.found if earlier and same else found.only(self._counted)

    def _scored(self, frames: Ints) -> Flags:
        """Which of these frames the truth speaks of."""
        span = self.truth.span
        if self.truth.lists_frames and len(self.truth.frames) < len(span):
            return np.isin(frames, self.truth.frames)
        return (frames >= span.start) & (frames < span.stop)

    def _note_extent(self, left_out: int) -> None:
        name, true, own = self.result.name, self.truth.span, self.result.span
        if not own:
            self.notices.append(f"{name} has no boxes, so every face counts as lost.")
        elif (own != true or left_out) and true:
            fates = []
            if missing := len(true) - len(range(max(own[0], true[0]), min(own.stop, true.stop))):
                fates.append(
                    f"On the {plural(missing, 'frame')} that it lacks, faces count as lost"
                )
            if left_out:
                boxes = plural(left_out, "box", "boxes")
                fates.append(f"Left out: {boxes} on frames that have no truth")
            spans = (f"{self.title(span[0])}–{self.title(span[-1])}" for span in (own, true))
            sentences = ["{} covers frames {} and the truth {}".format(name, *spans), *fates]
            self.notices.append(". ".join(sentences) + ".")

    @cached_property
    def score(self) -> tracking.TrackingScore:
        truth = self.truth
        empty = (len(truth.frames) - len(truth.rows.boxes.by_frame.values)) * truth.otb_absences
        if absent := empty + truth.over_the_edge:
            self.notices.append(
                f"On {plural(absent, 'frame')} the true face is absent or over the left or top "
                "edge. As in OTB's toolkit, these fail success and pass the 20 px test."
            )
        return tracking.TrackingScore(
            self.true, self.found, empty, self._earlier.pop("score", None)
        )

    @cached_property
    def identities(self) -> mot.MotScore:
        return mot.MotScore(self.true, self.found, self._earlier.pop("identities", None))

    @cached_property
    def several(self) -> bool:
        has_ids = self.truth.has_ids and self.result.has_ids
        return has_ids and any(len(side.by_track.values) > 1 for side in (self.true, self.found))

    def totals(self) -> dict[str, Any]:
        totals = self.score.summary.totals()
        if self.several:
            identities = self.identities.counts.totals()
            totals |= {key: identities[key] for key in _IDENTITY_KEYS}
        return totals

    def summary_so_far(self) -> list[dict[str, Cell]]:
        """With gaps for the scores of identities, which depend on the whole clip."""
        gaps = dict.fromkeys(_IDENTITY_KEYS if self.several else ())
        return [{"result": self.result.name, **self.score.summary.totals(), **gaps}]

    def charts(self) -> list[Chart]:
        return tracking_charts(self.result.name, self.score.summary)

    def frame_scores(self) -> tuple[Ints, Floats]:
        return self.score.frames, self.score.frame_f

    def frame_at(self, chart: int, x: float) -> int | None:
        fits = self.score.fits
        return nearest(self.true.frames, fits.distance if chart else fits.iou, x)

    @cached_property
    def _failures(self) -> TrackingFailures:
        identities = self.identities if self.several else None
        return TrackingFailures(self.score, identities, self._earlier.pop("_failures", None))

    def failures(self) -> list[Failure]:
        return self._failures.all

    def drawing(self, index: int) -> Drawing:
        lost = (row for row in self.true.on(index) if self.score.partner[row] == NONE)
        wrong = [(self.true.box(row), f"lost by {self.result.name}") for row in lost]
        return super().drawing(index)._replace(wrong=wrong)

    def involved(self, failure: Failure) -> tuple[list[Face], list[Face]]:
        true, found = super().involved(failure)
        for row in self.true.on(failure.shown) if true else ():
            if self.true.tracks[row] == failure.track and (mate := self.score.partner[row]) != NONE:
                found = [Face(int(self.found.tracks[mate]), Mark(self.found.box(mate)))]
        return true, found

    def events(self) -> Table:
        score = self.score
        names = "precision", "recall", "f", "IoU", "centre error"
        words = np.where(score.partner == NONE, "lost", "matched")
        return self._events(score.partner, score.false_alarm, words, names, score.fits[:5])

    def _events(
        self,
        partner: Ints,
        stray: Flags,
        words: Any,
        names: Sequence[str],
        values: Sequence[Floats],
    ) -> Table:
        true, found = self.true, self.found
        ids = np.append(found.tracks.astype(object), [None])[partner].tolist()  # NONE is last
        columns = [(true.frames + 1).tolist(), true.tracks.tolist(), ids, words.tolist()]
        columns += [[None if v != v else v for v in part.round(6).tolist()] for part in values]
        rows: list[Sequence[Cell]] = list(zip(*columns, strict=True))
        for frame, track in np.c_[found.frames + 1, found.tracks][stray].tolist():
            rows.append([frame, None, track, "false alarm", *[None] * len(names)])
        rows.sort(key=lambda row: row[0] or 0)
        header = "frame", "true id", "result id", "event", *names
        return Table(f"Frames {self.result.name}", header, rows, on_page=False)


class MotEvaluation(TrackingEvaluation):
    """MOTChallenge's rules: a box before or after all of the truth is a false alarm."""

    def __init__(self, truth: Side, result: Side, title: Callable[[int], str] = frame_number):
        super().__init__(truth, result, title)
        for side in (truth, result):
            if not side.has_ids and side.rows.boxes.size:
                self.notices.append(f"{side.name} has no ids; its faces were linked by overlap.")

    def _scored(self, frames: Ints) -> Flags:
        return super()._scored(frames) if self.truth.lists_frames else np.ones(len(frames), bool)

    def totals(self) -> dict[str, Any]:
        return self.identities.counts.totals()

    def charts(self) -> list[Chart]:
        return [hota_chart(self.result.name, self.identities.counts)]

    def events(self) -> Table:
        score = self.identities
        words = np.select([score.switched, score.partner == NONE], ["id switch", "miss"], "hit")
        return self._events(score.partner, score.false_alarm, words, (), ())
