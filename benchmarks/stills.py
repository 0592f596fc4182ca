"""The figures of docs/figures/stills.md, on images that no table was fitted on.

    python -m benchmarks.stills ellipses|skin|bad-labels|landmarks|large|cfp|speed [ENGINE]

FACETRUTH_DATA names the folder that holds `data/`, and FACETRUTH_MODELS the model files to use.
"""

import math
import shutil
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import cv2
import numpy as np

from benchmarks import still_data
from facetruth import Project
from facetruth.assist.pinning import follow_pins
from facetruth.assist.refit import Fitter
from facetruth.assist.stills import propose_image, propose_stills
from facetruth.labels import Face, Kind, Mark, Pose, State
from facetruth.labels.schemes import CFP30, scheme
from facetruth.media import image_size, read_image
from facetruth.media.stills import ImageSet
from facetruth.scoring.fddb import pixel_iou, roc, score_image
from facetruth.tasks import usable_cores
from facetruth.vision import skin
from facetruth.vision.ellipses import ellipse_iou
from facetruth.vision.haar import grey, load_cascade


def proposals(labelled, engine, kind, **options):
    media = ImageSet(Path(), Path(), [str(path) for path, _ in labelled], is_sequence=False)
    found = propose_stills(media, range(len(media)), engine, kind, **options)
    return [proposal.faces for proposal in found]


def ellipses(engine):
    """Only what would be written to ellipses.txt counts: guesses are left out."""
    labelled, images = still_data.fddb(fitting=False), []
    for (path, truths), faces in zip(
        labelled, proposals(labelled, engine, Kind.ELLIPSE), strict=True
    ):
        marks = [face.ellipse for face in faces if face.ellipse.state is State.PROPOSED]
        shapes, scores = [mark.shape for mark in marks], [mark.score for mark in marks]
        images.append(score_image(image_size(path), truths, shapes, scores))
    curve = roc(images)
    threshold = curve.thresholds[curve.false_positives <= 0.1 * len(images)][0]
    overlaps = np.array([m.iou for image in images for m in image.matches(threshold).values()])
    print(
        f"{curve.faces} faces; {curve.false_positives[0] / len(images):.3f} false alarms an image"
    )
    report("with at most 0.1", overlaps, curve.faces)


def report(title, overlaps, faces):
    found, close = (overlaps > 0.5).sum() / faces, (overlaps >= 0.8).sum() / faces
    print(f"{title}: found {found:.1%}, IoU 0.8 or more {close:.1%}")


def report_errors(title, errors, failure):
    failed = np.mean(np.array(errors) > failure)
    print(f"{len(errors)} {title}: median {np.median(errors):.4f}, {failed:.1%} over {failure}")


def skin_regions(engine):
    overlaps = []
    for path, truths in still_data.fddb(fitting=False):
        image = read_image(path)
        for truth in truths:
            regions = skin.in_box(image, truth.bounds), skin.at_point(image, truth.centre)
            size = image.shape[1::-1]
            overlaps.append([pixel_iou(r.ellipse, truth, size) if r else 0 for r in regions])
    for way, column in zip(("in the box", "from a click"), np.array(overlaps).T, strict=True):
        report(way, column, len(column))


def disturbed(ellipse, random):
    """Moved, resized and turned at random, to an IoU of 0.5 to 0.7."""
    while True:
        dx, dy, long, short, turn = random.normal(0, 0.25, 5)
        other = ellipse.moved(dx * ellipse.rb, dy * ellipse.rb)._replace(
            ra=ellipse.ra * math.exp(long),
            rb=ellipse.rb * math.exp(short),
            angle=ellipse.angle + turn,
        )
        if 0.5 <= ellipse_iou(ellipse, other) <= 0.7:
            return other


def bad_labels(engine):
    random, labelled = np.random.default_rng(0), still_data.fddb(fitting=False)
    places = [(index, n) for index, (_, truths) in enumerate(labelled) for n in range(len(truths))]
    bad = {places[n] for n in random.choice(len(places), len(places) // 20, replace=False)}

    with tempfile.TemporaryDirectory() as folder:
        photos, labels = Path(folder, "photos"), {}
        photos.mkdir()
        for index, (path, truths) in enumerate(labelled):
            shutil.copyfile(path, photos / f"{index:04}.jpg")
            shapes = (
                disturbed(one, random) if (index, n) in bad else one for n, one in enumerate(truths)
            )
            labels[index] = [Face(n, ellipse=Mark(shape)) for n, shape in enumerate(shapes, 1)]
        with Project.open(photos) as project:
            project.import_faces(labels)
            project.propose("ellipse", engine)
            queue = [item.index for item in project.review_queue()]
    share = np.mean([index in queue[: int(0.15 * len(queue))] for index, _ in bad])
    print(f"the first 15% of a queue of {len(queue)} hold {share:.0%} of {len(bad)} bad labels")


def drags(points, truth, move):
    """How often the worst point is dragged to its place before the error is 0.02."""
    span = math.dist(truth[36], truth[45])
    for count in range(68):
        distances = np.hypot(*(points.array() - truth).T)
        if distances.mean() / span <= 0.02:
            return count
        worst = int(distances.argmax())
        points = move(points, worst, tuple(truth[worst]))
    return 68


def alone(points, index, to):
    return points._replace(points=(*points.points[:index], to, *points.points[index + 1 :]))


def landmarks(engine):
    """The first face is the one in NAME.pts. A guess is written nowhere, so it fails."""
    labelled, errors, shown, counts = still_data.lfpw(fitting=False), [], [], []
    for (_, truth), faces in zip(
        labelled, proposals(labelled, engine, Kind.LANDMARKS), strict=True
    ):
        mark = faces[0].landmarks if faces else None
        distance = np.hypot(*(mark.shape.array() - truth).T).mean() if mark else math.inf
        shown.append(distance / math.dist(truth[36], truth[45]))
        errors.append(shown[-1] if mark and mark.state is State.PROPOSED else math.inf)
        if mark:
            counts.append([drags(mark.shape, truth, move) for move in (alone, follow_pins)])
    report_errors("faces, as written", errors, 0.08)
    report_errors("faces, guesses included", shown, 0.08)
    print("drags to reach 0.02: {:.1f} one by one, {:.1f} with pins".format(*np.mean(counts, 0)))


def large(engine):
    """Helen's faces at their own size, and enlarged to 800 px between the eyes."""
    fitter, errors = Fitter(engine), []
    for path in sorted(still_data.folder("300w/helen-test").glob("*.jpg")):
        image, truth = read_image(path), still_data.points(path.with_suffix(".pts"))
        span = math.dist(truth[36], truth[45])
        for scale in 1, 800 / span:
            pixels = cv2.resize(image, None, fx=scale, fy=scale, interpolation=cv2.INTER_CUBIC)
            points = propose_image(pixels, fitter, Kind.LANDMARKS)[0].landmarks.shape.array()
            errors.append(np.hypot(*(points / scale - truth).T).mean() / span)
    report_errors("at their own size", errors[::2], 0.08)
    report_errors("at 800 px", errors[1::2], 0.08)


def cfp(engine):
    """The error is relative to the distance from the chin to the top of the nose."""
    for view in Pose.FRONTAL, Pose.PROFILE:
        labelled, errors, tagged = still_data.cfp(fitting=False, view=view), [], []
        found = proposals(labelled, engine, Kind.LANDMARKS, scheme=CFP30, faces=1)
        for (_, truth), faces in zip(labelled, found, strict=True):
            span = math.dist(*truth[list(scheme(CFP30).span)])
            points = faces[0].landmarks.shape.array() if faces else math.inf
            errors.append(np.hypot(*(points - truth).T).mean() / span)
            tagged.append(bool(faces) and faces[0].pose is view)
        errors = np.array(errors)
        left = np.array([truth[21, 0] < truth[0, 0] for _, truth in labelled])
        report_errors(view, errors, 0.1)
        print(f"{np.mean(tagged):.1%} tagged {view}")
        if view is Pose.PROFILE:
            print(
                f"facing left {np.median(errors[left]):.4f}, right {np.median(errors[~left]):.4f}"
            )


def speed(engine):
    """Against the default cascade at scale 1.1 from 20 px, also on all cores."""
    labelled = still_data.fddb(fitting=False)[:400]

    def haar(part):
        cascade = load_cascade("frontalface_default")
        for path, _ in part:
            cascade.detectMultiScale(grey(read_image(path)), 1.1, 3, minSize=(20, 20))

    def seconds(work):
        start = time.perf_counter()
        work()
        return time.perf_counter() - start

    ours = {kind: seconds(lambda kind=kind: proposals(labelled, engine, kind)) for kind in Kind}
    jobs = usable_cores()
    cv2.setNumThreads(1)
    with ThreadPoolExecutor(jobs) as pool:
        peer = seconds(lambda: list(pool.map(haar, (labelled[n::jobs] for n in range(jobs)))))
    print(f"Haar alone: {len(labelled) / peer:.0f} images a second")
    for kind, taken in ours.items():
        print(
            f"{kind}: {len(labelled) / taken:.0f} images a second, {peer / taken:.1f} times as fast"
        )


FIGURES = {
    "ellipses": ellipses,
    "skin": skin_regions,
    "bad-labels": bad_labels,
    "landmarks": landmarks,
    "large": large,
    "cfp": cfp,
    "speed": speed,
}

if __name__ == "__main__":
    if len(sys.argv) < 2 or sys.argv[1] not in FIGURES:
        sys.exit(__doc__)
    FIGURES[sys.argv[1]](sys.argv[2] if len(sys.argv) > 2 else "auto")
