"""Launching, opening and stepping in a real window, beside labelme.

    python benchmarks/window.py VIDEO WORK --labelme /path/to/its/environment/bin/python

VIDEO is any footage; the test clips are made from it in the folder WORK. Needs Linux, a display
and the ffmpeg program. labelme, which cannot open video, steps through the frames as JPEG files.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

SIZES = {"480p": "640:480", "1080p": "1920:1080"}
POINTS = "".join(f"{20 + n} {30 + n % 9}\n" for n in range(68))


def ffmpeg(*arguments):
    subprocess.run(["ffmpeg", "-v", "error", "-y", *map(str, arguments)], check=True)


def prepare(video, work):
    """A minute of H.264 at each size, with x264's 250 frames between keyframes."""
    for name, size in SIZES.items():
        if not (work / f"{name}.mp4").exists():
            (work / name).mkdir(parents=True, exist_ok=True)
            part = work / "part.mp4"
            encode = [
                "-an",
                "-r",
                "25",
                "-frames:v",
                "250",
                "-c:v",
                "libx264",
                "-preset",
                "veryfast",
                "-sc_threshold",
                "0",
            ]
            ffmpeg("-stream_loop", -1, "-i", video, "-vf", f"scale={size}", *encode, part)
            ffmpeg("-i", part, "-frames:v", 50, "-q:v", 2, work / name / "f%03d.jpg")
            ffmpeg("-stream_loop", 5, "-i", part, "-c", "copy", work / f"{name}.mp4")
    if not (work / "stills").exists():
        (work / "stills").mkdir()
        for number in range(10_000):
            image = work / "stills" / f"p{number}.jpg"
            image.hardlink_to(work / "480p" / "f001.jpg")
            image.with_suffix(".pts").write_text(f"version: 1\nn_points: 68\n{{\n{POINTS}}}\n")
            box = {"label": "face", "points": [[9, 9], [90, 90]], "shape_type": "rectangle"}
            labels = {"shapes": [box], "imagePath": image.name, "imageData": None}
            image.with_suffix(".json").write_text(json.dumps(labels))


def probe(python, program, task, *paths):
    """Each run has a new home and a new project, so nothing is cached but the files themselves."""
    for path in paths:
        shutil.rmtree(f"{path}.facetruth", ignore_errors=True)
    with tempfile.TemporaryDirectory() as home:
        environment = {
            k: v for k, v in os.environ.items() if not k.startswith(("XDG_", "PYTHONDONT"))
        }
        command = [python, Path(__file__).with_name("window_probe.py"), program, task, *paths]
        started = time.time()
        output = subprocess.run(
            command, env={**environment, "HOME": home}, capture_output=True, text=True, timeout=120
        )
    if not output.stdout:
        sys.exit(output.stderr)
    found = json.loads(output.stdout.splitlines()[-1])
    return found | {key: found[key] - started for key in ("visible", "picture") if key in found}


def median(runs, key):
    return float(np.median([run[key] for run in runs]))


def spread(times):
    return "{:.1f} ms (95%: {:.1f})".format(*1000 * np.percentile(times, [50, 95]))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("video", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("--labelme", help="the Python of an environment that has labelme")
    parser.add_argument("--only", nargs="*", default=["launch", "open", *SIZES])
    options = parser.parse_args()
    work = options.work
    prepare(options.video, work)
    programs = {"facetruth": sys.executable} | (
        {"labelme": options.labelme} if options.labelme else {}
    )
    for program, python in programs.items():
        if "launch" in options.only:
            runs = [probe(python, program, "launch") for _ in range(4)][1:]
            print(
                f"{program}: launch {median(runs, 'visible'):.2f} s,",
                f"{median(runs, 'memory'):.0f} MiB",
            )
        for path in [work / "stills", *([work / "1080p.mp4"] if program == "facetruth" else [])]:
            if "open" in options.only:
                opened = median([probe(python, program, "open", path) for _ in range(3)], "open")
                cold = median([probe(python, program, "start", path) for _ in range(3)], "picture")
                print(
                    f"{program}: open {path.name} {opened:.2f} s, or {cold:.2f} s with the launch"
                )
    for name in (name for name in SIZES if name in options.only):
        runs = [
            ("facetruth", task, work / f"{name}.mp4") for task in ("step", "step while proposing")
        ]
        for program, task, path in runs + [("labelme", "step", work / name)] * bool(
            options.labelme
        ):
            found = probe(programs[program], program, task, path)
            ways = (
                f"{way} {spread(found[way])}"
                for way in ("forward", "backward", "seek")
                if way in found
            )
            print(f"{program}: {name} {task}:", ", ".join(ways))


if __name__ == "__main__":
    main()
