"""Features kept on disk, a file per image, so that a stopped or repeated run loses nothing."""

import hashlib
import io
import os
import re
from collections.abc import Callable, Sequence
from contextlib import closing, suppress
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits

from facetruth.datasets.verification.features import Aligned, Singles, align
from facetruth.errors import InputError
from facetruth.files import write_atomically
from facetruth.labels import Floats, Pose
from facetruth.media import read_image
from facetruth.tasks import Progress, counted, in_parallel

VERSION = 1
"""Raise this when a change to the code changes any feature."""
MOST_BYTES = 4 * 10**9
"""Room for every baseline on CFP."""
VOCABULARY = "vocabulary.npy"
_FEATURES = re.compile(r"(hog|lbp|(fisher|onnx)-[0-9a-f]+)/[0-9a-f]{24}\.npy")


class Photo(NamedTuple):
    """An image with its 30 points; without them it is taken as it is."""

    path: Path
    pose: Pose
    points: "Floats | None"

    def face(self) -> Aligned:
        image = read_image(self.path)
        if self.points is None:
            return Aligned(image, np.empty((0, 2)))
        try:
            return align(image, self.points, self.pose)
        except ValueError as error:
            raise InputError(self.path, str(error)) from None

    def key(self) -> str:
        """Changes with the picture and its labels, and not with the file's name or date."""
        points = b"" if self.points is None else self.points.tobytes()
        return digest(self.path.read_bytes(), self.pose.encode(), points)


def digest(*parts: bytes) -> str:
    return hashlib.sha256(b"|".join([b"%d" % VERSION, *parts])).hexdigest()[:24]


def cached(path: Path, compute: Callable[[], NDArray[np.floating]]) -> NDArray[np.floating]:
    with suppress(FileNotFoundError, ValueError, EOFError):  # absent, or cut short by a power cut
        found: NDArray[np.floating] = np.load(path)
        with suppress(OSError):
            os.utime(path)  # for `prune`
        return found
    values, content = compute(), io.BytesIO()
    np.save(content, values)
    write_atomically(path, content.getvalue())
    return values


def prune(cache: Path) -> None:
    """Delete the features that were used longest ago, down to `MOST_BYTES`, and no other file.

    A vocabulary goes with the last of its vectors, which would not fit one made anew.
    """
    files = []
    for path in cache.glob("*/*.npy"):
        if _FEATURES.fullmatch(path.relative_to(cache).as_posix()):
            with suppress(OSError):  # another run may be pruning too
                status = path.stat()
                files.append((status.st_mtime_ns, status.st_size, path))
    excess, thinned = sum(size for _, size, _ in files) - MOST_BYTES, set()
    for _, size, path in sorted(files):
        if excess <= 0:
            break
        with suppress(OSError):
            path.unlink()
            excess -= size
            thinned.add(path.parent)
    for folder in thinned:
        with suppress(OSError):
            if {path.name for path in folder.iterdir()} <= {VOCABULARY}:
                (folder / VOCABULARY).unlink(missing_ok=True)
                folder.rmdir()


def describe(
    photos: Sequence[Photo],
    extract: Callable[[Aligned], Singles],
    folder: Path,
    progress: Progress,
    most_threads: int = 8,
) -> NDArray[np.float16]:
    """A row of features per photo. Half precision halves the memory and the cache."""

    def row(photo: Photo) -> NDArray[np.floating]:
        return cached(folder / f"{photo.key()}.npy", lambda: extract(photo.face()).astype("f2"))

    rows = np.empty((len(photos), len(row(photos[0]))), np.float16)
    with threadpool_limits(1, "blas"), closing(in_parallel(row, photos, most_threads)) as found:
        for index, values in enumerate(counted(found, "Describing faces", len(photos), progress)):
            rows[index] = values
    return rows
