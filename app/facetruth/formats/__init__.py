"""Label files: a module per format, and one table that lists them."""

from facetruth.formats.alignment import StartFrameNeeded, line_up
from facetruth.formats.labelset import LabelSet
from facetruth.formats.reader import ChooseLabels, read_labels, recognise
from facetruth.formats.recognition import AmbiguousFormat
from facetruth.formats.table import FORMATS, Format, Holds

__all__ = [
    "FORMATS",
    "AmbiguousFormat",
    "ChooseLabels",
    "Format",
    "Holds",
    "LabelSet",
    "StartFrameNeeded",
    "line_up",
    "read_labels",
    "recognise",
]
