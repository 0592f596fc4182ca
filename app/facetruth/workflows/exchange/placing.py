"""Putting labels that were read on the frames of some media."""

from contextlib import suppress
from dataclasses import replace

from facetruth.errors import InputError
from facetruth.formats import LabelSet, line_up
from facetruth.formats.labelset import Pictures
from facetruth.formats.text import plural
from facetruth.labels import Face


def placed(labels: LabelSet, media: Pictures) -> LabelSet:
    """On the media's frames, unless they were made on pictures of another size."""
    labels = with_area(line_up(labels, media, strict=True))
    resized = []
    for key, size in () if labels.format == "yolo" else labels.sizes.items():  # it states none
        with suppress(InputError):
            if isinstance(key, int) and key in labels.faces and (actual := media.size(key)) != size:
                del labels.faces[key]
                resized.append((key, size, actual))
    if resized:
        key, size, actual = resized[0]
        name = media.names[key] if media.names else f"frame {key + 1}"
        labels.skipped.append(
            f"Skipped the labels of {plural(len(resized), 'picture')} made at another size "
            f"or rotation: {name} is {actual[0]} × {actual[1]}, not {size[0]} × {size[1]}."
        )
    return labels


def _has_area(face: Face) -> bool:
    return bool(face.landmarks) or face.bounds.area > 0


def with_area(labels: LabelSet) -> LabelSet:
    """Without the shapes of no width or height that some data sets have."""
    kept = {key: list(filter(_has_area, faces)) for key, faces in labels.faces.items()}
    solid = replace(labels, faces={k: f for k, f in kept.items() if f or not labels.faces[k]})
    if flat := labels.count - solid.count:
        solid.skipped.append(f"Skipped {plural(flat, 'shape')} with no width or height.")
    return solid
