"""What label files hold, in the program's own terms."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Protocol, TypeAlias

from facetruth.labels import Face

Key: TypeAlias = int | str
"""A frame's index, from 0, or an image's name as the file gives it."""
Size: TypeAlias = tuple[int, int]


class Pictures(Protocol):
    """What this package needs to know of a `Media`."""

    @property
    def path(self) -> Path: ...
    @property
    def root(self) -> Path: ...
    @property
    def names(self) -> Sequence[str] | None: ...
    @property
    def is_sequence(self) -> bool: ...
    def __len__(self) -> int: ...
    def size(self, index: int, /) -> Size: ...


@dataclass
class LabelSet:
    """Faces by frame or by image. A key with no faces is a frame that the file says has none."""

    faces: dict[Key, list[Face]] = field(default_factory=dict)
    sizes: dict[Key, Size] = field(default_factory=dict)
    """Width and height, where the file gives them."""
    format: str = ""
    path: Path = Path()
    tracked: bool = False
    """Whether a track number follows one face. If not, it counts each frame's faces from 1."""
    frame_count: int | None = None
    """The number of lines, in a format with a line per frame."""
    placed: bool = True
    """False when neither the file nor the caller said at which frame the labels start."""
    classes: Counter[str] = field(default_factory=Counter)
    """The file's class names with their numbers of objects, taken or not."""
    taken: list[str] = field(default_factory=list)
    """The classes that were taken as faces."""
    skipped: list[str] = field(default_factory=list)
    """What was left out or assumed, in sentences to show."""

    @property
    def by_name(self) -> bool:
        return isinstance(next(iter(self.faces), 0), str)

    @property
    def frames(self) -> dict[int, list[Face]]:
        """The faces that are keyed by frame index."""
        return {key: faces for key, faces in self.faces.items() if isinstance(key, int)}

    @property
    def images(self) -> dict[str, list[Face]]:
        """The faces that are keyed by image name."""
        return {key: faces for key, faces in self.faces.items() if isinstance(key, str)}

    @property
    def count(self) -> int:
        return sum(map(len, self.faces.values()))
