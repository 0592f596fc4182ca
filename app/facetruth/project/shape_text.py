"""Shapes as text, for facts that hold some."""

import base64

from facetruth.labels import Mark, Shape
from facetruth.project.rows import Layer, Row, mark_row


def to_text(shape: Shape) -> str:
    row = mark_row(0, 0, Layer.SAID, Mark(shape))
    return f"{row.subject}{base64.b64encode(row.data).decode()}"


def from_text(text: str) -> Shape:
    return Row(0, 0, int(text[0]), Layer.SAID, data=base64.b64decode(text[1:])).shape()
