"""Cut faces out with a fixed margin."""

import numpy as np

from facetruth.labels import Box, Face, Image

MARGIN = 0.25


def crop_box(face: Face, margin: float = MARGIN) -> Box:
    """The box around the landmarks, or else the face's bounds, in whole pixels.

    Each side gains `margin` times the box's width or height.
    """
    box = (face.landmarks.shape.bounds if face.landmarks else face.bounds).scaled(1 + 2 * margin)
    left, top = round(box.x), round(box.y)
    return Box(left, top, max(round(box.right) - left, 1), max(round(box.bottom) - top, 1))


def cut(image: Image, box: Box) -> Image:
    """What lies outside the image is black, so that the face sits alike in every crop."""
    x, y, width, height = map(int, box)
    crop = np.zeros((height, width, 3), np.uint8)
    part = image[max(y, 0) : max(y + height, 0), max(x, 0) : max(x + width, 0)]
    crop[max(-y, 0) :, max(-x, 0) :][: part.shape[0], : part.shape[1]] = part
    return crop
