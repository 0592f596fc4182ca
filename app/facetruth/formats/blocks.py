"""The layout that FDDB and WIDER FACE share: an image's name, a count, and that many lines."""

import re
from collections.abc import Iterator

from facetruth.formats import text
from facetruth.formats.reading import MAX_FACES, Reading
from facetruth.formats.source import Source

_COUNT = re.compile(r'"?(\d{1,12})(?:[.,]0*)?"?')
_MAX_TITLES = 20


def _width(line: str) -> int:
    """How many numbers a face's line has; 0 if it is not such a line."""
    cells = text.fields(line)
    return len(cells) if len(cells) >= 4 and sum(map(text.is_number, cells)) >= 3 else 0


def _start(source: Source) -> int | None:
    """Where the first name stands, below any titles."""
    head = [*source.head[:_MAX_TITLES], "", ""]
    for at, name in enumerate(head[:-2]):
        if _width(name) and not text.is_title(name):
            return None
        count = _COUNT.fullmatch(head[at + 1])
        if count and (_width(head[at + 2]) or not int(count[1])):
            return at
    return None


def first_width(source: Source) -> int | None:
    """How many numbers the first face has: 0 without faces, None in another layout."""
    start = _start(source)
    if start is None:
        return None
    return next(filter(None, (_width(line) for _, line in source.lines[start + 2 :])), 0)


def read(source: Source, into: Reading) -> Iterator[tuple[str, int, str]]:
    """The image, the line number and the line of each face."""
    lines, at = source.lines, _start(source) or 0
    while at < len(lines):
        if len(into.labels.faces) % 500 == 499:
            into.progress("Reading labels", at, len(lines))
        number, name = lines[at]
        match = _COUNT.fullmatch(lines[at + 1][1]) if at + 1 < len(lines) else None
        if at and (not match or " " in name) and _width(name) and not text.is_title(name):
            raise source.error("is one face more than the count above it says", number)
        if not match:
            raise source.error(f"expected the number of faces below {text.quote(name)}", number)
        count = source.whole(int(match[1]), "the number of faces", lines[at + 1][0], MAX_FACES)
        faces = lines[at + 2 : at + 2 + count]
        short = (n for n, (_, row) in enumerate(faces) if row.count(" ") < 3 and not _width(row))
        if (found := next(short, len(faces))) < count:
            cause = f"says {text.plural(count, 'face')}, but {found} complete lines follow"
            raise source.error(cause, lines[at + 1][0])
        key = into.image(source, name.strip('"'), number)
        for number, line in faces:
            yield key, number, line
        at += 2 + count
        following = lines[at][1] if at < len(lines) else ""
        if not count and not following.strip("0 \t,;") and _width(following):
            at += 1  # WIDER FACE puts a line of zeros below a count of 0


def text_of(name: str, rows: list[str]) -> str:
    return "\n".join([name, str(len(rows)), *rows, ""])
