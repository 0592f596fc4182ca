"""Merge several annotators' labels, and say where they need a person's eye."""

from bisect import bisect
from collections.abc import Iterable, Mapping, Sequence
from math import inf
from statistics import fmean
from typing import NamedTuple

from facetruth.datasets.agreement import Agreement, measure_agreement
from facetruth.datasets.averaging import comparable, disagreement, mean_shape
from facetruth.datasets.matching import SAME_FACE, Matched, Version, match_versions
from facetruth.labels import Face, Kind, Mark, Shape, State
from facetruth.tasks import Progress, counted, silent

OUTVOTED, DISPUTED, UNSUPPORTED = 0.6, 0.8, 0.9
"""Doubts, which order the review queue."""


class Dispute(NamedTuple):
    frame: int
    """An index, from 0."""
    track: int
    reason: str


class Consensus(NamedTuple):
    frames: dict[int, list[Face]]
    disputes: list[Dispute]
    agreement: Agreement
    unreviewed: set[tuple[int, int, Kind]]
    """The index, track and kind of the marks that are the machine's alone and not disputed."""


def merge_versions(
    versions: Sequence[Version], sequence: bool, progress: Progress = silent
) -> Consensus:
    """Average what matches. A disputed mark carries a doubt and its reason.

    A face that most of those who saw the frame left out becomes a guess, not ground truth.
    """
    progress("Matching faces", 0, 0)
    matched = match_versions(versions, sequence)
    names, seen = [v.name for v in versions], [v.seen() for v in versions]
    looked_at = [sorted(indexes) if sequence else [] for indexes in seen]
    frames: dict[int, list[Face]] = {}
    disputes, unreviewed = [], set()
    for index, matches in counted(matched.items(), "Averaging", len(matched), progress):
        frames[index] = []
        # Of the machine's versions, the best is the one followed from the nearest correction.
        away = [0 if index in s else _gap(index, at) for s, at in zip(seen, looked_at, strict=True)]
        for match in matches:
            present = sorted(match.faces, key=lambda who: (away[who], who))
            marks = [mark for face in match.faces.values() for mark in face.marks]
            held = {Kind.of(mark.shape) for mark in marks}
            vouched = {Kind.of(mark.shape) for mark in marks if mark.state.by_person}
            absent = [
                names[who]
                for who, version in enumerate(versions)
                if who not in match.faces
                and (index in seen[who] or index in version.frames)
                and away[who] <= away[present[0]]
            ]
            faces = {names[who]: match.faces[who] for who in present}
            face, reason = _merge_face(match, faces, absent)
            frames[index].append(face)
            if not absent:
                unreviewed |= {(index, face.track, kind) for kind in held - vouched}
            if reason:
                disputes.append(Dispute(index, face.track, reason))
    progress("Measuring agreement", 0, 0)
    return Consensus(frames, disputes, measure_agreement(names, seen, matched), unreviewed)


def _gap(index: int, indexes: Sequence[int]) -> float:
    """How far the nearest of some sorted indexes is."""
    place = bisect(indexes, index)
    return min((abs(index - near) for near in indexes[max(place - 1, 0) : place + 1]), default=inf)


def _merge_face(
    match: Matched, faces: Mapping[str, Face], absent: Sequence[str]
) -> tuple[Face, str]:
    poses = [face.pose for face in faces.values() if face.pose]
    yaws = [face.yaw for face in faces.values() if face.yaw is not None]
    merged = Face(
        match.track,
        pose=max(poses, key=poses.count, default=None),
        yaw=fmean(yaws) if yaws else None,
        ignored=2 * sum(face.ignored for face in faces.values()) > len(faces),
    )
    shared = []
    if absent:
        shared.append(f"marked by {_listed(faces)}, not by {_listed(absent)}")
    if match.crossed:
        shared.append("annotators give this face to different tracks")
    if len({face.ignored for face in faces.values()}) > 1:
        shared.append(f"ignored by {_listed(name for name, f in faces.items() if f.ignored)} only")
    reasons = list(shared)
    for kind in Kind:
        marks = {name: mark for name, face in faces.items() if (mark := face.mark(kind))}
        if not marks:
            continue
        mark, reason = _merge_marks(kind, marks)
        if shared:
            mark = mark._replace(doubt=DISPUTED, reason="; ".join(filter(None, [*shared, reason])))
        if absent and (len(absent) > len(faces) or not mark.state.by_person):
            mark = mark._replace(state=State.GUESSED, doubt=UNSUPPORTED)
        merged = merged.with_mark(mark)
        reasons.append(reason)
    return merged, "; ".join(filter(None, reasons))


def _merge_marks(kind: Kind, marks: Mapping[str, Mark[Shape]]) -> tuple[Mark[Shape], str]:
    """People's marks outrank the machine's, and a majority's outrank an outlier."""
    people = {name: mark for name, mark in marks.items() if mark.state.by_person}
    if not people:
        return next(iter(marks.values())), ""
    if len(people) == 1:
        ((name, mark),) = people.items()
        return mark._replace(author=mark.author or name), ""
    shapes = {name: mark.shape for name, mark in people.items()}
    apart = {
        a: {b: disagreement(shapes[a], shapes[b]) for b in shapes if b != a} | {a: 0}
        for a in shapes
    }
    central = min(shapes, key=lambda name: sum(apart[name].values()))
    kept = [name for name in shapes if apart[central][name] <= 1]
    states = {mark.state for mark in people.values()}
    state = next(state for state in State if state in states)
    doubt, reason = 0.0, ""
    if 2 * len(kept) <= len(shapes):
        doubt, reason = DISPUTED, f"{_listed(shapes)} disagree on the {kind}"
        middle = shapes[central]
        kept = [
            name
            for name, shape in shapes.items()
            if name == central
            or (comparable(shape, middle) and shape.bounds.iou(middle.bounds) >= SAME_FACE)
        ]
        if len(kept) == 1:  # the mean of shapes so far apart would be on no face
            state, doubt = State.GUESSED, UNSUPPORTED
    elif len(kept) < len(shapes):
        outliers = _listed(name for name in shapes if name not in kept)
        doubt, reason = OUTVOTED, f"outlier: the {kind} by {outliers}, left out of the mean"
    shape = mean_shape([shapes[name] for name in kept])
    return Mark(shape, state, doubt, reason, author=", ".join(kept)), reason


def _listed(names: Iterable[str]) -> str:
    *others, last = names
    return f"{', '.join(others)} and {last}" if others else last
