"""Fit the engines' scores on FDDB's folds 1-4. From the project's root, with all three model files:

python -m benchmarks.fit.scores
"""

import json

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from benchmarks import still_data
from benchmarks.fit.samples import engines
from facetruth.files import resource
from facetruth.media import read_image
from facetruth.vision.haar import HaarEngine
from facetruth.vision.survey import survey

HIT = 0.3
"""An ellipse takes in the top of the head, so a right box overlaps its bounds less than fully."""
WORTH = {"Haar": (1.5, 4), "YuNet": (2, 2), "BlazeFace": (1.5, 3)}
"""How many false alarms a face counts as: when it is first found, and when it is sought again.

These are chosen, not fitted. At 1, tracks on video lose turned and hidden faces; after a change,
run `benchmarks/proposing.py quality`.
"""


def checked(engine, candidates):
    """Each candidate that is weighed, what `check` makes of it, and whether that is a face."""
    for path, truths in still_data.fddb(fitting=True):
        image = read_image(path)
        for rough in candidates(image):
            face = engine.check(image, rough)
            if face and face.evidence:
                yield rough, face, any(face.box.iou(truth.bounds) >= HIT for truth in truths)


def logistic(evidence, real, worth, gain=1.0, rest=0.0):
    """The weights w for which `gain * (w · evidence) + rest` is the likeliest logit of `real`."""
    values = gain * np.array([[*one.values(), 1] for one in evidence])
    counts = np.where(real, worth, 1)

    def loss(weights):  # with a unit Gaussian prior, since some evidence is rare
        logits, prior = values @ weights + rest, np.append(weights[:-1], 0)
        cost = counts @ (np.logaddexp(0, logits) - logits * real) + prior @ prior / 2
        return cost, counts * (expit(logits) - real) @ values + prior

    weights = minimize(loss, np.zeros(values.shape[1]), jac=True).x.round(2).tolist()
    return dict(zip([*evidence[0], "constant"], weights, strict=True))


def engine_weights(name, found):
    _, faces, real = zip(*found, strict=True)
    return {
        scorer: logistic([face.evidence for face in faces], real, worth)
        for scorer, worth in zip((name, f"{name} again"), WORTH[name], strict=True)
    }


def survey_weights(found, blazeface):
    """The survey's score of a doubtful place stands in for BlazeFace's own, in `check`."""
    rough, faces, real = zip(*(one for one in found if one[0].evidence), strict=True)
    rest = [
        sum(blazeface[key] * face.evidence[key] for key in face.evidence if key != "detector")
        for face in faces
    ]
    rest = np.add(rest, blazeface["constant"])
    evidence = [one.evidence for one in rough]
    return logistic(evidence, real, WORTH["BlazeFace"][0], blazeface["detector"], rest)


def fitted():
    yunet, blazeface = engines()
    weights = {}
    for name, engine in {"Haar": HaarEngine(), "YuNet": yunet, "BlazeFace": blazeface}.items():
        weights |= engine_weights(name, checked(engine, engine.candidates))
    surveyed = checked(blazeface, lambda image: survey(blazeface.detector, image))
    return weights | {"survey": survey_weights(surveyed, weights["BlazeFace"])}


if __name__ == "__main__":
    resource("fitted/scores.json").write_text(json.dumps(fitted(), indent=2) + "\n", newline="\n")
