"""Label files: a module per format, and one table that lists them."""

from facetruth.formats.alignment import StartFrameNeeded, line_up
from facetruth.formats.labelset import LabelSet
from facetruth.formats.reader import ChooseLabels, read_labels, recognise
from facetruth.formats.recognition import AmbiguousFormat
from facetruth.formats.saving import WouldReplace
from facetruth.formats.table import FORMATS, Format, Holds
from facetruth.formats.writer import Written, write_labels

__all__ = [
    "FORMATS",
    "AmbiguousFormat",
    "ChooseLabels",
    "Format",
    "Holds",
    "LabelSet",
    "StartFrameNeeded",
    "WouldReplace",
    "Written",
    "line_up",
    "read_labels",
    "recognise",
    "write_labels",
]
