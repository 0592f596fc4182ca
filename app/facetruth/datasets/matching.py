"""Decide which faces and tracks of several annotators are the same."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations, groupby, pairwise
from typing import NamedTuple, TypeAlias

from facetruth.labels import Face
from facetruth.labels.overlap import pair_up

SAME_FACE = 0.25
"""The IoU of bounds from which two annotators mean the same face."""
SAME_TRACK = 0.3
"""The share of their common frames on which two tracks must be the same face."""
LONGEST_HOLE = 50

Match: TypeAlias = dict[int, Face]
"""One face on one frame, as each annotator has it, by the annotator's number."""
_Track: TypeAlias = tuple[int, int]
"""An annotator's number and one of their tracks."""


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
            if not faces or any(mark.state.by_person for face in faces for mark in face.marks)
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


def match_faces(versions: Sequence[Version], index: int) -> list[Match]:
    matches: list[Match] = []
    for who, version in enumerate(versions):
        left = [face for face in version.frames.get(index, ()) if face.marks]
        for earlier in range(who):
            free = [match for match in matches if earlier in match and who not in match]
            known = [match[earlier].bounds for match in free]
            paired = dict(pair_up([face.bounds for face in left], known, SAME_FACE))
            for mine, theirs in paired.items():
                free[theirs][who] = left[mine]
            left = [face for mine, face in enumerate(left) if mine not in paired]
        matches += [{who: face} for face in left]
    return matches


class Matched(NamedTuple):
    """`crossed` says that the annotators give this face to different tracks."""

    track: int
    faces: Match
    crossed: bool = False


def match_versions(versions: Sequence[Version], sequence: bool) -> dict[int, list[Matched]]:
    """Every face of every frame, with a track number that holds across the annotators."""
    indexes = sorted({index for version in versions for index in version.frames})
    frames = {index: match_faces(versions, index) for index in indexes}
    if not sequence:
        return {i: [Matched(n, m) for n, m in enumerate(found, 1)] for i, found in frames.items()}
    joined = _join_tracks(versions, frames)
    numbers: dict[object, int] = {}
    result = {}
    for index, matches in frames.items():
        given: dict[int, Matched] = {}
        for match in sorted(matches, key=len, reverse=True):
            own = [(who, face.track) for who, face in match.items()]
            wanted = [key for key, _ in Counter(joined[track] for track in own).most_common()]
            for key in (*wanted, ("apart", own[0]), object()):
                number = numbers.setdefault(key, len(numbers) + 1)
                holder = given.get(number)
                if holder is None:
                    given[number] = Matched(number, match, len(wanted) > 1)
                    break
                if not holder.faces.keys() & match.keys():  # the same track, drawn far off
                    holder.faces.update(match)
                    break
        result[index] = [given[number] for number in sorted(given)]
    return result


def _join_tracks(
    versions: Sequence[Version], frames: Mapping[int, list[Match]]
) -> dict[_Track, _Track]:
    """Map each track to the first of those that follow the same face."""
    spans: dict[_Track, set[int]] = defaultdict(set)
    votes: Counter[tuple[_Track, _Track]] = Counter()
    for index, matches in frames.items():
        for match in matches:
            tracks = [(who, face.track) for who, face in match.items()]
            votes.update(combinations(tracks, 2))
            for track in tracks:
                spans[track].add(index)

    def together(a: _Track, b: _Track) -> int:
        return len(spans[a] & spans[b])

    def clash(a: _Track, b: _Track) -> bool:
        return votes[a, b] + votes[b, a] < SAME_TRACK * together(a, b)

    groups = {track: [track] for track in spans}
    for a, b in [*(pair for pair, _ in votes.most_common()), *_handovers(versions, list(frames))]:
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
