"""Export a picture of each face of the ground truth."""

from dataclasses import dataclass
from pathlib import Path

from facetruth.datasets.crops import MARGIN, crop_box, cut
from facetruth.errors import FacetruthError, InputError
from facetruth.files import AnyPath, inside, write_atomically
from facetruth.formats import pts
from facetruth.formats.names import face_file
from facetruth.formats.text import plural
from facetruth.labels import Face, Kind
from facetruth.media import write_image
from facetruth.media.source import MAX_PIXELS
from facetruth.project import Project
from facetruth.tasks import Progress, counted, silent
from facetruth.workflows.fresh import check_outside, fresh_folder
from facetruth.workflows.report import Cell, Table, table_csv

MOST_MARGIN = 5.0
_JPEG_SIDE = 65_500
_HEADER = ("crop", "frame", "face", "x", "y", "width", "height", "around")


@dataclass(frozen=True)
class Crops:
    folder: Path
    count: int
    without_landmarks: int
    faults: list[str]

    def __str__(self) -> str:
        rest = f" {plural(self.without_landmarks, 'face')} with no landmarks cut around the box."
        wrote = f"Wrote {plural(self.count, 'crop')} to {self.folder}."
        return wrote + rest * bool(self.without_landmarks)


def export_crops(
    project: Project, out: AnyPath, margin: float = MARGIN, progress: Progress = silent
) -> Crops:
    """Write a JPEG per face, its landmarks as `.pts`, and `crops.csv`, in a new folder."""
    out = Path(out)
    if not 0 <= margin <= MOST_MARGIN:
        raise FacetruthError(
            f"The margin is a share of the face, from 0 to {MOST_MARGIN:g}, as in 0.25"
        )
    check_outside(out, project.media)
    truth = {
        index: wanted
        for index, faces in project.truth(progress).items()
        if (wanted := [face for face in faces if not face.ignored])
    }
    if not truth:
        raise InputError(project.media.path, "it has no labelled faces to crop")
    rows: list[tuple[Cell, ...]] = []
    faults = []
    with fresh_folder(out) as scratch, project.media.clone(cache_bytes=0) as media:
        for index, faces in counted(truth.items(), "Writing crops", len(truth), progress):
            try:
                image = media[index]
            except FacetruthError as error:
                faults.append(str(error))
                continue
            still = None if media.is_sequence else media.title(index)
            for nth, face in enumerate(faces, 1):
                box, name = crop_box(face, margin), face_file(still, index, face.track, nth)
                if box.area > MAX_PIXELS or max(box[2:]) > _JPEG_SIDE:
                    faults.append(f"{media.title(index)}: face {face.track} is too large to crop")
                    continue
                while inside(scratch, f"{name}.jpg").exists():  # as for a.jpg and a.png
                    name += "_"
                write_image(inside(scratch, f"{name}.jpg"), cut(image, box))
                if face.landmarks:
                    points = face.landmarks.shape.moved(-box.x, -box.y)
                    write_atomically(inside(scratch, f"{name}.pts"), pts.text(points))
                rows.append((f"{name}.jpg", media.title(index), face.track, *box, _around(face)))
        write_atomically(scratch / "crops.csv", table_csv(Table("Crops", _HEADER, rows)))
    return Crops(out, len(rows), sum(row[-1] != Kind.LANDMARKS for row in rows), faults)


def _around(face: Face) -> Kind:
    return Kind.LANDMARKS if face.landmarks else Kind.of(face.marks[0].shape)
