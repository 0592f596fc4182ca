"""Finding a project's folder, holding it against a second writer, and tying it to its media."""

import hashlib
import os
import sqlite3
from collections.abc import Sequence
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

import platformdirs

from facetruth.errors import FacetruthError, InputError
from facetruth.files import write_atomically
from facetruth.media import Media
from facetruth.media.folders import PROJECT_SUFFIX
from facetruth.project.store import FILE, Store

_SAMPLED_IMAGES = 20


def is_project(path: Path) -> bool:
    return (path / FILE).is_file()


def _writable(path: Path) -> bool:
    while not path.exists():
        path = path.parent
    return os.access(path, os.W_OK) and bool(path.stat().st_mode & 0o222)  # root heeds it too


def _user_folder(kind: str, key: str) -> Path:
    digest = hashlib.sha256(os.fsencode(key)).hexdigest()[:16]
    return platformdirs.user_data_path("facetruth", appauthor=False) / kind / digest


def _beside(media: Path) -> Path:
    media = Path(os.path.abspath(media))  # noqa: PTH100 - a link's project is beside the link
    if not media.name:
        raise InputError(media, "choose a folder below the root, or name a project folder")
    return media.with_name(media.name + PROJECT_SUFFIX)


def project_folder(media: Path) -> Path:
    """Beside the media or, where that is read-only, in the user's data folder."""
    private = _user_folder("projects", str(media.resolve())) / _beside(media).name
    return _beside(media) if _writable(_beside(media)) and not is_project(private) else private


def project_among(projects: Path, clip: Path, top: Path) -> Path:
    """Where a clip's project is when one folder holds those of all the clips under `top`."""
    return projects / f"{clip.relative_to(top)}{PROJECT_SUFFIX}"


def project_within(folder: Path, media: Path) -> Path:
    """The folder that was named or, if a batch filled that with projects, the media's own."""
    media = media.absolute()
    own = (project_among(folder, media, top) for top in reversed(media.parents))
    return folder if is_project(folder) else next(filter(is_project, own), folder)


def existing_project(media: Path) -> Path | None:
    return next(filter(is_project, (project_folder(media), _beside(media))), None)


def whereabouts(folder: Path, media: Path) -> str:
    """A notice, if a project is not where people would look for it."""
    away = folder != _beside(media)
    return f"The media's folder is read-only, so the project is in {folder}." if away else ""


def stored_setting(folder: Path, key: str) -> Any:
    """Read one setting without opening the project or its media."""
    with closing(Store(folder, read_only=True)) as store:
        return store.get(key)


def standing(media: Path, folder: Path | None) -> tuple[int, int] | None:
    """A project's frames and how many of them failed, as last saved; None if there is none."""
    with suppress(FacetruthError):
        if (folder := folder or existing_project(media)) and is_project(folder):
            stored = stored_setting(folder, "standing")
            return (stored["frames"], stored["failed"]) if stored else None
    return None


def media_of(folder: Path) -> Path:
    """The media that a project folder belongs to."""
    recorded = Path(os.path.normpath(folder.absolute() / str(stored_setting(folder, "media"))))
    beside = folder.absolute().with_name(folder.absolute().name.removesuffix(PROJECT_SUFFIX))
    for path in (recorded, beside):
        if path.exists() and not is_project(path):
            return path
    raise InputError(
        folder,
        f"its media is no longer at {recorded}. The labels are safe: put it back, or open it "
        f"from its new place with --project {folder}",
    )


def hold(folder: Path) -> sqlite3.Connection:
    """Lock a project until the result is closed or the process ends, however it ends."""
    if not _writable(folder) or (is_project(folder) and not _writable(folder / FILE)):
        raise InputError(folder, "the project folder is read-only; choose another with --project")
    folder.mkdir(parents=True, exist_ok=True)
    lock = None
    try:
        lock = sqlite3.connect(folder / ".lock", timeout=0.5, check_same_thread=False)
        lock.execute("PRAGMA journal_mode = OFF")
        lock.execute("BEGIN EXCLUSIVE")
    except sqlite3.DatabaseError as error:
        if lock:
            lock.close()
        if error.sqlite_errorname != "SQLITE_BUSY":
            raise InputError(folder, f"the disk is full or cannot be written ({error})") from None
        raise InputError(
            folder, "the project is open in another window or command; close that one first"
        ) from None
    return lock


def inherit(folder: Path, media: Media) -> str:
    """Start a new project from the media's earlier one, if that is read-only or was left behind."""
    earlier, why = existing_project(media.path), "is read-only"
    if earlier is None and media.names is None:
        with suppress(OSError):
            earlier = Path(os.fsdecode(_user_folder("videos", media.fingerprint).read_bytes()))
            why = "was left behind when the video was moved"
            with suppress(FacetruthError):
                media_of(earlier)
                return ""  # the video was copied, not moved
    if earlier is None or not is_project(earlier):
        return ""
    with closing(Store(earlier, read_only=True)) as store:
        if not store.head or store.get("fingerprint") != media.fingerprint:
            return ""
        store.copy_to(folder)
    return f"The project in {earlier} {why}. The work goes on in a copy, {folder}."


def _file_size(path: Path) -> int | None:
    return path.stat().st_size if path.exists() else None


def _check_moved_images(store: Store, path: Path, root: Path, names: Sequence[str]) -> None:
    """Names alone cannot tell moved images from other images that are named alike."""
    sizes = store.get("images", {})
    if path.is_file() and list(sizes.values()) == [_file_size(path)] and not store.read_only:
        store.rename_only_image(names[0])
    elif sizes and not any(_file_size(root / name) == size for name, size in sizes.items()):
        cause = f"these are not the images of the project in {store.path.parent}"
        raise InputError(path, f"{cause}; choose another project folder")


def bind(store: Store, media: Media) -> None:
    """Refuse media that the labels were not made on; otherwise record where it is."""
    folder = store.path.parent
    switched = store.get("sequence", media.is_sequence) != media.is_sequence
    recorded = store.get("fingerprint", media.fingerprint)
    if switched and media.names and (store.facts("link ") or store.read_only):
        raise InputError(folder, "its tracks were edited; use another project folder for stills")
    if recorded != media.fingerprint and not (switched and media.names and store.get("images")):
        frames = recorded.split(":")[0]
        was = (
            "" if frames in (str(len(media)), "stills") else f" ({frames} frames, now {len(media)})"
        )
        raise InputError(
            media.path,
            f"this is not what the project was made on{was}, so the labels would land on the "
            f"wrong frames. They are safe in {folder}. Put the original back, or rename that "
            "folder to start afresh",
        )
    try:
        place = Path(os.path.relpath(media.path, folder)).as_posix()
    except ValueError:  # on another drive
        place = media.path.absolute().as_posix()
    if media.names:
        if store.get("media", place) != place:
            _check_moved_images(store, media.path, media.root, media.names)
        store.key_by(media.names, in_order=media.is_sequence)
    if store.read_only:
        return
    with store.transaction():
        if switched:
            store.drop_machine_work()
            store.put("runs", {})
            store.put("identity", None)
        store.put("identity", store.get("identity") or os.urandom(8).hex())
        store.put("media", place)
        names = (media.names or [])[:: len(media) // _SAMPLED_IMAGES + 1]
        store.put("images", {name: _file_size(media.root / name) for name in names})
        store.put("sequence", media.is_sequence)
        store.put("fingerprint", media.fingerprint)
    if media.names is None:
        with suppress(OSError):
            write_atomically(_user_folder("videos", media.fingerprint), bytes(folder.absolute()))
