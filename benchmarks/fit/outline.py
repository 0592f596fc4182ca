"""Training the network of `facetruth.vision.outline` on FDDB's heads, spoiled at random."""

import math
from typing import NamedTuple

import cv2
import numpy as np

from facetruth.media import read_image
from facetruth.vision.ellipses import axes
from facetruth.vision.outline import REACH, SIZE, Layer, standardised
from facetruth.vision.views import View

LAYERS = (4, 2, 24), (3, 2, 48), (3, 1, 48), (3, 2, 64), (4, 1, 128), (1, 1, 5)
"""Each one's window, stride and channels."""
BATCH, RATE, DECAY = 48, 0.02, 0.03
PATCH, PATCH_REACH = 112, 3.2
USUAL = 0, 0, 0.82, 1.22, 0

_cos, _sin = (wave(np.arange(12) * math.pi / 6 + 0.1) for wave in (np.cos, np.sin))
OUTWARD = np.array(
    [_cos * 1.2, _sin / 1.2, _cos**2 * 1.2, _sin**2 / 1.2, 2 * _cos * _sin], np.float32
)
"""From an error in the five outputs to the outline's error in 12 directions, as the IoU sees it."""


class Head(NamedTuple):
    """RGBA about a true ellipse, clear beyond the picture; and its axes, in mean radii."""

    pixels: np.ndarray
    axes: np.ndarray


def heads_of(labelled):
    for path, ellipses in labelled:
        image = cv2.cvtColor(read_image(path), cv2.COLOR_RGB2RGBA)
        for one in ellipses:
            radius = math.sqrt(one.ra * one.rb)
            view = View(*one.centre, 2 * PATCH_REACH * radius, PATCH)
            yield Head(view.cut(image), axes(one) / radius)


def thumbnail(head, centre, zoom_out, turn, random):
    """The colours and mask of a view with the head at `centre`, and the outputs for it."""
    cos, sin = math.cos(turn), math.sin(turn)
    to_head = np.array([[cos, -sin], [sin, cos]]) * zoom_out * np.exp(random.normal(0, 0.03, 2))
    to_head[0] *= 1 if random.random() < 0.5 else -1
    radius = PATCH / 2 / PATCH_REACH
    matrix = to_head * (radius * 2 * REACH / SIZE)
    offset = (PATCH - 1) / 2 - radius * to_head @ centre - matrix.sum(1) * (SIZE - 1) / 2
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    pixels = cv2.warpAffine(head.pixels, np.c_[matrix, offset], (SIZE, SIZE), flags=flags)
    semi_axes = np.linalg.solve(to_head, head.axes)
    (xx, xy), (_, yy) = (semi_axes @ semi_axes.T).tolist()
    area = math.sqrt(xx * yy - xy**2)
    root = np.array([xx + area, yy + area, xy]) / math.sqrt(xx + yy + 2 * area)
    return pixels[..., :3].copy(), (pixels[..., 3] > 250).view(np.uint8), (*centre, *root)


def cover(pixels, other, random):
    """Hide the face's side or chin behind another head, or behind a piece of someone's chest."""
    angle = random.uniform(-0.5, math.pi + 0.5)
    at = np.array([math.cos(angle), 1.2 * math.sin(angle)]) * random.uniform(1.0, 2.1)
    if random.random() < 0.5:
        centre, zoom_out = at, random.uniform(0.7, 1.2)
        sides, degrees = np.array([1.9, 2.6]) / zoom_out, 0
    else:
        centre, zoom_out = np.array([random.normal(0, 0.4), -1.2]), 0.6
        sides, degrees = random.uniform(1, 3, 2), random.uniform(0, 180)
    front, inside, _ = thumbnail(other, centre, zoom_out, random.normal(0, 0.2), random)
    oval, radius = np.zeros_like(inside), SIZE / 2 / REACH
    cv2.ellipse(oval, (tuple(SIZE / 2 + radius * at), tuple(radius * sides), degrees), 1, -1)
    cv2.copyTo(front, oval & inside, pixels)


def example(heads, random):
    """A head off the centre, in other light, and perhaps covered, blurred or cut by the edge."""
    head, other = (heads[number] for number in random.integers(len(heads), size=2))
    slip = random.uniform(0.4, 1.4)
    centre, zoom_out = random.normal(0, 0.15 * slip, 2), math.exp(random.normal(0, 0.12 * slip))
    pixels, inside, wanted = thumbnail(head, centre, zoom_out, random.normal(0, 0.12), random)
    if random.random() < 0.35:
        cover(pixels, other, random)
    if random.random() < 0.45:
        pixels = cv2.GaussianBlur(pixels, (0, 0), random.uniform(0.5, 2.6))
    if random.random() < 0.12:
        np.rot90(inside, random.integers(4))[: random.integers(8, 23)] = 0
    saturation = 0 if random.random() < 0.08 else random.uniform(0.6, 1.4)
    gains = np.exp(random.normal(0, 0.07, (3, 1)) + random.uniform(-0.8, 0.15))
    pixels = cv2.transform(pixels, gains * (saturation * np.eye(3) + (1 - saturation) / 3))
    curve = 255 * np.linspace(0, 1, 256) ** math.exp(random.normal(0, 0.2))
    return standardised(cv2.LUT(pixels, curve.astype(np.uint8)), inside), wanted


def untrained(random):
    layers, before = [], 4
    for window, stride, channels in LAYERS:
        inputs, before = window**2 * before, channels
        weights = random.normal(0, math.sqrt(2 / inputs), (inputs, channels)).astype(np.float32)
        layers.append(Layer(window, stride, weights, np.zeros(channels, np.float32)))
    layers[-1].weights[:], layers[-1].bias[:] = 0, USUAL
    return layers


def gradients(layers, maps, wanted):
    """The outline's mean error, and the slopes of its Huber loss for each weights and bias."""
    seen = []
    for layer in layers:
        seen.append((layer, maps, layer.windows(maps)))
        sums = layer(seen[-1][2])
        maps = np.maximum(sums, 0)
    errors = (sums[:, 0, 0] - wanted) @ OUTWARD
    slope, slopes = np.clip(errors / 0.03, -1, 1) @ OUTWARD.T / len(errors), []
    for layer, maps, windows in reversed(seen):
        flat = slope.reshape(-1, len(layer.bias))
        slopes.insert(0, (windows.reshape(len(flat), -1).T @ flat, flat.sum(0)))
        if layer is not layers[0]:
            back = (flat @ layer.weights.T).reshape(*windows.shape[:3], *[layer.window] * 2, -1)
            slope, step = np.zeros_like(maps), layer.stride
            span = step * windows.shape[1]
            for y, x in np.ndindex(layer.window, layer.window):
                slope[:, y : y + span : step, x : x + span : step] += back[:, :, :, y, x]
            slope *= maps > 0
    return np.abs(errors).mean(), slopes


def evened(matrix):
    """With every singular value near 1, by the Newton-Schulz steps of Jordan's Muon optimiser."""
    if matrix.shape[0] > matrix.shape[1]:
        return evened(matrix.T).T
    matrix = matrix / (np.linalg.norm(matrix) + 1e-9)
    for _ in range(4):
        gram = matrix @ matrix.T
        matrix = 3.4445 * matrix + (2.0315 * gram @ gram - 4.775 * gram) @ matrix
    return matrix


def train(labelled, steps):
    """The layers. Weights take Muon's steps, and biases Adam's."""
    random, heads = np.random.default_rng(0), list(heads_of(labelled))
    layers, errors = untrained(random), []
    moments = [(0 * layer.weights, 0 * layer.bias, 0 * layer.bias) for layer in layers]
    for step in range(1, steps + 1):
        batch = zip(*(example(heads, random) for _ in range(BATCH)), strict=True)
        error, slopes = gradients(layers, *(np.array(part, np.float32) for part in batch))
        rate = RATE * min(step / 30, 1, 1.3 * (1 - step / steps))
        for layer, (weights, bias), (drift, mean, square) in zip(
            layers, slopes, moments, strict=True
        ):
            drift += weights - 0.1 * drift
            mean += 0.1 * (bias - mean)
            square += 0.02 * (bias**2 - square)
            move = evened(weights + 0.9 * drift) * (0.1 if layer is layers[-1] else 1)
            layer.weights[:] -= rate * (move + DECAY * layer.weights)
            layer.bias[:] -= 0.05 * rate * mean / (np.sqrt(square) + 1e-8)
        errors.append(error)
        if step % 500 == 0:
            print(f"step {step}: {np.mean(errors[-500:]):.4f} radii on its own heads", flush=True)
    return layers
