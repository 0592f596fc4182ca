"""Made-up people in CFP's layout, and ONNX models written without the onnx package."""

import json

import cv2
import numpy as np

from facetruth.media import write_image

_JAW = [(16 + 32 * (1 - np.cos(a)), 34 + 50 * np.sin(a)) for a in np.linspace(0, np.pi / 2, 9)]
_EYE = [(28, 34), (31, 32), (35, 32), (38, 34), (35, 36), (31, 36)]
_NOSE = [(48, 33), (48, 39), (48, 45), (48, 50), (48, 54), (45, 54), (42, 53)]
_MOUTH = [(37, 65), (48, 62), (48, 64), (48, 70), (48, 66)]
POINTS = np.array([*_JAW, (24, 28), (32, 25), (41, 27), *_EYE, *_NOSE, *_MOUTH])


def texture(random):
    return cv2.resize(random.normal(0, 40, (16, 16, 3)), (96, 96), interpolation=cv2.INTER_CUBIC)


def make_people(root, people=18, frontal=5, profile=2):
    """Each person is a pattern, and each image that pattern with a weaker one on top."""
    random = np.random.default_rng(0)
    for person in range(people):
        own = texture(random)
        for pose, count in (("frontal", frontal), ("profile", profile)):
            for number in range(1, count + 1):
                name = f"person {person:02}/{pose}/{number:02}"
                image = np.clip(128 + own + texture(random) / 3, 0, 255).astype(np.uint8)
                write_image(root / "Images" / f"{name}.jpg", image)
                points = root / "Fiducials" / f"{name}.txt"
                points.parent.mkdir(parents=True, exist_ok=True)
                np.savetxt(points, POINTS, "%.2f", ",")
    return root / "Images"


def write_rows(path, pairs, values):
    rows = zip(pairs, values, strict=True)
    path.write_text("".join(f"{a},{b},{value}\n" for (a, b), value in rows))
    return path


def _varint(number):
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + _varint(number >> 7)


def _message(*fields):
    """Protocol buffers, from (field number, whole number or text or bytes)."""
    parts = []
    for number, value in fields:
        if isinstance(value, int):
            parts += [_varint(number << 3), _varint(value)]
        else:
            data = value.encode() if isinstance(value, str) else value
            parts += [_varint(number << 3 | 2), _varint(len(data)), data]
    return b"".join(parts)


def write_onnx(path, nodes, weights, size, length):
    """`nodes` are (operator, inputs, output, attributes); the input is named `image`."""

    def declared(name, shape):
        dimensions = _message(*((1, _message((1, n))) for n in shape))
        return _message((1, name), (2, _message((1, _message((1, 1), (2, dimensions))))))

    def node(operator, inputs, output, attributes):
        lists = (_message((1, k), (20, 7), *((8, n) for n in v)) for k, v in attributes.items())
        return _message(
            *((1, i) for i in inputs), (2, output), (4, operator), *((5, a) for a in lists)
        )

    def tensor(name, array):
        shape = ((1, n) for n in array.shape)
        return _message(*shape, (2, 1), (8, name), (9, array.astype("<f4").tobytes()))

    graph = _message(
        *((1, node(*parts)) for parts in nodes),
        (2, "test"),
        *((5, tensor(*item)) for item in weights.items()),
        (11, declared("image", (1, 3, size, size))),
        (12, declared(nodes[-1][2], (1, length))),
    )
    path.write_bytes(_message((1, 7), (8, _message((2, 13))), (7, graph)))
    return path


def write_projection(path, size=112):
    """A random linear map of the picture's blocks of 8×8 pixels."""
    weights = np.random.default_rng(0).normal(size=(3 * (size // 8) ** 2, 64))
    nodes = [
        ("AveragePool", ["image"], "blocks", {"kernel_shape": [8, 8], "strides": [8, 8]}),
        ("Flatten", ["blocks"], "flat", {}),
        ("MatMul", ["flat", "weights"], "embedding", {}),
    ]
    return write_onnx(path, nodes, {"weights": weights}, size, 64), weights


def write_resnet18(path, safetensors):
    """timm's ResNet-18 without its classifier, from the hub's `model.safetensors`."""
    content = safetensors.read_bytes()
    start = 8 + int.from_bytes(content[:8], "little")
    weights = {
        name: np.frombuffer(content[slice(*np.add(entry["data_offsets"], start))], "<f4").reshape(
            entry["shape"]
        )
        for name, entry in json.loads(content[8:start]).items()
        if entry.get("dtype") == "F32" and not name.startswith("fc.")
    }
    nodes = []

    def add(operator, *inputs, **attributes):
        nodes.append((operator, inputs, f"n{len(nodes)}", attributes))
        return nodes[-1][2]

    def convolve(x, conv, norm, stride):
        side = weights[f"{conv}.weight"].shape[-1]
        shape = {"kernel_shape": [side] * 2, "pads": [side // 2] * 4, "strides": [stride] * 2}
        parts = (f"{norm}.{part}" for part in ("weight", "bias", "running_mean", "running_var"))
        return add("BatchNormalization", add("Conv", x, f"{conv}.weight", **shape), *parts)

    x = add("Relu", convolve("image", "conv1", "bn1", 2))
    x = add("MaxPool", x, kernel_shape=[3, 3], pads=[1] * 4, strides=[2, 2])
    for block in (f"layer{layer}.{number}" for layer in (1, 2, 3, 4) for number in (0, 1)):
        stride = 2 if f"{block}.downsample.0.weight" in weights else 1
        y = add("Relu", convolve(x, f"{block}.conv1", f"{block}.bn1", stride))
        if stride == 2:
            x = convolve(x, f"{block}.downsample.0", f"{block}.downsample.1", 2)
        x = add("Relu", add("Add", x, convolve(y, f"{block}.conv2", f"{block}.bn2", 1)))
    add("Flatten", add("GlobalAveragePool", x))
    return write_onnx(path, nodes, weights, 112, 512)
