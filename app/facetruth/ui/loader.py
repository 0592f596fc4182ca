"""One thread that decodes frames for the window. The newest request wins."""

import threading
from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
from PySide6.QtGui import QImage

from facetruth.errors import explain
from facetruth.labels import Image
from facetruth.media import Media
from facetruth.ui.images import to_qimage, viewed

_READY_PIXELS = 15_000_000
_MOST_AHEAD = 8
_REDUCE_FROM = 2400
NEUTRAL = (0.0, 1.0)


@dataclass(frozen=True)
class Picture:
    index: int
    tone: tuple[float, float]
    image: QImage
    """Null if the frame cannot be read, and then `fault` says why."""
    reduced: QImage | None = None
    """A smaller copy of a large picture, which paints quicker and without aliasing."""
    fault: str = ""
    pixels: "Image | None" = field(default=None, compare=False)
    """Owns a large `image`, which is seen only when zoomed in and so is not worth a copy."""


def toned(image: Image, tone: tuple[float, float]) -> Image:
    """With brightness in stops, and gamma. It changes only what is shown."""
    if tone == NEUTRAL:
        return image
    import cv2

    levels = np.minimum(np.linspace(0, 1, 256) * 2 ** tone[0], 1) ** (1 / tone[1])
    return np.asarray(cv2.LUT(image, (255 * levels + 0.5).astype(np.uint8)), dtype=np.uint8)


class Loader:
    """After the frame asked for, it prepares those that stepping on would reach."""

    def __init__(self, media: Media, arrived: Callable[[Picture], None]) -> None:
        self._media, self._arrived = media, arrived
        self._ready: dict[int, Picture] = {}
        self._wanted, self._step, self._tone = 0, 1, NEUTRAL
        self._room = 3
        self._changed = threading.Condition()
        self._stopped = False
        self.thread = threading.Thread(target=self._run, name="loader", daemon=True)

    def request(self, index: int, tone: tuple[float, float], patience: float) -> Picture | None:
        """The picture if it comes within `patience` seconds; otherwise `arrived` gets it later."""
        with self._changed:
            if 0 < abs(index - self._wanted) <= 10:
                self._step = index - self._wanted
            if tone != self._tone:
                self._ready.clear()
            self._wanted, self._tone = index, tone
            if not self.thread.ident:
                self.thread.start()
            if index not in self._ready:
                self._changed.notify_all()
                self._changed.wait_for(lambda: index in self._ready, patience)
            return self._ready.get(index)

    def look_ahead(self) -> None:
        """Called once the picture is painted, so that decoding does not compete with painting."""
        with self._changed:
            self._changed.notify_all()

    def stop(self) -> None:
        with self._changed:
            self._stopped = True
            self._changed.notify_all()

    def _plan(self) -> list[int]:
        steps = (0, 1, -1, *range(2, _MOST_AHEAD + 1))
        indexes = (self._wanted + n * self._step for n in steps)
        return [index for index in indexes if 0 <= index < len(self._media)][: self._room]

    def _run(self) -> None:
        while True:
            with self._changed:
                while not self._stopped and not (todo := self._todo()):
                    self._changed.wait()
                if self._stopped:
                    return
                asked, tone = todo[0] == self._wanted, self._tone
            picture = self._prepare(todo[0], tone)
            with self._changed:
                if tone == self._tone:
                    self._ready[picture.index] = picture
                pixels = picture.image.width() * picture.image.height()
                self._room = max(2, _READY_PIXELS // pixels) if pixels else self._room
                asked |= picture.index == self._wanted
                self._changed.notify_all()
            if asked:
                self._arrived(picture)

    def _todo(self) -> list[int]:
        plan = self._plan()
        self._ready = {index: self._ready[index] for index in plan if index in self._ready}
        return [index for index in plan if index not in self._ready]

    def _prepare(self, index: int, tone: tuple[float, float]) -> Picture:
        try:
            image = toned(self._media[index], tone)
        except Exception as error:  # whatever it is, this thread must go on to other frames
            return Picture(index, tone, QImage(), fault=explain(error))
        if (side := max(image.shape)) <= _REDUCE_FROM:
            return Picture(index, tone, to_qimage(image))
        pixels, reduced = np.ascontiguousarray(image), to_qimage(image, max(2, round(side / 1600)))
        return Picture(index, tone, viewed(pixels), reduced, pixels=pixels)
