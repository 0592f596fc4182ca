"""Labels that come with a folder of stills, found at once and read only when asked for."""

import os
from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

from facetruth.errors import InputError, explain
from facetruth.formats import blocks, cfp, fddb, pts
from facetruth.formats.labelset import LabelSet
from facetruth.formats.names import image_and_face, stem, tails
from facetruth.formats.reading import Reading
from facetruth.formats.source import Source
from facetruth.formats.text import quote
from facetruth.labels import Face, Kind
from facetruth.labels.schemes import CFP30, IBUG68

_FOLDERS_TRIED = 300
_LEVELS_UP = 6


class Companion(ABC):
    """`name` is always an image's path relative to the folder that was opened."""

    format: str
    kind: Kind
    path: Path
    """The folder that holds the label files."""
    _depth = 0
    """How far below the top of the data set that folder is."""

    @property
    def scheme(self) -> str:
        """The landmarks' scheme; empty for ellipses."""
        return ""

    @abstractmethod
    def has(self, name: str) -> bool:
        """Whether the labels speak of this image, if only to say that it has no face."""

    def faces(self, name: str) -> tuple[Face, ...]:
        """The image's faces. Raises `InputError` if its labels cannot be read."""
        into = Reading(LabelSet(path=self.path))
        try:
            self._read(name, into)
        except OSError as error:
            raise InputError(self.path, explain(error)) from None
        return tuple(face for faces in into.labels.faces.values() for face in faces)

    def as_given(self, faces: dict[str, list[Face]], out: Path) -> dict[Path, LabelSet]:
        """What to write where, so that an export has the names and the files of the originals."""
        return {out: LabelSet(dict(faces.items()))}

    def _is_home(self, out: Path) -> bool:
        """Whether `out` is the originals' folder, or the top of their data set."""
        return out.resolve() in (self.path.resolve(), *self.path.resolve().parents[: self._depth])

    @abstractmethod
    def _read(self, name: str, into: Reading) -> None: ...


class _EllipseLists(Companion):
    format, kind = "fddb", Kind.ELLIPSE

    def __init__(self, root: Path, lists: list[Path]) -> None:
        self.path, self._root, self._lists = lists[0].parent, root.as_posix(), lists
        self._depth = int(self.path.name == "FDDB-folds")
        self._fault: InputError | None = None
        self._homes: dict[str, Path] = {}
        self._twice: set[str] = set()

    @cached_property
    def _lines(self) -> dict[str, list[tuple[Source, int, str]]]:
        """Each image's lines, unparsed. One broken list does not hide the others."""
        found: dict[str, list[tuple[Source, int, str]]] = {}
        for source in map(Source, self._lists):
            into = Reading(LabelSet())
            try:
                for name, number, line in blocks.read(source, into):
                    found.setdefault(stem(name), []).append((source, number, line))
            except InputError as error:
                self._fault = error
            except OSError as error:
                self._fault = source.error(error.strerror or "cannot be read")
            for name in map(stem, into.labels.images):
                if self._homes.setdefault(name, source.path) != source.path:
                    self._fault = source.error(f"lists {quote(name)}, as another list does")
                    self._twice.add(name)
        return {name: found.get(name, []) for name in self._homes if name not in self._twice}

    def _key(self, name: str) -> str | None:
        return next(
            (key for key in tails(f"{self._root}/{stem(name)}") if key in self._lines), None
        )

    def has(self, name: str) -> bool:
        return self._key(name) is not None or self._fault is not None

    def _read(self, name: str, into: Reading) -> None:
        key = self._key(name)
        if key is None and self._fault:
            raise InputError(*self._fault.args)
        for source, number, line in self._lines[key] if key else ():
            into.add(name, fddb.face(source, into, number, line))

    def as_given(self, faces: dict[str, list[Face]], out: Path) -> dict[Path, LabelSet]:
        """In the lists' own order, which the official evaluator needs."""
        named = {self._key(n) or self._new_key(n): found for n, found in faces.items()}
        ordered = {key: named[key] for key in self._lines if key in named} | named
        lists = [path for path in self._lists if path.resolve() == out.resolve()]
        if not lists and not self._is_home(out):
            return {out: LabelSet(dict(ordered.items()))}
        if self._fault:
            raise InputError(*self._fault.args)
        parts: dict[Path, LabelSet] = {}
        for key, found in ordered.items():
            home = self._homes.get(key, self.path / "added-ellipseList.txt")
            if home in lists or not lists:
                parts.setdefault(home, LabelSet()).faces[key] = found
        return parts

    def _new_key(self, name: str) -> str:
        _, tree, below = f"{self._root}/{stem(name)}".rpartition("/originalPics/")
        return below if tree else stem(name)


class _PointFiles(Companion):
    """A file for each face, in the folder that `_folder` gives for an image's."""

    format, kind, ending = "pts", Kind.LANDMARKS, ".pts"

    def __init__(self, root: Path, names: Sequence[str]) -> None:
        self.path, self._root, self._names = root, root, names
        self._listed: dict[str, list[str]] = {}
        self._indexed: dict[str, dict[str, list[tuple[int, str]]]] = {}

    def _folder(self, parent: str) -> Path:
        return self._root / parent

    def listing(self, parent: str) -> list[str]:
        if parent not in self._listed:
            try:
                files = os.listdir(self._folder(parent))  # noqa: PTH208 - a tenth of the time
            except OSError:
                files = []
            self._listed[parent] = [
                f for f in files if f[-4:].lower() == self.ending and f[0] != "."
            ]
        return self._listed[parent]

    def _files(self, name: str) -> list[tuple[int, str]]:
        parent, _, image = name.rpartition("/")
        if parent not in self._indexed:
            index: dict[str, list[tuple[int, str]]] = {}
            for file in self.listing(parent):
                owner, nth = image_and_face(file[:-4])
                index.setdefault(owner, []).append((nth, file))
            self._indexed[parent] = index
        return sorted(
            self._indexed[parent].get(stem(image)) or self._indexed[parent].get(image, [])
        )

    def has(self, name: str) -> bool:
        return bool(self._files(name))

    def _read(self, name: str, into: Reading) -> None:
        folder = self._folder(name.rpartition("/")[0])
        for _, file in self._files(name):
            (pts if self.format == "pts" else cfp).read(Source(folder / file), into)

    @cached_property
    def _scheme(self) -> str:
        for name in filter(self.has, self._names):
            try:
                return next(f.landmarks.shape.scheme for f in self.faces(name) if f.landmarks)
            except (InputError, StopIteration):
                continue
        return IBUG68

    @property
    def scheme(self) -> str:
        return self._scheme


class _Fiducials(_PointFiles):
    """CFP keeps `Fiducials/001/frontal/01.txt` for `Images/001/frontal/01.jpg`."""

    format, ending, _depth = "cfp", ".txt", 2

    def __init__(self, root: Path, names: Sequence[str], images: Path) -> None:
        super().__init__(root, names)
        self.path, self._images = images.with_name("Fiducials"), images

    def _folder(self, parent: str) -> Path:
        folder = self._root / parent
        within = folder.is_relative_to(self._images)
        return self.path / folder.relative_to(self._images) if within else self.path

    @property
    def scheme(self) -> str:
        return CFP30

    def as_given(self, faces: dict[str, list[Face]], out: Path) -> dict[Path, LabelSet]:
        images = f"{self._images.as_posix()}/"
        labels = LabelSet()
        for name, found in faces.items():
            _, within, below = f"{self._root.as_posix()}/{name}".partition(images)
            labels.faces[below if within else name] = found
        return {self.path if self._is_home(out) else out: labels}


def find_companion(root: Path, names: Sequence[str]) -> Companion | None:
    """The labels of an FDDB folder, of CFP's, or in `.pts` files beside the images."""
    if not names:
        return None
    root = root.absolute() if ".." not in root.parts else root.resolve()
    for images in (root / names[len(names) // 2]).parents[:_LEVELS_UP]:
        if images.name == "Images" and images.with_name("Fiducials").is_dir():
            return _Fiducials(root, names, images)
    for top in (root, *root.parents[:_LEVELS_UP]):
        # From above, the lists count only for FDDB's own tree of pictures.
        below = root.relative_to(top).parts
        if below and below[0] != "originalPics" and below[0] not in ("2002", "2003"):
            continue
        if lists := _ellipse_lists(top / "FDDB-folds") or _ellipse_lists(top):
            return _EllipseLists(root, lists)
    points = _PointFiles(root, names)
    parents = list({name.rpartition("/")[0]: None for name in names})
    return (
        points if any(map(points.listing, parents[:: len(parents) // _FOLDERS_TRIED + 1])) else None
    )


def _ellipse_lists(folder: Path) -> list[Path]:
    try:
        files = os.listdir(folder)  # noqa: PTH208 - a tenth of the time
    except OSError:
        return []
    return [
        folder / f for f in sorted(f for f in files if f.endswith("ellipseList.txt")) if f[0] != "."
    ]
