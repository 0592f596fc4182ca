"""Arrays as Qt images."""

import numpy as np
import PIL.Image
from PySide6.QtGui import QImage

from facetruth.labels import Image

_BAND_PIXELS = 320_000
"""Qt holds up every other thread while it converts, so it gets a large picture in bands."""


def to_qimage(image: Image, factor: int = 1) -> QImage:
    """A copy, `factor` times smaller, in the format that Qt paints fastest. Safe on any thread."""
    height, width = (-(-side // factor) for side in image.shape[:2])
    rows = max(_BAND_PIXELS // max(width * factor**2, 1), 1)
    if rows >= height:
        return _converted(image, factor)
    whole = QImage(width, height, QImage.Format.Format_RGB32)
    pixels = np.frombuffer(whole.bits(), np.uint32)
    for top in range(0, height, rows):
        band = _converted(image[top * factor : (top + rows) * factor], factor)
        pixels[top * width : (top + rows) * width] = np.frombuffer(band.constBits(), np.uint32)
    return whole


def _converted(image: Image, factor: int) -> QImage:
    if factor > 1:
        image = np.asarray(PIL.Image.fromarray(image).reduce(factor))
    packed = np.ascontiguousarray(image)
    return viewed(packed).convertToFormat(QImage.Format.Format_RGB32)


def viewed(packed: Image) -> QImage:
    """No copy, so the caller keeps the array for as long as the result."""
    height, width = packed.shape[:2]
    return QImage(packed.data, width, height, 3 * width, QImage.Format.Format_RGB888)
