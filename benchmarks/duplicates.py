"""Near-duplicates on FDDB's photographs: accuracy beside a perceptual hash, and speed.

    FACETRUTH_DATA=... python -m benchmarks.duplicates accuracy|speed WORK_FOLDER

Pairs are counted: a pair is found if both images are in one group.
"""

import argparse
import json
import os
import random
import shutil
import subprocess
import sys
import time
from collections import defaultdict
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from itertools import combinations
from pathlib import Path

import cv2
import numpy as np
from PIL import Image, ImageOps

from tests.support.copies import made_copy

COPIED = 600


def search(folder):
    """Run the command. Gives its groups, seconds, CPU seconds and peak MiB."""
    start = time.perf_counter()
    command = [sys.executable, "-m", "facetruth", "duplicates", folder, "--json"]
    process = subprocess.Popen(command, stdout=subprocess.PIPE)
    groups = json.load(process.stdout)["groups"]
    _, process.returncode, used = os.wait4(process.pid, 0)
    return groups, time.perf_counter() - start, sum(used[:2]), used.ru_maxrss / 1024


def pairs_of(groups):
    return {pair for group in groups for pair in combinations(sorted(group), 2)}


def accuracy(root, photos, work, seed):
    known = Path(__file__).with_name("fddb_duplicates.txt").read_text().splitlines()
    repeats = {root / name for line in known if line[0] != "#" for name in line.split()[1:]}
    photos = [path for path in photos if path not in repeats]
    rng, folder = random.Random(seed), work / f"accuracy-{seed}"
    if not folder.exists():
        folder.mkdir(parents=True)
        for number, path in enumerate(photos):
            shutil.copy(path, folder / f"{number}_0.jpg")
        for number in rng.sample(range(len(photos)), COPIED):
            for nth in range(1, rng.choice([2, 2, 2, 3])):
                copy = made_copy(Image.open(photos[number]).convert("RGB"), rng)
                copy.save(folder / f"{number}_{nth}.jpg", quality=90)
    names = sorted(path.name for path in folder.iterdir())
    families = defaultdict(list)
    for name in names:
        families[name.split("_")[0]].append(name)
    truth = pairs_of(families.values())
    print(f"{len(names)} images, {len(truth)} true pairs")

    def report(method, found):
        hits = len(found & truth)
        print(
            f"{method}: recall {hits / len(truth):.2%}, precision {hits / len(found):.2%}, "
            f"{len(truth) - hits} missed, {len(found) - hits} false"
        )

    groups, _, cpu, _ = search(folder)
    found = pairs_of([Path(path).name for path in group] for group in groups)
    report(f"facetruth, {cpu:.1f} CPU s", found)
    print("  missed", sorted(truth - found), "false", sorted(found - truth))
    start = time.process_time()
    hashes = [cv2.img_hash.pHash(np.asarray(Image.open(folder / n).convert("L"))) for n in names]
    bits = np.concatenate(hashes).view(np.uint64).ravel()
    distances = np.bitwise_count(bits[:, None] ^ bits)
    best, cpu = None, time.process_time() - start
    for radius in range(16):
        near = {(names[a], names[b]) for a, b in np.argwhere(np.triu(distances <= radius, 1))}
        if best is None or len(near & truth) >= 0.99 * len(near):
            best = radius, near
    report(f"pHash within {best[0]} bits, its best at 99% precision, {cpu:.1f} CPU s", best[1])


def mosaic(photos, rng):
    """A picture that copies none: parts of four photographs, which are given decoded."""
    picture = Image.new("RGB", (400, 360))
    for corner in ((0, 0), (200, 0), (0, 180), (200, 180)):
        part = rng.choice(photos)
        part = ImageOps.mirror(part) if rng.random() < 0.5 else part
        x, y = (
            rng.uniform(0, length - cut) for length, cut in zip(part.size, (200, 180), strict=True)
        )
        picture.paste(part.crop((x, y, x + 200, y + 180)), corner)
    return picture


def enlarge(root, paths, folder, count, seed):
    rng, photos = random.Random(seed), [Image.open(path).convert("RGB") for path in paths]
    shutil.copytree(root, folder)
    for number in range(count - len(photos)):
        picture = mosaic(photos, rng) if number % 3 else made_copy(rng.choice(photos), rng)
        picture.save(folder / f"{number}.jpg")


def speed(root, photos, work, seed, counts):
    for count in counts:
        folder = work / f"speed-{count}"
        if not folder.exists():
            with ProcessPoolExecutor(1) as other:  # a child's peak memory counts its parent's
                other.submit(enlarge, root, photos, folder, count, seed).result()
        groups, wall, cpu, memory = search(folder)
        print(
            f"{count} images: {wall:.1f} s, {cpu:.1f} CPU s, {memory:.0f} MiB, {len(groups)} groups"
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("measure", choices=["accuracy", "speed"])
    parser.add_argument("work", type=Path, help="a folder for the made images")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--images", nargs="+", type=int, default=[1751, 17510], help="for speed")
    options = parser.parse_args()
    originals = Path(os.environ["FACETRUTH_DATA"], "data/fddb/originalPics")
    measure = accuracy if options.measure == "accuracy" else partial(speed, counts=options.images)
    measure(originals, sorted(originals.rglob("*.jpg")), options.work, options.seed)
