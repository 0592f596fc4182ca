"""Image files, always read through Pillow so that every part agrees on their orientation."""

import hashlib
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

import numpy as np
import PIL.Image
from PIL import ExifTags, ImageOps

from facetruth.errors import InputError
from facetruth.files import AnyPath, replacing
from facetruth.labels import Image
from facetruth.media.source import MAX_PIXELS, Media

MAX_SIDE = 65_535
_FORMATS = ("JPEG", "PNG", "BMP", "TIFF", "WEBP", "PPM", "GIF", "JPEG2000", "AVIF")
_QUARTER_TURNS = (5, 6, 7, 8)
_SAMPLED_FRAMES = 8


@contextmanager
def _opened(path: AnyPath) -> Iterator[PIL.Image.Image]:
    too_large = f"the image is over the limit of {MAX_PIXELS // 10**6} megapixels"
    try:
        with PIL.Image.open(Path(path), formats=_FORMATS) as picture:
            if picture.width * picture.height > MAX_PIXELS:
                raise InputError(path, too_large)
            if max(picture.size) > MAX_SIDE:
                raise InputError(path, f"the image is over the limit of {MAX_SIDE:,} pixels a side")
            yield picture
    except PIL.Image.DecompressionBombError:
        raise InputError(path, too_large) from None
    except PIL.UnidentifiedImageError:
        raise InputError(path, "this is not an image that can be read") from None
    except (OSError, ValueError, SyntaxError, EOFError) as error:
        cause = getattr(error, "strerror", None) or f"the image is damaged ({error})"
        raise InputError(path, cause) from None


def _rgb(picture: PIL.Image.Image) -> Image:
    if picture.mode.startswith("I") or picture.mode == "F":
        grey = np.nan_to_num(np.asarray(picture, dtype=np.float32))
        white = 65535 if picture.mode != "F" else max(1.0, float(grey.max()))
        picture = PIL.Image.fromarray(np.clip(grey * 255 / white + 0.5, 0, 255).astype(np.uint8))
    if picture.has_transparency_data:
        paper = PIL.Image.new("RGBA", picture.size, "white")
        picture = PIL.Image.alpha_composite(paper, picture.convert("RGBA"))
    return np.asarray(picture if picture.mode == "RGB" else picture.convert("RGB"))


def read_image(path: AnyPath, *, at_least: int | None = None) -> Image:
    """An upright RGB picture. For a thumbnail, `at_least` allows a quicker, smaller decode."""
    with _opened(path) as picture:
        if at_least:
            picture.draft(None, (at_least, at_least))
        ImageOps.exif_transpose(picture, in_place=True)
        return _rgb(picture)


def image_size(path: AnyPath) -> tuple[int, int]:
    """Upright width and height."""
    with _opened(path) as picture:
        turned = picture.getexif().get(ExifTags.Base.Orientation) in _QUARTER_TURNS
        # Pillow reports a TIFF's size upright already.
        return picture.size[::-1] if turned and picture.format != "TIFF" else picture.size


def write_image(path: Path, image: Image) -> None:
    with replacing(path) as scratch:
        PIL.Image.fromarray(image).save(scratch, quality=95)


class ImageSet(Media):
    """Image files taken as separate stills, or as the frames of a sequence."""

    names: Sequence[str]

    def __init__(self, path: Path, root: Path, names: Sequence[str], is_sequence: bool) -> None:
        self.path, self.root, self.names, self.is_sequence = path, root, names, is_sequence

    def __len__(self) -> int:
        return len(self.names)

    def _read(self, index: int) -> Image:
        return read_image(self.root / self.names[index])

    def size(self, index: int = 0) -> tuple[int, int]:
        return image_size(self.root / self.names[index])

    @property
    def fingerprint(self) -> str:
        if not self.is_sequence:
            return "stills"  # keyed by name, so they may come and go
        digest = hashlib.sha256(os.fsencode("|".join(self.names)))
        for name in self.names[:: len(self) // _SAMPLED_FRAMES + 1]:
            with suppress(OSError), (self.root / name).open("rb") as file:
                digest.update(file.read(1 << 16))
        return f"{len(self)}:{digest.hexdigest()[:16]}"
