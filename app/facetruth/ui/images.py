"""Arrays as Qt images."""

from PySide6.QtGui import QImage

from facetruth.labels import Image


def to_qimage(image: Image) -> QImage:
    """A copy, in the format that Qt paints fastest. Safe on any thread."""
    height, width = image.shape[:2]
    packed = image if image.flags.c_contiguous else image.copy()
    view = QImage(packed.data, width, height, 3 * width, QImage.Format.Format_RGB888)
    return view.convertToFormat(QImage.Format.Format_RGB32)
