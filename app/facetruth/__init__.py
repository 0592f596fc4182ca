"""Make face ground truth with the least human work."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from facetruth.errors import FacetruthError
from facetruth.labels import Box, Ellipse, Face, Kind, Landmarks, Mark, Pose, State

if TYPE_CHECKING:
    from facetruth.formats import read_labels, write_labels
    from facetruth.media import open_media
    from facetruth.project import Project

__version__ = "0.1.0"
__all__ = [
    "Box",
    "Ellipse",
    "Face",
    "FacetruthError",
    "Kind",
    "Landmarks",
    "Mark",
    "Pose",
    "Project",
    "State",
    "convert_labels",
    "export_labels",
    "import_labels",
    "open_media",
    "read_labels",
    "write_labels",
]

_HEAVY = {
    "Project": "facetruth.project",
    "open_media": "facetruth.media",
    "read_labels": "facetruth.formats",
    "write_labels": "facetruth.formats",
    "import_labels": "facetruth.workflows.exchange",
    "export_labels": "facetruth.workflows.exchange",
    "convert_labels": "facetruth.workflows.exchange",
}


def __getattr__(name: str) -> Any:
    """Import the heavy names on first use, so that the window and `--help` start quickly."""
    if name in _HEAVY:
        return getattr(import_module(_HEAVY[name]), name)
    raise AttributeError(f"module 'facetruth' has no attribute {name!r}")
