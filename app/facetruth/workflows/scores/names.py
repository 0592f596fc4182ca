"""Finding the truth's images by the names that a result gives them."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from facetruth.errors import InputError
from facetruth.files import natural_key
from facetruth.formats import LabelSet, text
from facetruth.formats.names import frame_name, stem, tails
from facetruth.labels import Face
from facetruth.workflows.scores.inputs import side_of
from facetruth.workflows.scores.side import Side


class Names:
    """The truth's images, to be found by names that differ in their ending or leading folders."""

    def __init__(self, names: Sequence[str]) -> None:
        self.names = names
        self._whole = {stem(name): index for index, name in enumerate(names)}
        self._whole |= {name: index for index, name in enumerate(names)}
        self._tails: dict[str, int | None] | None = None

    def find(self, name: str) -> int | None:
        for tail in (name, *tails(stem(name))):
            if tail in self._whole:
                return self._whole[tail]
        if self._tails is None:
            self._tails = {}
            for index, known in enumerate(self.names):
                for tail in tails(stem(known)):
                    self._tails[tail] = None if tail in self._tails else index
        return self._tails.get(stem(name))

    def side(self, labels: LabelSet, name: str) -> Side:
        """Labels by the index of their image; those of other images are left out, and say so."""
        faces: dict[int, list[Face]] = {}
        unknown = []
        for image, found in _by_image(labels).items():
            index = self.find(image)
            if index is None:
                unknown.append(image)
            elif index in faces:
                cause = f"has labels for {text.quote(self.names[index])} under two names"
                raise InputError(labels.path, cause)
            else:
                faces[index] = found
        side = replace(side_of(labels, name, faces), lists_frames=True)
        if unknown and not faces:
            names = f"It has {text.quote(unknown[0])}; the truth has {text.quote(self.names[0])}"
            raise InputError(labels.path, f"names none of the truth's images. {names}")
        if unknown:
            images = f"{text.plural(len(unknown), 'image')} of {name} with no truth"
            side.notices.append(f"Left out: {images}, such as {text.quote(unknown[0])}.")
        return side

    def seconds(self, path: Path) -> dict[int, float]:
        """Read `name seconds` lines."""
        found: dict[int, float] = {}
        for number, line in text.lines(path):
            cells = text.fields(line)
            if len(cells) < 2 or not text.is_number(cells[-1]):
                if found or self.find(cells[0].removesuffix(".pts")) is not None:
                    cause = (
                        f"expected an image's name and its seconds, but found {text.quote(line)}"
                    )
                    raise InputError(path, cause, number)
                continue  # a title
            image = " ".join(cells[:-1]).replace("\\", "/").removesuffix(".pts")
            index, seconds = self.find(image), text.to_number(cells[-1])
            if index is None:
                raise InputError(path, f"{text.quote(image)} is not one image of the truth", number)
            if not seconds >= 0:
                raise InputError(path, f"{text.quote(cells[-1])} is not a time", number)
            found[index] = max(seconds, found.get(index, 0))
        if not found:
            raise InputError(path, "holds no lines of an image's name and its seconds")
        return found


def _by_image(labels: LabelSet) -> dict[str, list[Face]]:
    """The faces by image name; a frame has the name that `facetruth split` gives it."""
    return labels.images or {frame_name(index): faces for index, faces in labels.frames.items()}


def image_names(labels: LabelSet) -> Names:
    return Names(sorted(_by_image(labels), key=natural_key))
