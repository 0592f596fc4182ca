"""Seeded crowds with misses, false alarms, id switches and ties, as MOTChallenge rows."""

import numpy as np

from facetruth.scoring.boxes import Boxes


def crowd(seed, frames=30, faces=6, field=120, classes=False):
    """Truth and result rows of `frame,id,left,top,w,h,consider,class,visibility`."""
    random = np.random.default_rng(seed)
    places, sizes = random.uniform(1, field, (faces, 2)), random.uniform(25, 60, (faces, 2))
    kinds = random.choice([1, 1, 1, 1, 3, 7, 8], faces) if classes else np.ones(faces)
    consider = (kinds == 1) & (random.random(faces) > 0.15 * classes)
    ids, spare = np.arange(1, faces + 1), faces
    truth, result = [], []
    for frame in range(1, frames + 1):
        places = (places + random.normal(0, 3, places.shape)).clip(1, field)
        boxes = np.c_[places, sizes]
        found = boxes + random.normal(0, 3, boxes.shape)
        if random.random() < 0.1:
            a, b = random.integers(faces, size=2)
            ids[[a, b]] = ids[[b, a]]
        if random.random() < 0.1:
            ids[random.integers(faces)] = spare = spare + 1
        for face in np.flatnonzero(random.random(faces) > 0.1) if random.random() > 0.05 else ():
            truth.append([frame, face + 1, *boxes[face], consider[face], kinds[face], 1])
        for face in np.flatnonzero(random.random(faces) > 0.1) if random.random() > 0.05 else ():
            result.append([frame, ids[face], *found[face], 1, -1, -1])
            if random.random() < 0.1:  # the very same box twice, or a stray one
                shift = random.choice([0, 30])
                result.append([frame, 100_000 + face, *found[face] + shift, 1, -1, -1])
    digits = 0 if seed % 2 else 2  # whole pixels make ties and IoUs of exactly 0.5
    return np.round(truth, digits), np.round(result, digits)


def as_boxes(rows):
    frames, tracks = rows[:, :2].astype(np.intp).T
    return Boxes(frames - 1, tracks, rows[:, 2:6] - (1, 1, 0, 0))


def save(path, rows):
    path.parent.mkdir(parents=True, exist_ok=True)
    np.savetxt(path, rows, "%.10g", ",")
    return path
