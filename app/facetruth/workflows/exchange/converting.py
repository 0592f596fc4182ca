"""Writing a label file in another format, with no project."""

from collections.abc import Collection
from contextlib import ExitStack, suppress
from pathlib import Path

from facetruth.errors import InputError
from facetruth.files import AnyPath
from facetruth.formats import LabelSet, Written, read_labels, recognise, write_labels
from facetruth.formats.table import format_named
from facetruth.tasks import Progress, collector_paused, silent
from facetruth.workflows.exchange.placing import placed, with_area


@collector_paused()
def convert_labels(
    path: AnyPath,
    format: str,
    out: AnyPath,
    media: AnyPath | None = None,
    *,
    source_format: str | None = None,
    start_frame: int | None = None,
    classes: Collection[str] | None = None,
    sequence: bool | None = None,
    overwrite: bool = False,
    track: int | None = None,
    progress: Progress = silent,
) -> Written:
    """Write labels in another format, with no project. `media` gives names and sizes."""
    path, entry = Path(path), format_named(format)
    if media is None and path.is_dir() and (source_format or recognise(path)) == "yolo":
        media = _yolo_images(path)
    with ExitStack() as stack:
        pictures = None
        if media is not None:
            from facetruth.media import open_media

            pictures = stack.enter_context(open_media(media, sequence, progress))
        labels = read_labels(
            path, source_format, start_frame, classes=classes, media=pictures, progress=progress
        )
        if pictures is None:
            labels = with_area(labels)
            if entry.sizes:
                _measure_images_beside(labels)
        else:
            labels = placed(labels, pictures)
        written = write_labels(
            labels, entry.name, out, pictures, overwrite=overwrite, track=track, progress=progress
        )
    return written._replace(notes=labels.skipped + written.notes)


def _yolo_images(labels: Path) -> Path | None:
    """Where YOLO's own layout has the images, if they are there."""
    from facetruth.media import find_images

    twin = Path(*("images" if part == "labels" else part for part in labels.resolve().parts))
    return next((p for p in (labels, twin) if p.is_dir() and find_images(p)), None)


def _measure_images_beside(labels: LabelSet) -> None:
    """Without media, take sizes from images that lie where the label file says."""
    folder = labels.path if labels.path.is_dir() else labels.path.parent
    for name in labels.images.keys() - labels.sizes.keys():
        with suppress(InputError, OSError, ValueError):
            images = (folder / name, folder / f"{name}.jpg")
            if image := next(filter(Path.is_file, images), None):
                from facetruth.media import image_size  # a fifth of a usual conversion's time

                labels.sizes[name] = image_size(image)
