"""Put an export's files on the disk without losing what was there."""

import os
import shutil
from collections.abc import Sequence
from itertools import count
from pathlib import Path

from facetruth.errors import FacetruthError
from facetruth.files import encoded, inside, write_atomically
from facetruth.formats.names import image_and_face, stem
from facetruth.formats.text import plural, quote
from facetruth.formats.writing import Files
from facetruth.tasks import Progress, counted


class WouldReplace(FacetruthError):
    """An export needs leave to replace files."""


def targets(out: Path, files: Files) -> dict[Path, list[bytes]]:
    """Each file's text by its path. Names that differ only in case are one file on most disks."""
    found: dict[Path, list[bytes]] = {}
    taken: set[str] = set()
    for name, content in files:
        if name.casefold() in taken:
            raise FacetruthError(f"Two images would share the file {quote(name)}; rename one")
        taken.add(name.casefold())
        found[inside(out, name)] = [encoded(content)]
    return found


def stale_face_files(out: Path, ending: str, images: Sequence[str] | None) -> list[Path]:
    """Files of one face each that are there for these images or, with None, for a video's tracks.

    Left beside a new export, they would bring back faces that have since been deleted.
    """
    if images is None:
        pattern = f"[0-9]*/{'[0-9]' * 6}{ending}"
        return [path for path in out.glob(pattern) if path.parent.name.isdecimal()]
    stems = set(map(stem, images))
    found = []
    for parent in {name[: name.rfind("/") + 1] for name in stems}:
        folder = inside(out, parent) if parent else out
        for path in folder.glob(f"*{ending}") if folder.is_dir() else ():
            if parent + image_and_face(path.stem)[0] in stems:
                found.append(path)
    return found


def _backup_name(path: Path) -> Path:
    names = (path.with_name(f"{path.name}.bak{n if n > 1 else ''}") for n in count(1))
    return next(name for name in names if not os.path.lexists(name))


def _holds(path: Path, parts: list[bytes]) -> bool:
    with path.open("rb") as file:
        return all(file.read(len(part)) == part for part in parts) and not file.read(1)


def save(
    files: dict[Path, list[bytes]], stale: list[Path], replace: bool, progress: Progress
) -> int:
    """Write the files and set the stale ones aside. Gives the number of backups made."""
    stale = [path for path in stale if path not in files]
    existing = [path for path in files if os.path.lexists(path)]
    if odd := [path for path in existing if not path.is_file()]:
        raise FacetruthError(f"{odd[0]} is there already, and is not a file; give a file's name")
    if (touched := existing + stale) and not replace:
        others = f" and {plural(len(touched) - 1, 'other file')}" if len(touched) > 1 else ""
        raise WouldReplace(f"The export would replace {touched[0]}{others}")
    present, backups = set(existing), len(stale)
    for path, content in counted(files.items(), "Writing labels", len(files), progress):
        if path in present:
            if _holds(path, content):
                continue
            shutil.copy2(path, _backup_name(path))
            backups += 1
        write_atomically(path, content)
    for path in stale:
        path.rename(_backup_name(path))
    return backups
