"""A video file as frames, read in place."""

from __future__ import annotations

import threading
from collections.abc import Iterable, Iterator
from fractions import Fraction
from pathlib import Path

import av
import numpy as np
from av.video.reformatter import VideoReformatter

from facetruth.errors import FacetruthError, InputError
from facetruth.files import replacing
from facetruth.labels import Image
from facetruth.media.decoder import Decoder
from facetruth.media.packets import AT_ONCE, PacketIndex, open_stream
from facetruth.media.source import CACHE_BYTES, Media

_MOST_KEPT = 300
_ENOUGH_KEPT = 100


class Video(Media):
    """Keeps the frames that it passes on the way, so that stepping back is as quick as forward."""

    def __init__(self, path: Path, index: PacketIndex) -> None:
        self.path, self.root, self._index = path, path.parent, index
        self._frame_bytes = 1
        self._reset(CACHE_BYTES, AT_ONCE, 1)
        self.fps = (len(self) - 1) / float(index.seconds[-1]) if len(self) > 1 else Media.fps
        first = self._frame(0)
        self._stored_size = first.width, first.height
        self._turns = round(first.rotation / 90) % 4
        container, stream = open_stream(path)
        with container:
            aspect = float(stream.sample_aspect_ratio or 1)
        self.pixel_aspect = 1 / aspect if self._turns % 2 else aspect
        if index.damaged:
            good = f"showing the {len(self):,} frames that can be read"
            self.notice = f"{path.name} is cut short or damaged; {good}."

    def _reset(self, cache_bytes: int, at_once: int, blur: int) -> None:
        self._lock = threading.RLock()
        self._cache_bytes, self._at_once, self._blur = cache_bytes, at_once, blur
        self._cache: dict[int, av.VideoFrame] = {}
        self._decoder: Decoder | None = None
        self._run: Iterator[tuple[int, av.VideoFrame | None]] = iter(())
        self._reached: int | None = None
        self._to_rgb, self._shrinker, self._enlarger = (VideoReformatter() for _ in range(3))

    @property
    def _room(self) -> int:
        return min(max(self._cache_bytes * self._blur**2 // self._frame_bytes, 2), _MOST_KEPT)

    def __len__(self) -> int:
        return len(self._index.order)

    def size(self, index: int = 0) -> tuple[int, int]:
        return self._stored_size[::-1] if self._turns % 2 else self._stored_size

    def time(self, index: int) -> float:
        return float(self._index.seconds[index])

    @property
    def fingerprint(self) -> str:
        return f"{len(self)}:{self._index.content:08x}:{self._turns}"

    def clone(self, cache_bytes: int = CACHE_BYTES, blur: int = 1) -> Video:
        enough = round((_ENOUGH_KEPT * self._frame_bytes / CACHE_BYTES) ** 0.5)
        twin = object.__new__(Video)
        vars(twin).update(vars(self))
        # Fewer threads, since nobody waits for its seeks and there may be several clones.
        twin._reset(cache_bytes, AT_ONCE // 4, max(min(blur, enough), 1))
        return twin

    def close(self) -> None:
        with self._lock:
            decoder = self._decoder
            self._cache, self._decoder, self._run, self._reached = {}, None, iter(()), None
            if decoder:
                decoder.close()

    def _read(self, index: int) -> Image:
        with self._lock:
            frame = self._frame(index)
            if self._blur > 1:  # in one step with the colours, it takes twice as long
                frame = self._enlarger.reformat(frame, *self._stored_size, threads=1)
            rgb = self._to_rgb.reformat(frame, *self._stored_size, "rgb24", threads=1)
        return np.ascontiguousarray(np.rot90(rgb.to_ndarray(), self._turns), dtype=np.uint8)

    def _frame(self, wanted: int) -> av.VideoFrame:
        if wanted in self._cache:
            return self._cache[wanted]
        decoder = self._decoder = self._decoder or Decoder(self.path, self._index, self._at_once)
        reached, decoder.needed_from = self._reached, max(wanted - self._room + 1, 0)
        next_up = reached is not None and 0 < wanted - reached <= 4
        starts = [] if next_up else decoder.starts(wanted)
        on_the_way = reached is not None and reached < wanted
        if next_up or (on_the_way and starts[0] <= self._index.order[reached]):
            self._run_to(wanted)
        if wanted not in self._cache:
            for start in starts or decoder.starts(wanted):
                if start == 0:  # a new decoder; one frame of the old would pin all its memory
                    self._cache.clear()
                self._run = decoder.frames(start)
                self._run_to(wanted)
                if wanted in self._cache:
                    break
                decoder.needed_from = 0
            else:
                raise InputError(self.path, f"frame {wanted + 1} is damaged and cannot be decoded")
        return self._cache[wanted]

    def _run_to(self, wanted: int) -> None:
        self._reached = None
        for number, frame in self._run:
            if frame is not None:
                self._frame_bytes = sum(plane.buffer_size for plane in frame.planes)
                if self._blur > 1:
                    width, height = (-(-side // self._blur) for side in self._stored_size)
                    frame = self._shrinker.reformat(frame, width, height, "yuv420p", threads=1)
                self._cache[number] = frame
                if len(self._cache) > self._room:
                    ends = min(self._cache), max(self._cache)
                    del self._cache[max(ends, key=lambda kept: abs(kept - wanted))]
            if number >= wanted:
                self._reached = number
                return


def write_video(path: Path, frames: Iterable[Image], fps: float = 25) -> None:
    """Write RGB frames as H.264, in the container that the name implies, whole or not at all."""
    with replacing(path) as scratch:
        try:
            with av.open(f"file:{scratch.absolute()}", "w") as container:
                rate = Fraction(fps).limit_denominator(1001)
                stream = container.add_stream("libx264", rate, {"preset": "veryfast", "crf": "18"})
                reformatter = VideoReformatter()
                for number, image in enumerate(frames):
                    height, width = image.shape[:2]
                    if height % 2 or width % 2:  # the codec needs even sides
                        image = np.pad(image, ((0, height % 2), (0, width % 2), (0, 0)), "edge")
                    if number == 0:
                        stream.height, stream.width = image.shape[:2]
                    frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(image), "rgb24")
                    frame = reformatter.reformat(frame, stream.width, stream.height, "yuv420p")
                    container.mux(stream.encode(frame))
                container.mux(stream.encode())
        except (av.FFmpegError, ValueError) as error:
            if isinstance(error, OSError):
                raise
            raise FacetruthError(f"{path}: cannot write this kind of video; use .mp4") from error
