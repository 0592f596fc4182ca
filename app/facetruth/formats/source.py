"""One label file, read once however many formats look at it."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Container, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from facetruth.errors import InputError
from facetruth.formats import text
from facetruth.formats.names import stem
from facetruth.tasks import let_go

if TYPE_CHECKING:
    from xml.etree.ElementTree import Element

MAX_FRAME = 10_000_000
MAX_COORDINATE = 1e7
_SAMPLE, _START = 40, 1 << 16


class Source:
    """`name` is the file's path below the folder being read, without its ending."""

    def __init__(self, path: Path, name: str | None = None) -> None:
        self.path, self._alone = path, name is None
        self.name = path.stem if name is None else name

    @cached_property
    def opening(self) -> bytes:
        """The first character that is not blank, which tells XML and JSON from tables."""
        text.check_file(self.path)
        with self.path.open("rb") as file:
            return file.read(4096).lstrip(b"\xef\xbb\xbf\xff\xfe\0 \t\r\n")[:1]

    @cached_property
    def text(self) -> str:
        return text.read_text(self.path)

    @cached_property
    def json(self) -> Any:
        from facetruth.formats.documents import parse_json

        return parse_json(self.path, self.text)

    @cached_property
    def xml(self) -> Element:
        from facetruth.formats.documents import parse_xml

        return parse_xml(self.path)

    def let_go(self) -> None:
        """Free what was parsed, by degrees."""
        lines, document, tree = (vars(self).pop(name, None) for name in ("lines", "json", "xml"))
        held = [lines, document, *(document.values() if isinstance(document, dict) else ())]
        let_go(*(part for part in held if isinstance(part, list)))
        if tree is not None:
            let_go(*tree, tree)

    def root(self, tag: str) -> Element:
        if self.xml.tag != tag:
            raise self.error(f"starts with <{self.xml.tag[:40]}>, where this format has <{tag}>")
        return self.xml

    def image_name(self, stated: str) -> str:
        """The image of a file that labels one.

        In a folder the file's own name decides: renaming a pair leaves the name inside it stale.
        """
        stated = stated.replace("\\", "/").rpartition("/")[2]
        return stated if self._alone and stated else self.name + stated[len(stem(stated)) :]

    @cached_property
    def lines(self) -> list[tuple[int, str]]:
        return text.split_lines(self.path, self.text)

    @cached_property
    def first_lines(self) -> list[tuple[int, str]]:
        """Enough of `lines` to recognise a table by, without splitting all of a large file."""
        if end := self.text.find("\n", _START) + 1:
            found = text.split_lines(self.path, self.text[:end])
            if text.count_titles(found) + _SAMPLE <= len(found):
                return found
        return self.lines

    @cached_property
    def titles(self) -> int:
        return text.count_titles(self.first_lines)

    @property
    def body(self) -> list[tuple[int, str]]:
        """The lines below any titles."""
        return self.lines[self.titles :]

    @property
    def head(self) -> list[str]:
        """The first lines, to recognise a table by."""
        return [line for _, line in self.first_lines[:_SAMPLE]]

    @cached_property
    def sample(self) -> list[list[float]]:
        """The first rows of the usual width, if the file is mostly such rows of numbers."""
        found = [text.fields(line) for _, line in self.first_lines[self.titles :][:_SAMPLE]]
        numeric = [row for row in found if all(map(text.is_number, row))]
        if not numeric:
            return []
        width, count = Counter(map(len, numeric)).most_common(1)[0]
        if 2 * count <= len(numeric):
            return []
        return [list(map(text.to_number, row)) for row in numeric if len(row) == width]

    @property
    def width(self) -> int:
        return len(self.sample[0]) if self.sample else 0

    def error(self, cause: str, line: int | None = None) -> InputError:
        return InputError(self.path, cause, line)

    def numbers(self, number: int, line: str, counts: Container[int], what: str) -> list[float]:
        return text.numbers(self.path, number, line, counts, what)

    def whole(self, value: float, what: str, line: int | None, most: int = MAX_FRAME) -> int:
        """A count, frame number or the like."""
        if not (0 <= value <= most and value == int(value)):
            cause = f"{what} must be a whole number from 0 to {most:,}, but is {value:g}"
            raise self.error(cause, line)
        return int(value)

    def score(self, value: float, line: int | None) -> float:
        if not math.isfinite(value):
            raise self.error(f"the score is {value:g}; it must be a finite number", line)
        return value


def usable(values: Sequence[float]) -> bool:
    """Whether all are finite and of a size that a picture can have."""
    total = sum(map(abs, values))
    return total < MAX_COORDINATE or (total == total and max(map(abs, values)) < MAX_COORDINATE)
