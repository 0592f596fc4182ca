"""Synthetic clips of all 14 conditions, whose truth is exact because the motion is ours.

The actor is cut from NASA's public-domain portrait of Eileen Collins, which scikit-image ships.
The face's outline goes through the same transform as the picture, and the truth is its bounds.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from PIL import Image as Pillow

from facetruth.datasets.conditions import Conditions, from_name
from facetruth.files import write_atomically
from facetruth.labels import Box, Floats, Image
from facetruth.tasks import Progress, counted, silent

WIDTH, HEIGHT, FPS = 640, 480, 25
NAMES = (
    *(
        f"single_{background}_n_{movement}1"
        for background in "sc"
        for movement in ("simple", "rotation", "scale", "translation", "roll")
    ),
    "single_s_b_simple1",
    "single_s_v_simple1",
    "multiple_s_n_simple1",
    "multiple_s_n_translation1",
)
FIRST = NAMES[0]
"""The clip in which a poster hides the face for a while."""

# fmt: off
_SILHOUETTE = (
    (232, 17), (250, 19), (268, 29), (285, 46), (295, 62), (300, 86), (296, 106), (286, 120),
    (276, 129), (272, 135), (266, 137), (262, 152), (257, 164), (255, 174), (273, 186),
    (290, 205), (301, 224), (305, 237), (320, 246), (338, 262), (350, 286), (358, 322),
    (363, 351), (400, 345), (432, 350), (462, 370), (484, 398), (496, 440), (500, 511), (20, 511),
    (25, 420), (20, 384), (26, 335), (34, 300), (52, 264), (74, 238), (96, 222), (114, 207),
    (116, 188), (123, 178), (132, 162), (150, 152), (170, 149), (186, 149), (183, 132),
    (175, 129), (171, 118), (161, 107), (156, 92), (154, 72), (158, 54), (172, 42), (190, 34),
    (208, 23),
)
# fmt: on
_FACE = Box(182, 62, 89, 116)
"""Forehead to chin and cheek to cheek, in the portrait."""
_MARGIN = 160
"""How far the backdrop reaches beyond the frame, so that the camera can move."""


@dataclass(frozen=True)
class _Stance:
    """Where an actor's face is, before the camera moves. Angles are in degrees."""

    x: float
    y: float
    scale: float
    yaw: float = 0.0
    tilt: float = 0.0
    mirrored: bool = False

    def matrix(self) -> Floats:
        squeeze = math.cos(math.radians(self.yaw * 0.7)) * (-1 if self.mirrored else 1)
        cx, cy = _FACE.centre
        size = np.diag([self.scale * squeeze, self.scale, 1])
        return _shift(self.x, self.y) @ _turn(self.tilt) @ size @ _shift(-cx, -cy)


class DemoClip:
    """One clip in memory: `clip[i]` is a frame and `clip.boxes(i)` its truth, by track."""

    def __init__(self, name: str = FIRST, frames: int | None = None) -> None:
        conditions = from_name(name)
        if conditions is None:
            raise ValueError(f"{name!r} does not name a clip's conditions")
        self.name = name
        self._conditions: Conditions = conditions
        self._frames = frames or (125 if name == FIRST else 75)

    def __len__(self) -> int:
        return self._frames

    def __iter__(self) -> Iterator[Image]:
        return (self[index] for index in range(len(self)))

    def __getitem__(self, index: int) -> Image:
        time = range(len(self))[index] / len(self)
        camera = self._camera(time)
        light = self._conditions.light
        backdrop = _backdrop(self._conditions.background, light == "backlit")
        frame = _warp(backdrop, camera @ _shift(-_MARGIN, -_MARGIN))
        for stance in self._stances(time):
            actor = _warp(_turned_actor(stance.yaw), camera @ stance.matrix())
            clear = cv2.cvtColor(255 - actor[..., 3], cv2.COLOR_GRAY2RGB)
            behind = cv2.multiply(frame, clear, scale=1 / 255)
            colours = cv2.cvtColor(actor, cv2.COLOR_RGBA2RGB)
            frame = cv2.addWeighted(behind, 1, colours, 0.4 if light == "backlit" else 1, 0)
        if poster := self._poster(time):
            left, top = int(poster.x), int(poster.y)
            visible = frame[top : top + int(poster.height), left : left + int(poster.width)]
            visible[:] = _poster_picture()[: len(visible)]
        if light == "varying":
            level = 0.66 + 0.36 * math.cos(math.tau * 1.5 * time)
            frame = cv2.transform(frame, np.diag([level**0.8, level, level**1.3]))
        return np.asarray(frame, np.uint8)

    def boxes(self, index: int) -> dict[int, Box]:
        """The true boxes, in whole pixels. A face that is more than half hidden has none."""
        time = range(len(self))[index] / len(self)
        poster = self._poster(time)
        found = {}
        for track, stance in enumerate(self._stances(time), 1):
            matrix = self._camera(time) @ stance.matrix()
            cx, cy, _ = matrix @ (*_FACE.centre, 1)
            width, height = np.hypot(*(matrix[:2, :2] * _FACE[2:]).T)  # bounds of the oval
            box = Box(*map(round, Box.centred(cx, cy, width, height)))
            if not poster or poster.overlap(box) <= box.area / 2:
                found[track] = box
        return found

    def _stances(self, time: float) -> list[_Stance]:
        wave, ripple = math.sin(math.tau * time), math.sin(2 * math.tau * time)
        movement = self._conditions.movement
        if self._conditions.faces == "multiple":
            sway = 1 if movement == "simple" else 0
            return [
                _Stance(170 + sway * 55 * wave, 240 + sway * 10 * ripple, 0.8, mirrored=True),
                _Stance(440 - sway * 55 * wave, 225 - sway * 10 * ripple, 0.9),
            ]
        match movement:
            case "simple":
                return [_Stance(320 + 130 * wave, 190 + 16 * ripple, 1.15, tilt=5 * wave)]
            case "rotation":
                return [_Stance(320 + 30 * wave, 190, 1.15, yaw=42 * wave)]
            case "scale":
                return [_Stance(320, 220, 1.15 * 1.55**wave)]
        return [_Stance(320, 200, 1.15)]

    def _camera(self, time: float) -> Floats:
        wave = math.sin(math.tau * time)
        match self._conditions.movement:
            case "translation":
                return _shift(100 * wave, 25 * math.sin(2 * math.tau * time))
            case "roll":
                middle = WIDTH / 2, HEIGHT / 2
                return _shift(*middle) @ _turn(28 * wave) @ _shift(-middle[0], -middle[1])
        return np.eye(3)

    def _poster(self, time: float) -> Box | None:
        """Rises in front of the face, stays, and drops again."""
        raised = min((time - 0.64) / 0.05, (0.86 - time) / 0.05, 1)
        if self.name != FIRST or raised <= 0:
            return None
        height, width = _poster_picture().shape[:2]
        return Box(70, round(HEIGHT - raised * (HEIGHT - 50)), width, height)


def truth_file(clip: Path) -> Path:
    return clip.with_suffix(".truth.txt")


def first_clip(folder: Path, progress: Progress = silent) -> Path:
    """Make the clip that the demo opens on, unless it exists."""
    return _make(folder, FIRST, progress)


def make_clips(folder: Path, progress: Progress = silent) -> list[Path]:
    """Make the clips of all conditions, leaving those that exist as they are."""
    what = "Making sample clips"
    paths: list[Path] = []
    for name in counted(NAMES, what, len(NAMES), progress):
        paths.append(_make(folder, name, lambda *_: progress(what, len(paths), len(NAMES))))
    return paths


def _make(folder: Path, name: str, progress: Progress) -> Path:
    from facetruth.media import write_video

    clip, path = DemoClip(name), folder / f"{name}.mp4"
    if not truth_file(path).exists():
        lines = (
            f"{index + 1}: {box.x}, {box.y}, {box.width}, {box.height}\n"
            for index in range(len(clip))
            for box in clip.boxes(index).values()
        )
        write_atomically(truth_file(path), "".join(lines))
    if not path.exists():
        write_video(path, counted(clip, "Making a sample clip", len(clip), progress), FPS)
    return path


def _shift(dx: float, dy: float) -> Floats:
    return np.array([[1, 0, dx], [0, 1, dy], [0, 0, 1]], np.float64)


def _turn(degrees: float) -> Floats:
    cos, sin = math.cos(math.radians(degrees)), math.sin(math.radians(degrees))
    return np.array([[cos, -sin, 0], [sin, cos, 0], [0, 0, 1]])


def _warp(picture: Image, matrix: Floats) -> Any:
    centred = _shift(-0.5, -0.5) @ matrix @ _shift(0.5, 0.5)  # OpenCV counts pixel centres
    return cv2.warpAffine(picture, centred[:2], (WIDTH, HEIGHT))


def _bundled(name: str) -> Image:
    with (files("skimage") / "data" / name).open("rb") as file, Pillow.open(file) as picture:
        return np.asarray(picture.convert("RGB"))


@cache
def _actor() -> Image:
    """The portrait without its background, as premultiplied RGBA."""
    portrait = _bundled("astronaut.png")
    mask = np.zeros(portrait.shape[:2], np.uint8)
    cv2.fillPoly(mask, [np.array(_SILHOUETTE)], 255, cv2.LINE_AA)
    alpha = cv2.GaussianBlur(cv2.erode(mask, np.ones((3, 3))), (0, 0), 1.0)[..., None]
    actor = np.dstack([portrait * (alpha / 255), alpha]).astype(np.uint8)
    return np.pad(actor, ((0, 200), (0, 0), (0, 0)), mode="reflect")  # never shows a cut edge


def _turned_actor(yaw: float) -> Image:
    """Slide the features as on a turning dome. The outline stays, so the truth stays exact."""
    actor = _actor()
    if not yaw:
        return actor
    left, top, width, height = map(int, _FACE)
    ys, xs = np.mgrid[top : top + height, left : left + width].astype(np.float32)
    cx, cy = _FACE.centre
    dome = np.maximum(1 - ((xs - cx) / width * 2) ** 2 - ((ys - cy) / height * 2) ** 2, 0)
    slid = xs - 0.25 * width * math.sin(math.radians(yaw)) * dome
    turned = actor.copy()
    turned[top : top + height, left : left + width] = cv2.remap(actor, slid, ys, cv2.INTER_LINEAR)
    return turned


@cache
def _backdrop(background: str, backlit: bool) -> Image:
    size = WIDTH + 2 * _MARGIN, HEIGHT + 2 * _MARGIN
    if background == "skin-coloured":
        bricks = cv2.resize(_bundled("brick.png"), size).astype(np.float32)
        wall = (0.62 + bricks / 480) * np.array((232, 186, 156))
    else:
        ys, xs = np.ogrid[: size[1], : size[0]]
        glow = np.exp(-(((xs - size[0] / 2) / 400) ** 2) - ((ys - size[1] * 0.42) / 340) ** 2)
        wall = np.array((24, 42, 78)) + glow[..., None] * np.array((78, 104, 122))
        wall[:, 40::176] *= 0.86  # seams, which show the camera's movement
    if backlit:
        wall = 170 + wall * 0.6
    return np.asarray(wall.clip(0, 255), np.uint8)


@cache
def _poster_picture() -> Image:
    rocket = _bundled("rocket.jpg")[10:420, 185:455]
    return np.pad(rocket, ((10, 10), (10, 10), (0, 0)), constant_values=245)
