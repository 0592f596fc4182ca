"""How far a head is turned."""

import math
from functools import cache

import numpy as np

from facetruth.labels import Floats, Image, Pose
from facetruth.vision.closeups import Closeup
from facetruth.vision.detection import Detection
from facetruth.vision.regression import Linear, Sampling, Singles, table
from facetruth.vision.shape_model import box_frame

FRONTAL, PROFILE = 10.0, 60.0
"""CFP's bounds, in degrees of yaw."""
_LEFT, _RIGHT = [33, 234, 61], [263, 454, 291]
_MESH_YAWS, _YAWS = (0, 12, 25, 36, 46, 60), (0, 12, 35, 60, 75, 90)
"""The mesh turns less than the head: it reads CFP's profiles, all beyond 60°, as 35° to 60°."""
_GRID = 0.375 * np.array([complex(x, y) for y in (-1, 0, 1) for x in (-1, 0, 1)])
_SAMPLING = Sampling(size=72, cell=6, grid=3)


def mesh_turn(mesh: Floats) -> float:
    dx, dy, dz = (mesh[_RIGHT] - mesh[_LEFT]).sum(axis=0)
    return math.degrees(math.atan2(dz, math.hypot(dx, dy)))


def mesh_yaw(mesh: Floats) -> float:
    turn = mesh_turn(mesh)
    return math.copysign(np.interp(abs(turn), _MESH_YAWS, _YAWS), turn)


def yaw_features(closeup: Closeup) -> Singles:
    return _SAMPLING.describe(closeup.grey, box_frame(closeup.face), _GRID)


def yaw_of(image: Image, face: Detection) -> float:
    """Degrees, positive toward the picture's right; from the pixels where there is no mesh."""
    if face.mesh is not None:
        return mesh_yaw(face.mesh)
    return float(np.clip(_from_pixels()(yaw_features(Closeup.of(image, face)))[0], -90, 90))


def pose_of(yaw: float) -> Pose:
    return (
        Pose.FRONTAL if abs(yaw) <= FRONTAL else Pose.PROFILE if abs(yaw) >= PROFILE else Pose.OTHER
    )


@cache
def _from_pixels() -> Linear:
    return Linear.of(table("yaw"), "yaw")
