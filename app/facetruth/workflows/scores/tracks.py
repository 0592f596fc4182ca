"""Evaluating boxes through a clip."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from facetruth.formats.text import plural
from facetruth.labels import Face, Floats, Mark
from facetruth.scoring import mot, tracking
from facetruth.scoring.failures import Failure, id_switches, tracking_failures
from facetruth.scoring.matching import NONE, Ints
from facetruth.workflows.charts import Chart, Curve
from facetruth.workflows.report import Cell, Table
from facetruth.workflows.scores.evaluation import Evaluation, Side, frame_number, nearest

_IDENTITY_KEYS = ("mota", "motp", "id_switches", "idf1", "hota")


def tracking_charts(name: str, totals: tracking.TrackingTotals) -> list[Chart]:
    success = Curve(name, tracking.OVERLAPS, totals.success)
    nearness = Curve(name, tracking.DISTANCES, totals.nearness)
    return [
        Chart("Success", "Overlap (IoU) over", "Share of frames", [success]),
        Chart("Precision", "Centre error up to (px)", "Share of frames", [nearness]),
    ]


def hota_chart(name: str, counts: mot.MotCounts) -> Chart:
    return Chart("HOTA", "Least IoU", "HOTA", [Curve(name, mot.ALPHAS, counts.hota_curve)], (0, 1))


class TrackingEvaluation(Evaluation):
    """The f-value and OTB's curves; with several faces, the scores for identities too."""

    measure = "f"

    def __init__(self, truth: Side, result: Side, title: Callable[[int], str] = frame_number):
        super().__init__(truth, result, title)
        boxes, ignored, excusing = truth.rows
        found = result.rows.boxes
        self._span = truth.span
        scored = self._scored(found.frames)
        self._note_extent(int((~scored).sum()))
        self.true = boxes.take(~ignored)
        self.found = found.take(scored & ~mot.excused(boxes, excusing, found))

    def _scored(self, frames: Ints) -> Any:
        """Which of these frames the truth speaks of."""
        if self.truth.lists_frames:
            return np.isin(frames, list(self.truth.faces))
        return (frames >= self._span.start) & (frames < self._span.stop)

    def _note_extent(self, left_out: int) -> None:
        name, true, own = self.result.name, self._span, self.result.span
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
        listed = self.truth.faces.values() if self.truth.otb_absences else ()
        empty = sum(not faces for faces in listed)
        if absent := empty + int(tracking.absent_for_otb(self.true).sum()):
            self.notices.append(
                f"On {plural(absent, 'frame')} the true face is absent or over the left or top "
                "edge. As in OTB's toolkit, these fail success and pass the 20 px test."
            )
        return tracking.score_tracking(self.true, self.found, empty)

    @cached_property
    def identities(self) -> mot.MotScore:
        return mot.score_mot(self.true, self.found)

    @cached_property
    def several(self) -> bool:
        has_ids = self.truth.has_ids and self.result.has_ids
        return has_ids and any(len(np.unique(side.tracks)) > 1 for side in (self.true, self.found))

    def totals(self) -> dict[str, Any]:
        totals = self.score.summary.totals()
        if self.several:
            identities = self.identities.counts.totals()
            totals |= {key: identities[key] for key in _IDENTITY_KEYS}
        return totals

    def charts(self) -> list[Chart]:
        return tracking_charts(self.result.name, self.score.summary)

    def frame_scores(self) -> tuple[Ints, Floats]:
        return self.score.frames, self.score.frame_f

    def frame_at(self, chart: int, x: float) -> int | None:
        return nearest(self.true.frames, self.score.distance if chart else self.score.iou, x)

    def failures(self) -> list[Failure]:
        switches = []
        if self.several:
            partner, switched = self.identities.partner, self.identities.switched
            switches = id_switches(self.true, self.found, partner, switched)
        return tracking_failures(self.true, self.found, self.score, switches)

    def involved(self, failure: Failure) -> tuple[list[Face], list[Face]]:
        true, found = super().involved(failure)
        for row in self.true.on(failure.shown) if true else ():
            if self.true.tracks[row] == failure.track and (mate := self.score.partner[row]) != NONE:
                found = [Face(int(self.found.tracks[mate]), Mark(self.found.box(mate)))]
        return true, found

    def events(self) -> Table:
        score = self.score
        names = "precision", "recall", "f", "IoU", "centre error"
        values = score.precision, score.recall, score.f, score.iou, score.distance
        words = np.where(score.partner == NONE, "lost", "matched")
        return self._events(score.partner, score.false_alarm, words, names, values)

    def _events(
        self, partner: Ints, stray: Any, words: Any, names: Sequence[str], values: Sequence[Floats]
    ) -> Table:
        true, found = self.true, self.found
        ids = [None if row == NONE else int(found.tracks[row]) for row in partner.tolist()]
        columns = [(true.frames + 1).tolist(), true.tracks.tolist(), ids, words.tolist()]
        columns += [[None if v != v else round(v, 6) for v in part.tolist()] for part in values]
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

    def _scored(self, frames: Ints) -> Any:
        return super()._scored(frames) if self.truth.lists_frames else np.ones(len(frames), bool)

    def totals(self) -> dict[str, Any]:
        return self.identities.counts.totals()

    def charts(self) -> list[Chart]:
        return [hota_chart(self.result.name, self.identities.counts)]

    def events(self) -> Table:
        score = self.identities
        words = np.select([score.switched, score.partner == NONE], ["id switch", "miss"], "hit")
        return self._events(score.partner, score.false_alarm, words, (), ())
