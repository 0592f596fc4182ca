"""Merge several annotators' labels, and say where they need a person's eye."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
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
    """The index, track and kind of each mark that no person had a part in."""


def merge_versions(
    versions: Sequence[Version], sequence: bool, progress: Progress = silent
) -> Consensus:
    """Average what matches. A disputed mark carries a doubt and its reason.

    A face that most of those who saw the frame left out becomes a guess, not ground truth.
    """
    progress("Matching faces", 0, 0)
    matched = match_versions(versions, sequence)
    names, seen = [v.name for v in versions], [v.seen() for v in versions]
    listed = [set(version.frames) for version in versions]
    frames: dict[int, list[Face]] = {}
    disputes, unreviewed = [], set()
    for index, matches in counted(matched.items(), "Averaging", len(matched), progress):
        frames[index] = []
        for match in matches:
            marks = [mark for face in match.faces.values() for mark in face.marks]
            vouched = {Kind.of(mark.shape) for mark in marks if mark.state.by_person}
            # A person's face is not put in doubt by a stretch that only the machine went over.
            witnesses = seen if vouched else listed
            absent = [n for n, had in enumerate(witnesses) if index in had and n not in match.faces]
            face, reason = _merge_face(match, names, absent)
            frames[index].append(face)
            unreviewed |= {
                (index, face.track, k) for k in Kind if face.mark(k) and k not in vouched
            }
            if reason:
                disputes.append(Dispute(index, face.track, reason))
    progress("Measuring agreement", 0, 0)
    return Consensus(frames, disputes, measure_agreement(names, seen, matched), unreviewed)


def _merge_face(match: Matched, names: Sequence[str], absent: Sequence[int]) -> tuple[Face, str]:
    faces = {names[who]: face for who, face in sorted(match.faces.items())}
    poses = Counter(face.pose for face in faces.values() if face.pose)
    yaws = [face.yaw for face in faces.values() if face.yaw is not None]
    merged = Face(
        match.track,
        pose=max(poses, key=poses.__getitem__, default=None),
        yaw=fmean(yaws) if yaws else None,
        ignored=2 * sum(face.ignored for face in faces.values()) > len(faces),
    )
    shared = []
    if absent:
        shared.append(f"marked by {_listed(faces)}, not by {_listed(names[n] for n in absent)}")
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
        return min(marks.values(), key=lambda mark: mark.doubt), ""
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
