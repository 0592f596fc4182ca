"""A small convolutional network that sees a head's outline in a colour thumbnail.

Gradients about the points say little on a blurred, hidden or turned face, where the blob of the
head still shows. `benchmarks/fit/outline.py` trains it.
"""

from functools import cache
from typing import NamedTuple

import cv2
import numpy as np
from numpy.lib.stride_tricks import as_strided

from facetruth.labels import Floats, Image
from facetruth.vision.regression import Singles, table
from facetruth.vision.views import View

SIZE = 48
REACH = 1.9
"""Half the thumbnail's side, in mean radii of the ellipse."""
_PIXELS = np.indices((SIZE, SIZE), np.float64).T + 0.5


class Layer(NamedTuple):
    """A convolution without padding. `weights` has a row for each value in a window."""

    window: int
    stride: int
    weights: Singles
    bias: Singles

    def windows(self, maps: Singles) -> Singles:
        """From picture, y, x and channel to picture, y, x and the values in the window there."""
        count, size, _, channels = maps.shape
        side = (size - self.window) // self.stride + 1
        picture, row, column, value = maps.strides
        shape = count, side, side, self.window, self.window * channels
        steps = picture, row * self.stride, column * self.stride, row, value
        return np.ascontiguousarray(as_strided(maps, shape, steps)).reshape(count, side, side, -1)

    def __call__(self, windows: Singles) -> Singles:
        sums: Singles = windows.reshape(-1, len(self.weights)) @ self.weights
        sums += self.bias
        return sums.reshape(*windows.shape[:3], -1)


def outline_in(image: Image, view: View) -> tuple[Floats, Floats]:
    """The head's centre in the picture, and a matrix that takes the unit circle to its outline."""
    places = view.points(_PIXELS)
    x, y, inset = places[..., 0], places[..., 1], view.scale / 2
    height, width = image.shape[:2]
    inside = (inset < x) & (x < width - inset) & (inset < y) & (y < height - inset)
    maps = standardised(view.cut(image), inside.view(np.uint8))[None]
    for layer in _layers():
        sums = layer(layer.windows(maps))
        maps = np.maximum(sums, 0)
    dx, dy, xx, yy, xy = sums.ravel().tolist()
    ends = np.add([(0, 0), (xx, xy), (xy, yy)], (dx, dy))
    ends = view.points((ends / REACH + 1) * SIZE / 2)
    return ends[0], (ends[1:] - ends[0]).T


def standardised(pixels: Image, inside: Image) -> Singles:
    """The colours at a fixed contrast, and a fourth channel that is 1 beyond the picture's edge."""
    mean, spread = cv2.meanStdDev(pixels, mask=inside)
    maps = np.empty((SIZE, SIZE, 4), np.float32)
    maps[..., :3] = (pixels - np.float32(mean.mean())) / np.float32(spread.mean() + 4)
    maps[..., 3] = 0
    maps[inside == 0] = 0, 0, 0, 1
    return maps


@cache
def _layers() -> list[Layer]:
    arrays = table("outline")
    return [
        Layer(window, stride, arrays[f"{n}.weights"] * arrays[f"{n}.scale"], arrays[f"{n}.bias"])
        for n, (window, stride) in enumerate(arrays["layers"].tolist())
    ]
