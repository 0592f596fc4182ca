"""The one list of formats, from which the commands, the dialogs and the manual are made."""

from collections.abc import Callable
from enum import Flag, auto
from importlib import import_module
from typing import NamedTuple, Protocol, cast

from facetruth.errors import FacetruthError
from facetruth.formats.reading import Reading
from facetruth.formats.source import Source
from facetruth.formats.writing import Book, Files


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
    module: str = ""

    @property
    def codec(self) -> Codec:
        return cast(Codec, import_module(f"{__package__}.{self.module or self.name}"))


_H = Holds
_TABLE = (
    Format(
        "ground-truth",
        "Ground-truth text",
        ".txt",
        _H.BOXES,
        "whole pixels from 0, frames from 1",
        by_frame=True,
        module="ground_truth",
    ),
    Format("otb", "OTB", ".txt", _H.BOXES, "pixels from 1, a line per frame", by_frame=True),
    Format(
        "mot",
        "MOTChallenge",
        ".txt",
        _H.BOXES | _H.TRACKS | _H.IGNORED,
        "pixels and frames from 1",
        by_frame=True,
    ),
    Format("fddb", "FDDB", ".txt", _H.BOXES | _H.ELLIPSES | _H.SCORES, "pixels from 0"),
    Format("pts", "300-W points", ".pts", _H.LANDMARKS, "first pixel at (1, 1)", folder=True),
    Format("cfp", "CFP points", ".txt", _H.LANDMARKS, "first pixel at (1, 1)", folder=True),
)
FORMATS = {entry.name: entry for entry in _TABLE}


def format_named(name: str) -> Format:
    if name.lower() not in FORMATS:
        raise FacetruthError(f"There is no format {name!r}. The formats: {', '.join(FORMATS)}")
    return FORMATS[name.lower()]
