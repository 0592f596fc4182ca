"""Merge several annotators' labels, and say where they need a person's eye."""

from bisect import bisect
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import combinations, compress
from math import inf
from statistics import fmean
from typing import Any, NamedTuple

from facetruth.datasets.agreement import Tally
from facetruth.datasets.averaging import comparable, disagreement, mean_shape
from facetruth.datasets.matching import SAME_FACE, Matched, Version, match_versions
from facetruth.labels import Face, Kind, Mark, Shape, State
from facetruth.tasks import Progress, silent

OUTVOTED, DISPUTED, UNSUPPORTED = 0.6, 0.8, 0.9
"""Doubts, which order the review queue."""
_KINDS, _STATES = tuple(Kind), tuple(State)


class Dispute(NamedTuple):
    frame: int
    """An index, from 0."""
    track: int
    reason: str


class MergedFrame(NamedTuple):
    frame: int
    faces: list[Face]
    unreviewed: set[tuple[int, Kind]]
    """The track and kind of the marks that are the machine's alone and not disputed."""


class Consensus:
    """`disputes` and `tally` grow as `frames` are taken, so a long clip is never held twice."""

    def __init__(self, versions: Sequence[Version], sequence: bool) -> None:
        self.versions, self._sequence = versions, sequence
        self._names = [version.name for version in versions]
        self.disputes: list[Dispute] = []
        self.tally = Tally(self._names)

    def frames(self, progress: Progress = silent) -> Iterator[MergedFrame]:
        """Average what matches. A disputed mark carries a doubt and its reason.

        A face that most of those who saw the frame left out becomes a guess, not ground truth.
        """
        versions, everyone = self.versions, range(len(self.versions))
        seen = [version.seen() for version in versions]
        looked_at = [sorted(indexes) if self._sequence else [] for indexes in seen]
        for index, matches in match_versions(versions, self._sequence, progress):
            saw = [who for who in everyone if index in seen[who]]
            self.tally.add(saw, matches)
            away = {
                who: 0 if who in saw else _gap(index, looked_at[who])
                for who in everyone
                if who in saw or index in versions[who].frames
            }
            yield self._merge_frame(index, matches, away)

    def _merge_frame(
        self, index: int, matches: Sequence[Matched], away: Mapping[int, float]
    ) -> MergedFrame:
        """`away` is how far each annotator who has the frame is from one that they looked at.

        Of the machine's versions, the best is the one followed from the nearest correction.
        """
        merged, names = MergedFrame(index, [], set()), self._names
        nearest_first = sorted(away, key=away.__getitem__)
        for track, own, crossed in matches:
            faces = {names[who]: own[who] for who in nearest_first if who in own}
            absent = []
            if len(own) < len(away):
                nearest = min(away[who] for who in own)
                absent = [names[who] for who in away if who not in own and away[who] <= nearest]
            face, reason, machines = _merge_face(track, faces, absent, crossed)
            merged.faces.append(face)
            if machines and not absent:
                merged.unreviewed.update((track, kind) for kind in machines)
            if reason:
                self.disputes.append(Dispute(index, track, reason))
        return merged


def _gap(index: int, indexes: Sequence[int]) -> float:
    """How far the nearest of some sorted indexes is."""
    place = bisect(indexes, index)
    return min((abs(index - near) for near in indexes[max(place - 1, 0) : place + 1]), default=inf)


def _merge_face(
    track: int, faces: Mapping[str, Face], absent: Sequence[str], crossed: bool
) -> tuple[Face, str, list[Kind]]:
    """The face, why it is disputed, and the kinds of shape that only the machine gave it."""
    _, *columns, poses, yaws, ignored = zip(*faces.values(), strict=True)
    shared = []
    if absent:
        shared.append(f"marked by {_listed(faces)}, not by {_listed(absent)}")
    if crossed:
        shared.append("annotators give this face to different tracks")
    if any(ignored) and not all(ignored):
        shared.append(f"ignored by {_listed(compress(faces, ignored))} only")
    reasons, machines = list(shared), []
    marks: list[Any] = [None] * len(columns)
    for place in compress(range(len(columns)), map(any, columns)):
        kind, given = _KINDS[place], columns[place]
        people = {n: m for n, m in zip(faces, given, strict=True) if m and m.state.by_person}
        if people:  # whose marks outrank the machine's
            mark, reason = _merge_marks(kind, people)
        else:
            mark, reason = next(filter(None, given)), ""
            machines.append(kind)
        if shared:
            mark = mark._replace(doubt=DISPUTED, reason="; ".join(filter(None, [*shared, reason])))
        if absent and (len(absent) > len(faces) or not mark.state.by_person):
            mark = mark._replace(state=State.GUESSED, doubt=UNSUPPORTED)
        marks[place] = mark
        reasons += [reason] if reason else []
    pose = max(filter(None, poses), key=poses.count) if any(poses) else None
    yaw = fmean(known) if (known := [yaw for yaw in yaws if yaw is not None]) else None
    face = Face._make((track, *marks, pose, yaw, 2 * sum(ignored) > len(faces)))
    return face, "; ".join(reasons), machines


def _merge_marks(kind: Kind, people: Mapping[str, Mark[Shape]]) -> tuple[Mark[Shape], str]:
    """A majority's marks outrank an outlier."""
    if len(people) == 1:
        ((name, mark),) = people.items()
        return mark._replace(author=mark.author or name), ""
    shapes = {name: mark.shape for name, mark in people.items()}
    apart = {name: {name: 0.0} for name in shapes}
    for a, b in combinations(shapes, 2):
        apart[a][b] = apart[b][a] = disagreement(shapes[a], shapes[b])
    central = min(shapes, key=lambda name: sum(apart[name].values()))
    kept = [name for name in shapes if apart[central][name] <= 1]
    state = min([mark.state for mark in people.values()], key=_STATES.index)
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
