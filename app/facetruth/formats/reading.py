"""Where every reader puts what it finds, so that all check and report alike."""

from collections import Counter
from collections.abc import Callable, Collection, Hashable, Iterator, Sequence
from typing import Any, TypeVar

from facetruth.errors import InputError
from facetruth.formats.labelset import Key, LabelSet, Pictures
from facetruth.formats.source import MAX_COORDINATE, Source, usable
from facetruth.formats.text import plural, quote
from facetruth.labels import Box, Ellipse, Face, Landmarks, Mark, Point, Pose, State
from facetruth.labels.schemes import MOST_POINTS, scheme_for
from facetruth.tasks import Progress, silent

T = TypeVar("T")
H = TypeVar("H", bound=Hashable)

MAX_FACES = 20_000
"""On one frame; the largest crowd in WIDER FACE has about 2,000."""
_MOST_WITH_GAPS = 200
_AT_ONCE = 250
POSES = {pose.value: pose for pose in Pose}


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
        self._known: dict[Hashable, Any] = {}
        self._on_tracks: set[bool] = set()
        self.left_out: Counter[tuple[str, str]] = Counter()

    def each(self, items: Sequence[T]) -> Iterator[T]:
        """Go through a long list, reporting progress."""
        for start in range(0, len(items), _AT_ONCE):
            if start:
                self.progress("Reading labels", start, len(items))
            yield from items[start : start + _AT_ONCE]

    def once(self, work: Callable[[H], T], argument: H) -> T:
        """Do something once for all the files and faces that need it."""
        if (work, argument) not in self._known:
            self._known[work, argument] = work(argument)
        known: T = self._known[work, argument]
        return known

    def skip(self, noun: str, why: str) -> None:
        """Count something for the sentence "Skipped 3 NOUNs WHY"."""
        self.left_out[noun, why] += 1

    def image(self, source: Source, name: str, line: int | None = None) -> str:
        """Start an image, which may stand only once."""
        name = name.strip().replace("\\", "/")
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
        label = label.strip()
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

    def ellipse(
        self, source: Source, values: Sequence[float], line: int | None, score: float = 1.0
    ) -> Mark[Ellipse] | None:
        """A checked ellipse from cx, cy, ra, rb and the angle."""
        if not self.finite(source, values, line):
            return None
        if (radius := min(values[2:4])) < 0:
            raise source.error(f"an ellipse has a negative radius, {radius:g}", line)
        return Mark(Ellipse(*values), score=score)

    def landmarks(
        self,
        source: Source,
        points: Sequence[Point | None],
        line: int | None,
        shift: float = 0.0,
        occluded: Collection[int] = (),
    ) -> Mark[Landmarks] | None:
        """Checked landmarks. `shift` moves the file's origin to ours.

        A point that the file leaves unlabelled, given as None, is put amid the others, occluded.
        """
        if len(points) > MOST_POINTS:
            raise source.error(f"a face has more than {MOST_POINTS:,} points", line)
        known = [point for point in points if point]
        if not known or not self.finite(source, [v for point in known for v in point], line):
            return None
        hidden = {n for n in occluded if 0 <= n < len(points)}
        if len(known) < len(points):
            why = "left unlabelled; each stands mid-face, marked as occluded"
            self.left_out["point", why] += len(points) - len(known)
            hidden |= {n for n, point in enumerate(points) if not point}
            middle = Box.around(known).centre
            known = [point or middle for point in points]
        moved = tuple([(x + shift, y + shift) for x, y in known])
        scheme = self.once(scheme_for, len(points)).name
        return Mark(Landmarks(scheme, moved, occluded=frozenset(hidden)))

    def add(self, key: Key, face: Face) -> None:
        """Add a face that has a shape. Where there are no tracks, track 0 takes the next number."""
        faces = self.labels.faces.setdefault(key, [])
        if len(faces) >= MAX_FACES:
            cause = f"has more than {MAX_FACES:,} faces on one frame, which is the limit"
            raise InputError(self.labels.path, cause)
        if face.box or face.ellipse or face.landmarks:
            numbered = face.track or self.labels.tracked
            faces.append(face if numbered else Face(len(faces) + 1, *face[1:]))

    def add_on_track(self, key: Key, face: Face, track: int | None) -> None:
        """For formats in which tracks are optional. They count only if every face has its own."""
        self.labels.tracked = True
        if face.box or face.ellipse or face.landmarks:
            self._on_tracks.add(track is not None)
        self.add(key, Face(track or 0, *face[1:]))

    def _settle_tracks(self) -> None:
        frames = self.labels.faces.values()
        distinct = all(len({face.track for face in faces}) == len(faces) for faces in frames)
        self.labels.tracked = distinct and self._on_tracks == {True}
        for faces in () if self.labels.tracked else frames:
            faces[:] = [Face(n, *face[1:]) for n, face in enumerate(faces, 1)]

    def finish(self) -> LabelSet:
        if self._on_tracks:
            self._settle_tracks()
        for (noun, why), count in self.left_out.items():
            nouns = f"{noun}es" if noun.endswith("x") else ""
            self.labels.skipped.append(f"Skipped {plural(count, noun, nouns)} {why}.")
        return self.labels


def in_order(source: Source, named: list[tuple[str, T]], line: int | None) -> list[T | None]:
    """Points in the order of their numbers, from 0 or 1, with None for each that is missing.

    Points with other names stay as they come.
    """
    if not named or not all(name.isdecimal() and len(name) < 5 for name, _ in named):
        return [point for _, point in named]
    by_number = {int(name): point for name, point in named}
    if len(by_number) < len(named):
        raise source.error("two points of a face have the same number", line)
    if max(by_number) > max(_MOST_WITH_GAPS, 2 * len(named)):
        raise source.error(f"a face has a point {max(by_number)}, but few of those before", line)
    return [by_number.get(n) for n in range(0 if 0 in by_number else 1, max(by_number) + 1)]
