"""Label files of one moving face, for the tests of scoring."""

import json

import numpy as np

from facetruth import Box, Landmarks
from facetruth.formats import pts


def moving(frames, first=0):
    return {first + n: Box(10 + n, 40, 30, 40) for n in range(frames)}


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path


def otb(path, boxes):
    lines = (
        f"{b.x + 1},{b.y + 1},{b.width},{b.height}\n" if b else "Tracking failure detected\n"
        for b in boxes.values()
    )
    return write(path, "".join(lines))


def numbered(path, boxes):
    lines = (f"{i + 1}: {b.x}, {b.y}, {b.width}, {b.height}\n" for i, b in boxes.items() if b)
    return write(path, "".join(lines))


def mot(path, boxes):
    lines = (
        f"{i + 1},1,{b.x + 1},{b.y + 1},{b.width},{b.height},1,1,1\n" for i, b in boxes.items()
    )
    return write(path, "".join(lines))


def points(path, shift=0.0, count=68):
    """A face whose outer eye corners are 50 px apart, moved right by `shift`."""
    places = np.random.default_rng(0).uniform(20, 90, (68, 2)).round()
    places[[36, 45]] = (30, 40), (80, 40)
    return write(
        path, pts.text(Landmarks.from_array("ibug68", np.add(places[-count:], (shift, 0))))
    )


def scores(run, *args):
    result = run("score", *args, "--json")
    assert result.exit_code == 0, result.output
    return json.loads(result.stdout)
