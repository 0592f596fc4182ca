"""Find the near-duplicates in a folder, and record what a person decides about them."""

import hashlib
import json
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from facetruth.assist.workers import libraries_on_one_thread
from facetruth.datasets import duplicates
from facetruth.errors import FacetruthError, InputError
from facetruth.formats.text import plural
from facetruth.media import Media
from facetruth.project import Project
from facetruth.project.rows import ASIDE, frame_row
from facetruth.tasks import Progress, silent
from facetruth.workflows.sketching import sketch_images

DIFFER = "differ "
"""The prefix of the facts that list images which a person said are not copies of each other."""
MOST_IMAGES = 250_000
_CACHE = "sketches.cache"


@dataclass(frozen=True)
class Copy:
    """One image of a group."""

    index: int
    name: str
    size: tuple[int, int]
    faces: int = 0
    """How many faces a person labelled on it."""

    @property
    def details(self) -> str:
        labelled = f", {plural(self.faces, 'face')} labelled" if self.faces else ""
        return f"{self.size[0]} × {self.size[1]}{labelled}"


@dataclass(frozen=True)
class Round:
    groups: list[list[Copy]]
    """Each begins with the one best kept: that with most of a person's work, then the largest."""
    links: list[tuple[str, str]]
    """Pairs of copies, which also tie together groups that overlap in part."""
    searched: int
    aside: list[str]
    unreadable: list[str]


def find_duplicates(source: Project | Media, progress: Progress = silent) -> Round:
    """One round. In a project, images set aside or said to differ are not offered again."""
    project = source if isinstance(source, Project) else None
    media = source.media if isinstance(source, Project) else source
    if media.names is None:
        raise InputError(media.path, "duplicates are looked for in a folder of images, not a video")
    if len(media) > MOST_IMAGES:
        raise InputError(media.path, f"a search takes at most {MOST_IMAGES:,} images")
    indexes = {name: index for index, name in enumerate(media.names)}
    gone = project.overview.summary(progress).aside.nonzero()[0].tolist() if project else ()
    aside = [media.names[index] for index in gone]
    for name in aside:
        del indexes[name]
    cache = project.folder / _CACHE if project else None
    with libraries_on_one_thread():
        sketches, unreadable = sketch_images(media.root, list(indexes), cache, progress)
    names = list(sketches)
    numbers = {name: number for number, name in enumerate(names)}
    said = project.store.facts(DIFFER).values() if project else ()
    differ = [[numbers[name] for name in apart if name in numbers] for apart in said]
    with libraries_on_one_thread():
        found = duplicates.find_duplicates(list(sketches.values()), differ, progress)

    def described(name: str) -> Copy:
        faces = project.faces(indexes[name]) if project else ()
        labelled = sum(any(mark.state.by_person for mark in face.marks) for face in faces)
        return Copy(indexes[name], name, media.size(indexes[name]), labelled)

    def best_first(group: Iterable[Copy]) -> list[Copy]:
        return sorted(group, key=lambda copy: (-copy.faces, -copy.size[0] * copy.size[1]))

    groups = [best_first(described(names[number]) for number in group) for group in found.groups]
    links = [(names[a], names[b]) for a, b in found.links]
    return Round(groups, links, len(names), aside, unreadable)


def undecided(project: Project, groups: Iterable[list[Copy]]) -> list[list[Copy]]:
    """The groups that wait for a person, as the history now stands."""
    aside = project.overview.summary().aside
    said: dict[str, list[str]] = {}
    for key, names in project.store.facts(DIFFER).items():
        for name in names:
            said.setdefault(name, []).append(key)

    def waits(group: list[Copy]) -> bool:
        keys = [key for copy in group for key in said.get(copy.name, ())]
        return len(set(keys)) == len(keys) and not any(aside[copy.index] for copy in group)

    return list(filter(waits, groups))


def _differing(copies: Iterable[Copy]) -> dict[str, object]:
    names = sorted(copy.name for copy in copies)
    return {DIFFER + hashlib.sha256(json.dumps(names).encode()).hexdigest()[:20]: names}


def keep(
    project: Project, group: Sequence[Copy], kept: Copy, different: Collection[Copy] = ()
) -> None:
    """Set aside the rest of a group, but for those that are `different` pictures. One undo step.

    If the kept one is itself different, nothing is set aside, and the rest meet again next round.
    """
    with project.editing("Keep one duplicate", kept.index) as draft:
        for copy in group:
            if (copy in different) != (kept in different):
                draft.facts |= _differing([kept, copy])
            elif copy != kept and copy not in different:
                draft.rows.append(frame_row(copy.index, ASIDE))


def say_they_differ(project: Project, group: Sequence[Copy]) -> None:
    project.say("Say that images differ", _differing(group))


def keep_best(project: Project, progress: Progress = silent) -> Round:
    """Keep the first of every group, round after round. Gives the last round, which has none."""
    while (found := find_duplicates(project, progress)).groups:
        project.set_aside(copy.index for group in found.groups for copy in group[1:])
    return found


def index_of(media: Media, given: Path) -> int:
    """The image that a person named, by its path or from the folder."""
    names = media.names or ()
    for name in (given.as_posix(), *_from_root(media, given)):
        if name in names:
            return names.index(name)
    raise InputError(given, f"this is not an image in {media.path}")


def _from_root(media: Media, given: Path) -> list[str]:
    paths = [(given.absolute(), media.root.absolute()), (given.resolve(), media.root.resolve())]
    return [path.relative_to(root).as_posix() for path, root in paths if path.is_relative_to(root)]


def decide(
    project: Project, found: Round, keeping: Iterable[Path], differing: Iterable[Path]
) -> None:
    """Keep each named image of its group, or say that its group differs: all of that, or none."""
    places = {copy.index: (n, copy) for n, group in enumerate(found.groups) for copy in group}
    decisions: dict[int, Copy | None] = {}
    for kept, paths in ((True, keeping), (False, differing)):
        for path in paths:
            if (place := places.get(index_of(project.media, path))) is None:
                raise InputError(path, "this is in no group of duplicates. Nothing was changed")
            decision = place[1] if kept else None
            if decisions.setdefault(place[0], decision) != decision:
                raise FacetruthError(f"The group of {path} is decided twice. Nothing was changed")
    for number, decision in decisions.items():
        if decision:
            keep(project, found.groups[number], decision)
        else:
            say_they_differ(project, found.groups[number])
