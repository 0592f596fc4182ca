"""Output folders that appear whole or not at all, and never over earlier work."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path

from facetruth.errors import InputError
from facetruth.files import PARTIAL
from facetruth.media import Media


def check_fresh(out: Path) -> None:
    if out.exists() and (not out.is_dir() or any(out.iterdir())):
        raise InputError(out, "this exists already; name a new or empty folder")


def check_outside(out: Path, media: Media) -> None:
    """Pictures written among the media would become part of it."""
    if media.path.is_dir() and out.resolve().is_relative_to(media.path.resolve()):
        raise InputError(out, "this is inside the folder being read; choose another")


def unused(parent: Path, name: str, ending: str = "") -> Path:
    """`name` in a folder, or else `name-2` and so on."""
    paths = (parent / f"{name}{f'-{n}' if n > 1 else ''}{ending}" for n in count(1))
    return next(path for path in paths if not path.exists())


@contextmanager
def fresh_folder(out: Path) -> Iterator[Path]:
    """Give a scratch folder beside `out`, whose contents become `out`'s on success."""
    check_fresh(out)
    target = out.resolve()
    scratch = target.with_name(f"{PARTIAL}{os.urandom(6).hex()}")
    try:
        scratch.mkdir(parents=True)
    except OSError as error:
        raise InputError(out, f"the folder cannot be made: {error.strerror}") from None
    try:
        yield scratch
        check_fresh(out)
        if target.exists():  # it may be someone's working folder, so it is not replaced
            for path in list(scratch.iterdir()):
                path.rename(target / path.name)
        else:
            scratch.rename(target)
    finally:
        shutil.rmtree(scratch, ignore_errors=True)
