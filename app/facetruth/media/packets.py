"""An index of a video's packets that says which packet holds frame n.

Frame n is the n-th frame of a plain sequential decode. Timestamps give that order only in
well-formed files of a few kinds; any other file is decoded once, keeping a checksum per frame.
"""

import hashlib
import os
import time
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, TypeAlias, cast

import av
import numpy as np
import platformdirs
from av.container import InputContainer
from av.video.stream import VideoStream
from numpy.typing import NDArray

from facetruth.errors import InputError
from facetruth.files import replacing
from facetruth.media.source import MAX_PIXELS
from facetruth.tasks import Progress, usable_cores

Integers: TypeAlias = NDArray[np.int64]
Packet: TypeAlias = "av.Packet[Any]"

MISSING = np.iinfo(np.int64).min
_TRUSTED_CODECS = {"h264", "hevc", "vp9"}
_TRUSTED_CONTAINERS = {"mov", "matroska", "mpegts"}
# FFmpeg would show text as video, and follow playlists to other files.
_NOT_VIDEO = {"tty", "bin", "xbin", "adf", "idf", "hls", "dash", "concat", "sdp", "imf"}
_WORTH_CACHING_SECONDS = 0.25
_CACHE_VERSION = 1
_MOST_THREADS = 16
AT_ONCE = 34_000_000
"""Pixels that are decoded together, at about 3 bytes each: 16 frames of 1080p, or 4 of 4K."""


@dataclass(frozen=True)
class PacketIndex:
    position: Integers
    size: Integers
    stamp: Integers
    """Per packet, the time to seek to."""
    keys: Integers
    """The keyframes' packets."""
    order: Integers
    """Per frame, its packet."""
    checksums: Integers
    """Per frame; empty where timestamps were trusted."""
    seconds: NDArray[np.float64]
    """Per frame."""
    content: int
    """A checksum of all packets."""
    damaged: bool


def open_stream(path: Path, at_once: int = 0) -> tuple[InputContainer, VideoStream]:
    """Several frames are decoded together if they have at most `at_once` pixels in all."""
    refusal = InputError(path, "this is not a video or image that can be read")
    try:
        container = av.open(
            f"file:{path.absolute()}",
            container_options={"protocol_whitelist": "file"},
            metadata_errors="replace",
        )
    except av.FFmpegError as error:
        if isinstance(error, OSError) and not os.access(path, os.R_OK):
            cause = error.strerror if path.exists() else "it was moved or deleted"
            raise InputError(path, cause or "it cannot be opened") from None
        if path.suffix.lower() in (".mp4", ".mov", ".m4v"):
            refusal = InputError(path, f"{refusal.cause}; if it was cut short, its index is lost")
        raise refusal from None
    cover = av.stream.Disposition.attached_pic
    streams = [s for s in container.streams.video if s.codec_context and not s.disposition & cover]
    if not streams or container.format.name in _NOT_VIDEO:
        container.close()
        raise refusal
    stream = max(streams, key=lambda s: s.codec_context.width * s.codec_context.height)
    stream.codec_context.options = {"max_pixels": str(MAX_PIXELS)}
    # Frame threads lose the frames around a damaged packet.
    frames = at_once // max(stream.codec_context.width * stream.codec_context.height, 1)
    stream.thread_type = "AUTO" if frames > 1 else "SLICE"
    stream.thread_count = min(frames, usable_cores() + 1, _MOST_THREADS) if frames > 1 else 0
    return container, stream


def demux(container: InputContainer, *streams: av.stream.Stream) -> Iterator[Packet]:
    """The packets that hold data, up to the end or to the first place that cannot be parsed."""
    with suppress(av.FFmpegError):
        for packet in container.demux(*streams):
            if packet.size:
                yield packet


def decode(stream: VideoStream, packet: "Packet | None", ordinal: int = 0) -> list[av.VideoFrame]:
    """Decode a packet, or flush. Each frame's `pts` is then the ordinal of its packet."""
    if packet is not None:
        packet.pts = ordinal
    try:
        return stream.codec_context.decode(packet)
    except av.FFmpegError:
        return []


def checksum(frame: av.VideoFrame) -> int:
    """Of the first plane, without the padding at the end of its rows."""
    plane = frame.planes[0]
    rows = np.frombuffer(cast(bytes, plane), np.uint8).reshape(-1, abs(plane.line_size))
    return zlib.crc32(rows[:, : plane.width].tobytes())


def _or_missing(value: int | None) -> int:
    return MISSING if value is None else value


def _decode_all(path: Path, total: int, progress: Progress) -> tuple[Integers, Integers]:
    container, stream = open_stream(path)
    frames = []
    with container:
        for ordinal, packet in zip(range(total), demux(container, stream), strict=False):
            progress("Counting frames", ordinal, total)
            frames += [(_or_missing(f.pts), checksum(f)) for f in decode(stream, packet, ordinal)]
        frames += [(_or_missing(f.pts), checksum(f)) for f in decode(stream, None)]
    order, checksums = np.array(frames, dtype=np.int64).reshape(-1, 2).T
    return order, checksums


def _build(path: Path, progress: Progress) -> PacketIndex:
    container, stream = open_stream(path)
    rows: list[tuple[int, ...]] = []
    content, ends, megabytes = 0, [0] * len(container.streams), path.stat().st_size >> 20
    with container:
        # Without a frame count, only the end of the longest stream tells that a file is cut short.
        streams = [stream] if stream.frames else list(container.streams)
        for p in demux(container, *streams):
            ends[p.stream_index] = max(ends[p.stream_index], p.pts or p.dts or 0)
            if p.stream_index == stream.index:
                content = zlib.crc32(p, content)
                places = map(_or_missing, (p.pos, p.pts, p.dts))
                rows.append((*places, p.size, p.is_keyframe, p.is_discard, p.is_corrupt))
                if len(rows) % 256 == 0:
                    progress("Reading the video (MB)", (p.pos or 0) >> 20, megabytes)
        kind = container.format.name.split(",")[0]
        usual = (
            stream.codec_context.codec.canonical_name in _TRUSTED_CODECS
            and kind in _TRUSTED_CONTAINERS
            and stream.codec_context.field_order in (0, 1)  # a field may have its own packet
        )
        tick, rate = float(stream.time_base or 0), float(stream.guessed_rate or 25)
        end = max(float(ends[s.index] * (s.time_base or 0)) for s in streams) + 4 / rate
        if stream.frames:
            promised = (stream.frames if kind == "avi" else stream.duration or 0) * tick
            short = len(rows) < stream.frames and end < promised
        else:
            short = kind == "matroska" and end < (container.duration or 0) / av.time_base - 0.5
    if rows and rows[-1][-1]:  # the file ends inside its last packet
        short = bool(rows.pop())
    if not rows:
        raise InputError(path, "the video has no frames")
    position, pts, dts, size, key, discard, corrupt = np.array(rows, dtype=np.int64).T
    timed = MISSING not in pts and len(np.unique(pts)) == len(pts)
    damaged = bool(short or corrupt.any())
    rising = (np.diff(dts[dts != MISSING]) > 0).all()
    if usual and timed and rising and key[0] and pts.argmin() == 0 and not damaged:
        order = np.argsort(pts)
        order, checksums = order[discard[order] == 0], order[:0]
    else:
        order, checksums = _decode_all(path, len(rows), progress)
    if not len(order):
        raise InputError(path, "none of the video's frames can be decoded")
    seconds = np.arange(len(order)) / rate
    if timed and tick and order.min() >= 0 and (np.diff(pts[order]) > 0).all():
        seconds = (pts[order] - pts[order[0]]) * tick
    stamp = np.where(dts == MISSING, pts, dts)
    keys = np.flatnonzero(key)
    return PacketIndex(position, size, stamp, keys, order, checksums, seconds, content, damaged)


def index_packets(path: Path, progress: Progress) -> PacketIndex:
    """Index a video. An index that was slow to make is kept in the user's cache."""
    status = path.stat()
    stamp = (path.resolve(), status.st_size, status.st_mtime_ns, status.st_ctime_ns)
    name = hashlib.sha256(ascii((stamp, av.__version__, _CACHE_VERSION)).encode()).hexdigest()
    cached = (
        platformdirs.user_cache_path("facetruth", appauthor=False) / "indexes" / f"{name[:32]}.npz"
    )
    with suppress(OSError, ValueError, EOFError, zipfile.BadZipFile), np.load(cached) as stored:
        return PacketIndex(**{k: v if v.ndim else v.item() for k, v in stored.items()})
    started = time.monotonic()
    index = _build(path, progress)
    if time.monotonic() - started > _WORTH_CACHING_SECONDS:
        with suppress(OSError), replacing(cached) as scratch:
            np.savez(scratch, **asdict(index))
    return index
