"""Pairing a folder of clips, or of their truth, with a folder of results."""

import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from facetruth import formats
from facetruth.errors import InputError
from facetruth.files import natural_key
from facetruth.media import find_clips
from facetruth.media.folders import MAX_FILES, PROJECT_SUFFIX
from facetruth.workflows.scores.truth import LABEL_ENDINGS, TRUTH_TAILS, is_project, truth_of_clip

_OTHER_FILES = ("readme", "license", "licence", "failed.txt", "seqmap")
_FOLDER_TRUTH = re.compile(r"/(groundtruth(_rect)?|ground_truth|gt/gt)$")
_FILLER = re.compile(r"[ ._-]*(results?|output)$|^data$", re.I)
_WORDS = re.compile(r"([ ._-]+)")


class Clip(NamedTuple):
    name: str
    truth: Path | None
    media: Path | None = None


def _files(folder: Path) -> list[Path]:
    found: list[Path] = []
    for parent, folders, files in os.walk(folder):
        folders[:] = [f for f in folders if not (f.startswith(".") or f.endswith(PROJECT_SUFFIX))]
        named = (name for name in files if not name.lower().startswith((".", *_OTHER_FILES)))
        found += [Path(parent, name) for name in named if name.lower().endswith(LABEL_ENDINGS)]
        if len(found) > MAX_FILES:
            raise InputError(folder, f"holds more than {MAX_FILES:,} files, which is the limit")
    return sorted(found, key=lambda path: natural_key(str(path)))


def _is_one_label_set(folder: Path, format: str | None) -> bool:
    """Whether a folder has a file per image or per fold, and not a file per clip or tracker."""
    try:
        entry = formats.FORMATS[format or formats.recognise(folder)]
    except InputError:
        return False
    return entry.folder or entry.name == "fddb"


def clips_in(folder: Path, format: str | None = None) -> list[Clip]:
    """The clips of a folder, each with its truth; none if the path is the truth of one clip."""
    if not folder.is_dir() or is_project(folder):
        return []
    if media := find_clips(folder):
        paths = [path.relative_to(folder) for path in media]
        names = [(p if (folder / p).is_dir() else p.with_suffix("")).as_posix() for p in paths]
        names = names if len(set(names)) == len(names) else [path.as_posix() for path in paths]
        return [
            Clip(name, truth_of_clip(path), path) for name, path in zip(names, media, strict=True)
        ]
    if _is_one_label_set(folder, format):
        return []
    files = {path.relative_to(folder).with_suffix("").as_posix(): path for path in _files(folder)}
    if any(map(_FOLDER_TRUTH.search, files)):
        return [
            Clip(_FOLDER_TRUTH.sub("", n), p) for n, p in files.items() if _FOLDER_TRUTH.search(n)
        ]
    tails = [tail for tail in TRUTH_TAILS if all(name.endswith(tail) for name in files)]
    return [Clip(name.removesuffix(tails[0]), path) for name, path in files.items()]


def result_files(paths: Sequence[Path], format: str | None) -> list[Path]:
    """The results for one clip: a folder holds several, unless it is one result's files."""
    found = []
    for path in paths:
        files = _files(path) if path.is_dir() and not _is_one_label_set(path, format) else [path]
        if not files:
            raise InputError(path, "holds no result files")
        found += files
    return found


def pair_results(
    clips: Sequence[Clip], folders: Sequence[Path]
) -> tuple[dict[str, dict[str, Path]], list[Path]]:
    """Each tracker's file for each clip, and the files that name no clip.

    A file's path names both: `kcf/david.txt`, `david/kcf.txt`, `david_kcf.txt`, or `david.txt`
    in a folder named after the tracker.
    """
    known = {clip.name.casefold(): clip.name for clip in clips}
    for clip in clips:
        short = clip.name.rpartition("/")[2].casefold()
        if sum(other.name.casefold().rpartition("/")[2] == short for other in clips) == 1:
            known.setdefault(short, clip.name)
    found: dict[str, dict[str, Path]] = {}
    strangers, truths = [], {clip.truth for clip in clips}
    for folder in folders:
        root = folder if folder.is_dir() else folder.parent
        if not folder.exists():
            raise InputError(folder, "there is no such file or folder")
        files = _files(folder) if folder.is_dir() else [folder]
        for path in [path for path in files if path not in truths] or files:
            named = _clip_and_rest(path.relative_to(root).with_suffix("").parts, known)
            if named is None:
                strangers.append(path)
                continue
            rest = [_FILLER.sub("", part) for part in named[1]]
            own = root.absolute().parent if root.absolute().name == "data" else root.absolute()
            tracker = "/".join(filter(None, rest)) or own.name
            if (other := found.setdefault(tracker, {}).setdefault(named[0], path)) != path:
                raise InputError(
                    path, f"is a second result of {tracker} for {named[0]}: see {other}"
                )
    return found, strangers


def _clip_and_rest(parts: Sequence[str], known: dict[str, str]) -> tuple[str, list[str]] | None:
    for length in range(len(parts), 0, -1):
        for start in range(len(parts) - length, -1, -1):
            if clip := known.get("/".join(parts[start : start + length]).casefold()):
                return clip, [*parts[:start], *parts[start + length :]]
    pieces = _WORDS.split(parts[-1])  # words, with the separators between them
    for count in range(len(pieces) - 2, 0, -2):
        for name, rest in (
            (pieces[:count], pieces[count + 1 :]),
            (pieces[-count:], pieces[: -count - 1]),
        ):
            if clip := known.get("".join(name).casefold()):
                return clip, [*parts[:-1], "".join(rest)]
    return None
