"""Give tracks to faces that came without them."""

from facetruth.labels import Box, Face

_LEAST_IOU = 0.05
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
