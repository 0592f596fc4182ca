"""Check our exports with readers that others wrote.

    python -m venv READERS
    READERS/bin/pip install pycocotools trackeval datumaro dlib-bin
    python benchmarks/formats_readers.py READERS/bin/python

This half writes the exports and compares. formats_peers.py, in the readers' environment, prints
what each reader found.
"""

import json
import random
import subprocess
import sys
import tempfile
from pathlib import Path

import PIL.Image

from facetruth import Box, Face, Landmarks, Mark, open_media, write_labels
from facetruth.formats import LabelSet

FRAMES, TRACKS = 12, 3
AS_IS = (0, 0, 0, 0)
READERS = {
    # What each reader's convention adds to our x, y, width and height; and to our points.
    "pycocotools coco": (AS_IS, -0.5),
    "trackeval mot": ((1, 1, 0, 0), None),
    "dlib imglab": (AS_IS, -0.5),
    "datumaro coco": (AS_IS, -0.5),
    "datumaro mot": ((1, 1, 0, 0), None),
    "datumaro voc": ((1, 1, -1, -1), None),
    "datumaro wider": (AS_IS, None),
    "datumaro yolo": (AS_IS, None),
    "datumaro cvat-video": (AS_IS, None),
    "datumaro cvat-images": (AS_IS, None),
}


def sample(track, chance):
    box = Box(*(chance.randrange(20, 200) for _ in range(4)))
    points = tuple((box.x + n + 0.5, box.y + chance.randrange(20) + 0.5) for n in range(68))
    return Face(track, Mark(box), landmarks=Mark(Landmarks("ibug68", points)))


def export(folder, frames):
    (folder / "images").mkdir()
    for index in range(FRAMES):
        PIL.Image.new("RGB", (640, 480)).save(folder / f"images/{index + 1:06}.jpg")
    full = LabelSet(frames, tracked=True)
    plain = {i: [face._replace(landmarks=None) for face in faces] for i, faces in frames.items()}
    boxes = LabelSet(plain, tracked=True)
    # Datumaro knows a WIDER image by the slash in its name.
    events = LabelSet({f"0--Event/{i + 1:06}.jpg": faces for i, faces in plain.items()})
    video, stills = (open_media(folder / "images", sequence) for sequence in (True, False))
    for labels, format, out, media in (
        (full, "coco", "annotations/person_keypoints_a.json", video),
        (boxes, "coco", "annotations/instances_a.json", video),
        (full, "imglab", "imglab.xml", stills),
        (boxes, "mot", "mot/a/gt/gt.txt", video),
        (boxes, "voc", "voc/Annotations", stills),
        (events, "wider", "wider/wider_face_split/wider_face_train_bbx_gt.txt", None),
        (boxes, "yolo", "yolo/obj_train_data", stills),
        (full, "cvat", "cvat-video.xml", video),
        (full, "cvat", "cvat-images.xml", stills),
    ):
        write_labels(labels, format, folder / out, media)


def distance(expected, found):
    """The largest difference between two lists of rows, in any order."""
    if len(expected) != len(found):
        return float("inf")
    pairs = zip(sorted(expected), sorted([round(v, 4) for v in row] for row in found), strict=True)
    return max(abs(a - b) for rows in pairs for a, b in zip(*rows, strict=True))


def main(python):
    chance = random.Random(1)
    frames = {
        index: [sample(track, chance) for track in range(1, TRACKS + 1) if (index + track) % 5]
        for index in range(FRAMES)
    }
    faces = [(index + 1, face) for index, found in frames.items() for face in found]
    with tempfile.TemporaryDirectory() as folder:
        export(Path(folder), frames)
        peers = Path(__file__).with_name("formats_peers.py")
        read = json.loads(subprocess.check_output([python, peers, folder]).splitlines()[-1])
    worst = 0
    for name, (shift, point_shift) in READERS.items():
        rows = [[n, *map(sum, zip(face.bounds, shift, strict=True))] for n, face in faces]
        error = distance(rows, read[name]["boxes"])
        if point_shift is not None:
            moved = ((n, f.landmarks.shape.moved(point_shift, point_shift)) for n, f in faces)
            rows = [[n, *sum(shape.points, ())] for n, shape in moved]
            error = max(error, distance(rows, read[name]["points"]))
        what = "boxes" if point_shift is None else "boxes and 68 points"
        print(f"{name:22} {len(read[name]['boxes'])} of {len(faces)} {what}, off by {error:g} px")
        worst = max(worst, error)
    sys.exit(worst > 1e-3)


if __name__ == "__main__":
    main(sys.argv[1])
