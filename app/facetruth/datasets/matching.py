"""Decide which faces and tracks of several annotators are the same."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import combinations, groupby, pairwise
from typing import NamedTuple, TypeAlias

from facetruth.labels import Face, Mark, Shape
from facetruth.labels.overlap import pair_up
from facetruth.tasks import Progress, counted, silent

SAME_FACE = 0.25
"""The IoU of bounds from which two annotators mean the same face."""
SAME_TRACK = 0.3
"""The share of their common frames on which two tracks must be the same face."""
LONGEST_HOLE = 50

Match: TypeAlias = dict[int, Face]
"""One face on one frame, as each annotator has it, by the annotator's number."""
_Track: TypeAlias = tuple[int, int]
"""An annotator's number and one of their tracks."""
_Layout: TypeAlias = tuple[tuple[tuple[int, int], ...], ...]
"""For each face of a frame, the annotators who have it and its place among their faces."""


def people_marks(face: Face) -> list[Mark[Shape]]:
    return [mark for mark in face[1:4] if mark and mark.state.by_person]


class Version(NamedTuple):
    """One annotator's labels. An empty list says that the frame has no face."""

    name: str
    frames: Mapping[int, Sequence[Face]]

    def seen(self) -> set[int]:
        """The frames that the person looked at.

        Label files leave out frames without a face, so a short hole in a stretch counts as seen.
        """
        marked = sorted(
            index
            for index, faces in self.frames.items()
            if not faces or any(map(people_marks, faces))
        )
        runs = [
            [index for _, index in run]
            for _, run in groupby(enumerate(marked), lambda pair: pair[1] - pair[0])
        ]
        seen = set(marked)
        for before, after in pairwise(runs):
            hole = range(before[-1] + 1, after[0])
            if len(hole) < min(max(len(before), len(after)), LONGEST_HOLE):
                seen.update(index for index in hole if index not in self.frames)
        return seen


class Matched(NamedTuple):
    """`crossed` says that the annotators give this face to different tracks."""

    track: int
    faces: Match
    crossed: bool = False


def match_versions(
    versions: Sequence[Version], sequence: bool, progress: Progress = silent
) -> Iterator[tuple[int, list[Matched]]]:
    """Each frame's faces in turn, with a track number that holds across the annotators.

    Tracks can be joined only once all frames are matched. Till then a frame keeps just its layout,
    which most frames share.
    """
    indexes = sorted({index for version in versions for index in version.frames})
    layouts: dict[_Layout, _Layout] = {}
    frames = {}
    for index in counted(indexes, "Matching faces", len(indexes), progress):
        layout = _layout([version.frames.get(index, ()) for version in versions])
        frames[index] = layouts.setdefault(layout, layout)

    def matches() -> Iterator[tuple[int, list[Match]]]:
        for index, layout in frames.items():
            faces = [version.frames.get(index, ()) for version in versions]
            yield index, [{who: faces[who][nth] for who, nth in match} for match in layout]

    joined = _join_tracks(matches(), _handovers(versions, indexes)) if sequence else None
    numbers: dict[object, int] = {}
    for index, found in counted(matches(), "Averaging", len(indexes), progress):
        if joined is None:
            yield index, [Matched(number, match) for number, match in enumerate(found, 1)]
        else:
            yield index, _numbered(found, joined, numbers)


def _layout(faces: Sequence[Sequence[Face]]) -> _Layout:
    bounds = [{nth: face.bounds for nth, face in enumerate(own) if any(face[1:4])} for own in faces]
    matches: list[dict[int, int]] = []
    for who, own in enumerate(bounds):
        left = list(own)
        for earlier in range(who):
            free = [match for match in matches if earlier in match and who not in match]
            known = [bounds[earlier][match[earlier]] for match in free]
            paired = dict(pair_up([own[nth] for nth in left], known, SAME_FACE))
            for mine, theirs in paired.items():
                free[theirs][who] = left[mine]
            left = [nth for mine, nth in enumerate(left) if mine not in paired]
        matches += [{who: nth} for nth in left]
    return tuple(tuple(match.items()) for match in matches)


def _numbered(
    matches: list[Match], joined: Mapping[_Track, _Track], numbers: dict[object, int]
) -> list[Matched]:
    """One frame's faces in track order. `numbers` gains the tracks that start here."""
    given: dict[int, Matched] = {}
    for match in sorted(matches, key=len, reverse=True):
        votes = [joined[who, face.track] for who, face in match.items()]
        crossed, first = len(set(votes)) > 1, next(iter(match))
        wanted = sorted(votes, key=votes.count, reverse=True) if crossed else votes
        for key in (*wanted, ("apart", first, match[first].track), object()):
            number = numbers.setdefault(key, len(numbers) + 1)
            holder = given.get(number)
            if holder is None:
                given[number] = Matched(number, match, crossed)
                break
            if not holder.faces.keys() & match.keys():  # the same track, drawn far off
                holder.faces.update(match)
                break
    return [given[number] for number in sorted(given)]


def _join_tracks(
    frames: Iterable[tuple[int, list[Match]]], handovers: Iterable[tuple[_Track, _Track]]
) -> dict[_Track, _Track]:
    """Map each track to the first of those that follow the same face."""
    meetings: dict[tuple[_Track, ...], list[int]] = defaultdict(list)
    for index, matches in frames:
        for match in matches:
            meetings[tuple([(who, face.track) for who, face in match.items()])].append(index)
    spans: dict[_Track, set[int]] = defaultdict(set)
    votes: Counter[tuple[_Track, _Track]] = Counter()
    for tracks, indexes in meetings.items():
        votes.update(dict.fromkeys(combinations(tracks, 2), len(indexes)))
        for track in tracks:
            spans[track].update(indexes)

    def together(a: _Track, b: _Track) -> int:
        return len(spans[a] & spans[b])

    def clash(a: _Track, b: _Track) -> bool:
        return votes[a, b] + votes[b, a] < SAME_TRACK * together(a, b)

    groups = {track: [track] for track in spans}
    for a, b in [*(pair for pair, _ in votes.most_common()), *handovers]:
        ours, theirs = groups[a], groups[b]
        if ours is not theirs and not any(clash(x, y) for x in ours for y in theirs):
            ours += theirs
            groups.update(dict.fromkeys(theirs, ours))
    return {track: group[0] for track, group in groups.items()}


def _handovers(versions: Sequence[Version], indexes: list[int]) -> Iterator[tuple[_Track, _Track]]:
    """Tracks that go on where one annotator's stretch ends and another's begins."""
    tracks = [{face.track for faces in v.frames.values() for face in faces} for v in versions]
    shown = [index for index in indexes if any(v.frames.get(index) for v in versions)]
    for last, first in pairwise(shown):
        ending = [n for n, v in enumerate(versions) if last in v.frames and first not in v.frames]
        starting = [n for n, v in enumerate(versions) if first in v.frames and last not in v.frames]
        for a in ending:
            for b in starting:
                old, new = (
                    [face for face in versions[who].frames[index] if face.marks]
                    for who, index in ((a, last), (b, first))
                )
                only_face = len(tracks[a]) == len(tracks[b]) == 1
                if only_face or first - last <= LONGEST_HOLE:
                    least = 0 if only_face else SAME_FACE / 2
                    for i, j in pair_up([f.bounds for f in old], [f.bounds for f in new], least):
                        yield (a, old[i].track), (b, new[j].track)
