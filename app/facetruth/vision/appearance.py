"""What a patch of a picture looks like, as numbers that change little with light and noise."""

from functools import cache
from typing import TypeAlias, cast

import cv2
import numpy as np
from numpy.typing import NDArray

from facetruth.labels import Box, Image
from facetruth.vision.views import View

Singles: TypeAlias = NDArray[np.float32]

CELL = 4
"""Pixels along one side of a cell of `gradients`."""
LOOK_SIZE = 160
_BINS = 12


def patch(image: Image, box: Box, side: int) -> Image:
    """The box stretched to a square, at a cost that does not grow with the box."""
    fine = side * 2 if max(box.width, box.height) > 1.7 * side else side
    sx, sy = box.width / fine, box.height / fine
    matrix = np.array([[sx, 0, box.x + (sx - 1) / 2], [0, sy, box.y + (sy - 1) / 2]])
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    pixels = cv2.warpAffine(image, matrix, (fine, fine), None, flags, cv2.BORDER_REPLICATE)
    return cast(Image, pixels) if fine == side else reduced(cast(Image, pixels), side)


def reduced(pixels: Image, side: int) -> Image:
    return cast(Image, cv2.resize(pixels, (side, side), interpolation=cv2.INTER_AREA))


def gradients(pixels: Image) -> Singles:
    """Histograms of oriented gradients: 12 signed and 6 unsigned planes of cells."""
    grey = cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY)
    height, width = grey.shape
    dx, dy = (cv2.Sobel(grey, cv2.CV_32F, x, 1 - x, ksize=1) for x in (1, 0))
    strength, angle = (np.asarray(plane, np.float32).ravel() for plane in cv2.cartToPolar(dx, dy))
    angle *= np.float32(_BINS / (2 * np.pi) * 0.99999)
    bins = angle.astype(np.int32)
    upper = strength * (angle - bins.astype(np.float32))
    votes, slots = np.zeros(height * width // 4 * _BINS, np.float32), _slots(height, width)
    np.add.at(votes, slots + bins, strength - upper)
    bins += 1
    bins[bins == _BINS] = 0
    np.add.at(votes, slots + bins, upper)
    signed = np.moveaxis(cv2.pyrDown(votes.reshape(height // 2, width // 2, _BINS)), 2, 0).copy()
    unsigned = signed[: _BINS // 2] + signed[_BINS // 2 :]
    contrast = np.sqrt(cv2.blur((unsigned * unsigned).sum(axis=0), (3, 3)) + 4)
    return cast(Singles, np.minimum(np.concatenate([signed, unsigned]) / contrast, 0.5))


@cache
def _slots(height: int, width: int) -> NDArray[np.intp]:
    """For each pixel, where the votes of its 2 × 2 block start."""
    blocks = np.arange(height)[:, None] // 2 * (width // 2) + np.arange(width) // 2
    return blocks.ravel() * _BINS


def unit(values: Singles) -> Singles:
    """Centred and scaled along the last axis, so that dot products are correlations."""
    centred = values - values.mean(axis=-1, keepdims=True)
    return cast(Singles, centred / (np.linalg.norm(centred, axis=-1, keepdims=True) + 1e-6))


def look(image: Image, box: Box) -> Singles:
    """A coarse unit vector of `LOOK_SIZE`, alike for a head in a like pose."""
    pixels = patch(image, box.scaled(1.3), 32)
    edges = gradients(pixels)[_BINS:].reshape(-1, 4, 2, 4, 2).mean(axis=(2, 4))
    shades = reduced(pixels, 8).mean(axis=2, dtype=np.float32)
    return np.concatenate([unit(edges.ravel()), unit(shades.ravel())]) * np.float32(0.5**0.5)


def portrait(image: Image, face: Box, tilt: float = 0.0) -> Singles:
    """A unit vector of a face's edges, shades and colours, with its hair.

    This is no face recognition: it knows a person again within one recording, in like pose and
    light. Portraits of different people seldom have a dot product over 0.6.
    """
    pixels = View(*face.centre, 1.45 * face.height, 48, tilt).cut(image)
    logs = np.log(reduced(pixels, 12).astype(np.float32) + 16)
    shade = logs.mean(axis=2, keepdims=True)
    layout = np.concatenate([shade, 2 * (logs - shade)], axis=2)
    bands = (pixels[:, 8:40] >> 5).astype(np.intp) @ (64, 8, 1) + np.arange(48)[:, None] // 16 * 512
    colours = np.sqrt(np.bincount(bands.ravel(), minlength=3 * 512) / bands.size)
    parts = unit(gradients(pixels).ravel()), unit((layout - layout.mean(axis=(0, 1))).ravel())
    return np.concatenate([*parts, colours], dtype=np.float32) / np.float32(3**0.5)
