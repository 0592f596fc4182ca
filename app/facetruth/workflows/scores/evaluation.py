"""One result scored against the truth, in the terms that commands, reports and the panel share."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Container, Iterable, Sequence
from typing import Any, ClassVar, NamedTuple

import numpy as np

from facetruth.formats.text import plural
from facetruth.labels import Face, Floats, Kind, Shape
from facetruth.scoring.boxes import Ints
from facetruth.scoring.failures import Failure, FailureKind
from facetruth.workflows.charts import Chart
from facetruth.workflows.report import Cell, Table
from facetruth.workflows.scores.side import Side


class Drawing(NamedTuple):
    """What to show of one result on one frame. `lines` join true and found points."""

    shapes: Sequence[Shape]
    lines: Sequence[tuple[tuple[float, float], tuple[float, float]]] = ()
    wrong: Sequence[tuple[Shape, str]] = ()
    """Shapes to point out, each with a word."""


def frame_number(index: int) -> str:
    return str(index + 1)


class Evaluation(ABC):
    """Only the totals are computed at once; the rest is, when it is first asked for."""

    kind: ClassVar[Kind] = Kind.BOX

    def __init__(self, truth: Side, result: Side, title: Callable[[int], str]) -> None:
        self.truth, self.result, self.title = truth, result, title
        self.notices = list(result.notices)

    @abstractmethod
    def totals(self) -> dict[str, Any]:
        """As `--json` gives them."""

    @abstractmethod
    def charts(self) -> list[Chart]:
        """With curves named after the result; `joined_charts` joins those of several results."""

    @abstractmethod
    def frame_scores(self) -> tuple[Ints, Floats]:
        """Frame indexes, ascending, and a score from 0 to 1 for each."""

    @abstractmethod
    def failures(self) -> list[Failure]: ...

    @abstractmethod
    def events(self) -> Table:
        """A row per true face and per false alarm."""

    @abstractmethod
    def frame_at(self, chart: int, x: float) -> int | None:
        """The frame behind a place on one of the charts."""

    def _note_images_left_out(self, scored: Container[int]) -> None:
        if extra := sum(index not in scored for index in self.result.faces):
            images = plural(extra, "image")
            self.notices.append(f"Left out: {images} of {self.result.name} with no truth.")

    def summary(self) -> list[dict[str, Cell]]:
        """The totals as rows of a table."""
        return [{"result": self.result.name, **self.totals()}]

    def drawing(self, index: int) -> Drawing:
        return Drawing([self.shape_of(face) for face in self.result.faces.get(index, ())])

    def true_shapes(self, index: int) -> list[Shape]:
        return [self.shape_of(face) for face in self.truth.faces.get(index, ()) if not face.ignored]

    def shape_of(self, face: Face) -> Shape:
        mark = face.mark(self.kind)
        return mark.shape if mark else face.bounds

    def involved(self, failure: Failure) -> tuple[list[Face], list[Face]]:
        """The true face and the result's that a failure is about; either may be missing."""
        false = failure.kind is FailureKind.FALSE_ALARM
        faces = (self.result if false else self.truth).faces.get(failure.shown, ())
        own = [face for face in faces if face.track == failure.track]
        return ([], own) if false else (own, [])

    def place(self, failure: Failure) -> str:
        first, last = self.title(failure.first), self.title(failure.last)
        return first if first == last else f"{first}–{last}"


def joined_charts(charts: Iterable[Chart]) -> list[Chart]:
    """Put the curves of charts with the same title on one chart."""
    found: dict[str, Chart] = {}
    for chart in charts:
        earlier = found[chart.title].curves if chart.title in found else ()
        found[chart.title] = chart._replace(curves=[*earlier, *chart.curves])
    return list(found.values())


def nearest(frames: Ints, values: Floats, value: float) -> int | None:
    gaps = np.abs(values - value)
    return int(frames[np.nanargmin(gaps)]) if np.isfinite(gaps).any() else None
