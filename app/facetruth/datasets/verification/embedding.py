"""Embeddings from an ONNX model of the user's choice, run by OpenCV."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from facetruth.datasets.verification.cache import digest
from facetruth.datasets.verification.features import Aligned, Singles
from facetruth.errors import InputError

_CROP = np.s_[2:142, 18:158]  # puts a frontal face's eyes where ArcFace-style models expect them
_INPUT = re.compile(r"<Input> \w+ \[[^]]*? x (\d+) x (\d+) x (\d+)\]")
_USUAL_SIZE = 112


class Network(NamedTuple):
    """A model that takes one image as (pixel − mean) / std, by default at the size it declares."""

    path: Path
    size: int | None = None
    mean: tuple[float, ...] = (127.5,)
    std: tuple[float, ...] = (127.5,)
    bgr: bool = False
    align: bool = True

    def load(self) -> tuple[str, Callable[[Aligned], Singles]]:
        """A key for the cache, and a function from a face to its embedding of unit length."""
        content = self.path.read_bytes()
        try:
            net = cv2.dnn.readNetFromONNX(np.frombuffer(content, np.uint8))
        except cv2.error:
            net = None
        if net is None or net.empty():
            raise InputError(self.path, "this is not an ONNX model that OpenCV can load")
        declared = _INPUT.search(net.dump())
        shape = [int(n) for n in declared.groups()] if declared else [3, _USUAL_SIZE, _USUAL_SIZE]
        channels_last = shape[2] == 3
        height, width = (self.size,) * 2 if self.size else shape[:2] if channels_last else shape[1:]

        def embed(face: Aligned) -> Singles:
            image = face.image[_CROP] if self.align else face.image
            pixels = cv2.resize(image, (width, height), interpolation=cv2.INTER_AREA)
            values = (pixels[..., :: -1 if self.bgr else 1] - np.array(self.mean)) / self.std
            values = values if channels_last else values.transpose(2, 0, 1)
            try:
                net.setInput(np.ascontiguousarray(values[None], np.float32))
                vector = np.asarray(net.forward(), np.float32).ravel()
            except cv2.error as error:
                cause = f"the model does not run on a colour image of {width}×{height}"
                detail = " ".join(error.err.replace(">", "").split())
                raise InputError(self.path, f"{cause} (OpenCV: {detail})") from None
            length = float(np.linalg.norm(vector))
            if len(vector) < 2 or not 0 < length < np.inf:
                raise InputError(self.path, "the model's output is not an embedding")
            return vector / length

        return digest(content, repr(self[1:]).encode()), embed
