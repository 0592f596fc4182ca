"""Short scenes with heads in known places, and a follower run over them."""

from functools import cache

import cv2
import numpy as np

from facetruth.assist import doubt
from facetruth.assist.follow.follower import Corrections, Follower
from facetruth.labels import Box, machine_mark
from tests.support.portraits import make_engine, paste_face, scenery

STRANGER = 0.45, 0.7, 1.0
"""A tint that makes another person of the one head that there is."""
engine = cache(make_engine)


def scene(places, seed=0, other=None):
    """Frames and true boxes. A place is (x, y), (x, y, height) or None; `other` passes in front."""
    frames, truth = [], {}
    for index, place in enumerate(places):
        frames.append(scenery(seed=seed))
        if place:
            truth[index] = paste_face(frames[-1], *place)
        if other and other[index]:
            paste_face(frames[-1], *other[index], tint=STRANGER)
    return frames, truth


def walk(start, end, steps):
    return [tuple(place) for place in np.linspace(start, end, steps).tolist()]


def smeared(image, length=13):
    return cv2.blur(image, (length, 1))


def whole_head(face: Box) -> Box:
    return face.scaled(1.5).moved(0, -0.15 * face.height)


def follow(frames, drawn, engine_name="haar", hidden=(), follower=None):
    """The marks that follow from the drawn boxes, by index."""
    said, marks = Corrections(drawn, hidden, len(frames)), {}
    legs = [leg for span in said.spans for leg in said.legs(span)]
    follower = follower or Follower(engine(engine_name))
    for batch in follower.follow(said, legs, frames.__getitem__, lambda: None):
        marks = {index: mark for index, mark in marks.items() if index not in batch.frames}
        if batch.found:
            found = zip(batch.found, batch.boxes.tolist(), *doubt.weigh(batch.cues), strict=True)
            marks |= {i: machine_mark(Box(*box), level, why) for i, box, level, why in found}
    return marks


def worst(marks, truth, indexes):
    return min(marks[index].shape.iou(truth[index]) for index in indexes)
