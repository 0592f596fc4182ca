"""Decoding from any keyframe, with every frame identified by its packet and not by its time."""

from collections.abc import Generator, Iterator
from itertools import chain, islice
from pathlib import Path

import av
import numpy as np

from facetruth.media.packets import (
    MISSING,
    Packet,
    PacketIndex,
    checksum,
    decode,
    demux,
    open_stream,
)

_PACKETS_TO_LAND = 64


class Decoder:
    def __init__(self, path: Path, index: PacketIndex, at_once: int) -> None:
        self._path, self._index = path, index
        self._checked = len(index.checksums) > 0
        self._at_once = 0 if self._checked else at_once
        self._container, self._stream = open_stream(path, self._at_once)
        self._fresh = True
        self.needed_from = 0
        """Earlier frames are not given, and are decoded only if others are built on them."""
        # Only in H.264 is a frame that is marked as unused never used.
        self._skips = not self._checked and self._stream.codec_context.name == "h264"
        known = np.flatnonzero(index.order >= 0)
        packets, first, uses = np.unique(index.order[known], return_index=True, return_counts=True)
        self._frame_of = np.full(len(index.size), -1)
        self._frame_of[packets[uses == 1]] = known[first[uses == 1]]

    def close(self) -> None:
        self._container.close()

    def starts(self, frame: int) -> list[int]:
        """Packets to decode from to reach a frame: the nearest first, the file's first last."""
        keys = self._index.keys
        keys = keys[(keys > 0) & (keys <= self._index.order[frame])]
        near = keys[self._frame_of[keys] <= frame][::-1].tolist()
        return [*(near[back] for back in (0, 1, 2, 4, 8) if back < len(near)), 0]

    def frames(self, start: int) -> Generator[tuple[int, av.VideoFrame | None], None, None]:
        """Decode from a packet on, giving frame numbers; a frame that came out wrong is None."""
        first = self._frame_of[start] if start else 0  # earlier ones need the group before
        for count, frame in enumerate(self._decode(start)):
            if self._checked and start == 0:
                yield count, frame
            elif frame.pts is not None and 0 <= frame.pts < len(self._frame_of):
                number = int(self._frame_of[frame.pts])
                if number >= max(first, self.needed_from):
                    sound = not self._checked or checksum(frame) == self._index.checksums[number]
                    yield number, frame if sound else None

    def _decode(self, start: int) -> Iterator[av.VideoFrame]:
        for ordinal, packet in self._packets(start):
            if ordinal >= len(self._index.size):
                break
            if packet.size != self._index.size[ordinal]:
                return  # not the packet that was indexed, so nothing after it can be named
            if ordinal >= start:
                if self._skips:
                    unneeded = 0 <= self._frame_of[ordinal] < self.needed_from
                    self._stream.codec_context.skip_frame = "NONREF" if unneeded else "DEFAULT"
                yield from decode(self._stream, packet, ordinal)
        yield from decode(self._stream, None)

    def _packets(self, start: int) -> Iterator[tuple[int, Packet]]:
        """Numbered packets, beginning at or before `start`."""
        fresh, self._fresh = self._fresh, False
        if start:
            earlier = self._index.keys[self._index.keys <= start][::-1]
            for key in earlier[:3]:
                if packets := self._seek(int(self._index.stamp[key]), start):
                    return packets
        if start or not fresh:
            used = self._container
            self._container, self._stream = open_stream(self._path, self._at_once)
            used.close()
        return enumerate(demux(self._container, self._stream))

    def _seek(self, stamp: int, start: int) -> Iterator[tuple[int, Packet]] | None:
        if stamp == MISSING:
            return None
        try:
            self._container.seek(stamp, stream=self._stream)
        except av.FFmpegError:
            return None
        packets = demux(self._container, self._stream)
        index = self._index
        for packet in islice(packets, _PACKETS_TO_LAND):
            same = np.flatnonzero((index.position == packet.pos) & (index.size == packet.size))
            if len(same) == 1:
                landing = int(same[0])
                return enumerate(chain([packet], packets), landing) if landing <= start else None
        return None
