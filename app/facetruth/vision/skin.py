"""Faces as regions of skin, as FDDB's authors seeded their labels.

Pixels are classified by hue and saturation, holes are filled, and an ellipse is fitted to each
region's moments. The colour is learned from the face at hand, so no skin tone is favoured. All
work is done on a reduced copy, which keeps it quick enough to follow a slider.
"""

from __future__ import annotations

import math
from typing import NamedTuple, TypeAlias

import cv2
import numpy as np
import skimage  # loads its parts, which are slow to import, only when they are used
from numpy.typing import NDArray

from facetruth.labels import Box, Ellipse, Floats, Image, Point
from facetruth.labels.handles import SMALL_FACE
from facetruth.vision.ellipses import ellipse_iou, from_spread

Mask: TypeAlias = NDArray[np.bool_]

GREY = "the picture is grey, so skin cannot be told by its colour"
_REACH = 3.5
"""How many standard deviations from the learned colour are skin, at a tolerance of 1."""
_LEAST_SPREAD = 0.02
_DARKEST = 0.25
"""Below this share of the skin's brightness, hue is mostly noise, or hair."""
_FACE_PIXELS, _SCENE_PIXELS = 96, 256
_MOST_REGIONS = 16
_BOX_MARGIN = (0.04, 0.2, 0.0)
"""How far skin may reach beyond a face's box: sideways, up to a bald crown, and down."""
_OPENING = 0.55
"""The disc that rounds a region off, as a share of the largest that fits in it."""
_SEEDS = (3, 7, 15)
"""The radii, in reduced pixels, of the samples tried around a click."""
_NO_FACE = 0.85
"""The doubt from which a region of the whole image is not offered."""


class SkinRegion(NamedTuple):
    """An ellipse, and the mask that it was fitted to, which covers `window` of the image."""

    ellipse: Ellipse
    mask: Mask
    window: Box
    doubt: float
    reason: str


def is_grey(image: Image) -> bool:
    """Whether a picture has no colour to speak of, allowing for a JPEG's noise."""
    step = max(1, max(image.shape[:2]) // _SCENE_PIXELS)
    return bool(np.mean(np.ptp(image[::step, ::step], axis=2) > 8) < 0.002)


def why_none(image: Image, where: Box | None = None) -> str:
    """Why a search of the picture, or of a part of it, found no region."""
    if is_grey(image):
        return GREY
    if where and (part := _cut(image, where)[0]).size and is_grey(part):
        return "this part of " + GREY
    return "no patch of skin is found"


def in_box(image: Image, box: Box, tolerance: float = 1.0) -> SkinRegion | None:
    """The skin of the face in a box. None if the face is grey or no region is found."""
    side, up, down = _BOX_MARGIN
    x, y, width, height = box
    window = Box(
        x - side * width, y - up * height, width * (1 + 2 * side), height * (1 + up + down)
    )
    view = _View.of(image, window, _FACE_PIXELS)
    if view is None:
        return None
    middle = view.oval(box.centre, 0.3 * width, 0.33 * height)
    reach = view.oval(window.centre, 0.52 * window.width, 0.52 * window.height)
    region = view.face(middle, tolerance, reach)
    if region is None:
        return None
    # The box vouches that this is a face, so the only question is whether the skin agrees.
    agreement = region.ellipse.bounds.iou(box)
    doubt = float(np.interp(agreement, (0.4, 0.8), (1, 0.2)))
    return region._replace(doubt=doubt, reason="the skin does not fill the box" * (doubt > 0.3))


def at_point(image: Image, point: Point, tolerance: float = 1.0) -> SkinRegion | None:
    """The skin of the face under a point. Its size is unknown, so the view closes in on it."""
    height, width = image.shape[:2]
    if not Box(0, 0, width, height).contains(*point):
        return None
    view = _View.of(image, Box(0, 0, width, height), _SCENE_PIXELS)
    if view is None:
        return None
    # The sample is chosen at the usual tolerance, so that a slider changes the region smoothly.
    seeds = (view.oval(point, size * view.pixel, size * view.pixel) for size in _SEEDS)
    tries = [
        (close.doubt if close.ellipse.bounds.contains(*point) else 2, rough.ellipse)
        for seed in seeds
        if (rough := view.face(seed, 1)) and (close := near(image, rough.ellipse))
    ]
    return near(image, min(tries)[1], tolerance) if tries else None


def whole_image(image: Image, tolerance: float = 1.0) -> list[SkinRegion]:
    """Every region that may be a face, least doubtful first.

    A wide range of warm colours only says where to look: each region then learns its own.
    """
    height, width = image.shape[:2]
    view = _View.of(image, Box(0, 0, width, height), _SCENE_PIXELS)
    if view is None:
        return []
    hue, saturation, value = np.moveaxis(view.hsv, 2, 0)
    warm = ((hue < 0.13) | (hue > 0.94)) & (saturation > 0.08) & (saturation < 0.8) & (value > 0.1)
    depth = _depth(_filled(warm))
    regions = []
    for _ in range(_MOST_REGIONS):
        row, column = np.unravel_index(depth.argmax(), depth.shape)
        radius = float(depth[row, column]) * view.pixel
        if radius < max(0.35 * SMALL_FACE, 3 * view.pixel):
            break
        centre = view.point(float(column), float(row))
        depth[view.oval(centre, 1.5 * radius, 1.5 * radius)] = 0
        seed = view.oval(centre, 0.7 * radius, 0.7 * radius) & warm
        region = (rough := view.face(seed, 1)) and near(image, rough.ellipse, tolerance)
        if region and region.doubt < _NO_FACE:
            regions.append(region)
    kept: list[SkinRegion] = []
    for region in sorted(regions, key=lambda region: region.doubt):
        if all(ellipse_iou(region.ellipse, other.ellipse) < 0.15 for other in kept):
            kept.append(region)
    return kept


def near(image: Image, rough: Ellipse, tolerance: float = 1.0) -> SkinRegion | None:
    """The skin of a face whose place is roughly known; unlike `in_box`, it may reach further."""
    centre, radius = rough.centre, min(rough.ra, rough.rb)
    view = _View.of(image, Box.centred(*centre, 6 * radius, 6 * radius), 128)
    return view and view.face(view.oval(centre, 0.75 * radius, 0.75 * radius), tolerance)


class _View(NamedTuple):
    """A reduced copy of a window of the image."""

    window: Box
    hsv: Floats
    colours: Floats
    """Hue and saturation as an angle and a radius, so that red has no seam."""

    @staticmethod
    def of(image: Image, window: Box, pixels: int) -> _View | None:
        crop, window = _cut(image, window)
        height, width = crop.shape[:2]
        if min(height, width) < 4 or is_grey(crop):
            return None
        scale = min(1.0, pixels / max(height, width))
        size = max(round(width * scale), 1), max(round(height * scale), 1)
        hsv = skimage.color.rgb2hsv(cv2.resize(crop, size, interpolation=cv2.INTER_AREA))
        turn = 2 * np.pi * hsv[..., 0]
        colours = np.stack([np.cos(turn), np.sin(turn)], axis=2) * hsv[..., 1:2]
        return _View(window, hsv, colours)

    @property
    def steps(self) -> Point:
        return self.window.width / self.hsv.shape[1], self.window.height / self.hsv.shape[0]

    @property
    def pixel(self) -> float:
        return max(self.steps)

    def point(self, column: float, row: float) -> Point:
        dx, dy = self.steps
        return self.window.x + (column + 0.5) * dx, self.window.y + (row + 0.5) * dy

    def oval(self, centre: Point, rx: float, ry: float) -> Mask:
        rows, columns = np.arange(self.hsv.shape[0])[:, None], np.arange(self.hsv.shape[1])
        (x, y), (dx, dy) = self.point(0, 0), self.steps
        across, down = (x + columns * dx - centre[0]) / rx, (y + rows * dy - centre[1]) / ry
        inside: Mask = across**2 + down**2 <= 1
        return inside

    def skin(self, seed: Mask, tolerance: float) -> Mask:
        """The pixels whose colour is like most of the seed's; eyes and lips are trimmed off."""
        sample = self.colours[seed]
        mean = np.median(sample, axis=0)
        kept = _nearest(sample, np.hypot(*(sample - mean).T))
        for _ in range(2):
            covariance = np.cov(kept.T, dtype=np.float64) + _LEAST_SPREAD**2 * np.eye(2)
            weights = np.linalg.inv(covariance).astype(np.float64)
            kept = _nearest(sample, _distances(sample - mean, weights))
        value = self.hsv[..., 2]
        lit = value > _DARKEST / max(tolerance, 1) * np.median(value[seed])
        near: Mask = _distances(self.colours - mean, weights) < _REACH * tolerance
        return near & lit

    def face(self, seed: Mask, tolerance: float, reach: Mask | bool = True) -> SkinRegion | None:
        """The rounded region of the seed's colour that the seed lies in."""
        if seed.sum() < 8:
            return None
        skin = self.skin(seed, tolerance)
        filled = _filled(skin)
        mask = _rounded(filled & reach, seed)
        if mask is None:
            return None
        rows, columns = np.nonzero(mask)
        row, column = float(rows.mean()), float(columns.mean())
        moments = skimage.measure.moments_central(
            mask.astype(np.uint8), (row, column), order=2
        ) / len(rows)
        covariance = np.array([[moments[0, 2], moments[1, 1]], [moments[1, 1], moments[2, 0]]])
        spread = 4 * (covariance + np.eye(2) / 12) * np.outer(self.steps, self.steps)
        ellipse = from_spread(self.point(column, row), spread)
        return SkinRegion(ellipse, mask, self.window, *self._doubt(ellipse, mask, filled, skin))

    def _doubt(self, ellipse: Ellipse, mask: Mask, filled: Mask, skin: Mask) -> tuple[float, str]:
        """How unlike a face a region is, and its worst fault."""
        rim = (_depth(~mask) <= 3) & ~mask
        edge = mask.sum() - mask[1:-1, 1:-1].sum()
        stretch = ellipse.ra / ellipse.rb
        tilt = abs(math.cos(ellipse.angle)) * min(3 * (stretch - 1), 1)
        faults = {
            "the skin runs on past the face": filled[rim].mean() if rim.any() else 1,
            "the skin is cut off": 0.3 * edge / math.sqrt(mask.sum()),
            "the skin region is long and thin": stretch - 1.7,
            "the skin region lies on its side": tilt - 0.4,
            "the skin region is no oval": 6
            * (0.98 - mask.sum() * math.prod(self.steps) / ellipse.area),
            "the skin region is small": 1 - ellipse.rb / (1.25 * SMALL_FACE),
            "the skin region has no eyes or mouth": 10 * (skin[mask].mean() - 0.975),
        }
        doubt = 0.1 + sum(max(float(fault), 0) for fault in faults.values())
        return min(doubt, 1), max(faults, key=lambda name: faults[name])


def _cut(image: Image, box: Box) -> tuple[Image, Box]:
    """The pixels under a box, and the place that they cover."""
    left, top = max(math.floor(box.x), 0), max(math.floor(box.y), 0)
    part = image[top : max(math.ceil(box.bottom), 0), left : max(math.ceil(box.right), 0)]
    return part, Box(left, top, part.shape[1], part.shape[0])


def _distances(offsets: Floats, weights: Floats) -> Floats:
    distances: Floats = np.sqrt(((offsets @ weights) * offsets).sum(axis=-1))
    return distances


def _nearest(sample: Floats, distances: Floats) -> Floats:
    return sample[distances <= np.quantile(distances, 0.85)]


def _filled(mask: Mask) -> Mask:
    """Close cracks, then fill whatever a flood from outside cannot reach."""
    disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (5, 5))
    closed = cv2.morphologyEx(np.pad(mask, 3).astype(np.uint8), cv2.MORPH_CLOSE, disc)
    outside: Mask = skimage.segmentation.flood(closed, (0, 0), connectivity=1)
    return ~outside[3:-3, 3:-3]


def _depth(mask: Mask) -> NDArray[np.float32]:
    """Each pixel's distance from the nearest one outside the mask."""
    depth = cv2.distanceTransform(mask.astype(np.uint8), cv2.DIST_L2, cv2.DIST_MASK_PRECISE)
    return np.asarray(depth, np.float32)


def _rounded(mask: Mask, seed: Mask) -> Mask | None:
    """The seed's region without what a large disc cannot enter: ears, a neck, a hand."""
    labels = skimage.measure.label(mask, connectivity=1)
    votes = np.bincount(labels[seed], minlength=2)[1:]
    if not votes.any():
        return None
    region = labels == votes.argmax() + 1
    depth = _depth(np.pad(region, 1))[1:-1, 1:-1]
    near = _depth(~seed) <= depth
    radius = _OPENING * depth[near].max()
    cores = skimage.measure.label(depth >= radius)
    core = cores == cores.flat[np.argmax(depth * near)]
    rounded: Mask = region & (_depth(~core) <= radius + 1)
    return rounded if rounded.sum() >= 16 else None
