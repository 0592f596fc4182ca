"""Sketch a folder's images on all cores, keeping the sketches for the next round."""

import os
import sqlite3
from collections.abc import Sequence
from contextlib import closing, suppress
from pathlib import Path

from facetruth.datasets.sketches import SIDE, VERSION, Sketch, sketch
from facetruth.errors import FacetruthError, explain
from facetruth.media import read_image
from facetruth.tasks import Progress, counted, in_parallel, silent

MOST_THREADS = 8


def sketch_images(
    root: Path, names: Sequence[str], cache: Path | None = None, progress: Progress = silent
) -> tuple[dict[str, Sketch], list[str]]:
    """The sketches by name, and a message for each image that could not be read."""
    stored = _load(cache) if cache else {}
    fresh: dict[bytes, Sketch] = {}

    def one(name: str) -> Sketch | str:
        try:
            status = (root / name).stat()
            key = os.fsencode(f"{VERSION}:{status.st_size}:{status.st_mtime_ns}:{name}")
            if key in stored:
                return stored[key]
            fresh[key] = sketch(read_image(root / name, at_least=SIDE))
            return fresh[key]
        except (FacetruthError, OSError) as error:
            return explain(error)

    # Once a large block has been freed, glibc keeps freed memory instead of handing SIFT's
    # pyramid back to the system after every image, which took a fifth of the time.
    bytes(24 << 20)
    try:
        with closing(in_parallel(one, names, MOST_THREADS)) as found:
            results = list(counted(found, "Reading images", len(names), progress))
    finally:
        if cache and fresh:  # also when cancelled, so that the next search resumes
            _save(cache, fresh)
    sketches = {
        n: found for n, found in zip(names, results, strict=True) if isinstance(found, Sketch)
    }
    return sketches, [found for found in results if isinstance(found, str)]


def _load(cache: Path) -> dict[bytes, Sketch]:
    if not cache.exists():
        return {}
    try:
        with closing(sqlite3.connect(cache)) as store:
            return {key: Sketch.unpack(data) for key, data in store.execute("SELECT * FROM sketch")}
    except (sqlite3.Error, ValueError):
        with suppress(OSError):
            cache.unlink()
        return {}


def _save(cache: Path, sketches: dict[bytes, Sketch]) -> None:
    """A cache that cannot be written only costs time."""
    with suppress(sqlite3.Error), closing(sqlite3.connect(cache)) as store, store:
        store.execute("CREATE TABLE IF NOT EXISTS sketch (key BLOB PRIMARY KEY, data BLOB)")
        rows = ((key, found.pack()) for key, found in sketches.items())
        store.executemany("REPLACE INTO sketch VALUES (?, ?)", rows)
