"""Evaluating a detector by FDDB's rules."""

import copy
import math
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from facetruth.formats.text import plural
from facetruth.labels import Face, Floats, Kind, Shape
from facetruth.scoring import fddb
from facetruth.scoring.boxes import Ints
from facetruth.scoring.failures import Failure, FailureKind
from facetruth.tasks import Progress, counted, silent
from facetruth.workflows.charts import Chart, Curve
from facetruth.workflows.report import Cell, Table
from facetruth.workflows.scores.evaluation import Drawing, Evaluation
from facetruth.workflows.scores.side import Side


class _Event(NamedTuple):
    """A true face with the detection that it got, or a detection that is no hit."""

    word: str
    face: Face
    score: float | None
    iou: float


class _Image(NamedTuple):
    given: Sequence[Face]
    faces: list[Face]
    detections: list[Face]
    score: fddb.ImageScore


def _region(face: Face) -> fddb.Region:
    return face.ellipse.shape if face.ellipse else face.bounds


def _confidence(face: Face) -> float:
    return (face.ellipse or face.marks[0]).score


class DetectionEvaluation(Evaluation):
    """Everything but the ROC is about the detections that score at least `threshold`.

    Images whose truth is as in an `earlier` evaluation of the same result are not scored again.
    """

    kind = Kind.ELLIPSE

    def __init__(
        self,
        truth: Side,
        result: Side,
        title: Callable[[int], str],
        size: Callable[[int], tuple[int, int]],
        earlier: "DetectionEvaluation | None" = None,
        progress: Progress = silent,
    ) -> None:
        super().__init__(truth, result, title)
        self.threshold = -math.inf
        self._images: dict[int, _Image] = {}
        indexes = sorted(truth.faces) if truth.lists_frames else truth.span
        for index in counted(indexes, "Scoring", len(indexes), progress):
            known = earlier._images.get(index) if earlier else None
            if known and known.given == truth.faces.get(index, ()):
                self._images[index] = known
            else:
                self._images[index] = self._score(index, size)
        self.roc = fddb.roc([image.score for image in self._images.values()])
        missing = sum(index not in result.faces for index in indexes)
        if missing and result.lists_frames:
            self.notices.append(
                f"{result.name} lacks {missing:,} of the truth's {plural(len(indexes), 'image')}; "
                "their faces count as missed."
            )
        self._note_images_left_out(self._images)

    def _score(self, index: int, size: Callable[[int], tuple[int, int]]) -> _Image:
        given, found = self.truth.faces.get(index, ()), list(self.result.faces.get(index, ()))

        def against(faces: Sequence[Face]) -> fddb.ImageScore:
            regions = list(map(_region, faces)), list(map(_region, found))
            scores = list(map(_confidence, found))
            return fddb.score_image(size(index) if found else (0, 0), *regions, scores)

        faces = [face for face in given if not face.ignored]
        if len(faces) < len(given):  # a hit on an ignored face is neither right nor wrong
            hits = (
                (face, m) for face, m in against(given).matches().items() if m.iou > fddb.HIT_IOU
            )
            excused = {match.detection for face, match in hits if given[face].ignored}
            found = [face for number, face in enumerate(found) if number not in excused]
        return _Image(given, faces, found, against(faces))

    def at(self, threshold: float) -> "DetectionEvaluation":
        other = copy.copy(self)
        other.threshold = threshold
        return other

    def totals(self) -> dict[str, Any]:
        return self.roc.totals(self.threshold)

    def summary(self) -> list[dict[str, Cell]]:
        totals = self.totals()
        return [
            {
                "result": self.result.name,
                **totals,
                "misses": totals["faces"] - round(totals["faces"] * totals["true_positive_rate"]),
            }
        ]

    def charts(self) -> list[Chart]:
        wrong = self.roc.false_positives
        rates = {"Discrete ROC": self.roc.rate, "Continuous ROC": self.roc.continuous_rate}
        return [
            Chart(
                title, "False positives", "True positive rate", [Curve(self.result.name, wrong, y)]
            )
            for title, y in rates.items()
        ]

    def _kept(self, image: _Image) -> tuple[int, int]:
        """The numbers of detections and of hits."""
        kept = hits = 0
        for score, gain, _ in image.score.steps:
            if score < self.threshold:
                break
            kept, hits = kept + 1, hits + gain
        return kept, hits

    def frame_scores(self) -> tuple[Ints, Floats]:
        """The F1 of the hits on each image."""
        values = []
        for image in self._images.values():
            kept, hits = self._kept(image)
            values.append(2 * hits / (kept + len(image.faces)) if kept or image.faces else 1.0)
        return np.array(list(self._images), np.intp), np.array(values)

    def threshold_at(self, false_positives: float) -> float:
        if not len(self.roc.thresholds):
            return -math.inf
        gaps = np.abs(self.roc.false_positives - false_positives)
        return float(self.roc.thresholds[len(gaps) - 1 - gaps[::-1].argmin()])

    def frame_at(self, chart: int, x: float) -> int | None:
        score = self.threshold_at(x)
        return next((i for i, image in self._images.items() if score in image.score.scores), None)

    def _events(self, image: _Image) -> Iterator[_Event]:
        matches, scores = image.score.matches(self.threshold), image.score.scores
        hits = {match.detection for match in matches.values() if match.iou > fddb.HIT_IOU}
        for number, face in enumerate(image.faces):
            if match := matches.get(number):
                word = "hit" if match.detection in hits else FailureKind.MISSED
                yield _Event(word, face, scores[match.detection], match.iou)
            else:
                yield _Event(FailureKind.MISSED, face, None, 0.0)
        for number, face in enumerate(image.detections):
            if scores[number] >= self.threshold and number not in hits:
                iou = max(image.score.links[number].values(), default=0.0)
                yield _Event(FailureKind.FALSE_ALARM, face, scores[number], iou)

    def failures(self) -> list[Failure]:
        found = []
        for index, image in self._images.items():
            kept, hits = self._kept(image)
            for word, face, score, iou in (
                () if kept == hits == len(image.faces) else self._events(image)
            ):
                if word != "hit":
                    detail = f"(IoU {iou:.2f})" if iou else ""
                    if word == FailureKind.FALSE_ALARM:
                        detail = f"(score {score:.3g})"
                    found.append(
                        Failure(FailureKind(word), index, index, index, face.track, detail)
                    )
        return found

    def events(self) -> Table:
        rows: list[list[Cell]] = [
            [self.title(index), face.track, str(word), score, round(iou, 6)]
            for index, image in self._images.items()
            for word, face, score, iou in self._events(image)
        ]
        header = "image", "face", "event", "score", "IoU"
        return Table(f"Faces {self.result.name}", header, rows, on_page=False)

    def drawing(self, index: int) -> Drawing:
        kept = [f for f in self.result.faces.get(index, ()) if _confidence(f) >= self.threshold]
        events = self._events(self._images[index]) if index in self._images else ()
        wrong: list[tuple[Shape, str]] = [
            (_region(e.face), e.word) for e in events if e.word != "hit"
        ]
        return Drawing(list(map(_region, kept)), wrong=wrong)
