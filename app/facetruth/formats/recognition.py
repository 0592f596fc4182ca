"""Which files of a folder hold labels, and in which format."""

import os
from collections import defaultdict
from collections.abc import Collection
from pathlib import Path

from facetruth.errors import InputError
from facetruth.files import natural_key
from facetruth.formats import blocks
from facetruth.formats.source import Source
from facetruth.formats.table import FORMATS, Format
from facetruth.formats.text import quote

MAX_FILES = 2_000_000
_TRIED = 24
_ENDINGS = {entry.ending for entry in FORMATS.values()}
_UNKNOWN = f"is in no format that can be recognised; to see why, name one of {', '.join(FORMATS)}"
_NOT_LABELS = ("readme", "license", "licence", "classes.txt", "labels.txt", "failed.txt")


class AmbiguousFormat(InputError):
    """Several formats fit."""


def label_files(folder: Path) -> dict[str, list[str]]:
    """The relative paths of what may be label files, by ending.

    Where the folder is a data set with a known place for its truth, only that place counts.
    """
    found: dict[str, list[str]] = defaultdict(list)
    seen = 0
    for parent, folders, files in os.walk(folder):
        folders[:] = [f for f in folders if not f.startswith(".") and not f.endswith(".facetruth")]
        if (seen := seen + len(files) + 1) > MAX_FILES:
            raise InputError(folder, f"holds more than {MAX_FILES:,} files, which is the limit")
        prefix = Path(parent).relative_to(folder).as_posix()
        for file in files:
            lower = file.lower()
            ending = lower[lower.rfind(".") :]
            if ending in _ENDINGS and not lower.startswith((".", *_NOT_LABELS)):
                found[ending].append(file if prefix == "." else f"{prefix}/{file}")
    for sign in ("ellipseList", "Fiducials/", "groundtruth_rect", "gt/gt.txt"):
        if truth := [name for name in found.get(".txt", ()) if sign in name]:
            found = {".txt": truth}
            break
    return {ending: sorted(names, key=natural_key) for ending, names in found.items()}


def source_in(folder: Path, name: str) -> Source:
    return Source(folder / name, name[: name.rfind(".")].rpartition("Fiducials/")[2])


def fitting(source: Source, among: Collection[Format] = FORMATS.values()) -> list[Format]:
    ending = source.path.suffix.lower()
    if ending == ".pts":
        return [FORMATS["pts"]]
    if source.opening == b"<":
        family = [entry for entry in FORMATS.values() if entry.ending == ".xml"]
    elif source.opening == b"{" or (source.opening == b"[" and ending == ".json"):
        family = [entry for entry in FORMATS.values() if entry.ending == ".json"]
    elif blocks.first_width(source) is not None:
        family = [FORMATS["fddb"], FORMATS["wider"]]
    else:
        family = [entry for entry in FORMATS.values() if entry.ending not in (".xml", ".json")]
    return [entry for entry in family if entry in among and entry.codec.fits(source)]


def recognise_file(source: Source) -> Format:
    found = fitting(source)
    if not found and not source.opening:
        raise source.error("is empty")
    if not found and source.opening not in b"<{[" and (row := (source.body or source.lines)[:1]):
        raise source.error(f"{quote(row[0][1])} {_UNKNOWN}", row[0][0])
    return _only(source.path, found)


def recognise_folder(folder: Path, files: dict[str, list[str]]) -> Format:
    """Judge by a spread of the files."""
    found: dict[str, Format] = {}
    failure = None
    for names in files.values():
        for name in names[:: len(names) // _TRIED + 1]:
            try:
                found |= {entry.name: entry for entry in fitting(source_in(folder, name))}
            except InputError as error:
                failure = failure or error
    if failure and not found:
        raise failure
    if not files:
        raise InputError(folder, "holds no label files")
    return _only(folder, list(found.values()))


def _only(path: Path, found: list[Format]) -> Format:
    if len(found) == 1:
        return found[0]
    if not found:
        raise InputError(path, _UNKNOWN)
    names = (entry.name for entry in found)
    raise AmbiguousFormat(path, f"fits the formats {' and '.join(names)}; say which it is")
