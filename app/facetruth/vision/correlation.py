"""A correlation filter that learns how a head looks and finds it in the next picture.

It sees gradients and colours in a window about the head. The filter is penalised away from the
middle, so the surroundings serve as examples of what the head is not (the spatial penalty of
Danelljan and others' SRDCF, here solved by one ADMM step per frame).
"""

from collections.abc import Sequence
from typing import NamedTuple, TypeAlias, cast

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy import fft

from facetruth.labels import Box, Image
from facetruth.vision.appearance import CELL, Singles, gradients, patch, reduced, unit

Spectra: TypeAlias = NDArray[np.complex64]

_CELLS = 32
_REACH = 3.6
"""The window's side, in boxes."""
_BOX_CELLS = _CELLS / _REACH
_STIFFNESS = 30.0
_COLOURS = 16**3

_AXIS = ((np.arange(_CELLS) - (_CELLS - 1) / 2) / _BOX_CELLS).astype(np.float32)
_RADIUS2 = 4 * (_AXIS[:, None] ** 2 + _AXIS**2)
"""Each cell's squared distance from the middle; 1 at the box's edge."""
_TAPER = np.sqrt(np.outer(*[np.hanning(_CELLS + 2)[1:-1]] * 2)).astype(np.float32)
_SHRINK = _STIFFNESS / (_STIFFNESS + 1 + 3 * _RADIUS2**2)
_NEARBY = np.exp(-0.01 * _RADIUS2)
_BELL = np.exp(-0.5 * (np.fft.fftfreq(_CELLS, 1 / _CELLS) / 0.75) ** 2)
_WANTED = fft.rfft2(np.outer(_BELL, _BELL).astype(np.float32))
_INSIDE = (_RADIUS2 < 0.8).repeat(2, axis=0).repeat(2, axis=1)
_OUTSIDE = (_RADIUS2 > 1.8).repeat(2, axis=0).repeat(2, axis=1)

_SCALE_STEP, _SCALE_SIDE = 1.05, 32
_SCALES = np.arange(-4, 5)
_SAMPLES = np.linspace(-0.56, 0.56, _SCALE_SIDE)
_ZOOM_X, _ZOOM_Y = (
    np.concatenate([grid * _SCALE_STEP**step for step in _SCALES.tolist()]).astype(np.float32)
    for grid in np.meshgrid(_SAMPLES, _SAMPLES)
)


class Match(NamedTuple):
    """`strength` is the filter's response; `colour` the share of the box in the head's colours."""

    box: Box
    strength: float
    colour: float


class CorrelationFilter:
    def __init__(self, image: Image, box: Box) -> None:
        self._seen, colours = _window(image, box)
        self._palette = _palette(colours)
        self._filter = np.zeros_like(self._seen)
        self._slack = np.zeros_like(self._seen)
        self._template = _zooms(image, box)[len(_SCALES) // 2]
        for _ in range(8):
            self._solve()

    def find(self, image: Image, box: Box, covers: Sequence[Box] = ()) -> Match:
        """The best place within about a box of `box`, disregarding what lies under `covers`."""
        spectra, colours = _window(image, box, covers)
        response = fft.fftshift(fft.irfft2((spectra * self._filter.conj()).sum(axis=0)))
        own = (self._palette[0] + 1e-5) / (self._palette.sum(axis=0) + 3e-5)
        side = round(1.6 * _BOX_CELLS) | 1
        share = cv2.blur(own[colours], (side, side))[::2, ::2]
        votes = (response + share) * _NEARBY
        row, column = (1 + at for at in divmod(int(votes[1:-1, 1:-1].argmax()), _CELLS - 2))
        logs = np.log(np.maximum(votes[row - 1 : row + 2, column - 1 : column + 2], 1e-3))
        dx = (column - _CELLS / 2 + _summit(logs[1])) * box.width / _BOX_CELLS
        dy = (row - _CELLS / 2 + _summit(logs[:, 1])) * box.height / _BOX_CELLS
        return Match(box.moved(dx, dy), float(response[row, column]), float(share[row, column]))

    def resize(self, image: Image, box: Box) -> Box:
        """The box, half of the way to the size at which the head looks most as it did."""
        zooms = _zooms(image, box)
        likeness = zooms @ self._template
        best = int(np.clip((likeness - 0.002 * _SCALES**2).argmax(), 1, len(_SCALES) - 2))
        self._template = self._template + 0.03 * (zooms[best] - self._template)
        steps = int(_SCALES[best]) + _summit(likeness[best - 1 : best + 2])
        return box.scaled(_SCALE_STEP ** (steps / 2))

    def learn(self, image: Image, box: Box, rate: float) -> None:
        spectra, colours = _window(image, box)
        self._seen += rate * (spectra - self._seen)
        self._palette += rate * (_palette(colours) - self._palette)
        self._solve()

    def _solve(self) -> None:
        seen, start = self._seen, self._filter - self._slack
        mirrored = seen.conj()
        error = _WANTED - (mirrored * start).sum(axis=0)
        free = start + seen * (error / ((seen * mirrored).real.sum(axis=0) + _STIFFNESS))
        self._filter = fft.rfft2(fft.irfft2(free + self._slack) * _SHRINK)
        self._slack += free - self._filter


def _window(image: Image, box: Box, covers: Sequence[Box] = ()) -> tuple[Spectra, NDArray[np.intp]]:
    """The spectra of the features about a box, and its pixels' colour numbers."""
    pixels = patch(image, box.scaled(_REACH), _CELLS * CELL)
    half = reduced(pixels, 2 * _CELLS)
    colours = (half >> 4).astype(np.intp) @ (256, 16, 1)
    tones = cv2.cvtColor(reduced(half, _CELLS), cv2.COLOR_RGB2YCrCb).transpose(2, 0, 1)
    planes = np.concatenate([gradients(pixels), tones], dtype=np.float32)
    planes -= planes.mean(axis=(1, 2), keepdims=True)
    planes[-3:] *= np.array([0.25, 1.5, 1.5], np.float32)[:, None, None] / (planes[-3].std() + 10)
    planes *= _TAPER
    xs, ys = box.centre[0] + _AXIS * box.width, box.centre[1] + _AXIS * box.height
    for cover in covers:
        under = np.outer((ys > cover.y) & (ys < cover.bottom), (xs > cover.x) & (xs < cover.right))
        planes[:, under] = 0
    return fft.rfft2(planes), colours


def _palette(colours: NDArray[np.intp]) -> Singles:
    """How common each colour is on the head, and around it."""
    parts = colours[_INSIDE], colours[_OUTSIDE]
    return np.array([np.bincount(p, minlength=_COLOURS) / len(p) for p in parts], np.float32)


def _zooms(image: Image, box: Box) -> Singles:
    """The box's gradients at each scale, from one strip of samples."""
    side = 2 * _SCALE_SIDE
    pixels = patch(image, box.scaled(1.5), side)
    maps = (grid * (side / 1.5) + (side - 1) / 2 for grid in (_ZOOM_X, _ZOOM_Y))
    planes = gradients(cast(Image, cv2.remap(pixels, next(maps), next(maps), cv2.INTER_LINEAR)))
    cells = _SCALE_SIDE // CELL
    apart = planes.reshape(len(planes), len(_SCALES), cells, cells)[:, :, 1:]  # less the seams
    return unit(apart.swapaxes(0, 1).reshape(len(_SCALES), -1))


def _summit(three: Singles) -> float:
    """Where a parabola through three values peaks, from the middle one."""
    before, middle, after = map(float, three)
    bend = before - 2 * middle + after
    return min(max((before - after) / (2 * bend), -0.5), 0.5) if bend < 0 else 0.0
