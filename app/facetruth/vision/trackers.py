"""Baseline trackers, to be scored against the truth. Each follows one box from its first frame."""

from typing import Protocol

import cv2
import numpy as np
from numpy.typing import NDArray

from facetruth.errors import FacetruthError
from facetruth.labels import Box, Floats, Image

TRACKERS = ("camshift", "particle", "csrt", "kcf")
_SMALLEST = 4
"""Pixels of the first box that must lie in the picture, each way."""
_GREY_SATURATION, _DARK_VALUE = 26, 40
"""Below either, a pixel's hue is noise."""


class Tracker(Protocol):
    def update(self, image: Image) -> Box | None:
        """The box on the next frame; None if the face is lost there."""


def can_start(image: Image, box: Box) -> bool:
    return min(_window(image, box)[2:]) >= _SMALLEST


def start_tracker(name: str, image: Image, box: Box, seed: int = 0) -> Tracker:
    if name not in TRACKERS:
        raise FacetruthError(f"There is no tracker {name!r}. The trackers: {', '.join(TRACKERS)}")
    if not can_start(image, box):
        raise FacetruthError("A tracker cannot start from a box that is tiny or off the picture")
    if name == "camshift":
        return Camshift(image, box)
    if name == "particle":
        return ParticleFilter(image, box, seed)
    return OpenCvTracker(name, image, box)


class Camshift:
    """Bradski's method: climb the back-projection of the face's hues, and adapt the window."""

    def __init__(self, image: Image, box: Box) -> None:
        self._window = x, y, width, height = _window(image, box)
        face = _hsv(image[y : y + height, x : x + width])
        # Grey footage has no hue, so brightness stands in for it.
        self._coloured = _has_hue(face).mean() > 0.2
        counts = np.bincount(self._bins(face).ravel(), minlength=256)
        counts[255] = 0
        self._likelihood = (255 * counts / counts.max()).astype(np.uint8)

    def _bins(self, hsv: Image) -> Image:
        if not self._coloured:
            return (hsv[..., 2] >> 3).astype(np.uint8)
        return np.where(_has_hue(hsv), hsv[..., 0] // 6 * 8 + (hsv[..., 1] >> 5), np.uint8(255))

    def update(self, image: Image) -> Box | None:
        likelihood = cv2.LUT(self._bins(_hsv(image)), self._likelihood)
        criteria = cv2.TERM_CRITERIA_EPS | cv2.TERM_CRITERIA_COUNT, 10, 1
        (_, size, _), (x, y, width, height) = cv2.CamShift(likelihood, self._window, criteria)
        if min(*size, width, height) < 1:
            return None
        self._window = x, y, width, height
        return Box(x, y, width, height)


class ParticleFilter:
    """Particles of place and scale, weighed by how like the first box their colours are.

    Each quarter of the box has its own histogram, which keeps the scale from collapsing.
    """

    _PARTICLES, _GRID, _BINS, _SHARPNESS = 300, 20, 8 * 8 + 16, 25

    def __init__(self, image: Image, box: Box, seed: int = 0) -> None:
        self._random = np.random.default_rng(seed)
        self._size = np.array([box.width, box.height], np.float64)
        self._particles = np.tile([*box.centre, 1.0], (self._PARTICLES, 1))
        self._velocity = np.zeros(2)
        self._centre = np.array(box.centre)
        self._model = np.sqrt(self._histograms(image, self._particles[:1])[0])

    def _histograms(self, image: Image, particles: Floats) -> Floats:
        steps = (np.arange(self._GRID) + 0.5) / self._GRID - 0.5
        places = particles[:, :2, None] + (particles[:, 2:] * self._size)[..., None] * steps
        xs = places[:, 0].astype(np.intp).clip(0, image.shape[1] - 1)
        ys = places[:, 1].astype(np.intp).clip(0, image.shape[0] - 1)
        samples = image[ys[:, :, None], xs[:, None, :]].reshape(len(particles), -1, 3)
        hsv = _hsv(samples)
        hue, saturation, value = np.moveaxis(hsv.astype(np.intp), -1, 0)
        bins = np.where(_has_hue(hsv), hue * 8 // 180 * 8 + saturation // 32, 64 + value // 16)
        quarter = (2 * (steps > 0)[:, None] + (steps > 0)).ravel()
        slots = (4 * np.arange(len(particles))[:, None] + quarter) * self._BINS + bins
        counts = np.bincount(slots.ravel(), minlength=len(particles) * 4 * self._BINS)
        return counts.reshape(len(particles), -1).astype(np.float64) / self._GRID**2

    def update(self, image: Image) -> Box | None:
        particles, noise = self._particles, self._random.normal(size=self._particles.shape)
        spread = 0.1 * self._size.mean() * particles[:, 2:]
        moved = particles[:, :2] + self._velocity + noise[:, :2] * spread
        particles[:, :2] = moved.clip(0, image.shape[1::-1])
        particles[:, 2] = (particles[:, 2] * np.exp(0.012 * noise[:, 2])).clip(0.4, 4)
        likeness = np.sqrt(self._histograms(image, particles)) @ self._model  # Bhattacharyya's
        weights = np.exp(self._SHARPNESS * (likeness - likeness.max()))
        weights /= weights.sum()
        estimate = weights @ particles
        self._velocity, self._centre = 0.5 * (estimate[:2] - self._centre), estimate[:2]
        marks = (np.arange(len(particles)) + self._random.random()) / len(particles)
        self._particles = particles[np.searchsorted(weights.cumsum()[:-1], marks)]
        return Box.centred(*np.r_[estimate[:2], estimate[2] * self._size].tolist())


class OpenCvTracker:
    """CSRT or KCF, with OpenCV's default settings."""

    def __init__(self, name: str, image: Image, box: Box) -> None:
        self._tracker = (cv2.TrackerCSRT if name == "csrt" else cv2.TrackerKCF).create()
        self._tracker.init(cv2.cvtColor(image, cv2.COLOR_RGB2BGR), _window(image, box))

    def update(self, image: Image) -> Box | None:
        try:
            found, window = self._tracker.update(cv2.cvtColor(image, cv2.COLOR_RGB2BGR))
        except cv2.error:  # its window has left the picture
            return None
        return Box(*window) if found and min(window[2:]) > 0 else None


def _window(image: Image, box: Box) -> tuple[int, int, int, int]:
    """The box in whole pixels, cut to the picture."""
    left, top = max(round(box.x), 0), max(round(box.y), 0)
    right, bottom = min(round(box.right), image.shape[1]), min(round(box.bottom), image.shape[0])
    return left, top, right - left, bottom - top


def _hsv(image: Image) -> Image:
    return np.asarray(cv2.cvtColor(image, cv2.COLOR_RGB2HSV), np.uint8)


def _has_hue(hsv: Image) -> NDArray[np.bool_]:
    return (hsv[..., 1] >= _GREY_SATURATION) & (hsv[..., 2] >= _DARK_VALUE)
