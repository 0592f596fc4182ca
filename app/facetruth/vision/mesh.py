"""Google's face mesh: 468 points fitted to a face whose place is roughly known."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from facetruth.labels import Box, Floats, Image
from facetruth.vision.detection import Detection, Eyes, roll
from facetruth.vision.network import Network
from facetruth.vision.views import View

_SIZE = 192
_MARGIN = 1.5
_EYE_CORNERS = [[33, 133], [362, 263]]
_CHIN, _TOP = 152, 10
_UPPER_RIM = [54, 103, 67, 109, 10, 338, 297, 332, 284]
_FOREHEAD = 0.08
"""How far the forehead goes on above the mesh, as a share of the mesh's height."""


class MeshFit(NamedTuple):
    """468 × 3 points in the picture's pixels, and the logit that they lie on a face."""

    points: Floats
    logit: float

    @property
    def eyes(self) -> Eyes:
        (x0, y0), (x1, y1) = self.points[_EYE_CORNERS, :2].mean(axis=1).tolist()
        return (x0, y0), (x1, y1)

    @property
    def box(self) -> Box:
        """From the top of the forehead to the chin, and from cheek to cheek."""
        flat = self.points[:, :2]
        hairline = flat[_UPPER_RIM] + _FOREHEAD * (flat[_TOP] - flat[_CHIN])
        xs, ys = np.concatenate([flat, hairline]).T
        left, top = float(xs.min()), float(ys.min())
        return Box(left, top, float(xs.max()) - left, float(ys.max()) - top)

    def detection(self, score: float) -> Detection:
        eyes = self.eyes
        return Detection(self.box, score, eyes, self.points, roll(eyes))


class Mesh:
    def __init__(self, path: Path) -> None:
        self._network = Network(path, low=0)

    def fit(self, image: Image, box: Box, eyes: Eyes | None = None, passes: int = 2) -> MeshFit:
        """Fit to the face in a box. Each further pass looks where the last one points."""
        view = View.about(box, _MARGIN / (1 + _FOREHEAD), _SIZE, roll(eyes))
        fit = self.look(image, view)
        for _ in range(passes - 1):
            fit = self.refit(image, fit.points)
        return fit

    def refit(self, image: Image, points: Floats) -> MeshFit:
        """Fit again from an earlier mesh, of this picture or of the frame before."""
        return self.look(image, self.view_of(points))

    @staticmethod
    def view_of(points: Floats) -> View:
        """The view that the network was trained on: eyes level, 1.5 times the face."""
        dx, dy = points[263, :2] - points[33, :2]
        angle = float(np.arctan2(dy, dx))
        cos, sin = np.cos(angle), np.sin(angle)
        turn = np.array([[cos, sin], [-sin, cos]])
        level = turn @ points[:, :2].T
        low, high = level.min(axis=1), level.max(axis=1)
        cx, cy = ((low + high) / 2 @ turn).tolist()
        return View(cx, cy, _MARGIN * max(float((high - low).max()), 1.0), _SIZE, angle)

    def look(self, image: Image, view: View) -> MeshFit:
        """One run of the network on a view of 192 pixels."""
        raw, logit = self._network(view.cut(image))
        points = raw.reshape(-1, 3).astype(np.float64)
        points[:, :2] = view.points(points[:, :2])
        points[:, 2] *= view.scale
        return MeshFit(points, logit.item())
