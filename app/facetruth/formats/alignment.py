"""Put labels on the frames and images of a `Media`, saying what does not fit."""

import unicodedata
from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from pathlib import PurePosixPath

from facetruth.errors import InputError
from facetruth.formats.labelset import Key, LabelSet, Pictures, Size
from facetruth.formats.names import frame_of, stem, tails
from facetruth.formats.table import ONE_FACE_FILES
from facetruth.formats.text import plural, quote
from facetruth.labels import Face

_MOST_OF = 0.75
_FOLDERS_ABOVE = 4


class StartFrameNeeded(InputError):
    """The file does not number its frames, and has fewer than the clip."""


def line_up(labels: LabelSet, media: Pictures, *, strict: bool = False) -> LabelSet:
    """The same labels keyed by the media's indexes, with what was left out added to `skipped`.

    With `strict`, labels that may well belong to other frames are refused, not just reported.
    """
    by_track = labels.format in ONE_FACE_FILES and media.is_sequence and in_track_folders(labels)
    if labels.by_name and media.names is not None and not by_track:
        return _on_images(labels, media)
    if labels.by_name:
        labels = numbered(labels)
    frames, notes = labels.frames, list(labels.skipped)
    if min(frames, default=0) < 0:
        raise frame_zero(labels)
    if not labels.placed and (labels.frame_count or 0) < len(media):
        notes.append(_shorter(labels, media, strict))
    if beyond := [index for index in frames if index >= len(media)]:
        notes.append(_longer(labels, media, beyond, strict))
    kept: dict[Key, list[Face]] = {i: frames[i] for i in sorted(frames) if i < len(media)}
    return replace(labels, faces=kept, skipped=notes)


def frame_zero(labels: LabelSet) -> InputError:
    cause = "has a frame 0, but frames count from 1; if these labels count from 0"
    return InputError(labels.path, f"{cause}, give 1 as the start frame")


def in_track_folders(labels: LabelSet) -> bool:
    return all((found := frame_of(name)) and found[1] is not None for name in labels.images)


def numbered(labels: LabelSet) -> LabelSet:
    """Key by frame the labels of images that are named by their frame numbers."""
    by_track = labels.format in ONE_FACE_FILES and in_track_folders(labels)
    faces: dict[Key, list[Face]] = {}
    sizes: dict[Key, Size] = {}
    for name, found in labels.images.items():
        place = frame_of(name)
        if place is None:
            cause = f"names images such as {quote(name)}, where frames need names like 000017.jpg"
            raise InputError(labels.path, cause)
        index, track = place
        if by_track and track is not None:
            found = [face._replace(track=track) for face in found]
        elif index in faces:
            raise InputError(labels.path, f"has two images for frame {index + 1}: {quote(name)}")
        faces.setdefault(index, []).extend(found)
        if name in labels.sizes:
            sizes[index] = labels.sizes[name]
    return replace(labels, faces=faces, sizes=sizes, tracked=labels.tracked or by_track)


def _shorter(labels: LabelSet, media: Pictures, strict: bool) -> str:
    count = labels.frame_count or 0
    latest = len(media) - count + 1
    facts = f"has {plural(count, 'line')} for {plural(len(media), 'frame')}"
    # A sequence's own truth may stop a little early.
    own = media.names is not None and labels.path.resolve().is_relative_to(media.path.resolve())
    if strict and not (own and count >= _MOST_OF * len(media)):
        raise StartFrameNeeded(
            labels.path,
            f"{facts}, and does not say where it starts; give the start frame: 1 if it starts "
            f"with the clip, {latest} if it ends with it",
        )
    return (
        f"{labels.path.name} {facts}. Its first line was taken as frame 1; if it ends with the "
        f"clip, its start frame is {latest}."
    )


def _longer(labels: LabelSet, media: Pictures, beyond: list[int], strict: bool) -> str:
    first = PurePosixPath(media.names[0]).stem if media.names else ""
    hint = ""
    if first.isdecimal() and int(first) > 1:
        hint = f" Frames count from 1, whatever the images' names: {first} is frame 1."
    span = f"{min(beyond) + 1} to {max(beyond) + 1}" if len(beyond) > 1 else f"{beyond[0] + 1}"
    facts = f"{plural(len(beyond), 'frame')} ({span}) beyond the last, which is {len(media)}."
    if strict and (len(beyond) == len(labels.faces) or (hint and min(labels.frames) > 0)):
        raise InputError(labels.path, f"has {facts}{hint}")
    return f"Skipped {facts}{hint}"


def locate(names: Iterable[str], media: Pictures, *, exactly: bool = False) -> dict[str, int]:
    """The index of each name that stands for exactly one image or frame."""
    if media.names is None:
        places = ((name, frame_of(name)) for name in names)
        return {name: place[0] for name, place in places if place and place[0] < len(media)}
    root = _plain(media.root.resolve().as_posix())
    exact: dict[str, int | None] = {}
    by_tail: dict[str, int | None] = {}
    for index, image in enumerate(map(_plain, media.names)):
        for key in {image, stem(image)}:
            exact[key] = None if key in exact else index
            for tail in tails(f"{root}/{key}"):
                by_tail[tail] = None if tail in by_tail else index
    plain = {name: _plain(name) for name in names}

    def find(key: str) -> int | None:
        options = (table.get(k) for k in (key, stem(key)) for table in (exact, by_tail))
        return next((index for index in options if index is not None), None)

    found = {name: find(key) for name, key in plain.items()}
    if not exactly and not any(index is not None for index in found.values()):
        # The labels were made elsewhere: drop the folders that all their names share.
        shared = len(shared_folder(plain.values()))
        found = {name: find(key[shared:]) for name, key in plain.items()}
    claims = Counter(found.values())
    own = {
        name for name, index in found.items() if index is not None and name == media.names[index]
    }
    return {n: i for n, i in found.items() if i is not None and (claims[i] == 1 or n in own)}


def _plain(name: str) -> str:
    """Without `..` and the like, and with accents as one character, which macOS keeps as two."""
    parts = unicodedata.normalize("NFC", name).split("/")
    return "/".join(part for part in parts if part not in ("", ".", ".."))


def shared_folder(names: Iterable[str]) -> str:
    """The folders that all the names start with, up to and with the last slash."""
    parents = {name[: name.rfind("/") + 1] for name in names}
    shared = min(parents, key=len, default="")
    while not all(parent.startswith(shared) for parent in parents):
        shared = shared[: shared.rfind("/", 0, -1) + 1]
    return shared


def _by_own_folders(labels: LabelSet, media: Pictures) -> dict[str, int]:
    """Tell images of one name apart by the folders that the label files lie in."""
    folder = labels.path.resolve() if labels.path.is_dir() else labels.path.resolve().parent
    for above in reversed(tails(folder.as_posix())[-_FOLDERS_ABOVE:]):
        if places := locate([f"{above}/{name}" for name in labels.images], media, exactly=True):
            return {name.removeprefix(f"{above}/"): index for name, index in places.items()}
    return {}


def _on_images(labels: LabelSet, media: Pictures) -> LabelSet:
    images, notes = labels.images, list(labels.skipped)
    places = locate(images, media) or _by_own_folders(labels, media)
    if missing := [name for name in images if name not in places]:
        if not places:
            raise no_images(labels, media)
        notes.append(missing_images(missing))
    if places and media.names:
        name, index = next(iter(places.items()))
        whole = _plain(f"{media.root.resolve().as_posix()}/{media.names[index]}")
        if stem(_plain(name)) not in tails(stem(whole)):
            notes.append(f"Took {quote(name)} as {quote(media.names[index])}, and so on.")
    order = sorted(places, key=places.__getitem__)
    return replace(
        labels,
        faces={places[name]: images[name] for name in order},
        sizes={places[name]: labels.sizes[name] for name in order if name in labels.sizes},
        skipped=notes,
    )


def no_images(labels: LabelSet, media: Pictures) -> InputError:
    first = quote(next(iter(labels.faces)))
    return InputError(labels.path, f"names no image of {media.path}; its first is {first}")


def missing_images(names: list[str]) -> str:
    return (
        f"Skipped the labels of {plural(len(names), 'image')} that are missing or cannot be told "
        f"from another, such as {quote(names[0])}."
    )
