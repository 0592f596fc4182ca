"""What a folder holds: stills, the frames of one sequence, or clips."""

import os
from dataclasses import dataclass, field
from pathlib import Path

from facetruth.errors import InputError
from facetruth.files import AnyPath, natural_key

IMAGE_SUFFIXES = (
    *(".jpg", ".jpeg", ".jfif", ".png", ".bmp", ".tif", ".tiff", ".webp"),
    *(".pgm", ".ppm", ".pbm", ".pnm", ".gif", ".jp2", ".avif"),
)
VIDEO_SUFFIXES = (
    *(".mp4", ".m4v", ".mov", ".avi", ".mkv", ".webm", ".mpg", ".mpeg", ".ts", ".mts", ".m2ts"),
    *(".wmv", ".flv", ".ogv", ".3gp", ".mxf", ".h264", ".h265", ".hevc", ".y4m"),
)
PROJECT_SUFFIX = ".facetruth"
MAX_FILES = 5_000_000
MAX_DEPTH = 64


@dataclass
class Contents:
    """Paths relative to the folder, in natural order."""

    images: list[str] = field(default_factory=list)
    videos: list[str] = field(default_factory=list)
    sequences: dict[str, str] = field(default_factory=dict)
    """Each sequence's folder, and the folder of its frames; both are "" or end in a slash."""

    def frames(self, folder: str) -> list[str]:
        """The images directly in a folder."""
        start = len(folder)
        return [n for n in self.images if n.startswith(folder) and "/" not in n[start:]]

    def clips(self, sequence: bool | None = None) -> list[str]:
        """The clips, unless this is one sequence, or its images are many or were asked for."""
        if self.images and sequence is not None and not (sequence and self.sequences):
            return []
        if "" in self.sequences or not (self.videos or self.sequences):
            return []
        framed = set(self.sequences.values())
        loose = sum(name[: name.rfind("/") + 1] not in framed for name in self.images)
        clips = [*self.videos, *self.sequences]
        return sorted(clips, key=natural_key) if len(clips) >= loose else []


def _frames_folder(folder: Path, folders: list[str], images: list[str]) -> str | None:
    """Where the frames are, if the folder has OTB's, MOTChallenge's or `split`'s layout."""
    if "img1" in folders and not images and set(folders) <= {"img1", "gt", "det"}:
        return "img1/"
    if "img" in folders and any(folder.glob("groundtruth*.txt")):
        return "img/"
    beside = {"img": "groundtruth*.txt", "img1": "seqinfo.ini"}.get(folder.name)
    if beside and any(folder.parent.glob(beside)):
        return ""
    numbers = (f"{n:06}" for n in range(1, len(images) + 1))
    stems = (name.rpartition(".")[0] for name in sorted(images))
    return "" if len(images) > 1 and all(map(str.__eq__, numbers, stems)) else None


def survey(folder: AnyPath) -> Contents:
    """List a folder at any depth, leaving out hidden files and projects."""
    found, seen, files = Contents(), set(), 0
    waiting = [""]
    while waiting:
        prefix = waiting.pop()
        here = Path(folder, prefix)
        status = here.stat()
        identity = (status.st_dev, status.st_ino or prefix)
        if identity in seen:  # a link back to a folder already listed
            continue
        seen.add(identity)
        try:
            entries = [entry for entry in os.scandir(here) if not entry.name.startswith(".")]
        except PermissionError:
            if not prefix:
                raise
            continue  # such as lost+found
        files += len(entries)
        if files > MAX_FILES or prefix.count("/") > MAX_DEPTH:
            limits = f"{MAX_FILES:,} files or {MAX_DEPTH} levels of folders"
            raise InputError(folder, f"the folder is over the limit of {limits}")
        folders, images = [], []
        for entry in entries:
            name = entry.name.lower()
            if entry.is_dir():
                if not name.endswith(PROJECT_SUFFIX) and name != "__macosx":
                    folders.append(entry.name)
            elif name.endswith(IMAGE_SUFFIXES):
                images.append(entry.name)
            elif name.endswith(VIDEO_SUFFIXES):
                found.videos.append(prefix + entry.name)
        frames = _frames_folder(here, folders, images)
        if frames is not None and prefix not in found.sequences.values():
            found.sequences[prefix] = prefix + frames
        found.images += [prefix + name for name in images]
        waiting += [f"{prefix}{name}/" for name in sorted(folders, reverse=True)]
    found.images.sort(key=natural_key)
    return found


def find_images(folder: AnyPath) -> list[str]:
    """The images under a folder, as relative paths in natural order."""
    return survey(folder).images


def find_clips(folder: AnyPath, sequence: bool | None = None) -> list[Path]:
    """The videos and sequence folders under a folder of clips; none for any other path."""
    clips = survey(folder).clips(sequence) if Path(folder).is_dir() else []
    return [Path(folder, clip) for clip in clips]
