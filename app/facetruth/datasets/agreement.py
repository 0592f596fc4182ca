"""How well annotators agree. Only people's shapes count: a machine always agrees with itself."""

from array import array
from collections import Counter
from collections.abc import Sequence
from itertools import combinations, product
from statistics import fmean
from typing import TypedDict

from facetruth.datasets.averaging import comparable, overlap, point_errors
from facetruth.datasets.matching import Matched, people_marks
from facetruth.labels import Floats, Kind, Landmarks, Shape


class PairAgreement(TypedDict):
    """Counts are of faces on the frames that both saw; the rest are means over `both`."""

    first: str
    second: str
    both: int
    only_first: int
    only_second: int
    face_agreement: float | None
    box_iou: float | None
    ellipse_iou: float | None
    landmark_error: float | None


class Agreement(TypedDict):
    """`landmarks` gives, per scheme, each point's mean error between two annotators."""

    annotators: list[str]
    pairs: list[PairAgreement]
    landmarks: dict[str, list[float]]


class _Pair:
    """What two annotators' faces add up to."""

    def __init__(self) -> None:
        self.marked: Counter[tuple[bool, bool]] = Counter()
        self.values = {kind: array("d") for kind in Kind}

    def figures(self, first: str, second: str) -> PairAgreement:
        means = {kind: fmean(found) if found else None for kind, found in self.values.items()}
        marked = self.marked
        return PairAgreement(
            first=first,
            second=second,
            both=marked[True, True],
            only_first=marked[True, False],
            only_second=marked[False, True],
            face_agreement=marked[True, True] / marked.total() if marked else None,
            box_iou=means[Kind.BOX],
            ellipse_iou=means[Kind.ELLIPSE],
            landmark_error=means[Kind.LANDMARKS],
        )


class Tally:
    """Measures the agreement a frame at a time."""

    def __init__(self, names: Sequence[str]) -> None:
        self._names = list(names)
        self._pairs = {pair: _Pair() for pair in combinations(range(len(names)), 2)}
        self._errors: dict[str, Floats] = {}
        self._compared: Counter[str] = Counter()

    def add(self, saw: Sequence[int], matches: Sequence[Matched]) -> None:
        """`saw` are the annotators who looked at the frame, in order."""
        for a, b in combinations(saw, 2):
            pair = self._pairs[a, b]
            for _, faces, _ in matches:
                marks = [people_marks(faces[who]) for who in (a, b) if who in faces]
                if marks and all(marks):  # of a face left to the machine, a person said nothing
                    pair.marked[a in faces, b in faces] += 1
                if len(marks) == 2:
                    for x, y in product(*marks):
                        if comparable(x.shape, y.shape):
                            pair.values[Kind.of(x.shape)].append(self._compare(x.shape, y.shape))

    def _compare(self, a: Shape, b: Shape) -> float:
        if not (isinstance(a, Landmarks) and isinstance(b, Landmarks)):
            return overlap(a, b)
        errors = point_errors(a, b)
        self._errors[a.scheme] = errors + self._errors.get(a.scheme, 0)
        self._compared[a.scheme] += 1
        return float(errors.mean())

    def agreement(self) -> Agreement:
        names = self._names
        return Agreement(
            annotators=names,
            pairs=[pair.figures(names[a], names[b]) for (a, b), pair in self._pairs.items()],
            landmarks={s: (self._errors[s] / n).tolist() for s, n in self._compared.items()},
        )
