"""Run the classical baselines on CFP, and print them beside the published figures.

    python benchmarks/verification.py WORK [METHOD...]   accuracy, time and memory (not on Windows)
    python benchmarks/verification.py --libraries        our features against the libraries' own

FACETRUTH_DATA names the folder that holds `data/cfp`. WORK takes the scores and the cache; times
are from a cold start if it is empty, except that the two Fisher methods share their vectors.
"""

import json
import os
import subprocess
import sys
import time
import timeit
from pathlib import Path

from facetruth.scoring.pairs import PUBLISHED

CFP = Path(os.environ["FACETRUTH_DATA"], "data", "cfp")
METHODS = dict(zip(("hog", "lbp", "fisher", "fisher-diagonal"), PUBLISHED, strict=False))


def run(method, work):
    command = [sys.executable, "-m", "facetruth", "verify", CFP, "--method", method, "--json"]
    start = time.perf_counter()
    child = subprocess.Popen(
        [*command, "--out", work, "--cache", work / "cache"], stdout=subprocess.PIPE
    )
    output = child.stdout.read()
    _, status, usage = os.wait4(child.pid, 0)
    if status:
        sys.exit(f"{method} failed")
    for kind, figures in json.loads(output).items():
        ours = (figures[name] for name in ("accuracy", "eer", "auc"))
        cells = " | ".join(f"{100 * f['mean']:.2f} ± {100 * f['sd']:.2f}" for f in ours)
        print(f"| {METHODS[method]} | {kind} | {cells} | {PUBLISHED[METHODS[method]][kind]} |")
    peak = usage.ru_maxrss / 2 ** (30 if sys.platform == "darwin" else 20)
    wall, cpu = time.perf_counter() - start, usage.ru_utime + usage.ru_stime
    print(f"{method}: {wall:.0f} s wall, {cpu:.0f} s CPU, {peak:.1f} GiB", flush=True)


def libraries():
    import cv2
    import numpy as np
    from skimage.feature import fisher_vector, hog, learn_gmm

    from facetruth.datasets.verification import features, fisher
    from facetruth.labels import Pose
    from facetruth.media import read_image

    image = read_image(CFP / "Data/Images/001/frontal/01.jpg")
    points = np.loadtxt(CFP / "Data/Fiducials/001/frontal/01.txt", delimiter=",")
    face = features.align(image, points, Pose.FRONTAL)
    grey, rows = face.grey, fisher.descriptors(face)
    projection = np.eye(130, 66, dtype=np.float32)
    settings = {"covariance_type": "diag", "reg_covar": 1e-3}
    mixture = learn_gmm(rows @ projection, n_modes=fisher.GAUSSIANS, gm_args=settings)
    fitted = (mixture.weights_, mixture.means_, mixture.covariances_)
    vocabulary = fisher.Vocabulary(projection, *(part.astype(np.float32) for part in fitted))
    grid = [cv2.KeyPoint(20 + i % 45 * 2, 20 + i // 45 * 2, 8 / 3, 0) for i in range(len(rows))]
    patches = [grey[:side, :side] for side in (8, 16, 32, 48)] * 30
    rivals = {
        "HoG": (
            lambda: features.hog(face),
            lambda: [hog(patch, 18, (8, 8), (1, 1)) for patch in patches],
        ),
        "Dense SIFT": (
            lambda: fisher.descriptors(face),
            lambda: cv2.SIFT_create().compute(grey, grid),
        ),
        "Fisher encoding": (
            lambda: vocabulary.encode(rows),
            lambda: fisher_vector(rows @ projection, mixture, improved=True),
        ),
    }
    cv2.setNumThreads(1)
    for name, calls in rivals.items():
        ours, theirs = (
            min(timeit.repeat(call, timer=time.process_time, number=1)) for call in calls
        )
        print(f"{name}: {ours * 1e3:.1f} ms against {theirs * 1e3:.1f} ms, {theirs / ours:.1f}×")


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    if sys.argv[1] == "--libraries":
        libraries()
    else:
        for name in sys.argv[2:] or METHODS:
            run(name, Path(sys.argv[1]))
