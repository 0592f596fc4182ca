"""Cascaded regression: linear steps that move a shape's points to where the pixels say.

A shape here is an array of complex numbers, x + iy, so that turning and scaling it is a product.
The tables are made by the scripts in `benchmarks/fit/`.
"""

from __future__ import annotations

import cmath
from collections.abc import Mapping
from functools import cache
from typing import Any, NamedTuple, TypeAlias

import cv2
import numpy as np
from numpy.typing import NDArray

from facetruth.files import resource
from facetruth.labels import Floats, Image
from facetruth.vision.views import View

Dots: TypeAlias = NDArray[np.complex128]
Singles: TypeAlias = NDArray[np.float32]
Table: TypeAlias = Mapping[str, NDArray[Any]]

_DIRECTIONS = np.exp(2j * np.pi * np.arange(8) / 8)
_PROJECTIONS = np.array([_DIRECTIONS.real, _DIRECTIONS.imag, [-0.5] * 8], np.float32).T.copy()
"""From (dx, dy, magnitude) to eight channels, each positive within 60° of its direction."""
_VIEW_SIDE = 1.5
_FLAT = 1.0
"""Keeps the noise of a flat patch from being scaled up into a pattern."""


def dots(points: Floats) -> Dots:
    found: Dots = points[..., 0] + 1j * points[..., 1]
    return found


def rows(shape: Dots) -> Floats:
    return shape[..., None].astype(np.complex128).view(np.float64)


class Frame(NamedTuple):
    """A place, size and tilt in the picture: `origin + unit * z` for a z of the model."""

    origin: complex
    unit: complex

    @staticmethod
    def fitting(model: Dots, shape: Dots) -> Frame:
        """The frame that lays `model` best over `shape`."""
        middle = model.sum() / len(model)
        centred = model - middle
        unit = complex(np.vdot(centred, shape) / (np.vdot(centred, centred) or 1))
        unit = unit if abs(unit) > 1e-6 else 1e-6
        return Frame(complex(shape.sum() / len(shape) - unit * middle), unit)

    @property
    def inverse(self) -> Frame:
        return Frame(-self.origin / self.unit, 1 / self.unit)

    def to_picture(self, shape: Dots) -> Dots:
        return self.origin + self.unit * shape

    def to_model(self, shape: Dots) -> Dots:
        return (shape - self.origin) / self.unit


@cache
def table(name: str) -> Table:
    with np.load(resource(f"fitted/{name}.npz")) as arrays:
        return dict(arrays)


class Linear(NamedTuple):
    """A linear map of low rank, stored as bytes with a scale for each column."""

    down: Singles
    up: Singles
    offset: Singles

    @staticmethod
    def of(arrays: Table, key: str) -> Linear:
        return Linear(*(arrays[f"{key}.{part}"].astype(np.float32) for part in Linear._fields))

    def __call__(self, features: NDArray[Any]) -> Floats:
        result = features.astype(np.float32, copy=False) @ self.down @ self.up + self.offset
        return np.asarray(result, np.float64)


class Sampling(NamedTuple):
    """How a stage looks: at a view `size` pixels across, on a square `grid` about every `stride`-th
    point, whose cells are `cell` pixels apart."""

    size: int
    cell: int
    grid: int
    stride: int = 1

    def describe(self, grey: Image, frame: Frame, shape: Dots) -> Singles:
        """Histograms of gradients about the points of `shape`, given in `frame`; then `shape`."""
        side, angle = cmath.polar(frame.unit * _VIEW_SIDE)
        pixels = View(frame.origin.real, frame.origin.imag, side, self.size, angle).cut(grey)
        slopes = np.empty((3, self.size, self.size), np.float32)
        cv2.Sobel(pixels, cv2.CV_32F, 1, 0, slopes[0], 1)
        cv2.Sobel(pixels, cv2.CV_32F, 0, 1, slopes[1], 1)
        cv2.magnitude(slopes[0], slopes[1], slopes[2])
        self._blank_outside(slopes, grey, frame)
        # The channels lie one under another as a single picture, which OpenCV does fastest.
        half, count = self.size // 2, len(_PROJECTIONS)
        planes: NDArray[Any] = (_PROJECTIONS @ slopes.reshape(3, -1)).reshape(-1, self.size)
        cv2.threshold(planes, 0, 0, cv2.THRESH_TOZERO, planes)
        planes = cv2.GaussianBlur(cv2.resize(planes, (half, count * half)), (5, 5), self.cell / 5)
        places = shape[:: self.stride, None] * (half / _VIEW_SIDE) + _grid(self)
        x, y = np.array([places.real, places.imag], np.float32).clip(0, half - 1)
        x, y = np.tile(x, count), np.tile(y, count)
        y += np.arange(count, dtype=np.float32).repeat(self.grid**2) * half
        cells = np.asarray(cv2.remap(planes, x, y, cv2.INTER_LINEAR), np.float32)
        cells /= cells.sum(axis=1, keepdims=True) + _FLAT * self.grid**2
        return np.concatenate([np.sqrt(cells).ravel(), rows(shape).ravel() * 4], dtype=np.float32)

    def _blank_outside(self, slopes: Singles, image: Image, frame: Frame) -> None:
        """The picture's edge is no edge of the face."""
        height, width = image.shape[:2]
        pixel = abs(frame.unit) * _VIEW_SIDE / self.size
        inset, reach = 2 * pixel + 0.5, 0.75 * self.size * pixel
        x, y = frame.origin.real, frame.origin.imag
        if reach < x < width - reach and reach < y < height - reach:
            return
        left, right = max(inset, x - 2 * reach), min(width - inset, x + 2 * reach)
        top, bottom = max(inset, y - 2 * reach), min(height - inset, y + 2 * reach)
        inside = np.zeros((self.size, self.size), np.uint8)
        if left < right and top < bottom:
            corners = dots(np.array([(left, top), (right, top), (right, bottom), (left, bottom)]))
            polygon = rows(frame.to_model(corners) * self.size / _VIEW_SIDE) + self.size / 2
            cv2.fillConvexPoly(inside, polygon.astype(np.int32), (1,))
        slopes *= inside.astype(np.float32)


@cache
def _grid(sampling: Sampling) -> Dots:
    """The cells about the middle of the view at half its size."""
    steps = (np.arange(sampling.grid) - (sampling.grid - 1) / 2) * sampling.cell / 2
    steps += (sampling.size // 2 - 1) / 2
    return np.array([complex(x, y) for y in steps for x in steps])


class Cascade(NamedTuple):
    """Stages that each look at the picture where the last one left the points."""

    mean: Dots
    stages: tuple[tuple[Sampling, Linear], ...]

    @staticmethod
    def of(arrays: Table, key: str) -> Cascade:
        samplings = enumerate(arrays[f"{key}.samplings"].tolist())
        stages = ((Sampling(*row), Linear.of(arrays, f"{key}.{n}")) for n, row in samplings)
        return Cascade(arrays["mean"], tuple(stages))

    def __call__(self, grey: Image, shape: Dots) -> Dots:
        for sampling, step in self.stages:
            frame = Frame.fitting(self.mean, shape)
            features = sampling.describe(grey, frame, frame.to_model(shape))
            shape = shape + frame.unit * dots(step(features).reshape(-1, 2))
        return shape
