"""Landmark schemes: how many points a face has, and how they join up.

A scheme is a TOML file in `resources/schemes/` or in the user's `schemes_folder()`. Files count
points from 1, as people do; everything here counts from 0.
"""

from __future__ import annotations

import math
import re
import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

import platformdirs

from facetruth.errors import FacetruthError, InputError
from facetruth.files import resource
from facetruth.labels.shapes import Landmarks, Point

IBUG68, CFP30, MESH = "ibug68", "cfp30", "mesh"
MOST_POINTS = 10_000
_MOST_BYTES = 1_000_000
_PLAIN = re.compile(r"points([1-9][0-9]{0,8})")
_RANGE = re.compile(r"([0-9]{1,9})(?:-([0-9]{1,9}))?")
_BASES = {IBUG68: range(1, 69), CFP30: range(1, 31), MESH: range(468)}
"""What a scheme can be proposed from, with the numbers by which each one's points are known."""


class Part(NamedTuple):
    """A contour through points. Parts of one `group` are dragged together."""

    name: str
    points: tuple[int, ...]
    closed: bool = False
    group: str = ""


@dataclass(frozen=True, eq=False)
class Scheme:
    """`views` name the subsets that can be shown alone. Errors are relative to `span`'s length.

    A user's scheme is proposed from `base`, each point being the mean of its `sources` there,
    or else from `template`, in fractions of the face's box.
    """

    name: str
    title: str
    size: int
    parts: tuple[Part, ...] = ()
    views: Mapping[str, tuple[int, ...]] = field(default_factory=dict)
    span: tuple[int, ...] = ()
    swapped_in_profile: tuple[int, ...] = ()
    base: str = ""
    sources: tuple[tuple[int, ...], ...] = ()
    template: tuple[Point, ...] = ()

    def part_of(self, point: int) -> Part | None:
        return next((part for part in self.parts if point in part.points), None)

    def group_of(self, point: int) -> tuple[int, ...]:
        """The points that move when the part that holds `point` is dragged."""
        own = self.part_of(point)
        if own is None:
            return (point,)
        parts = [part for part in self.parts if part.group == own.group] if own.group else [own]
        return tuple(sorted({index for part in parts for index in part.points}))

    def order(self, points: Sequence[Point]) -> list[int]:
        """The indexes that put points into frontal order, whichever order they came in.

        Labels keep their file's order, so the geometry decides: the right order does not cross
        itself, and so is the shorter way round.
        """
        order = list(range(self.size))
        if self.swapped_in_profile and (part := self.part_of(self.swapped_in_profile[0])):
            a, b = self.swapped_in_profile
            other = order.copy()
            other[a], other[b] = b, a

            def length(way: list[int]) -> float:
                loop = [points[way[index]] for index in part.points]
                return sum(map(math.dist, loop, loop[1:] + loop[:1]))

            return min(order, other, key=length)
        return order

    def contours(self, points: Sequence[Point]) -> list[Part]:
        """The parts, as they should be drawn through these points."""
        order = self.order(points)
        return [part._replace(points=tuple(order[i] for i in part.points)) for part in self.parts]


def schemes_folder() -> Path:
    """Where a user's own schemes go."""
    return platformdirs.user_config_path("facetruth", appauthor=False) / "schemes"


def scheme_names() -> list[str]:
    """The built-in schemes, then the user's."""
    own = sorted(path.stem for path in schemes_folder().glob("[!.]*.toml"))
    return list(dict.fromkeys([IBUG68, CFP30, *own]))


def scheme(name: str) -> Scheme:
    """The scheme of that name. `points21` and the like are loose points of any count."""
    if name in (IBUG68, CFP30):
        return _built_in(name)
    if plain := _PLAIN.fullmatch(name):
        return Scheme(name, f"{plain[1]} points", int(plain[1]))
    if name not in (names := scheme_names()):
        raise FacetruthError(
            f"There is no landmark scheme {name!r}. Choose from {', '.join(names)}, "
            f"or add one to {schemes_folder()}"
        )
    path = schemes_folder() / f"{name}.toml"
    return _read(path, path.stat().st_mtime_ns)


def scheme_for(point_count: int) -> Scheme:
    """The first scheme with that many points, or else loose points."""
    if point_count in (68, 30):
        return _built_in(IBUG68 if point_count == 68 else CFP30)
    for name in scheme_names():
        if found := _fitting(name, point_count):
            return found
    return _loose(point_count)


def scheme_of(landmarks: Landmarks) -> Scheme:
    """A scheme that can show these points, even if theirs is missing on this computer."""
    count = len(landmarks.points)
    return _fitting(landmarks.scheme, count) or _loose(count)


def _loose(count: int) -> Scheme:
    return Scheme(f"points{count}", f"{count} points", count)


def _fitting(name: str, count: int) -> Scheme | None:
    """A broken scheme must not stop labels from opening; asking for it by name says why."""
    try:
        found = scheme(name)
    except (FacetruthError, OSError):
        return None
    return found if found.size == count else None


@lru_cache
def _built_in(name: str) -> Scheme:
    return _read(resource(f"schemes/{name}.toml"), 0)


@lru_cache
def _read(path: Path, version: int) -> Scheme:
    if path.stat().st_size > _MOST_BYTES:
        raise InputError(path, "a scheme may be at most 1 MB")
    try:
        return _parse(path.stem, tomllib.loads(path.read_text(encoding="utf-8-sig")))
    except UnicodeDecodeError:
        raise InputError(path, "not UTF-8 text; save it as UTF-8") from None
    except RecursionError:
        raise InputError(path, "lists are nested too deeply") from None
    except ValueError as error:
        raise InputError(path, str(error)) from None


def _parse(name: str, table: dict[str, Any]) -> Scheme:
    _known_keys(table, "title size span parts views swapped_in_profile base sources template")
    size = _value(table, "size", int, 0)
    if not 1 <= size <= MOST_POINTS:
        raise ValueError(f"size must be the number of points, from 1 to {MOST_POINTS}")
    own = range(1, size + 1)

    def pair(key: str) -> tuple[int, ...]:
        found = _indexes(table[key], own, key) if key in table else ()
        if found and (len(found) != 2 or found[0] == found[1]):
            raise ValueError(f"{key} must name two points")
        return found

    base = _value(table, "base", str, "")
    if (base or "sources" in table) and base not in _BASES:
        raise ValueError(f"base must be one of {', '.join(_BASES)}")
    sources, template = _value(table, "sources", list, []), _value(table, "template", list, [])
    if base and len(sources) != size:
        raise ValueError(f"sources has {len(sources)} entries for {size} points")
    if template and (len(template) != size or not all(map(_is_point, template))):
        raise ValueError(f"template must be {size} pairs such as [0.5, 0.25]")
    views = _value(table, "views", dict, {})
    return Scheme(
        name,
        _value(table, "title", str, name),
        size,
        tuple(_part(part, own) for part in _value(table, "parts", list, [])),
        {view: _indexes(points, own, view) for view, points in views.items()},
        pair("span"),
        pair("swapped_in_profile"),
        base,
        tuple(_indexes(source, _BASES[base], "sources") for source in sources),
        tuple((float(x), float(y)) for x, y in template),
    )


def _part(table: Any, own: range) -> Part:
    if not isinstance(table, dict) or not {"name", "points"} <= table.keys():
        raise ValueError("each part needs a name and points")
    _known_keys(table, "name points closed group")
    name = _value(table, "name", str, "")
    points = _indexes(table["points"], own, name)
    return Part(name, points, _value(table, "closed", bool, False), _value(table, "group", str, ""))


def _known_keys(table: dict[str, Any], keys: str) -> None:
    if unknown := table.keys() - keys.split():
        raise ValueError(f"unknown key {min(unknown)!r}; the keys are {keys.replace(' ', ', ')}")


def _value(table: dict[str, Any], key: str, kind: type, default: Any) -> Any:
    value = table.get(key, default)
    if type(value) is not kind:
        words = {int: "a whole number", str: "text", bool: "true or false", dict: "a table"}
        raise ValueError(f"{key} must be {words.get(kind, 'a list')}")
    return value


def _is_point(value: Any) -> bool:
    return (
        isinstance(value, list)
        and len(value) == 2
        and all(type(number) in (int, float) and abs(number) < 100 for number in value)
    )


def _indexes(value: Any, numbers: range, what: str) -> tuple[int, ...]:
    """Indexes from a number, a list of them, or text such as `1-9, 12`."""
    text = " ".join(map(str, value)) if isinstance(value, list) else str(value)
    indexes: list[int] = []
    for word in re.findall(r"[^\s,;]+", "-".join(map(str.strip, re.split("[-–]", text)))) or [""]:
        found = _RANGE.fullmatch(word)
        ends = [int(found[1]), int(found[2] or found[1])] if found else [-1]
        if not all(end in numbers for end in ends):
            raise ValueError(f"{what}: {word!r} is not a point from {numbers[0]} to {numbers[-1]}")
        first, last = (end - numbers.start for end in ends)
        step = 1 if first <= last else -1
        indexes += range(first, last + step, step)
        if len(indexes) > 2 * len(numbers):
            raise ValueError(f"{what}: lists the same points again and again")
    return tuple(indexes)
