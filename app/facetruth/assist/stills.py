"""Proposals for photographs that have nothing to do with one another."""

from collections.abc import Callable, Generator, Iterable, Sequence
from itertools import count

import numpy as np

from facetruth.assist.disagreement import doubted
from facetruth.assist.propose import Proposal
from facetruth.assist.refit import TRUSTED, Fitter, face_box
from facetruth.assist.workers import fit_all
from facetruth.errors import FacetruthError
from facetruth.labels import Box, Face, Image, Kind, Landmarks
from facetruth.labels.handles import SMALL_FACE
from facetruth.labels.overlap import pair_up
from facetruth.labels.schemes import IBUG68, scheme_of
from facetruth.labels.schemes import scheme as named_scheme
from facetruth.media import Media
from facetruth.vision.blazeface import BlazeFace
from facetruth.vision.closeups import moved_to
from facetruth.vision.detection import LIKELY, Detection, Engine, distinct
from facetruth.vision.landmarks import can_propose
from facetruth.vision.neural import NeuralEngine
from facetruth.vision.regression import Frame
from facetruth.vision.skin_engine import SkinEngine
from facetruth.vision.survey import survey
from facetruth.vision.views import View

NO_LABEL = "face with no label"
_LEAST = 0.2
"""The score from which a face is worth a person's glance."""
_HOPELESS = 0.22
"""A candidate that scores less is almost never a face, so a closer look is wasted."""
_SMALLEST_FOR_POINTS = 40
"""Landmarks mean little on a smaller face, and leaving those out halves the search."""


def propose_stills(
    media: Media,
    indexes: Iterable[int],
    engine: str,
    kind: Kind,
    *,
    scheme: str = IBUG68,
    faces: int | None = None,
    jobs: int | None = None,
    known: Callable[[int], Sequence[Face]] | None = None,
) -> Generator[Proposal, None, None]:
    """Yield a proposal for each index, in order, working on `jobs` images at once.

    `known` gives people's labels on an image, and is called on the caller's thread.
    See `propose_image` for what comes of them.
    """
    if kind is Kind.LANDMARKS:
        named_scheme(scheme)

    def work(fitter: Fitter, item: tuple[int, Sequence[Face]]) -> Proposal:
        index, labels = item
        try:
            image = media[index]
        except FacetruthError:
            return Proposal(index, (), unreadable=True)
        return Proposal(index, propose_image(image, fitter, kind, scheme, faces, labels))

    items = ((index, known(index) if known else ()) for index in indexes)
    return fit_all(work, items, engine, jobs)


def propose_image(
    image: Image,
    fitter: Fitter,
    kind: Kind,
    scheme: str = IBUG68,
    faces: int | None = None,
    labels: Sequence[Face] = (),
) -> tuple[Face, ...]:
    """The faces of one picture, the most prominent first, and at most `faces` of them.

    A labelled face comes back under its own number, with the machine's version of each of its
    shapes; the doubt of those is the doubt that they cast on the label.
    """
    found = find_faces(image, fitter.engine, kind)
    pairs = dict(pair_up(list(map(face_box, labels)), [one.box for one in found], 0.25))
    result = []
    for number, label in enumerate(labels):
        # The skin engine's own regions would ignore the box that it was given.
        matched = number in pairs and not isinstance(fitter.engine, SkinEngine)
        seen = found[pairs[number]] if matched else fitter.locate(image, label)
        result.append(_checked(image, fitter, seen, label, kind, scheme))
    taken = set(pairs.values())
    others = [one for number, one in enumerate(found) if number not in taken]
    if faces is not None:
        others = others[: max(faces - len(labels), 0)]
    numbers = count(max((label.track for label in labels), default=0) + 1)
    for seen in others:
        if labels and (seen.score < LIKELY or seen.box.width < SMALL_FACE):
            continue  # most data sets leave such faces out on purpose
        face = Face(next(numbers))
        for wanted in dict.fromkeys([kind] if labels else [Kind.BOX, kind]):
            mark = fitter.mark(image, seen, wanted, scheme)
            if labels:
                mark = mark._replace(doubt=_missed(seen), reason=NO_LABEL)
            face = face.with_mark(mark)
        result.append(fitter.posed(image, seen, face))
    return tuple(sorted(result, key=lambda face: face.track))


def find_faces(image: Image, engine: Engine, kind: Kind) -> list[Detection]:
    """Trusted faces before guesses, and the large, sure and central ones first."""
    picture = Box(0, 0, image.shape[1], image.shape[0])
    found: list[Detection] = []
    if kind is Kind.LANDMARKS and isinstance(engine, NeuralEngine):
        raw = engine.detector.detect(image, _SMALLEST_FOR_POINTS)
        found = distinct(_confirmed(image, engine, map(engine.detector.boxed, raw)))
    if isinstance(engine, SkinEngine):
        found = engine.detect(image, _LEAST)
    elif not _any_plain(found):
        found = distinct([*found, *_confirmed(image, engine, _candidates(image, engine))])
    # Detectors miss a face that fills the picture, so look again from further off.
    for margin in () if isinstance(engine, SkinEngine) else (1.8, 3.0):
        if not _any_plain(found):
            view = View.about(picture, margin, 160)
            frame = Frame(complex(*view.point((0, 0))), view.scale)
            rough = (moved_to(one, frame) for one in engine.candidates(view.cut(image)))
            large = (one for one in rough if one.box.height > 0.4 * min(picture[2:]))
            found = distinct([*found, *_confirmed(image, engine, large)])

    def prominence(one: Detection) -> tuple[bool, float]:
        x, y = one.box.centre
        aside = np.hypot(x / picture.width - 0.5, y / picture.height - 0.45)
        size = one.box.overlap(picture) ** 0.5 * (0.6 if one.mesh is None else 1)
        return one.score >= TRUSTED, float(one.score * size * (1 - aside))

    return sorted(found, key=prominence, reverse=True)


def _candidates(image: Image, engine: Engine) -> list[Detection]:
    if isinstance(engine, NeuralEngine) and isinstance(engine.detector, BlazeFace):
        return survey(engine.detector, image)
    return engine.candidates(image)


def _confirmed(image: Image, engine: Engine, rough: Iterable[Detection]) -> list[Detection]:
    checked = (engine.check(image, one) for one in rough if one.score >= _HOPELESS)
    return [one for one in checked if one and one.score >= _LEAST]


def _any_plain(found: list[Detection]) -> bool:
    return any(one.score > 0.9 for one in found)


def _checked(
    image: Image, fitter: Fitter, seen: Detection, label: Face, kind: Kind, scheme: str
) -> Face:
    face = Face(label.track)
    for mark in label.marks:
        shape = mark.shape
        if not isinstance(shape, Landmarks):
            face = face.with_mark(doubted(shape, fitter.mark(image, seen, Kind.of(shape))))
        elif can_propose(scheme_of(shape)):
            own = fitter.mark(image, seen, Kind.LANDMARKS, shape.scheme)
            face = face.with_mark(doubted(shape, own))
    if not label.mark(kind):
        face = face.with_mark(fitter.mark(image, seen, kind, scheme))
    if not face.marks:  # points whose meaning is unknown: there is nothing to compare
        face = face.with_mark(fitter.mark(image, seen, Kind.BOX))
    return fitter.posed(image, seen, face)


def _missed(seen: Detection) -> float:
    """The chance that a face should have had a label. Small and unclear ones often need none."""
    plain = np.interp(seen.score, (LIKELY, 0.9, 1), (0.2, 0.35, 0.65))
    return float(plain * np.interp(seen.box.width, (SMALL_FACE, 40), (0.5, 1)))
