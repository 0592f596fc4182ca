"""A video, frame folder or image set as one indexable, frame-exact source."""

from collections.abc import Iterable
from pathlib import Path

from facetruth.errors import InputError
from facetruth.files import AnyPath
from facetruth.labels import Image
from facetruth.media.folders import IMAGE_SUFFIXES, find_clips, find_images, survey
from facetruth.media.source import Media
from facetruth.media.stills import ImageSet, image_size, read_image, write_image
from facetruth.tasks import Progress, silent

__all__ = [
    "FolderOfClips",
    "Media",
    "find_clips",
    "find_images",
    "image_size",
    "open_media",
    "read_image",
    "write_image",
    "write_video",
]


class FolderOfClips(InputError):
    """The path holds several clips where one was needed."""


def open_media(path: AnyPath, sequence: bool | None = None, progress: Progress = silent) -> Media:
    """Open a video, an image or a folder of images.

    `sequence` says whether a folder's images are frames or stills; by default its layout decides.
    """
    path = Path(path)
    if path.is_dir():
        return _open_folder(path, sequence)
    if not path.is_file():
        raise InputError(path, "there is no such file or folder")
    if path.suffix.lower() in IMAGE_SUFFIXES:
        image_size(path)  # refuses what is not an image
        return ImageSet(path, path.parent, [path.name], is_sequence=False)
    from facetruth.media.packets import index_packets
    from facetruth.media.video import Video

    return Video(path, index_packets(path, progress))


def _open_folder(folder: Path, sequence: bool | None) -> Media:
    contents = survey(folder)
    if clips := contents.clips(sequence):
        raise FolderOfClips(folder, f"this folder holds clips; name one, such as {clips[0]}")
    frames = None if sequence is False else contents.sequences.get("")
    names = contents.images if frames is None else contents.frames(frames)
    if not names:
        raise InputError(folder, "there are no images or videos in this folder")
    media = ImageSet(folder, folder, names, frames is not None if sequence is None else sequence)
    if contents.videos:
        media.notice = f"Only the images in {folder.name} are used; open its videos one by one."
    return media


def write_video(path: Path, frames: Iterable[Image], fps: float = 25) -> None:
    """Write RGB frames as H.264, whole or not at all."""
    from facetruth.media import video

    video.write_video(path, frames, fps)
