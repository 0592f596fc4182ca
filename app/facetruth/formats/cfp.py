"""CFP's points: a file per face with thirty `x,y` lines, the top-left pixel being (1, 1)."""

from facetruth.formats import pts
from facetruth.formats.names import face_file
from facetruth.formats.reading import POSES, Reading
from facetruth.formats.source import Source
from facetruth.formats.writing import Book, Files, joined
from facetruth.labels import Face

POINTS = 30


def fits(source: Source) -> bool:
    return source.width == 2 and abs(len(source.body) - POINTS) <= 2 and not pts.fits(source)


def read(source: Source, into: Reading) -> None:
    found = pts.points(source, into, source.body)
    if len(found) != POINTS and (source.lines or not into.result):
        raise source.error(f"has {len(found)} points, where CFP has {POINTS}")
    pts.add(source, into, found, Face(0, pose=POSES.get(source.path.parent.name.lower())))


def write(book: Book) -> Files:
    for page in book.pages:
        marks = [(face.track, face.landmarks) for face in page.faces if face.landmarks]
        for nth, (track, mark) in enumerate(marks, 1):
            points = mark.shape.moved(pts.SHIFT, pts.SHIFT).points
            name = face_file(page.name, page.number - 1, track, nth)
            yield f"{name}.txt", "".join(f"{joined(point, ',')}\n" for point in points)
