"""Judge a random sample of the machine's unreviewed labels, and bound their error rate."""

import re
import uuid
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from facetruth.datasets.crops import cut
from facetruth.datasets.sampling import CONFIDENCE, draw_sample, error_bound, state_bound
from facetruth.errors import FacetruthError
from facetruth.formats.text import plural, quote
from facetruth.labels import Box, Ellipse, Face, Image, Landmarks, Shape, State
from facetruth.media import Media, write_image
from facetruth.project import Project
from facetruth.project.ledger import CHUNK
from facetruth.project.shape_text import from_text, to_text
from facetruth.tasks import Progress, counted, silent
from facetruth.workflows.fresh import check_outside, fresh_folder
from facetruth.workflows.overlay import STATE_COLOURS, draw_shape

SIZE = 300
"""The smallest round sample that can show an error rate under 1%."""
MOST = 100_000
_AUDIT, _SAMPLE = "audit", "audit sample"
_SIDE, _ROOM = 600, 1.6
_NUMBER = r"(\d{1,9})(?:\.0+|\.jpg)?"
_RANGE = re.compile(f"{_NUMBER}(?:-{_NUMBER})?")


@dataclass(frozen=True)
class Item:
    """The machine's shapes for one face, as they were when the sample was drawn."""

    title: str
    """The frame's number, or the image's name."""
    index: int | None
    """None if the image has left the folder."""
    track: int
    shapes: tuple[Shape, ...]

    def __str__(self) -> str:
        return f"{'Frame ' * self.title.isdigit()}{self.title}, face {self.track}"

    def frame_in(self, media: Media) -> Image:
        if self.index is None:
            raise FacetruthError(f"{self.title} is no longer in {media.path}")
        return media[self.index]

    @property
    def view(self) -> Box:
        """The face with its surroundings."""
        boxes = [shape.bounds for shape in self.shapes]
        box = Box.around(corner for b in boxes for corner in ((b.x, b.y), (b.right, b.bottom)))
        side = max(round(_ROOM * max(box.width, box.height)), 16)
        return Box(round(box.centre[0] - side / 2), round(box.centre[1] - side / 2), side, side)


@dataclass(frozen=True)
class Audit:
    seed: int
    labels: int
    """How many unreviewed labels the sample was drawn from."""
    attempt: int
    """Counts the samples of these labels, since trying again until it looks good is unsound."""
    items: list[Item]
    verdicts: dict[int, bool]
    """Whether each item judged so far is right, by its place in `items`."""
    void: bool
    key: str
    """Tells this sample from any other."""

    @property
    def waiting(self) -> list[int]:
        return [number for number in range(len(self.items)) if number not in self.verdicts]

    @property
    def wrong(self) -> list[Item]:
        return [self.items[number] for number, right in sorted(self.verdicts.items()) if not right]

    @property
    def bound(self) -> float | None:
        """None until all is judged: a bound that one may stop at when it pleases does not hold."""
        return None if self.void or self.waiting else error_bound(len(self.wrong), len(self.items))

    @property
    def headline(self) -> str:
        if self.void:
            return "Void: the machine has proposed again since the sample was drawn"
        if self.waiting:
            return (
                f"{len(self.verdicts)} of {len(self.items)} judged, {len(self.wrong)} wrong so far"
            )
        return state_bound(len(self.wrong), len(self.items))

    @property
    def details(self) -> str:
        if self.void:
            return "Draw a new sample to audit today's labels."
        again = f" This is sample {self.attempt} of the same labels." if self.attempt > 1 else ""
        sample = f"{plural(self.labels, 'unreviewed label')}, sampled with seed {self.seed}.{again}"
        if self.waiting:
            return f"The bound is stated once all are judged. {sample}"
        rate = len(self.wrong) / len(self.items)
        whole = f" All were judged, so the rate is {rate:.1%}." * (len(self.items) == self.labels)
        return f"An exact one-sided {CONFIDENCE:.0%} bound on the error rate of {sample}{whole}"

    def as_json(self) -> dict[str, Any]:
        sample = [
            {
                "number": n + 1,
                "frame": item.title,
                "track": item.track,
                "right": self.verdicts.get(n),
            }
            for n, item in enumerate(self.items)
        ]
        counts = {"size": len(self.items), "judged": len(self.verdicts), "wrong": len(self.wrong)}
        state = {
            "seed": self.seed,
            "labels": self.labels,
            "attempt": self.attempt,
            "void": self.void,
        }
        return {
            "statement": self.headline,
            "bound": self.bound,
            **counts,
            **state,
            "sample": sample,
        }


def _verdict_prefix(stored: Mapping[str, Any]) -> str:
    return f"verdict {stored['key']} "


def _sample(project: Project) -> list[Item]:
    indexes = {project.media.title(index): index for index in range(len(project))}
    return [
        Item(title, indexes.get(title), track, tuple(map(from_text, shapes)))
        for title, track, shapes in project.said(_SAMPLE)
    ]


def current_audit(project: Project, earlier: Audit | None = None) -> Audit | None:
    """The audit as the history now stands. With an `earlier` answer, it is quick at any size."""
    if (stored := project.said(_AUDIT)) is None:
        return None
    items = earlier.items if earlier and earlier.key == stored["key"] else _sample(project)
    verdicts = {int(n): right for n, right in project.store.facts(_verdict_prefix(stored)).items()}
    void = stored["revision"] != project.machine_revision
    return Audit(
        stored["seed"], stored["labels"], stored["attempt"], items, verdicts, void, stored["key"]
    )


def is_drawn(project: Project, size: int | None, seed: int | None) -> bool:
    """Whether the audit that stands has this size and seed; None matches any."""
    audit = current_audit(project)
    if audit is None or audit.void:
        return False
    return seed in (None, audit.seed) and (
        size is None or min(size, audit.labels) == len(audit.items)
    )


def next_seed(project: Project) -> int:
    """A seed used before would draw the same labels again, less those that were mended."""
    earlier = project.said(_AUDIT)
    return 0 if earlier is None else int(earlier["seed"]) + 1


def draw_audit(
    project: Project, size: int = SIZE, seed: int | None = None, progress: Progress = silent
) -> Audit:
    """Start an audit in place of any earlier one. A label is one face on one frame.

    Guesses are not ground truth, so they are not sampled.
    """
    if not 0 < size <= MOST:
        raise FacetruthError(f"A sample has from 1 to {MOST:,} labels")
    revision, seed = project.machine_revision, next_seed(project) if seed is None else seed
    indexes, tracks = _unreviewed(project, progress)
    if not indexes:
        raise FacetruthError("There is nothing to audit: no label is the machine's and unreviewed")
    titles = {index: project.media.title(index) for index in set(indexes)}
    names = (f"{track} {titles[index]}" for index, track in zip(indexes, tracks, strict=True))
    items = []
    for n in draw_sample(counted(names, "Drawing", len(indexes), progress), size, seed):
        shapes = _proposed(project.frame(indexes[n]).face(tracks[n]))
        items.append((titles[indexes[n]], tracks[n], list(map(to_text, shapes))))
    if revision != project.machine_revision or not all(shapes for _, _, shapes in items):
        raise FacetruthError("The labels are still changing; audit them when the machine is done")
    earlier = project.said(_AUDIT)
    attempt = earlier["attempt"] + 1 if earlier and earlier["revision"] == revision else 1
    stored = {"seed": seed, "labels": len(indexes), "revision": revision, "attempt": attempt}
    stored |= {"size": len(items), "key": uuid.uuid4().hex}
    project.say("Draw audit sample", {_AUDIT: stored, _SAMPLE: items})
    audit = current_audit(project)
    assert audit
    return audit


def _proposed(face: Face | None) -> list[Shape]:
    return [mark.shape for mark in face.marks if mark.state is State.PROPOSED] if face else []


def _unreviewed(project: Project, progress: Progress) -> tuple[list[int], list[int]]:
    """The index and the track of each label that is the machine's and no guess."""
    summary = project.overview.summary(progress)
    trusted, guessed = (summary.faces_in([s], False) for s in (State.PROPOSED, State.GUESSED))
    indexes, tracks = trusted["index"].tolist(), trusted["track"].tolist()
    # The overview has a face's least certain shape, so a guess may hide a trusted one.
    doubtful = set(guessed[["index", "track"]].tolist())
    frames = np.unique(guessed["index"]).tolist()
    for start in range(0, len(frames), CHUNK):
        progress("Reading labels", start, len(frames))
        for frame in project.read(frames[start : start + CHUNK]):
            for face in frame.faces:
                if (frame.index, face.track) in doubtful and _proposed(face):
                    indexes.append(frame.index)
                    tracks.append(face.track)
    return indexes, tracks


def listed_items(text: str) -> set[int]:
    """The places in a sample that a list such as `1-20, 31` names; its numbers count from 1."""
    ranges = "-".join(part.strip(" ") for part in re.split("[-–—]", text))
    listed = np.zeros(MOST, bool)
    for word in re.findall(r"""[^,;\s"']+""", ranges):
        match = _RANGE.fullmatch(word)
        first, last = (int(match[1]), int(match[2] or match[1])) if match else (0, 0)
        if not 1 <= first <= last <= MOST:
            raise FacetruthError(f"{quote(word)} is not a label's number or a range such as 1-300")
        listed[first - 1 : last] = True
    return set(np.flatnonzero(listed).tolist())


def judge(project: Project, verdicts: Mapping[int, bool]) -> None:
    """Say whether items are right, by their place in the sample. No label changes."""
    stored = project.said(_AUDIT)
    if stored is None or stored["revision"] != project.machine_revision:
        raise FacetruthError("There is no audit of today's labels; draw a sample first")
    for number in verdicts:
        if not 0 <= number < stored["size"]:
            raise FacetruthError(f"The sample has no label {number + 1}, only {stored['size']}")
    prefix = _verdict_prefix(stored)
    project.say("Judge label", {f"{prefix}{n}": bool(right) for n, right in verdicts.items()})


def item_picture(media: Media, item: Item) -> Image:
    """The face enlarged, with the label drawn on it."""
    import cv2

    view = item.view
    factor = _SIDE / view.width
    method = cv2.INTER_AREA if factor < 1 else cv2.INTER_CUBIC
    part = cv2.resize(cut(item.frame_in(media), view), (_SIDE, _SIDE), interpolation=method)
    picture = np.asarray(part, np.uint8)
    for shape in item.shapes:
        shown = _magnified(shape.moved(-view.x, -view.y), factor)
        draw_shape(picture, shown, STATE_COLOURS[State.PROPOSED])
    return picture


def _magnified(shape: Shape, factor: float) -> Shape:
    if isinstance(shape, Landmarks):
        return Landmarks.from_array(shape.scheme, shape.array() * factor)
    x, y, a, b = (value * factor for value in shape[:4])
    return Box(x, y, a, b) if isinstance(shape, Box) else Ellipse(x, y, a, b, shape.angle)


def write_pictures(
    media: Media, items: Iterable[Item], out: Path, progress: Progress = silent
) -> None:
    """Write `1.jpg` and so on, to be judged in any viewer."""
    check_outside(out, media)
    in_order = sorted(enumerate(items, 1), key=lambda pair: pair[1].index or 0)
    with fresh_folder(out) as scratch:
        for number, item in counted(in_order, "Writing pictures", len(in_order), progress):
            name = f"{number:0{len(str(len(in_order)))}}.jpg"
            write_image(scratch / name, item_picture(media, item))
