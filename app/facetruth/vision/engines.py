"""Choosing an engine."""

from facetruth.errors import FacetruthError
from facetruth.tasks import Progress, silent
from facetruth.vision import models
from facetruth.vision.blazeface import BlazeFace
from facetruth.vision.detection import Detection, Engine, Eyes
from facetruth.vision.haar import HaarEngine
from facetruth.vision.mesh import Mesh
from facetruth.vision.neural import NeuralEngine
from facetruth.vision.yunet import YuNet

__all__ = ["ENGINES", "Detection", "Engine", "Eyes", "open_engine", "open_mesh"]

ENGINES = ("auto", "neural", "haar", "skin")
_REMEDY = "Run `facetruth models fetch` to try again."


def open_engine(name: str = "auto", progress: Progress = silent) -> Engine:
    """A new engine, for one thread. The first use of the networks downloads their files.

    `auto` takes the best that can run, and says in the engine's `notice` what it had to do without.
    """
    if name not in ENGINES:
        raise FacetruthError(f"There is no engine {name!r}; choose from {', '.join(ENGINES)}")
    if name == "haar":
        return HaarEngine()
    if name == "skin":
        from facetruth.vision.skin_engine import SkinEngine  # scikit-image is slow to import

        return SkinEngine()
    missing = models.fetch(progress)
    mesh = open_mesh()
    engine: Engine
    if path := models.find(models.YUNET):
        engine = NeuralEngine(YuNet(path), mesh)
        if not mesh:
            engine.notice = f"Running without the face mesh: {_why(missing, models.MESH)}"
    elif mesh and (path := models.find(models.BLAZEFACE)):
        engine = NeuralEngine(BlazeFace(path), mesh)
        engine.notice = f"Running without YuNet: {_why(missing, models.YUNET)}"
    else:
        why = _why(missing, models.BLAZEFACE if mesh else models.MESH)
        if name == "neural":
            raise FacetruthError(f"The neural engine's model files are missing: {why}")
        engine = HaarEngine()
        engine.notice = f"Using Haar cascades, as the model files are missing: {why}"
    return engine


def open_mesh() -> Mesh | None:
    """A new face mesh, for one thread, if its file is here. Downloads nothing."""
    path = models.find(models.MESH)
    return Mesh(path) if path else None


def _why(missing: dict[models.Model, str], model: models.Model) -> str:
    return f"{missing.get(model, 'a file has gone')}. {_REMEDY}"
