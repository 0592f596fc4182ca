"""Where the picture is on the screen."""

from dataclasses import dataclass, replace

from PySide6.QtCore import QPointF, QRectF

from facetruth.labels import Box, Point

_LEAST_SCALE, _MOST_SCALE = 0.01, 200.0


@dataclass(frozen=True)
class Viewport:
    """Maps image pixels to the widget. `scale` is vertical; `aspect` stretches the horizontal."""

    scale: float = 1.0
    centre: Point = (0.0, 0.0)
    size: Point = (1.0, 1.0)
    aspect: float = 1.0

    def to_screen(self, point: Point) -> QPointF:
        x = (point[0] - self.centre[0]) * self.scale * self.aspect + self.size[0] / 2
        return QPointF(x, (point[1] - self.centre[1]) * self.scale + self.size[1] / 2)

    def to_image(self, place: QPointF) -> Point:
        x = (place.x() - self.size[0] / 2) / (self.scale * self.aspect) + self.centre[0]
        return x, (place.y() - self.size[1] / 2) / self.scale + self.centre[1]

    def rect(self, box: Box) -> QRectF:
        return QRectF(self.to_screen((box.x, box.y)), self.to_screen((box.right, box.bottom)))

    def showing(self, box: Box, margin: float = 0) -> "Viewport":
        """With the box as large as fits."""
        across = (self.size[0] - 2 * margin) / (max(box.width, 1) * self.aspect)
        scale = min(across, (self.size[1] - 2 * margin) / max(box.height, 1))
        return replace(self, scale=min(max(scale, _LEAST_SCALE), _MOST_SCALE), centre=box.centre)

    def panned(self, by: QPointF) -> "Viewport":
        return replace(self, centre=self.to_image(QPointF(*self.size) / 2 - by))

    def zoomed(self, factor: float, at: QPointF) -> "Viewport":
        """What is under `at` stays there."""
        closer = replace(self, scale=min(max(self.scale * factor, _LEAST_SCALE), _MOST_SCALE))
        return closer.panned(at - closer.to_screen(self.to_image(at)))
