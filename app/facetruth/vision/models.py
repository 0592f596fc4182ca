"""The networks' files: where they are looked for, and how they are fetched on first use."""

import hashlib
import os
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import platformdirs

from facetruth.errors import FacetruthError, explain
from facetruth.files import write_atomically
from facetruth.tasks import Progress, silent

RETRY_AFTER = 24 * 3600
"""Seconds for which a failed source is left alone, unless the user asks."""
FIRST_USE_PATIENCE = 3.0
PATIENCE = 120.0
"""Seconds of silence that end a download which the user asked for."""


class Model(NamedTuple):
    title: str
    file: str
    sha256: str
    licence: str

    def matches(self, content: bytes) -> bool:
        return hashlib.sha256(content).hexdigest() == self.sha256


BLAZEFACE = Model(
    "BlazeFace",
    "face_detection_full_range_sparse.tflite",
    "2c3728e6da56f21e21a320433396fb06d40d9088f2247c05e5635a688d45dfe1",
    "Apache-2.0",
)
MESH = Model(
    "Face mesh",
    "face_landmark.tflite",
    "1055cb9d4a9ca8b8c688902a3a5194311138ba256bcc94e336d8373a5f30c814",
    "Apache-2.0",
)
YUNET = Model(
    "YuNet",
    "face_detection_yunet_2023mar.onnx",
    "8f2383e4dd3cfbb4553ea8718107fc0423210dc964f9f4280604804ed2552fa4",
    "MIT",
)
MODELS = (BLAZEFACE, MESH, YUNET)
_LARGEST_FILE = 4 << 20


def cache_folder() -> Path:
    return platformdirs.user_cache_path("facetruth", appauthor=False) / "models"


def _places(model: Model) -> list[Path]:
    named = os.environ.get("FACETRUTH_MODELS")
    folders = [Path(named).expanduser(), cache_folder()] if named else [cache_folder()]
    return [folder / model.file for folder in folders]


def find(model: Model) -> Path | None:
    """An intact copy in FACETRUTH_MODELS or else in the cache. Never uses the network."""
    for path in _places(model):
        with suppress(OSError), path.open("rb") as file:
            if model.matches(file.read(_LARGEST_FILE)):
                return path
    return None


def damaged(model: Model) -> Path | None:
    """The file that has this model's name but not its content, when there is no intact one."""
    return None if find(model) else next(filter(os.path.exists, _places(model)), None)


def _from_wheel(scratch: Path, patience: float, received: Callable[[int], None]) -> list[bytes]:
    import zipfile
    import zlib

    from facetruth.vision.downloads import DownloadError, download_wheel

    wheel = download_wheel("mediapipe", "0.10.21", scratch, patience, received)
    members = f"face_detection/{BLAZEFACE.file}", f"face_landmark/{MESH.file}"
    try:
        with zipfile.ZipFile(wheel) as archive:
            return [archive.open(f"mediapipe/modules/{m}").read(_LARGEST_FILE) for m in members]
    except (zipfile.BadZipFile, zlib.error, KeyError) as error:
        raise DownloadError("the download is damaged") from error


def _from_hub(scratch: Path, patience: float, received: Callable[[int], None]) -> list[bytes]:
    from facetruth.vision.downloads import download

    hub = (os.environ.get("HF_ENDPOINT") or "https://huggingface.co").rstrip("/")
    url = f"{hub}/opencv/face_detection_yunet/resolve/main/{YUNET.file}"
    download(url, scratch / YUNET.file, patience, received)
    return [(scratch / YUNET.file).read_bytes()]


class _Source(NamedTuple):
    name: str
    models: tuple[Model, ...]
    size: int
    get: Callable[[Path, float, Callable[[int], None]], list[bytes]]


_SOURCES = (
    _Source("mediapipe", (BLAZEFACE, MESH), 35_622_638, _from_wheel),
    _Source("yunet", (YUNET,), 232_589, _from_hub),
)


def fetch(progress: Progress = silent, *, retry: bool = False) -> dict[Model, str]:
    """Download what is missing. Gives the models that are missing still, each with the reason.

    A source that failed lately is not tried again, except with `retry`.
    """
    missing = {}
    for source in _SOURCES:
        if all(map(find, source.models)):
            continue
        if os.environ.get("FACETRUTH_OFFLINE", "0") not in ("", "0"):
            reason = "FACETRUTH_OFFLINE forbids downloads"
        else:
            try:
                reason = _fetch_in_turn(source, progress, retry)
            except OSError as error:
                reason = explain(error)
        for model in source.models:
            if not find(model):
                path = damaged(model)
                missing[model] = f"{path} fails its SHA-256 check, and {reason}" if path else reason
    return missing


def _fetch_in_turn(source: _Source, progress: Progress, retry: bool) -> str:
    """Of several processes one downloads, and the others share its result or its failure."""
    from filelock import FileLock, Timeout

    what = "Downloading " + " and ".join(model.title for model in source.models)
    cache_folder().mkdir(parents=True, exist_ok=True)
    failure = cache_folder() / f"{source.name}.failed"
    lock = FileLock(cache_folder() / f"{source.name}.lock", timeout=0.1)
    while not lock.is_locked:
        try:
            lock.acquire()
        except Timeout:
            progress(what, 0, source.size)
    try:
        if all(map(find, source.models)):
            return ""
        if not retry and failure.exists() and time.time() - failure.stat().st_mtime < RETRY_AFTER:
            return failure.read_text("utf-8", "replace")
        progress(what, 0, source.size)
        patience = PATIENCE if retry else FIRST_USE_PATIENCE
        _install(source, patience, lambda done: progress(what, min(done, source.size), source.size))
        failure.unlink(missing_ok=True)
        return ""
    except FacetruthError as error:
        write_atomically(failure, str(error))
        return str(error)
    finally:
        lock.release()


def _install(source: _Source, patience: float, received: Callable[[int], None]) -> None:
    from tempfile import TemporaryDirectory

    with TemporaryDirectory(prefix="facetruth-", ignore_cleanup_errors=True) as scratch:
        contents = source.get(Path(scratch), patience, received)
    for model, content in zip(source.models, contents, strict=True):
        if not model.matches(content):
            raise FacetruthError("the download fails its SHA-256 check")
        write_atomically(cache_folder() / model.file, content)
