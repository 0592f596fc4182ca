"""The labelled stills, split into the parts that tables are fitted on and reported on."""

import os
from pathlib import Path

from facetruth.formats import read_labels


def folder(name):
    return Path(os.environ["FACETRUTH_DATA"]) / "data" / name


def fddb(fitting):
    """Each image's path with its ellipses."""
    root = folder("fddb")
    return [
        (root / "originalPics" / f"{name}.jpg", [face.ellipse.shape for face in faces])
        for fold in ((1, 2, 3, 4) if fitting else (5, 6))
        for name, faces in read_labels(
            root / f"FDDB-folds/FDDB-fold-{fold:02}-ellipseList.txt"
        ).images.items()
    ]


def points(path):
    [[face]] = read_labels(path).faces.values()
    return face.landmarks.shape.array()


def lfpw(fitting):
    """Each image's path with its 68 points."""
    paths = sorted(folder("300w/lfpw-train").glob("*.jpg"))
    return [
        (path, points(path.with_suffix(".pts")))
        for path in (paths[:600] if fitting else paths[600:])
    ]


def cfp(fitting, view):
    """Each frontal or profile image's path with its 30 points."""
    root = folder("cfp/Data")
    return [
        (path, points(root / f"Fiducials/{person:03}/{view}/{path.stem}.txt"))
        for person in (range(1, 401) if fitting else range(401, 501))
        for path in sorted(root.glob(f"Images/{person:03}/{view}/*.jpg"))
    ]
