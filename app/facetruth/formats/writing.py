"""What writers are given, and what they give back."""

import posixpath
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import chain
from math import floor
from typing import NamedTuple, TypeAlias

from facetruth.formats.labelset import Size
from facetruth.formats.names import frame_name
from facetruth.formats.text import decimal
from facetruth.labels import Box, Face, Mark, Shape, State
from facetruth.tasks import giving_way


class Page(NamedTuple):
    """One frame or image to write. `name` is None for a video's frame."""

    number: int
    """The frame's number, from 1."""
    name: str | None
    size: Size | None
    faces: Sequence[Face]

    @property
    def image(self) -> str:
        return self.name or frame_name(self.number - 1)


class Book(NamedTuple):
    """All that is to be written: the pages in order, and the frames that the media spans."""

    pages: Sequence[Page]
    is_sequence: bool
    numbers: range
    losses: Counter[str]
    """What could not be written, as a sentence without its end, and how often."""
    open_ended: bool = False
    """Whether the media may go on after the last of `numbers`."""
    image_folder: str = ""
    """The way from the output's folder to the images, for formats whose tools open them."""
    flat: bool = False
    """Whether the files lie in the output's folder itself, and not in the images' subfolders."""

    def way_to(self, page: Page, *, mirrored: bool = False) -> str:
        """The image's path from the output's folder or, if `mirrored`, from the page's own file."""
        folder, _, file = page.image.rpartition("/")
        if not self.image_folder:
            return file if mirrored else page.image
        below = mirrored and not self.flat and self.image_folder[0] == "."
        up = "../" * page.image.count("/") if below else ""
        return posixpath.normpath(posixpath.join(up, self.image_folder, folder, file))

    @property
    def faces(self) -> Iterable[Face]:
        return faces_on(self.pages)


def faces_on(pages: Iterable[Page]) -> Iterable[Face]:
    return chain.from_iterable(page.faces for page in giving_way(pages))


Files: TypeAlias = Iterable[tuple[str, str]]
"""The name and the text of each file. A format of one file gives the name "", and its text in
parts of about a frame, so that writing can be followed and cancelled."""


def score(mark: Mark[Shape]) -> float:
    """1 for what a person drew or accepted; else the confidence that came with the shape."""
    return 1.0 if mark.state is State.DRAWN or mark.state is State.ACCEPTED else mark.score


def score_text(mark: Mark[Shape]) -> str:
    """The score with all its digits, as rounding would make ties on a ROC curve."""
    return repr(float(score(mark))).removesuffix(".0")


def joined(values: Iterable[float], separator: str, digits: int = 9) -> str:
    return separator.join([decimal(value, digits) for value in values])


def whole(box: Box) -> tuple[int, int, int, int]:
    """A box in whole pixels, of which it keeps at least one."""
    x, y, width, height = box
    width, height = floor(width + 0.5), floor(height + 0.5)
    return floor(x + 0.5), floor(y + 0.5), width if width > 0 else 1, height if height > 0 else 1
