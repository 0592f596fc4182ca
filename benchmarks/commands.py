"""CPU time and peak memory of the commands, at a usual size and at ten times that.

    python -m benchmarks.commands WORK [video] [stills] [pictures] [--sizes 1 10]

The media is made in the folder WORK. Needs Linux and the ffmpeg program.
"""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

# name: what is counted, how many at size 1, faces on each frame, and the commands in order
CASES = {
    "video": (
        "frames with 12 faces",
        9_000,
        12,
        [
            "export {media} --format mot --out a.txt --project filled",
            "convert a.txt --format coco --out b.json --media {media}",
            "import {media} a.txt --project empty",
            "score mot a.txt a.txt",
            "score tracking a.txt a.txt --report report",
            "summary {media} --project filled",
            "audit {media} --project filled",
            "merge a.txt filled --out merged",
        ],
    ),
    "stills": (
        "images with 2 faces",
        10_000,
        2,
        [
            "export {media} --format fddb --out a.txt --project filled",
            "export {media} --format yolo --out yolo --project filled",
            "import {media} yolo --project empty",
            "score fddb a.txt a.txt --images {media}",
            "summary {media} --project filled",
            "audit {media} --project filled",
            "merge a.txt filled --out merged",
        ],
    ),
    "pictures": (
        "frames at 640×480",
        1_000,
        0,
        [
            "propose {media} --project own",
            "propose {media} --project own --shape landmarks",
            "crops {media} --project own --out crops",
            "split {media} frames --overlay --project own",
            "track {media} --tracker kcf --init own/ground_truth.txt --out kcf.txt",
        ],
    ),
}


def prepare(folder, name, frames, faces):
    from benchmarks.scale import fill, make_media

    media = make_media(folder, name, frames, 640)
    if faces and not Path(f"{media}.facetruth").exists():
        fill(media, faces)
    return media


def measure(command, media, folder):
    words = [word.format(media=media) for word in command.split()]
    with tempfile.TemporaryFile("w+") as log:
        process = subprocess.Popen(
            [sys.executable, "-m", "facetruth", *words], cwd=folder, stdout=log, stderr=log
        )
        _, process.returncode, used = os.wait4(process.pid, 0)
        if process.returncode:
            log.seek(0)
            sys.exit(f"{command}: {log.read()}")
    seconds = used.ru_utime + used.ru_stime
    print(f"  {seconds:6.1f} s {used.ru_maxrss / 1024:6.0f} MiB  {command}", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path)
    parser.add_argument("cases", nargs="*", default=list(CASES))
    parser.add_argument("--sizes", nargs="+", type=int, default=[1, 10])
    options = parser.parse_args()
    for name in options.cases:
        unit, count, faces, commands = CASES[name]
        for size in options.sizes:
            folder = options.work.absolute() / f"{name}-{size}"
            with ProcessPoolExecutor(1) as other:  # a child's peak memory counts its parent's
                media = other.submit(prepare, folder, name, count * size, faces).result()
            print(f"{count * size:,} {unit}", flush=True)
            shutil.rmtree(scratch := Path(f"{folder}-run"), ignore_errors=True)
            scratch.mkdir()
            if faces:
                shutil.copytree(f"{media}.facetruth", scratch / "filled")
            for command in commands:
                measure(command, media, scratch)


if __name__ == "__main__":
    main()
