"""Writing a clip's frames as numbered images."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from facetruth.errors import FacetruthError, InputError
from facetruth.labels import Face, Image
from facetruth.media import Media, write_image
from facetruth.tasks import Progress, counted, in_parallel, silent
from facetruth.workflows.fresh import check_outside
from facetruth.workflows.overlay import draw_faces

_MOST_WRITERS = 8


class FramesExist(InputError):
    """The output folder holds frames already."""


def split(
    media: Media,
    out: Path,
    faces: Callable[[int], Sequence[Face]] | None = None,
    *,
    overwrite: bool = False,
    progress: Progress = silent,
) -> list[str]:
    """Write `000001.jpg` and so on, with `faces` drawn if given. Gives why any frame is missing."""
    check_outside(out, media)
    earlier = list(out.glob("[0-9]" * 6 + ".jpg"))
    if any(path.samefile(media.path) for path in earlier):
        raise InputError(out, "this folder holds the image being read; choose another")
    if earlier and not overwrite:
        raise FramesExist(out, "it holds frames already; use another folder, or --overwrite")
    for path in earlier:  # or a longer clip's last frames would pass for this one's
        path.unlink()
    faults = []

    def pictures(frames: Media) -> Iterator[tuple[Path, Image]]:
        for index in counted(range(len(frames)), "Writing frames", len(frames), progress):
            try:
                image = frames[index]
            except FacetruthError as error:
                faults.append(str(error))
                continue
            yield out / f"{index + 1:06}.jpg", draw_faces(image, faces(index)) if faces else image

    with media.clone(cache_bytes=0) as frames:
        list(in_parallel(lambda file: write_image(*file), pictures(frames), _MOST_WRITERS))
    return faults
