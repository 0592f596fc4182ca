"""The names that label files give to images and frames."""

import re

_IMAGE_ENDING = re.compile(r"\.(jpe?g|jfif|png|bmp|tiff?|webp|gif|p[bgpn]m|avif|jp2)$", re.I)
_FURTHER_FACE = re.compile(r"(.+)\.face([1-9][0-9]{0,5})", re.S)
_FRAME = re.compile(r"(?:.*/)??(?:([0-9]{1,9})/)?(frame_)?0*([0-9]{1,8})", re.S)


def stem(name: str) -> str:
    """An image's name without its ending, if it has one."""
    return _IMAGE_ENDING.sub("", name)


def frame_name(index: int) -> str:
    """The name that `facetruth split` gives to a frame."""
    return f"{index + 1:06d}.jpg"


def face_file(image: str | None, index: int, track: int, nth: int) -> str:
    """The name, less its ending, of a file that holds one face. `nth` counts from 1."""
    if image is None:
        return f"{track}/{stem(frame_name(index))}"
    return stem(image) if nth == 1 else f"{stem(image)}.face{nth}"


def image_and_face(name: str) -> tuple[str, int]:
    """Undo `face_file` for stills."""
    further = _FURTHER_FACE.fullmatch(name)
    return (further[1], int(further[2])) if further else (name, 1)


def tails(path: str) -> list[str]:
    """`a/b/c`, `b/c` and `c`."""
    parts = path.split("/")
    return ["/".join(parts[start:]) for start in range(len(parts))]


def frame_of(name: str) -> tuple[int, int | None] | None:
    """The index that a name such as `000017.jpg` stands for, and the track in `3/000017`.

    CVAT's `frame_000016` counts from 0.
    """
    found = _FRAME.fullmatch(stem(name))
    if not found:
        return None
    return int(found[3]) - (not found[2]), int(found[1]) if found[1] else None
