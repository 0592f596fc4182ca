"""Labels, and media that is only names and sizes, for the tests of formats."""

from dataclasses import dataclass
from pathlib import Path

import PIL.Image

from facetruth import Box, Ellipse, Face, Landmarks, Mark, Pose
from facetruth.formats import LabelSet, read_labels

SIZE = (640, 480)


@dataclass
class FakeMedia:
    names: list[str] | None = None
    count: int = 20
    is_sequence: bool = True
    path: Path = Path("/media/photos")

    @property
    def root(self):
        return self.path

    def __len__(self):
        return len(self.names) if self.names else self.count

    def size(self, index):
        return SIZE


def stills(*names):
    return FakeMedia(list(names), is_sequence=False)


def photos(folder, *names, size=SIZE):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        PIL.Image.new("RGB", size, "grey").save(folder / name)
    return folder


def points(count=68, x=100.5, y=50.5, **details):
    scheme = {68: "ibug68", 30: "cfp30"}.get(count, f"points{count}")
    return Landmarks(scheme, tuple((x + n, y + n * 7 % 60) for n in range(count)), **details)


def boxed(track, *box, **details):
    return Face(track, Mark(Box(*box)), **details)


def full_face(track=1, count=68, x=100):
    return Face(
        track,
        Mark(Box(x, 50, 70, 80)),
        Mark(Ellipse(x + 35, 90, 50, 35, 1.25)),
        Mark(points(count, x + 0.5, occluded=frozenset({3}))),
        Pose.PROFILE,
    )


def label_set(faces):
    return LabelSet(faces, tracked=True)


def saved(folder, name, content):
    path = folder / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def read_text(folder, name, content, *args, **options):
    return read_labels(saved(folder, name, content), *args, **options)


def boxes(labels):
    return {key: [tuple(face.bounds) for face in faces] for key, faces in labels.faces.items()}
