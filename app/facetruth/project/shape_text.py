"""Shapes as text, for facts that hold some."""

import base64

from facetruth.labels import Kind, Shape
from facetruth.project.rows import SUBJECTS, Layer, Row, packed


def to_text(shape: Shape) -> str:
    return f"{SUBJECTS[Kind.of(shape)]}{base64.b64encode(packed(shape)).decode()}"


def from_text(text: str) -> Shape:
    return Row(0, 0, int(text[0]), Layer.SAID, data=base64.b64decode(text[1:])).shape()
