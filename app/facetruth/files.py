"""File plumbing that several layers share."""

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TypeAlias

from facetruth.errors import FacetruthError
from facetruth.tasks import giving_way

AnyPath: TypeAlias = str | os.PathLike[str]

PARTIAL = ".partial-"
_DIGITS = re.compile(r"[0-9]+")


def resource(name: str) -> Path:
    """A file of `resources/`, which is inside the package once installed."""
    package = Path(__file__).parent
    installed = package / "resources"
    return (installed if installed.is_dir() else package.parents[1] / "resources") / name


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Give a scratch path, with the same ending, that takes the place of `path` on success."""
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f"{PARTIAL}{os.urandom(6).hex()}{path.suffix}")
    try:
        yield scratch
        scratch.replace(path)
    except OSError as error:
        if error.filename in (None, str(scratch)):
            error.filename = str(path)
        raise
    finally:
        scratch.unlink(missing_ok=True)


def encoded(text: str) -> bytes:
    """As UTF-8, but for the bytes of a file name that are no character."""
    return text.encode("utf-8", "surrogateescape")


def write_atomically(
    path: Path, content: str | bytes | Iterable[bytes], *, sync: bool = False
) -> None:
    """Write a file whole or not at all. With `sync`, that holds through a power cut too."""
    data = encoded(content) if isinstance(content, str) else content
    with replacing(path) as scratch, scratch.open("wb") as file:
        file.writelines([data] if isinstance(data, bytes) else giving_way(data))
        if sync:
            file.flush()
            os.fsync(file.fileno())


def inside(folder: Path, name: str) -> Path:
    """Join a name that came from a file to a folder, refusing one that would leave it."""
    parts = name.replace("\\", "/").split("/")
    if not parts[0] or ".." in parts or "\0" in name or Path(name).anchor:
        raise FacetruthError(f"The name {name!r} points outside {folder}")
    return folder / name


def printable(text: str) -> str:
    """For showing: a file name may hold bytes that are no character."""
    return text.encode("utf-8", "replace").decode()


def natural_key(name: str) -> str:
    """Sorts `2.jpg` before `10.jpg`, ignoring case."""
    return f"{_DIGITS.sub(lambda digits: digits[0].zfill(24), name.casefold())}\0{name}"
