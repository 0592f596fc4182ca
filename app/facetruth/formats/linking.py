"""Give tracks to faces that came without them."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace

from facetruth.formats.labelset import LabelSet
from facetruth.labels import Box, Face

_LEAST_IOU = 0.05
_SAME_FACE_IOU = 0.3
_REMEMBERED = 50
"""For how many labelled frames a face that has gone may come back to its track."""
_CROWD = 2000


def link_tracks(frames: dict[int, list[Face]], *, in_order: bool = False) -> dict[int, list[Face]]:
    """Join faces from frame to frame by their overlap.

    `in_order` says that each frame lists its faces in track order, which settles crossings.
    """
    from facetruth.labels.overlap import pair_up

    if all(len(faces) < 2 for faces in frames.values()):
        return {index: [Face(1, *face[1:]) for face in faces] for index, faces in frames.items()}
    linked: dict[int, list[Face]] = {}
    seen: dict[int, tuple[int, Box]] = {}
    before: list[int] = []
    count = 0
    for step, index in enumerate(sorted(frames)):
        boxes = [face.bounds for face in frames[index]]
        tracks = [0] * len(boxes)
        same_count = len(before) == len(boxes)
        if in_order and same_count and all(map(Box.overlap, boxes, (seen[t][1] for t in before))):
            tracks = before
        else:
            seen = {track: last for track, last in seen.items() if step - last[0] <= _REMEMBERED}
            gone = [track for track, last in seen.items() if last[0] < step - 1]
            for candidates in (before, gone[-_CROWD:]) if len(boxes) <= _CROWD else ():
                free = [n for n, track in enumerate(tracks) if not track]
                known = [seen[track][1] for track in candidates]
                for a, b in pair_up([boxes[n] for n in free], known, _LEAST_IOU):
                    tracks[free[a]] = candidates[b]
            # As many faces as before: those without an overlap have moved fast, not been replaced.
            spare = sorted(set(before) - set(tracks), reverse=True) if same_count else []
            for n in (n for n, track in enumerate(tracks) if not track):
                count += not spare
                tracks[n] = spare.pop() if spare else count
        seen.update(zip(tracks, ((step, box) for box in boxes), strict=True))
        linked[index] = [Face(t, *face[1:]) for t, face in zip(tracks, frames[index], strict=True)]
        before = tracks
    return linked


def with_tracks(labels: LabelSet, notes: list[str]) -> LabelSet:
    """A sequence's labels with tracks that count from 1."""
    frames = labels.frames
    if not labels.tracked:
        if any(len(faces) > 1 for faces in frames.values()):
            notes.append("The labels have no tracks, so faces were joined by their overlap.")
        frames = link_tracks(frames, in_order=labels.format == "ground-truth")
    elif any(face.track < 1 for faces in frames.values() for face in faces):
        notes.append("The ids count from 0, so each was raised by 1.")
        frames = {i: [Face(f.track + 1, *f[1:]) for f in faces] for i, faces in frames.items()}
    return replace(labels, faces=dict(frames.items()), tracked=True)


def adopt_tracks(
    frames: dict[int, list[Face]], known: Mapping[int, Sequence[Face]], first_free: int
) -> dict[int, list[Face]]:
    """Put faces on the tracks of the `known` faces that they overlap.

    One that overlaps none goes where the rest of its track went, or else on a new track.
    """
    from facetruth.labels.overlap import pair_up

    matched: dict[int, dict[int, int]] = {}
    votes: dict[int, Counter[int]] = defaultdict(Counter)
    for index, faces in frames.items():
        there = known.get(index, ())
        pairs = pair_up([f.bounds for f in faces], [f.bounds for f in there], _SAME_FACE_IOU)
        matched[index] = {faces[new].track: there[old].track for new, old in pairs}
        for new, old in matched[index].items():
            votes[new][old] += 1
    usual = {track: counts.most_common(1)[0][0] for track, counts in votes.items()}
    fresh: dict[int, int] = {}
    for index, faces in frames.items():
        tracks = matched[index]
        for face in (face for face in faces if face.track not in tracks):
            track = usual.get(face.track)
            if track is None or track in tracks.values():
                track = fresh.setdefault(face.track, first_free + len(fresh))
            tracks[face.track] = track
    return {i: [Face(matched[i][f.track], *f[1:]) for f in faces] for i, faces in frames.items()}
