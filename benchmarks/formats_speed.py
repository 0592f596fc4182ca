"""Time reading and writing each format, and `convert` beside Datumaro's.

    python benchmarks/formats_speed.py 100000 [FORMAT...]
    python benchmarks/formats_speed.py 100000 --datumaro READERS/bin/python

Times are CPU seconds, so that other work on the machine counts for little.
"""

import argparse
import random
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from facetruth import Box, Face, Mark, read_labels, write_labels
from facetruth.formats import FORMATS, Holds, LabelSet

PER_FRAME = 10
DATUMARO = """
import sys, datumaro
datumaro.Dataset.import_from(sys.argv[1], sys.argv[2]).export(sys.argv[3], sys.argv[4])
"""


class Clip:
    """Stands in for a video, of which formats need only the length and the size."""

    names, is_sequence, path, root = None, True, Path(), Path()

    def __init__(self, frames):
        self.frames = frames

    def __len__(self):
        return self.frames

    def size(self, index):
        return 1920, 1080


def sample(boxes):
    chance = random.Random(1)
    frames = {
        index: [
            Face(track, Mark(Box(*(chance.randrange(2000, 50000) / 100 for _ in range(4)))))
            for track in range(1, PER_FRAME + 1)
        ]
        for index in range(boxes // PER_FRAME)
    }
    return LabelSet(frames, tracked=True), Clip(len(frames))


def each_format(boxes, names, folder):
    labels, clip = sample(boxes)
    for name in names:
        started = time.process_time()
        write_labels(labels, name, folder / name, clip)
        written = time.process_time()
        count = read_labels(folder / name, media=clip).count
        read = time.process_time()
        print(
            f"{name:13} write {written - started:5.2f} s, read {read - written:5.2f} s, {count:,}"
        )
    print(f"Peak memory {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024:.0f} MiB")


def seconds(*command):
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run(command, check=True, capture_output=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def beside_datumaro(boxes, python, folder):
    labels, clip = sample(boxes)
    coco, cvat = folder / "annotations/instances_a.json", folder / "a.xml"
    (folder / "images").mkdir()  # Datumaro asks for it, though it reads no image
    write_labels(labels, "coco", coco, clip)
    write_labels(labels, "cvat", cvat, clip)
    for source, theirs_in, ours_out, theirs_out in (
        (coco, "coco_instances", "voc", "voc_detection"),
        (coco, "coco_instances", "cvat", "cvat"),
        (cvat, "cvat", "coco", "coco_instances"),
    ):
        convert = (sys.executable, "-m", "facetruth", "convert", source)
        runs = [
            (
                seconds(*convert, "--format", ours_out, "--out", f"{out}-ours"),
                seconds(python, "-c", DATUMARO, source, theirs_in, out, theirs_out),
            )
            for out in (folder / f"{ours_out}-{n}" for n in range(5))
        ]
        ours, theirs = map(statistics.median, zip(*runs, strict=True))
        job = f"{theirs_in[:4]} to {ours_out}"
        print(f"{job}: {ours:.2f} s, Datumaro {theirs:.2f} s, {theirs / ours:.1f}x")


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("boxes", type=int)
    parser.add_argument("formats", nargs="*")
    parser.add_argument("--datumaro", metavar="PYTHON")
    given = parser.parse_args()
    several = [n for n, entry in FORMATS.items() if Holds.BOXES in entry.holds and n != "otb"]
    with tempfile.TemporaryDirectory() as folder:
        if given.datumaro:
            beside_datumaro(given.boxes, given.datumaro, Path(folder))
        else:
            each_format(given.boxes, given.formats or several, Path(folder))


if __name__ == "__main__":
    main()
