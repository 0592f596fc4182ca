"""MOTChallenge's `frame,id,left,top,w,h,consider,class,visibility`, all from 1.

Results, and the truth of 2015, have a confidence and three world coordinates after the box.
"""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from facetruth.formats import columns, text
from facetruth.formats.labelset import LabelSet
from facetruth.formats.reading import Reading
from facetruth.formats.source import Source
from facetruth.formats.writing import Book, Files, joined
from facetruth.labels import Face, Floats
from facetruth.tasks import giving_way

_ORDER = ("frame", "track", "x", "y", "width", "height")
_WIDTHS = range(6, 11)
_MAX_ID = 2**53


def fits(source: Source) -> bool:
    return (
        source.width in _WIDTHS
        and all(row[0].is_integer() and row[1].is_integer() for row in source.sample[:3])
        and any(max(row[2:6]) > 2 for row in source.sample)
        and not columns.misplaced(source, _ORDER)
    )


def rows(source: Source, into: Reading) -> Iterator[tuple[int, list[float]]]:
    """Each line's number and its values, as the file has them."""
    columns.check_order(source, _ORDER)
    what = "frame, id, left, top, width, height and up to four more numbers"
    for number, line in into.each(source.body):
        yield number, source.numbers(number, line, _WIDTHS, what)


def read_rows(path: Path) -> Floats:
    """The file's own values as nine columns, with -1 for those it lacks, for scoring at speed."""
    import numpy as np

    source = Source(path)
    columns.check_order(source, _ORDER)
    try:
        if first := source.first_lines[source.titles :][:1]:
            lines = text.raw_lines(source.text)[first[0][0] - 1 :]
            table = np.loadtxt(giving_way(lines), delimiter=",", ndmin=2)
            if table.shape[1] in _WIDTHS:
                return np.pad(table, ((0, 0), (0, 3)), constant_values=-1)[:, :9]
    except ValueError:
        pass  # the slow way copes with it, or names the line
    padded = [(values + [-1.0] * 3)[:9] for _, values in rows(source, Reading(LabelSet()))]
    return np.array(padded, dtype=np.float64).reshape(-1, 9)


def read(source: Source, into: Reading) -> None:
    # A detector's file has -1 for every id.
    tracked = into.labels.tracked = not source.sample or any(r[1:2] != [-1] for r in source.sample)
    seen: dict[int, set[int]] = defaultdict(set)
    for number, values in rows(source, into):
        index = source.whole(values[0], "the frame number", number) - 1
        track = source.whole(values[1], "the id", number, _MAX_ID) if tracked else 0
        if tracked and track in seen[index]:
            raise source.error(f"id {track} stands twice on frame {index + 1}", number)
        seen[index].add(track)
        kind = values[7] if len(values) == 9 and not into.result else 1
        if not into.takes("face" if kind in (1, -1) else f"class {kind:g}"):
            continue
        flag = values[6] if len(values) > 6 else 1.0
        ignored = flag == 0 and not into.result
        score = source.score(flag, number) if into.result or flag not in (0, -1) else 1.0
        box = into.box(source, (values[2] - 1, values[3] - 1, values[4], values[5]), number, score)
        into.add(index, Face(track, box, None, None, None, None, ignored))


def write(book: Book) -> Files:
    for page in book.pages:
        written = (
            f"{page.number},{face.track},{joined(face.bounds.moved(1, 1), ',')},"
            f"{0 if face.ignored else 1},1,1\n"
            for face in page.faces
        )
        yield "", "".join(written)
