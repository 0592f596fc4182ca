"""Where every reader puts what it finds, so that all check and report alike."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from functools import cache
from typing import TypeVar

from facetruth.errors import InputError
from facetruth.formats.labelset import Key, LabelSet, Pictures
from facetruth.formats.source import MAX_COORDINATE, Source, usable
from facetruth.formats.text import plural, quote
from facetruth.labels import Box, Face, Landmarks, Mark, Point, State
from facetruth.labels.schemes import scheme_for
from facetruth.tasks import Progress, silent

T = TypeVar("T")

MAX_FACES = 20_000
"""On one frame; the largest crowd in WIDER FACE has about 2,000."""


class Reading:
    """Collects a `LabelSet`. In a `result`, a shape that is not finite is a lost face."""

    def __init__(
        self,
        labels: LabelSet,
        *,
        result: bool = False,
        wanted: Collection[str] | None = None,
        media: Pictures | None = None,
        progress: Progress = silent,
    ) -> None:
        self.labels, self.result, self.wanted, self.media = labels, result, wanted, media
        self.progress = progress
        self._scheme = cache(scheme_for)
        self.left_out: Counter[tuple[str, str]] = Counter()

    def each(self, items: Sequence[T]) -> Iterator[T]:
        """Go through a long list, reporting progress."""
        for start in range(0, len(items), 5000):
            if start:
                self.progress("Reading labels", start, len(items))
            yield from items[start : start + 5000]

    def skip(self, noun: str, why: str) -> None:
        """Count something for the sentence "Skipped 3 NOUNs WHY"."""
        self.left_out[noun, why] += 1

    def image(self, source: Source, name: str, line: int | None = None) -> str:
        """Start an image, which may stand only once."""
        name = name.replace("\\", "/")
        if not name:
            raise source.error("an image has no name", line)
        if name in self.labels.faces:
            raise source.error(f"the image {quote(name)} is listed a second time", line)
        self.labels.faces[name] = []
        return name

    def size(self, key: Key, width: float, height: float) -> None:
        if 1 <= width < MAX_COORDINATE and 1 <= height < MAX_COORDINATE:
            self.labels.sizes[key] = round(width), round(height)

    def takes(self, label: str) -> bool:
        """Count an object of this class, and say whether it is wanted."""
        self.labels.classes[label] += 1
        return self.wanted is None or label in self.wanted

    def finite(self, source: Source, values: Sequence[float], line: int | None) -> bool:
        if usable(values):
            return True
        if not self.result:
            bad = max(values, key=lambda value: abs(value) if value == value else float("inf"))
            raise source.error(f"{bad:g} cannot be a position or size in pixels", line)
        self.skip("shape", "whose values are not finite")
        return False

    def box(
        self, source: Source, values: Sequence[float], line: int | None, score: float = 1.0
    ) -> Mark[Box] | None:
        """A checked box from x, y, width and height."""
        if not self.finite(source, values, line):
            return None
        x, y, width, height = values
        if (width < 0 or height < 0) and not self.result:
            raise source.error(f"a box has a negative size, {width:g} × {height:g}", line)
        return Mark(Box(x, y, width, height), State.IMPORTED, 0.0, "", score)

    def corners(
        self, source: Source, values: Sequence[float], line: int | None, score: float = 1.0
    ) -> Mark[Box] | None:
        """A checked box from left, top, right and bottom."""
        left, top, right, bottom = values
        return self.box(source, (left, top, right - left, bottom - top), line, score)

    def landmarks(
        self,
        source: Source,
        points: Sequence[Point],
        line: int | None,
        shift: float = 0.0,
        occluded: Collection[int] = (),
    ) -> Mark[Landmarks] | None:
        """Checked landmarks. `shift` moves the file's origin to ours."""
        if not points or not self.finite(source, [v for point in points for v in point], line):
            return None
        moved = tuple((x + shift, y + shift) for x, y in points)
        scheme = self._scheme(len(points)).name
        return Mark(Landmarks(scheme, moved, occluded=frozenset(occluded)))

    def add(self, key: Key, face: Face) -> None:
        """Add a face that has a shape. Where there are no tracks, track 0 takes the next number."""
        faces = self.labels.faces.setdefault(key, [])
        if len(faces) >= MAX_FACES:
            cause = f"has more than {MAX_FACES:,} faces on one frame, which is the limit"
            raise InputError(self.labels.path, cause)
        if face.box or face.ellipse or face.landmarks:
            numbered = face.track or self.labels.tracked
            faces.append(face if numbered else Face(len(faces) + 1, *face[1:]))

    def finish(self) -> LabelSet:
        for (noun, why), count in self.left_out.items():
            nouns = f"{noun}es" if noun.endswith("x") else ""
            self.labels.skipped.append(f"Skipped {plural(count, noun, nouns)} {why}.")
        return self.labels
