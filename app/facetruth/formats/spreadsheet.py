"""CSV with headings: a row per face, in the program's own coordinates, with frames from 1."""

import csv
import io
import re
from collections.abc import Iterator, Sequence

from facetruth.formats import text
from facetruth.formats.columns import meaning
from facetruth.formats.labelset import Key
from facetruth.formats.reading import POSES, Reading
from facetruth.formats.source import Source
from facetruth.formats.writing import Book, Files, Page, score_text
from facetruth.labels import Face, Point

_BOX = ("x", "y", "width", "height")
_CORNERS = ("x", "y", "right", "bottom")
_ELLIPSE = ("cx", "cy", "ra", "rb", "angle")
_MOT_HEADING = re.compile(r"bb_left|consider|visibility|\bconf\b", re.I)
_YES, _NO = ("1", "1.0", "true", "yes", "y", "x"), ("", "0", "0.0", "false", "no", "n")
_NOTHING = ("", "na", "n/a", "nan", "null", "none", "-")
_SUMS = ("total", "totals", "sum", "mean", "average")
_MAX_TITLES = 20


def _heading(source: Source) -> tuple[int, str, list[str]] | None:
    """The line of the headings, the delimiter, and what each column means."""
    for number, line in source.lines[:_MAX_TITLES]:
        delimiter = max(",;\t|", key=line.count)
        padded = text.raw_lines(source.text[: _MAX_TITLES * text.MAX_LINE])[number - 1 : number]
        cells = next(csv.reader(padded, delimiter=delimiter, skipinitialspace=True), [])
        names = list(map(meaning, cells))
        shapes = (_BOX, _CORNERS, _ELLIPSE, ("p1x", "p1y"))
        if {"frame", "image"} & {*names} and any({*shape} <= {*names} for shape in shapes):
            return number, delimiter, names
        if not text.is_title(line):
            break
    return None


def fits(source: Source) -> bool:
    if not source.titles or not (heading := _heading(source)):
        return False
    headings = dict(source.lines[:_MAX_TITLES])[heading[0]]
    with_colons = source.body[:1] and re.match(r"\d+\s*:", source.body[0][1])
    return not with_colons and ("image" in heading[2] or not _MOT_HEADING.search(headings))


class _Row:
    def __init__(self, source: Source, line: int, cells: dict[str, str]) -> None:
        self.source, self.line, self.cells = source, line, cells

    def word(self, name: str) -> str:
        return self.cells.get(name, "").strip()

    def numbers(self, names: Sequence[str]) -> list[float]:
        """All of them, or none if all are blank."""
        try:
            return [float(self.cells[name]) for name in names]
        except (KeyError, ValueError):
            cells = [self.word(name) for name in names]
        if all(cell.lower() in _NOTHING for cell in cells):
            return []
        for name, cell in zip(names, cells, strict=True):
            if not text.is_number(cell):
                fault = f"is {text.quote(cell)}, not a number" if cell else "is missing"
                raise self.source.error(f"{name} {fault}", self.line)
        return list(map(text.to_number, cells))

    def number(self, name: str) -> float | None:
        return next(iter(self.numbers((name,))), None) if self.cells.get(name) else None


def _rows(source: Source) -> Iterator[_Row]:
    heading = _heading(source)
    if heading is None:
        raise source.error("needs headings: frame or image, and x, y, width, height")
    start, delimiter, names = heading
    for name in ("frame", "image", *_BOX, *_ELLIPSE):
        if names.count(name) > 1:
            raise source.error(f"has two columns for {name}", start)
    raw = text.raw_lines(source.text)
    lines = ("" if line.startswith("# ") else line for line in raw[start:])
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    try:
        for cells in reader:
            line = start + reader.line_num
            if any(cell.strip() for cell in cells[len(names) :]):
                raise source.error(f"has {len(cells)} values under {len(names)} headings", line)
            commas = delimiter == "\t" or (delimiter == "," and '"' in raw[line - 1])
            if commas and (cause := text.doubtful_comma(cells)):
                raise source.error(cause, line)
            summed = cells and cells[0].strip().casefold() in _SUMS
            if "".join(cells).strip() and raw[line - 1] != raw[start - 1] and not summed:
                yield _Row(source, line, dict(zip(names, cells, strict=False)))
    except csv.Error as error:
        raise source.error(f"is not valid CSV: {error}", start + reader.line_num) from None


def _face(row: _Row, into: Reading) -> Face:
    source, line = row.source, row.line
    given = row.number("score")
    score = 1.0 if given is None else source.score(given, line)
    box = ellipse = landmarks = None
    if "right" in row.cells:  # then width and height are the image's
        if values := row.numbers(_CORNERS):
            box = into.corners(source, values, line, score)
    elif "x" in row.cells and (values := row.numbers(_BOX)):
        box = into.box(source, values, line, score)
    if "ra" in row.cells and (values := row.numbers(_ELLIPSE)):
        ellipse = into.ellipse(source, values, line, score)
    points: list[Point | None] = []
    while f"p{(n := len(points) + 1)}x" in row.cells:
        values = row.numbers((f"p{n}x", f"p{n}y"))
        points.append((values[0], values[1]) if values else None)
    while points and points[-1] is None:
        points.pop()
    if points:
        hidden = [int(n) - 1 for n in re.findall("p([0-9]{1,5})", row.word("occluded"))]
        landmarks = into.landmarks(source, points, line, 0, hidden)
    ignored = row.word("ignored").lower()
    if ignored not in _YES + _NO:
        raise source.error(f"ignored is {text.quote(ignored)}; it must be 1 or 0", line)
    yaw = row.number("yaw")
    yaw = yaw if yaw is not None and abs(yaw) <= 360 else None
    pose = POSES.get(row.word("pose").lower())
    return Face(0, box, ellipse, landmarks, pose, yaw, ignored in _YES)


def read(source: Source, into: Reading) -> None:
    by_name = None
    for row in _rows(source):
        if row.line % 250 == 0:
            into.progress("Reading labels", row.line, len(source.lines))
        name = row.word("image").replace("\\", "/").removeprefix("./")
        if by_name is None:
            by_name = bool(name) or "frame" not in row.cells
        frame = None if by_name else row.number("frame")
        if not name if by_name else frame is None:
            raise source.error(f"names no {'image' if by_name else 'frame'}", row.line)
        key: Key = name if frame is None else source.whole(frame, "the frame number", row.line) - 1
        into.labels.faces.setdefault(key, [])
        if "right" in row.cells and row.word("width"):
            into.size(key, row.number("width") or 0, row.number("height") or 0)
        face = _face(row, into)
        if face.marks and into.takes(row.word("label") or "face"):
            track = re.fullmatch(r"([0-9]{1,15})([.,]0*)?", row.word("track"))
            into.add_on_track(key, face, int(track[1]) if track else None)


def _cells(face: Face) -> dict[str, str]:
    mark = face.marks[0]
    cells = {"track": str(face.track), "score": score_text(mark), "state": mark.state.value}
    if face.box:
        cells.update(zip(_BOX, map(text.decimal, face.box.shape), strict=True))
    if face.ellipse:
        cells.update(zip(_ELLIPSE, map(text.decimal, face.ellipse.shape), strict=True))
    if face.landmarks:
        cells["occluded"] = " ".join(f"p{n + 1}" for n in sorted(face.landmarks.shape.occluded))
        for n, (x, y) in enumerate(face.landmarks.shape.points, 1):
            cells[f"p{n}_x"], cells[f"p{n}_y"] = text.decimal(x), text.decimal(y)
    cells["ignored"], cells["pose"] = f"{face.ignored:d}", face.pose or ""
    cells["yaw"] = "" if face.yaw is None else text.decimal(face.yaw)
    return cells


def _place(page: Page, book: Book) -> str:
    """With `./` before a name that a spreadsheet would take for a formula."""
    if book.is_sequence:
        return str(page.number)
    return f"./{page.image}" if page.image[0] in "=+-@#\t " else page.image


def _table(rows: list[list[str]]) -> str:
    out = io.StringIO()
    csv.writer(out, lineterminator="\n").writerows(rows)
    return out.getvalue()


def write(book: Book) -> Files:
    count = max((len(f.landmarks.shape.points) for f in book.faces if f.landmarks), default=0)
    names = ["track", *_BOX, *(_ELLIPSE if any(face.ellipse for face in book.faces) else ())]
    names += ["ignored", "pose", "yaw", "score", "state", *(["occluded"] if count else [])]
    names += [f"p{n}_{axis}" for n in range(1, count + 1) for axis in "xy"]
    yield "", _table([["frame" if book.is_sequence else "image", *names]])
    for page in book.pages:
        place, rows = _place(page, book), map(_cells, page.faces) if page.faces else [{}]
        yield "", _table([[place, *[cells.get(name, "") for name in names]] for cells in rows])
