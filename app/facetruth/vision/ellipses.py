"""Ellipse geometry, and FDDB's ellipse for a detected face."""

import cmath
import math

import numpy as np

from facetruth.labels import Box, Ellipse, Floats, Image, Point
from facetruth.vision import outline
from facetruth.vision.closeups import Closeup
from facetruth.vision.detection import Detection
from facetruth.vision.mesh import Mesh
from facetruth.vision.regression import Dots, Frame, rows
from facetruth.vision.shape_model import shape_model
from facetruth.vision.views import View

_ROWS = (np.arange(128) + 0.5) / 64 - 1
_HALVES = np.sqrt(1 - _ROWS**2)
_RINGS = np.concatenate(
    [np.exp(1j * np.pi * np.arange(12) / 6), 0.55 * np.exp(1j * np.pi * np.arange(6) / 3), [0]]
)
"""Points on and in the unit circle. Carried onto an ellipse, they are fitted like landmarks."""
_MIRROR = np.abs(_RINGS[:, None] + _RINGS.conj()).argmin(axis=1)
_LEAN = 0.3
"""The tilt, in radians, that the network knows. Its view is turned by the rest."""
_TO_AXES = np.linalg.pinv(rows(_RINGS))


def place_ellipse(image: Image, face: Detection, mesh: Mesh | None) -> tuple[Ellipse, float]:
    """The ellipse, and how unsteady it is, from 0 to 0.5.

    The linear maps and the network err in different ways: their mean is better than either, and
    their difference is a warning. An engine with no mesh starts roughly, so it tries a mirror too.
    """
    model, closeup = shape_model("ellipse"), Closeup.of(image, face)
    shape = model.fit(closeup)
    if mesh is None:
        shape = (shape + model.fit(closeup.mirrored(None))[_MIRROR]) / 2
    linear = ellipse_through(shape)
    tilt = cmath.phase(Frame.fitting(model.mean, shape).unit)
    side = 2 * outline.REACH * math.sqrt(linear.ra * linear.rb)
    view = View(*linear.centre, side, outline.SIZE, tilt - min(max(tilt, -_LEAN), _LEAN))
    centre, semi_axes = outline.outline_in(image, view)
    seen = from_spread(tuple(centre), semi_axes @ semi_axes.T)
    share = 0.6 if face.mesh is None else 0.4
    return _between(linear, seen, share), (1 - ellipse_iou(linear, seen)) / 2


def _between(a: Ellipse, b: Ellipse, share: float) -> Ellipse:
    """A `share` of the way from one to the other, whichever of their axes is the longer."""
    x, y = (1 - share) * np.array(a.centre) + share * np.array(b.centre)
    stretch = (1 - share) * _stretch(a) + share * _stretch(b)
    return from_spread((x, y), stretch @ stretch)


def _stretch(ellipse: Ellipse) -> Floats:
    """The matrix that takes the unit circle to the ellipse without turning it."""
    return axes(ellipse) @ axes(ellipse._replace(ra=1, rb=1)).T


def ellipse_dots(ellipse: Ellipse, tilt: float = 0.0) -> Dots:
    """An ellipse as points, laid out as on a face that is turned by `tilt`."""
    quarters = round((tilt - ellipse.angle) / (math.pi / 2))
    across, down = (ellipse.rb, ellipse.ra) if quarters % 2 else (ellipse.ra, ellipse.rb)
    turn = np.exp(1j * (ellipse.angle + quarters * math.pi / 2))
    shape: Dots = complex(*ellipse.centre) + turn * (across * _RINGS.real + 1j * down * _RINGS.imag)
    return shape


def ellipse_through(shape: Dots) -> Ellipse:
    """The inverse of `ellipse_dots`, by least squares."""
    centre = shape.mean()
    semi_axes = _TO_AXES @ rows(shape - centre)
    return from_spread((centre.real, centre.imag), semi_axes.T @ semi_axes)


def axes(ellipse: Ellipse) -> Floats:
    """The matrix that takes the unit circle to the ellipse; its columns are the semi-axes."""
    cos, sin = math.cos(ellipse.angle), math.sin(ellipse.angle)
    ra, rb = ellipse.ra, ellipse.rb
    return np.array([[ra * cos, -rb * sin], [ra * sin, rb * cos]])


def from_spread(centre: Point, spread: Floats) -> Ellipse:
    """The ellipse whose `axes`, times their transpose, give `spread`. The long axis is `ra`."""
    (short, long), vectors = np.linalg.eigh(spread)
    angle = math.atan2(vectors[1, 1], vectors[0, 1]) % math.pi
    radii = math.sqrt(max(long, 1e-6)), math.sqrt(max(short, 1e-6))
    return Ellipse(*(round(float(value), 5) for value in (*centre, *radii, angle)))


def tilt_of(ellipse: Ellipse) -> float:
    """How far a face's ellipse leans from upright, clockwise; 0 if it is too round to tell."""
    if max(ellipse.ra, ellipse.rb) < 1.15 * min(ellipse.ra, ellipse.rb):
        return 0.0
    return math.remainder(ellipse.angle + math.pi / 2 * (ellipse.ra > ellipse.rb), math.pi)


def inscribed(box: Box) -> Ellipse:
    return Ellipse(*box.centre, box.height / 2, box.width / 2, math.pi / 2)


def ellipse_iou(a: Ellipse, b: Ellipse) -> float:
    """Intersection over union of the whole ellipses, to about 0.002."""
    if a.area <= 0 or b.area <= 0 or not a.bounds.overlap(b.bounds):
        return 0.0
    a, b = sorted((a, b), key=lambda ellipse: ellipse.area)
    # Where the smaller is the unit circle, its rows are cut by the chords of the other.
    to_a = np.linalg.inv(axes(a))
    semi_axes, (x, y) = to_a @ axes(b), to_a @ np.subtract(b.centre, a.centre)
    (_, skew), (_, tall) = semi_axes @ semi_axes.T
    middles = x + skew / tall * (_ROWS - y)
    halves = b.area / a.area / tall * np.sqrt(np.maximum(tall - (_ROWS - y) ** 2, 0))
    chords = np.minimum(middles + halves, _HALVES) - np.maximum(middles - halves, -_HALVES)
    shared = a.area * float(np.maximum(chords, 0).sum() / (2 * _HALVES.sum()))
    return shared / (a.area + b.area - shared)
