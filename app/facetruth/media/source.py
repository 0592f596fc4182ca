"""What every source of frames offers."""

from __future__ import annotations

import operator
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Self

from facetruth.labels import Image

CACHE_BYTES = 88 << 20
MAX_PIXELS = 150_000_000


class Media(ABC):
    """A video, a frame folder or a set of stills, indexed from 0."""

    path: Path
    """What was opened."""
    root: Path
    """The folder that `names` are relative to."""
    names: Sequence[str] | None = None
    """The images' relative paths, with forward slashes; None for a video."""
    is_sequence = True
    fps = 25.0
    pixel_aspect = 1.0
    """How much wider than high a pixel is meant to look. Labels are in stored pixels."""
    notice = ""
    """What the person should know about this source, such as that it is cut short."""

    @abstractmethod
    def __len__(self) -> int: ...

    @abstractmethod
    def _read(self, index: int) -> Image: ...

    @abstractmethod
    def size(self, index: int = 0) -> tuple[int, int]:
        """Upright width and height, without decoding."""

    @property
    @abstractmethod
    def fingerprint(self) -> str:
        """Changes when frame numbers would come to mean other pictures."""

    def __getitem__(self, index: int) -> Image:
        """An upright, read-only RGB picture. Raises `InputError` if it cannot be read."""
        image = self._read(range(len(self))[operator.index(index)])
        image.flags.writeable = False
        return image

    def __iter__(self) -> Iterator[Image]:
        return (self[index] for index in range(len(self)))

    def title(self, index: int) -> str:
        """How people name a frame: its number from 1, or a still's path."""
        return str(index + 1) if self.is_sequence or not self.names else self.names[index]

    def time(self, index: int) -> float:
        """Seconds from the first frame."""
        return index / self.fps

    def clone(self, cache_bytes: int = CACHE_BYTES, blur: int = 1) -> Media:
        """The same frames with a reading position of their own, for another thread.

        A large video may lose detail finer than `blur` pixels, so that more of its frames are kept
        and reading backwards is quicker.
        """
        return self

    def close(self) -> None:  # noqa: B027 - only a video holds anything open
        pass

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()
