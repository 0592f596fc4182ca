"""The one list of formats, from which the commands, the dialogs and the manual are made."""

from collections.abc import Callable
from enum import Flag, auto
from functools import cache
from importlib import import_module
from typing import NamedTuple, Protocol, cast

from facetruth.errors import FacetruthError
from facetruth.formats.reading import Reading
from facetruth.formats.source import Source
from facetruth.formats.writing import Book, Files

_imported = cache(import_module)


class Holds(Flag):
    """What a format can store."""

    BOXES = auto()
    ELLIPSES = auto()
    LANDMARKS = auto()
    TRACKS = auto()
    IGNORED = auto()
    OCCLUDED = auto()
    POSE = auto()
    SCORES = auto()


_WORDS = {
    Holds.BOXES: "boxes",
    Holds.ELLIPSES: "ellipses",
    Holds.LANDMARKS: "landmarks",
    Holds.TRACKS: "tracks",
    Holds.IGNORED: "ignored faces",
    Holds.OCCLUDED: "occluded points",
    Holds.POSE: "pose tags",
    Holds.SCORES: "scores",
}


class Codec(Protocol):
    """What each format's module defines."""

    fits: Callable[[Source], bool]
    read: Callable[[Source, Reading], None]
    write: Callable[[Book], Files]


class Format(NamedTuple):
    name: str
    title: str
    ending: str
    holds: Holds
    origin: str
    """How the format counts pixels and frames."""
    folder: bool = False
    """Whether it is written as a folder of files."""
    by_frame: bool = False
    """Whether it knows frames by their numbers alone."""
    sizes: bool = False
    """Whether it records the images' sizes."""
    whole: bool = False
    """Whether it is written in whole pixels."""
    module: str = ""

    @property
    def contents(self) -> str:
        """What it holds, in words."""
        return ", ".join(words for held, words in _WORDS.items() if held in self.holds)

    @property
    def codec(self) -> Codec:
        return cast(Codec, _imported(f"{__package__}.{self.module or self.name}"))


_H = Holds
_SHAPES = _H.BOXES | _H.ELLIPSES | _H.LANDMARKS
_DETAILS = _H.TRACKS | _H.IGNORED | _H.OCCLUDED | _H.POSE
_CORNER = "from the image's corner"
# fmt: off
_TABLE = (
    Format("ground-truth", "Ground-truth text", ".txt", _H.BOXES, "pixels from 0, frames from 1",
           by_frame=True, whole=True, module="ground_truth"),
    Format("otb", "OTB", ".txt", _H.BOXES, "pixels from 1, a line per frame", by_frame=True),
    Format("mot", "MOTChallenge", ".txt", _H.BOXES | _H.TRACKS | _H.IGNORED,
           "pixels and frames from 1", by_frame=True),
    Format("fddb", "FDDB", ".txt", _H.BOXES | _H.ELLIPSES | _H.SCORES, _CORNER),
    Format("pts", "300-W points", ".pts", _H.LANDMARKS, "points name pixels from 1", folder=True),
    Format("cfp", "CFP points", ".txt", _H.LANDMARKS, "points name pixels from 1", folder=True),
    Format("coco", "COCO", ".json", _H.BOXES | _H.LANDMARKS | _DETAILS | _H.SCORES,
           f"boxes {_CORNER}, points name pixels from 0", sizes=True),
    Format("yolo", "YOLO", ".txt", _H.BOXES | _H.LANDMARKS | _H.OCCLUDED,
           "fractions of the image's size", folder=True, sizes=True),
    Format("voc", "Pascal VOC", ".xml", _H.BOXES | _H.IGNORED, "first and last pixel, from 1",
           folder=True, sizes=True, whole=True),
    Format("wider", "WIDER FACE", ".txt", _H.BOXES | _H.IGNORED, "pixels from 0", whole=True),
    Format("cvat", "CVAT XML", ".xml", _SHAPES | _DETAILS, f"{_CORNER}, frames from 0", sizes=True),
    Format("labelme", "labelme", ".json", _SHAPES | _DETAILS, _CORNER, folder=True, sizes=True),
    Format("imglab", "dlib imglab", ".xml", _H.BOXES | _H.LANDMARKS | _H.IGNORED, "pixels from 0",
           sizes=True, whole=True),
    Format("csv", "CSV", ".csv", _SHAPES | _DETAILS | _H.SCORES, f"{_CORNER}, frames from 1",
           module="spreadsheet"),
)
# fmt: on
FORMATS = {entry.name: entry for entry in _TABLE}
ONE_FACE_FILES = ("pts", "cfp")
"""The formats with a file for each face."""


def format_named(name: str) -> Format:
    if name.lower() not in FORMATS:
        raise FacetruthError(f"There is no format {name!r}. The formats: {', '.join(FORMATS)}")
    return FORMATS[name.lower()]
