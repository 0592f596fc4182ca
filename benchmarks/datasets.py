"""The audit's coverage by simulation, and the time that merging and summarising take.

python -m benchmarks.datasets
"""

import random
import tempfile
import time
from pathlib import Path

import numpy as np

from facetruth import Project
from facetruth.datasets.sampling import draw_sample, error_bound
from facetruth.media import write_video
from facetruth.workflows.merge import merge
from facetruth.workflows.summary import summarise

LABELS, SAMPLE, AUDITS = 2000, 300, 2000


def coverage():
    """The wrong labels lie in one run, as when a tracker drifts."""
    names = [str(number) for number in range(LABELS)]
    samples = np.array([draw_sample(names, SAMPLE, seed) for seed in range(AUDITS)])
    bounds = np.array([error_bound(wrong, SAMPLE) for wrong in range(SAMPLE + 1)])
    for rate in (0.005, 0.01, 0.02, 0.05, 0.1, 0.3):
        held = bounds[(samples < rate * LABELS).sum(axis=1)] >= rate
        print(f"true error rate {rate:.1%}: the bound held in {held.mean():.1%} of {AUDITS} audits")


def speed(frames, folder):
    rng, clip = random.Random(0), folder / "clip.mp4"
    write_video(clip, (np.zeros((16, 16, 3), np.uint8) for _ in range(frames)))
    files = [folder / f"{name}.txt" for name in ("a", "b", "c")]
    for file in files:
        rows = (
            f"{frame + 1},{track},{100 * track + rng.randint(0, 5)},20,60,80,1,1,1\n"
            for frame in range(frames)
            for track in (1, 2)
        )
        file.write_text("".join(rows))
    start = time.process_time()
    merge(files, folder / "merged", clip)
    merging = time.process_time() - start
    with Project.open(folder / "merged", read_only=True) as project:
        start = time.process_time()
        summarise(project).write(folder / "summary")
    summarising = time.process_time() - start
    print(f"{6 * frames} boxes: merge {merging:.1f} CPU s, summary {summarising:.2f} CPU s")


if __name__ == "__main__":
    coverage()
    for count in (2_000, 20_000):
        with tempfile.TemporaryDirectory() as scratch:
            speed(count, Path(scratch))
