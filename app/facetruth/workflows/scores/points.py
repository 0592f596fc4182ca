"""Evaluating landmarks by the rules of 300-W."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from facetruth.errors import FacetruthError
from facetruth.formats.text import plural
from facetruth.labels import Face, Floats, Kind, Landmarks, Mark
from facetruth.labels.overlap import pair_up
from facetruth.scoring import landmarks
from facetruth.scoring.boxes import Ints
from facetruth.scoring.failures import Failure, FailureKind
from facetruth.workflows.charts import Chart, Curve
from facetruth.workflows.report import Cell, Table
from facetruth.workflows.scores.evaluation import Drawing, Evaluation, nearest
from facetruth.workflows.scores.side import Side

_WORST = 50
"""So many faces are listed even if fewer fail."""
_MAX_SUBSETS = 20


class _Pair(NamedTuple):
    """`errors` are for 68 and 51 points. The first is NaN if the result has only the 51."""

    frame: int
    track: int
    true: Landmarks
    found: Landmarks | None
    errors: tuple[float, ...]


def _marked(faces: Sequence[Face]) -> list[tuple[int, Landmarks]]:
    return [(f.track, f.landmarks.shape) for f in faces if f.landmarks and not f.ignored]


class LandmarkEvaluation(Evaluation):
    """`seconds` is the time that each image took, where that is known."""

    kind = Kind.LANDMARKS

    def __init__(
        self,
        truth: Side,
        result: Side,
        title: Callable[[int], str],
        threshold: float = landmarks.THRESHOLD,
        seconds: Mapping[int, float] | None = None,
        earlier: "LandmarkEvaluation | None" = None,
    ) -> None:
        super().__init__(truth, result, title)
        self.threshold, self.seconds = threshold, seconds
        self._late = {i for i, time in (seconds or {}).items() if time > landmarks.TIME_LIMIT}
        self._pairs: dict[int, list[_Pair]] = {}
        for index in sorted(truth.faces):
            same = earlier and earlier.truth.faces.get(index) == truth.faces[index]
            self._pairs[index] = earlier._pairs[index] if earlier and same else self._pair(index)
        self._faces = [pair for pairs in self._pairs.values() for pair in pairs]
        if not self._faces:
            raise FacetruthError("The truth has no faces with landmarks")
        self._frames = np.array([pair.frame for pair in self._faces], np.intp)
        columns = np.array([pair.errors for pair in self._faces]).T
        self.errors: dict[int, Floats] = dict(zip(landmarks.POINT_SETS, columns, strict=True))
        if np.isnan(self.errors[68]).any():
            del self.errors[68]
            self.notices.append(f"{result.name} has faces of 51 points, so only those are scored.")
        self._error = self.errors[max(self.errors)]
        counts = (
            (sum(pair.found is None for pair in self._faces), "had no result"),
            (sum(pair.frame in self._late for pair in self._faces), "took over two minutes"),
        )
        for count, why in counts:
            if count:
                faces = plural(count, "face")
                self.notices.append(f"{faces} {why} in {result.name}; the error there is infinite.")
        self._note_images_left_out(truth.faces)

    def _pair(self, index: int) -> list[_Pair]:
        true = _marked(self.truth.faces[index])
        found = [shape for _, shape in _marked(self.result.faces.get(index, ()))]
        partners = {0: 0} if len(true) == len(found) == 1 else {}
        partners = partners or dict(
            pair_up([shape.bounds for _, shape in true], [shape.bounds for shape in found], 1e-9)
        )
        mates = (found[partners[n]] if n in partners else None for n in range(len(true)))
        return [
            _Pair(index, track, shape, mate, self._errors(index, shape, mate))
            for (track, shape), mate in zip(true, mates, strict=True)
        ]

    def _errors(self, index: int, true: Landmarks, found: Landmarks | None) -> tuple[float, ...]:
        where, points = self.title(index), true.array()
        if len(points) != 68:
            raise FacetruthError(f"{where}: the truth has {len(points)} points; 300-W needs 68")
        if not landmarks.eye_distance(points) > 0:
            raise FacetruthError(f"{where}: the truth's points 37 and 46 are in the same place")
        if found is None or index in self._late:
            return np.inf, np.inf
        mate = found.array()
        if len(mate) not in landmarks.POINT_SETS:
            raise FacetruthError(
                f"{where}: {self.result.name} has {len(mate)} points, not 68 or 51"
            )
        return tuple(
            float(landmarks.errors(points, mate, count)) if count <= len(mate) else np.nan
            for count in landmarks.POINT_SETS
        )

    def _subsets(self) -> dict[str, Any]:
        """The faces of each folder, below the folders that all images share."""
        paths = [self.title(pair.frame).split("/")[:-1] for pair in self._faces]
        for depth in range(max(map(len, paths))):
            names = np.array([path[depth] if depth < len(path) else "." for path in paths])
            if len(folders := np.unique(names).tolist()) > 1:
                return {name: names == name for name in folders if len(folders) <= _MAX_SUBSETS}
        return {paths[0][-1]: slice(None)} if paths[0] else {}

    def _totals(self, chosen: Any) -> dict[str, Any]:
        scores = {
            str(n): landmarks.totals(e[chosen], self.threshold) for n, e in self.errors.items()
        }
        return {"faces": len(self._frames[chosen]), **scores}

    def totals(self) -> dict[str, Any]:
        subsets = {name: self._totals(chosen) for name, chosen in self._subsets().items()}
        return {**self._totals(slice(None)), "subsets": subsets}

    def summary(self) -> list[dict[str, Cell]]:
        totals = self.totals()
        subsets = totals["subsets"].items() if len(totals["subsets"]) > 1 else ()
        return [
            {"result": self.result.name, "subset": name, "faces": part["faces"], "points": points}
            | part[str(points)]
            for name, part in [("all", totals), *subsets]
            for points in self.errors
        ]

    def charts(self) -> list[Chart]:
        subsets = self._subsets()
        parts = {"": slice(None), **(subsets if len(subsets) > 1 else {})}
        return [
            Chart(
                f"Error of {points} points{name and ', '}{name}",
                "Error over the eye distance, up to",
                "Share of faces",
                [Curve(self.result.name, *landmarks.error_curve(error[chosen], self.threshold))],
            )
            for name, chosen in parts.items()
            for points, error in self.errors.items()
        ]

    def frame_scores(self) -> tuple[Ints, Floats]:
        frames, first = np.unique(self._frames, return_index=True)
        return frames, np.maximum(1 - np.maximum.reduceat(self._error, first) / self.threshold, 0)

    def frame_at(self, chart: int, x: float) -> int | None:
        subset, points = divmod(chart, len(self.errors))
        chosen = [slice(None), *self._subsets().values()][subset]
        return nearest(self._frames[chosen], list(self.errors.values())[points][chosen], x)

    def failures(self) -> list[Failure]:
        """The worst faces first."""
        count = max(_WORST, int((self._error > self.threshold).sum()))
        found = []
        for row in np.argsort(-self._error, kind="stable")[:count].tolist():
            index, track, *_ = self._faces[row]
            kind, detail = FailureKind.LANDMARKS, f"{self._error[row]:.3f}"
            if np.isinf(self._error[row]):
                kind, detail = FailureKind.MISSED, "(too slow)" if index in self._late else ""
            found.append(Failure(kind, index, index, index, track, detail))
        return found

    def events(self) -> Table:
        rows: list[list[Cell]] = [[self.title(p.frame), p.track, *p.errors] for p in self._faces]
        header = "image", "face", "error of 68 points", "error of 51 points"
        return Table(f"Faces {self.result.name}", header, rows, on_page=False)

    def involved(self, failure: Failure) -> tuple[list[Face], list[Face]]:
        mates = [pair.found for pair in self._pairs[failure.shown] if pair.track == failure.track]
        return super().involved(failure)[0], [Face(0, landmarks=Mark(m)) for m in mates if m]

    def drawing(self, index: int) -> Drawing:
        lines = [
            line
            for pair in self._pairs.get(index, ())
            if pair.found
            for line in zip(pair.true.points[::-1], pair.found.points[::-1], strict=False)
        ]
        return super().drawing(index)._replace(lines=lines)
