"""Running a LiteRT model."""

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from facetruth.labels import Image

_STDERR = threading.Lock()


@contextmanager
def hushed() -> Iterator[None]:
    """Hide the notes that LiteRT and OpenCV print as a model loads; LiteRT has no switch."""
    with _STDERR, Path(os.devnull).open("wb") as nowhere:
        try:
            stderr = os.dup(2)
        except OSError:  # a windowed program may have no standard error
            yield
            return
        os.dup2(nowhere.fileno(), 2)
        try:
            yield
        finally:
            os.dup2(stderr, 2)
            os.close(stderr)


class Network:
    """A model that takes one square RGB picture, with values from `low` to 1."""

    def __init__(self, path: Path, low: float) -> None:
        from ai_edge_litert.interpreter import Interpreter

        content = path.read_bytes()  # LiteRT cannot open every file name
        with hushed():
            self._model = Interpreter(model_content=content, num_threads=1)
            self._model.allocate_tensors()
        self._input = self._model.tensor(self._model.get_input_details()[0]["index"])
        self._outputs = [output["index"] for output in self._model.get_output_details()]
        self._low = np.float32(low)
        self._gain = np.float32((1 - low) / 255)

    def __call__(self, pixels: Image) -> list[NDArray[np.float32]]:
        np.multiply(pixels, self._gain, out=self._input()[0])
        if self._low:
            np.add(self._input(), self._low, out=self._input())
        self._model.invoke()
        return [self._model.get_tensor(index) for index in self._outputs]
