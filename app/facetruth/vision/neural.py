"""The neural engine: a detector proposes, and the mesh checks each face and fits its box."""

import math

from facetruth.labels import Box, Image
from facetruth.vision.blazeface import BlazeFace
from facetruth.vision.detection import LIKELY, Detection, Engine, Eyes, chance, distinct
from facetruth.vision.mesh import Mesh
from facetruth.vision.yunet import YuNet


class NeuralEngine(Engine):
    def __init__(self, detector: YuNet | BlazeFace, mesh: Mesh | None) -> None:
        self.detector, self.mesh = detector, mesh
        self.name = f"{detector.name} + mesh" if mesh else detector.name

    def detect(self, image: Image, least: float = LIKELY) -> list[Detection]:
        smallest = max(16, max(image.shape) / 120)
        found = (self._checked(image, face, 2) for face in self.detector.detect(image, smallest))
        return distinct(face for face in found if face.score >= least)

    def near(self, image: Image, box: Box, eyes: Eyes | None = None) -> Detection | None:
        face = self.detector.near(image, box, eyes)
        return self._checked(image, face, 1) if face else None

    def _checked(self, image: Image, face: Detection, passes: int) -> Detection:
        score = min(max(face.score, 1e-4), 1 - 1e-4)
        logit = 2 * math.log(score / (1 - score)) - 1
        if not self.mesh:
            return Detection(face.box, chance(logit), face.eyes)
        fit = self.mesh.fit(image, face.box, face.eyes, passes)
        score = chance(logit + min(max(fit.logit / 5, -1), 2))
        if fit.logit < 0 or fit.box.iou(face.box) < 0.4:
            return Detection(face.box, score, face.eyes)
        return Detection(fit.box, score, fit.eyes, fit.points)
