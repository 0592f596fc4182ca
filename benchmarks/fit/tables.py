"""Fit the tables of resources/fitted/. From the project's root, with all three model files:

    python -m benchmarks.fit.tables [NAME...]

Errors are printed as shares of the face's size, for faces that the step was not fitted on.
"""

import sys

import numpy as np

from benchmarks import still_data
from benchmarks.fit import samples
from benchmarks.fit.outline import train
from benchmarks.fit.training import cascade, in_bytes, mean_shape, ridge, robust, stored
from facetruth.files import resource
from facetruth.vision.pose import mesh_yaw, yaw_features
from facetruth.vision.regression import Frame, Sampling, dots, rows
from facetruth.vision.shape_model import box_features, mesh_features


def linear_start(key, chosen, described, penalty, rank):
    """A map from a detection's features to the shape, and its unseen predictions."""
    frames, features = zip(*described, strict=True)
    features, groups = np.array(features), [one.group for one in chosen]
    targets = np.array(
        [rows(f.to_model(one.truth)).ravel() for f, one in zip(frames, chosen, strict=True)]
    )
    _, unseen = ridge(features, targets, groups, penalty, rank)
    weights = robust(np.abs(unseen - targets).mean(1))
    linear, unseen = ridge(features, targets, groups, penalty, rank, weights)
    shapes = [f.to_picture(dots(y.reshape(-1, 2))) for f, y in zip(frames, unseen, strict=True)]
    return stored(key, linear), shapes


def stages(key, mean, chosen, starts, plan):
    closeups, truths = [one.closeup for one in chosen], [one.truth for one in chosen]
    return cascade(key, mean, closeups, truths, starts, [one.group for one in chosen], plan)


def shape_model(faces, coarse, fine, copies, rank):
    """The arrays of a `ShapeModel`, with the spread of its errors, by which pins pull."""
    random = np.random.default_rng(0)
    meshed = [one for one in faces if one.closeup.face.mesh is not None]
    meshes = [one.closeup.face.mesh for one in meshed]
    mean, mesh_mean = mean_shape([one.truth for one in faces]), mean_shape(list(map(dots, meshes)))
    described = [mesh_features(mesh_mean, mesh) for mesh in meshes]
    from_mesh, mesh_starts = linear_start("mesh", meshed, described, 2e-5, rank)

    rough = [one.rough for one in faces]
    rough += [samples.disturbed(face, random) for face in rough * (copies // 2)]
    boxed = faces * (1 + copies // 2)
    from_box, box_starts = linear_start("box", boxed, map(box_features, rough), 1e-5, 6)
    coarse_arrays, box_starts = stages("coarse", mean, boxed, box_starts, coarse)

    # Each face is also tried with the errors of others, so that no stage learns faces by heart.
    starts = iter(mesh_starts)
    starts = np.array(
        [
            box_start if one.closeup.face.mesh is None else next(starts)
            for one, box_start in zip(faces, box_starts, strict=False)
        ]
    )
    truths = np.array([one.truth for one in faces])
    units = np.array([Frame.fitting(mean, truth).unit for truth in truths])[:, None]
    errors = (starts - truths) / units
    borrowed = [truths + (-1) ** n * units * random.permutation(errors) for n in range(copies - 2)]
    starts = np.concatenate([starts, box_starts[-len(faces) :], *borrowed])
    fine_arrays, ends = stages("fine", mean, faces * copies, starts, fine)

    errors = (ends[: len(faces)] - truths) / units
    report = np.percentile(np.abs(errors).mean(1), [50, 90, 99]).round(4)
    print(f"{len(faces)} faces, {len(meshed)} with a mesh; 50, 90 and 99% err under {report}")
    errors = rows(errors).reshape(len(faces), -1)
    errors *= robust(np.abs(errors).mean(1), 1.0)[:, None]
    # Far points seem to err together mostly by chance, so their covariance is damped.
    damping = np.kron(np.exp(-((np.abs(mean[:, None] - mean) / 0.8) ** 2)), np.ones((2, 2)))
    in_mean = [
        Frame.fitting(mean, one.truth).to_model(dots(one.closeup.face.mesh)) for one in meshed
    ]
    return (
        from_mesh
        | from_box
        | coarse_arrays
        | fine_arrays
        | {
            "mean": mean,
            "mesh_mean": mesh_mean,
            "mesh_in_mean": np.mean(in_mean, 0).astype(np.complex64),
            "spread": (damping * (errors.T @ errors) / len(errors)).astype(np.float32),
        }
    )


def ibug68():
    coarse = [(Sampling(64, 6, 3, 3), 0.01, 14), (Sampling(96, 6, 3, 2), 0.01, 24)]
    fine = [(Sampling(160, 5, 3), 0.012, 64), (Sampling(192, 3, 3), 0.03, 64)]
    return shape_model(list(samples.lfpw()), coarse, fine, copies=10, rank=64)


def cfp30(view):
    coarse = [(Sampling(64, 6, 3, 2), 0.005, 14), (Sampling(96, 6, 3), 0.01, 20)]
    fine = [(Sampling(128, 6, 3), 0.01, 32), (Sampling(160, 4, 3), 0.015, 32)]
    return shape_model(list(samples.cfp(view)), coarse, fine, copies=5, rank=32)


def ellipse():
    coarse = [(Sampling(64, 6, 3), 0.01, 6), (Sampling(80, 6, 3), 0.02, 6)]
    fine = [(Sampling(96, 6, 4), 0.02, 6), (Sampling(128, 6, 4), 0.04, 6)]
    return shape_model(list(samples.fddb()), coarse, fine, copies=4, rank=6)


def outline():
    layers = train(still_data.fddb(fitting=True), steps=9000)
    arrays = {"layers": np.array([(layer.window, layer.stride) for layer in layers])}
    for number, layer in enumerate(layers):
        weights, arrays[f"{number}.scale"] = in_bytes(layer.weights)
        arrays |= {f"{number}.weights": weights.astype(np.int8), f"{number}.bias": layer.bias}
    return arrays


def yaw():
    """Pixels to yaw, taught by the mesh."""
    random = np.random.default_rng(0)
    features, yaws, groups = [], [], []
    for one in (*samples.fddb(), *samples.cfp("profile")):
        if one.closeup.face.mesh is not None:
            for sign in (1, -1):
                view = one.closeup._replace(face=samples.disturbed(one.rough, random))
                view = view if sign > 0 else view.mirrored(None)
                features.append(yaw_features(view))
                yaws.append([sign * mesh_yaw(one.closeup.face.mesh)])
                groups.append(one.group)
    linear, unseen = ridge(np.array(features), np.array(yaws), groups, 0.001, 1)
    print(f"median difference from the mesh: {np.median(np.abs(unseen - yaws)):.1f} degrees")
    return stored("yaw", linear)


TABLES = {
    "ibug68": ibug68,
    "cfp30-frontal": lambda: cfp30("frontal"),
    "cfp30-profile": lambda: cfp30("profile"),
    "ellipse": ellipse,
    "outline": outline,
    "yaw": yaw,
}

if __name__ == "__main__":
    for name in sys.argv[1:] or TABLES:
        print(name, flush=True)
        np.savez_compressed(resource(f"fitted/{name}.npz"), **TABLES[name]())
