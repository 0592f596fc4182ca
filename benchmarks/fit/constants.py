"""Measure the constants that stand in the source, and print each beside the one in use.

    python -m benchmarks.fit.constants [parts|yaw|odds...]

It needs all three model files. The data are FDDB's folds 1-4 (Jain and Learned-Miller) and CFP's
people 1-400 (Sengupta and others). Boxes and yaws are the face mesh's, so they are model-labelled.
"""

import sys
from collections import defaultdict

import numpy as np

from benchmarks import still_data
from benchmarks.fit import samples
from benchmarks.fit.scores import logistic
from facetruth.assist import refit
from facetruth.assist.stills import find_faces
from facetruth.labels import Box, Kind
from facetruth.media import read_image
from facetruth.vision import blazeface, haar, pose
from facetruth.vision.detection import roll
from facetruth.vision.ellipses import ellipse_iou, place_ellipse
from facetruth.vision.scores import log_odds

LEVEL = 0.1
"""The tilt, in radians, within which a face is taken as upright."""


def upright_faces(engine):
    for path, truths in still_data.fddb(fitting=True)[::2]:
        image = read_image(path)
        for face in engine.detect(image, least=0.9):
            labelled = any(face.box.iou(truth.bounds) > 0.5 for truth in truths)
            if labelled and face.mesh is not None and abs(face.tilt) < LEVEL:
                yield image, face


def share(box, square):
    """A box's centre, width and height, in sides of a detector's square."""
    return np.array([*np.subtract(box.centre, square[:2]), *box[2:]]) / square.width


def parts():
    """The part of each detector's square that the face's box fills."""
    (yunet, blaze), cascades, shares = samples.engines(), haar.HaarEngine(), defaultdict(list)
    ways = haar._FRONT, *haar._OPINIONS, *haar._PROFILES
    for image, face in upright_faces(yunet):
        raw = blaze.detector.near(image, face.box)
        if raw and abs(roll(raw.eyes)) < 2 * LEVEL:
            shares["BlazeFace", blazeface._PART].append(share(face.box, raw.box))
        for way in ways:
            hit = cascades._look(image, face.box, way, 0.0)
            if hit.votes >= haar._ENOUGH:
                side = hit.box.width / way.part.width
                corner = np.subtract(hit.box[:2], np.multiply(way.part[:2], side))
                name = way.cascade + ", mirrored" * way.mirrored
                shares[name, way.part].append(share(face.box, Box(*corner, side, side)))
    for (name, part), found in shares.items():
        used = share(part, Box(0, 0, 1, 1)).round(3)
        print(f"{name}: {np.median(found, 0).round(3)} on {len(found)} faces; in use {used}")


def yaw():
    """How far the mesh turns on faces that CFP has within 10°, and beyond 60°."""
    for view, shares in ("frontal", [50, 95, 99]), ("profile", [1, 5, 50, 99]):
        meshes = (one.closeup.face.mesh for one in samples.cfp(view))
        turns = [abs(pose.mesh_turn(mesh)) for mesh in meshes if mesh is not None]
        print(f"{shares}% of {len(turns)} {view} faces: {np.percentile(turns, shares).round(1)}")
    print(f"in use: {pose._MESH_YAWS} is read as {pose._YAWS}")


def odds():
    """What a failed mesh and an unsteady outline say of IoU 0.8 against a false alarm."""
    evidence, scores, hits = [], [], []
    for number, (path, truths) in enumerate(still_data.fddb(fitting=True)):
        image, engine = read_image(path), samples.engines()[number % 2]
        for face in find_faces(image, engine, Kind.ELLIPSE):
            ellipse, unsteady = place_ellipse(image, face, engine.mesh)
            overlap = max(ellipse_iou(ellipse, truth) for truth in truths)
            if not 0.5 < overlap < 0.8:
                # In hundredths, or the prior would hold its weight down.
                evidence.append({"unmeshed": face.mesh is None, "unsteady": 100 * unsteady})
                scores.append(log_odds(face.score))
                hits.append(overlap >= 0.8)
    weights = logistic(evidence, hits, 1, rest=np.array(scores))
    print(f"unmeshed {weights['unmeshed']}, unsteady {100 * weights['unsteady']:.0f};", end=" ")
    print(f"in use {refit._UNMESHED}, {refit._UNSTEADY}")


MEASURES = {"parts": parts, "yaw": yaw, "odds": odds}

if __name__ == "__main__":
    for name in sys.argv[1:] or MEASURES:
        MEASURES[name]()
