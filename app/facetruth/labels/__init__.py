"""The immutable values that every other layer speaks in."""

from facetruth.labels.faces import GUESS_DOUBT, Face, Kind, Mark, Pose, State, machine_mark
from facetruth.labels.shapes import Box, Ellipse, Floats, Image, Landmarks, Point, Shape

__all__ = [
    "GUESS_DOUBT",
    "Box",
    "Ellipse",
    "Face",
    "Floats",
    "Image",
    "Kind",
    "Landmarks",
    "Mark",
    "Point",
    "Pose",
    "Shape",
    "State",
    "machine_mark",
]
