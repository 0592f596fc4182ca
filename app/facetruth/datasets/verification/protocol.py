"""CFP's files: `Pair_list_F.txt`, `Pair_list_P.txt`, `Split/FP/01/same.txt`, and `a,b,score`."""

import math
import os
import re
from collections.abc import Container, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from facetruth.datasets.verification.sampling import Pair, Split
from facetruth.errors import InputError
from facetruth.files import natural_key, write_atomically
from facetruth.formats import text
from facetruth.labels import Floats, Pose
from facetruth.scoring.boxes import Flags, Ints

KINDS = {"FF": "frontal-frontal", "FP": "frontal-profile"}
LISTS = {Pose.FRONTAL: "Pair_list_F.txt", Pose.PROFILE: "Pair_list_P.txt"}
SAME, DIFFERENT = "same.txt", "diff.txt"
MAX_BYTES = 256 << 20
_SPOILED_PAIR = re.compile(r"[^,;\t]*[,;\t] *[0-9]+|[0-9]+[,;\t][^,;\t]*")  # `n/a,1` is no title
_LISTED = re.compile(r'"?([0-9]{1,9})"?[\s,;|]+"?(.+?)"?')


@dataclass(frozen=True, eq=False)
class Protocol:
    """A folder of splits. Each pair has its answer in `same` and its split's index in `splits`."""

    folder: Path
    names: list[str]
    pairs: list[Pair]
    same: Flags
    splits: Ints

    @property
    def kind(self) -> str:
        """`FF` or `FP`, as the folder is named; otherwise empty."""
        name = self.folder.resolve().name.upper()
        return name if name in KINDS else ""

    @property
    def poses(self) -> tuple[Pose, Pose]:
        if not self.kind:
            raise InputError(self.folder, "must be named FF or FP, to tell which images it means")
        return Pose.FRONTAL, Pose.PROFILE if self.kind == "FP" else Pose.FRONTAL

    @cached_property
    def _lists(self) -> dict[Pose, dict[int, Path]]:
        root = self.folder.resolve().parent.parent
        return {pose: _read_list(root / LISTS[pose]) for pose in dict.fromkeys(self.poses)}

    def images(self, index: int) -> list[Path]:
        """The two images of a pair."""
        sides = list(zip(self.poses, self.pairs[index], strict=True))
        for pose, number in sides:
            if number not in self._lists[pose]:
                split = self.folder / self.names[self.splits[index]]
                raise InputError(split, f"uses image {number}, which is not in {LISTS[pose]}")
        return [self._lists[pose][number] for pose, number in sides]


def _split_folders(folder: Path) -> list[Path]:
    names = {file.parent.name for name in (SAME, DIFFERENT) for file in folder.glob(f"*/{name}")}
    return [folder / name for name in sorted(names, key=natural_key) if name[0] != "."]


def find_protocols(path: Path) -> list[Path]:
    """The folder itself if it holds splits, or else the FF and FP folders of a data set."""
    if not path.is_dir():
        raise InputError(path, "is not a folder; give a folder of splits, such as Split/FP")
    if _split_folders(path):
        return [path]
    below = [path / way / kind for way in ("", "Split", "Protocol/Split") for kind in KINDS]
    if found := [folder for folder in below if _split_folders(folder)]:
        return found
    raise InputError(path, f"holds no splits; expected 01/{SAME}, 01/{DIFFERENT} and so on")


def read_protocol(path: Path) -> Protocol:
    folder, *others = find_protocols(path)
    if others:
        raise InputError(path, f"holds two protocols; choose {folder} or {others[0]}")
    splits = _split_folders(folder)
    if len(splits) < 2:
        raise InputError(folder, "has one split, but a threshold must be chosen on other splits")
    answers: dict[Pair, bool] = {}
    rows = []
    for index, split in enumerate(splits):
        for file, same in ((split / SAME, True), (split / DIFFERENT, False)):
            found = list(_pair_rows(file, 2, "two image numbers"))
            if not found:
                raise InputError(file, "holds no pairs")
            for line, pair, _ in found:
                if answers.setdefault(pair, same) != same:
                    raise InputError(file, f"{_named(pair)} is both same and different", line)
                rows.append((pair, same, index))
    pairs, flags, indexes = zip(*rows, strict=True)
    return Protocol(folder, [s.name for s in splits], [*pairs], np.array(flags), np.array(indexes))


def _named(pair: Pair) -> str:
    return f"the pair {pair[0]},{pair[1]}"


def _pair_rows(path: Path, count: int, what: str) -> Iterator[tuple[int, Pair, float]]:
    """Each line's number, its pair, and its last value."""
    found = text.lines(path, MAX_BYTES)
    titles = text.count_titles(found)
    if titles and _SPOILED_PAIR.fullmatch(found[titles - 1][1]):
        titles -= 1
    for line, content in found[titles:]:
        values = text.numbers(path, line, content, (count,), what)
        a, b = values[:2]
        if not (a >= 1 and b >= 1 and a.is_integer() and b.is_integer()):
            cause = f"image numbers are whole and start at 1, but the line is {text.quote(content)}"
            raise InputError(path, cause, line)
        yield line, (int(a), int(b)), values[-1]


def _read_list(path: Path) -> dict[int, Path]:
    images: dict[int, Path] = {}
    for line, content in text.lines(path, MAX_BYTES):
        if not (match := _LISTED.fullmatch(content)):
            if not images and text.is_title(content):
                continue
            cause = f"expected a number and an image's path, but found {text.quote(content)}"
            raise InputError(path, cause, line)
        image = Path(os.path.normpath(path.parent / match[2].replace("\\", "/")))
        if images.setdefault(int(match[1]), image) != image:
            raise InputError(path, f"the number {match[1]} is given to two images", line)
    return images


def read_scores(path: Path, protocol: Protocol, ratings: Container[float] | None = None) -> Floats:
    """A score per pair of the protocol, in any order in the file; NaN for a pair without one.

    Scores of other pairs are passed over. `ratings` are the values allowed in a rater's file,
    where another pair means that the file belongs to another protocol.
    """
    known, either_way = set(protocol.pairs), protocol.kind == "FF"
    scores: dict[Pair, float] = {}
    for line, pair, score in _pair_rows(path, 3, "two image numbers and a score"):
        if not math.isfinite(score):
            raise InputError(path, f"the score is {score}; it must be a finite number", line)
        if ratings is not None and score not in ratings:
            raise InputError(path, f"the rating is {score:g}; it must be 1, 2, 3, 4 or 5", line)
        if pair in known or (either_way and pair[::-1] in known):
            if scores.setdefault(pair, score) != score:
                raise InputError(path, f"{_named(pair)} already has another score", line)
        elif ratings is not None:
            raise InputError(path, f"{_named(pair)} is not in {protocol.folder}", line)
    if either_way:
        scores = {pair[::-1]: score for pair, score in scores.items()} | scores
    return np.array([scores.get(pair, np.nan) for pair in protocol.pairs])


def write_scores(path: Path, protocol: Protocol, scores: Floats) -> None:
    """Write the pairs that have a score, sorted, so that the order gives no answer away."""
    rows = sorted(dict(zip(protocol.pairs, scores.tolist(), strict=True)).items())
    lines = (f"{a},{b},{text.decimal(score)}\n" for (a, b), score in rows if not math.isnan(score))
    write_atomically(path, "".join(lines))


def protocol_files(
    folder: Path, images: Mapping[Pose, Sequence[Path]], splits: Mapping[str, Sequence[Split]]
) -> dict[Path, str]:
    """The text of each file of a protocol that is to stand in `folder`."""
    files = {
        folder / name: "".join(
            f"{number} {_relative(image, folder)}\n" for number, image in enumerate(images[pose], 1)
        )
        for pose, name in LISTS.items()
    }
    for kind in splits:
        for number, split in enumerate(splits[kind], 1):
            for name, pairs in zip((SAME, DIFFERENT), split, strict=True):
                path = folder / "Split" / kind / f"{number:02}" / name
                files[path] = "".join(f"{a},{b}\n" for a, b in pairs)
    return files


def _relative(image: Path, folder: Path) -> str:
    if not str(image).replace("\xa0", " ").isprintable():
        raise InputError(image, "has a name that cannot stand in a list of images; rename it")
    start = folder.resolve()
    same_drive = image.anchor == start.anchor
    return Path(os.path.relpath(image, start) if same_drive else image).as_posix()
