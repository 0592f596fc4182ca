"""BlazeFace's search of a photograph: few wide looks, then a close one at the doubtful places.

A false alarm seldom survives a change of scale and a mirror, and a real face does. Four places
share one run of the network, which costs less than a second row of tiles.
"""

import math
from itertools import product

import numpy as np

from facetruth.labels import Box, Image
from facetruth.vision.blazeface import BlazeFace, search_views
from facetruth.vision.closeups import flipped, moved_to
from facetruth.vision.detection import Detection, closest, distinct, roll
from facetruth.vision.regression import Frame
from facetruth.vision.scores import log_odds, weighed
from facetruth.vision.views import View, tiles

_SIZE, _CELL = 192, 96
_FINEST = 384
"""The side of the squares in which faces of 24 pixels are found."""
_FAINT_LOGIT = -2.6
_NOTABLE, _SURE = 0.22, 0.6
_MARGINS = (1.8, 1.8, 2.25, 2.25)
_UNSEEN = 0.03
"""The score of a close look that finds nothing."""


def survey(detector: BlazeFace, image: Image) -> list[Detection]:
    """Candidates for an engine's `check`, best first."""
    seen = []
    for view in _views(image.shape[1], image.shape[0]):
        raw = detector.look(image, view, _FAINT_LOGIT)
        seen += raw[: sum(one.score >= _NOTABLE for one in raw) + 3]
    seen = distinct(map(detector.boxed, seen))
    found = [one for one in seen if one.score >= _SURE]
    doubtful = seen[len(found) :]
    # Faint places only fill the cells that the notable ones leave.
    for start in range(0, len(doubtful), 4):
        if not start or doubtful[start].score >= _NOTABLE:
            found += _closer(detector, image, doubtful[start : start + 4])
    return distinct(found)


def _views(width: int, height: int) -> list[View]:
    """Squares grow a little where that makes one row of them do."""
    short, long = sorted((width, height))
    finest = min(max(long / 1.5, _SIZE), _FINEST)
    views = list(search_views(width, height, finest))
    if finest < short < min(1.3 * finest, long / 1.15):
        views[1:] = (View.about(tile, 1, _SIZE) for tile in tiles(width, height, short, 0.2))
    return views


def _closer(detector: BlazeFace, image: Image, places: list[Detection]) -> list[Detection]:
    """Up to four places, judged again on a sheet of four cells. Spare cells repeat them."""
    sheet, cells = np.empty((_SIZE, _SIZE, 3), np.uint8), []
    for number, (top, left) in enumerate(product((0, _CELL), repeat=2)):
        turn, place = divmod(number, len(places))
        view, mirror = View.about(places[place].box, _MARGINS[turn], _CELL), turn % 2 == 0
        sheet[top : top + _CELL, left : left + _CELL] = view.cut(image)[:, :: -1 if mirror else 1]
        cells.append((place, Box(left, top, _CELL, _CELL), view, mirror))
    found = detector.look(sheet, View(_CELL, _CELL, _SIZE, _SIZE), _FAINT_LOGIT)
    looks: list[list[Detection | None]] = [[] for _ in places]
    for place, cell, view, mirror in cells:
        one = closest(found, cell.scaled(0.9 * max(places[place].box[2:]) / view.side))
        if one:
            one = one.moved(-cell.x, -cell.y)
            frame = Frame(complex(*view.point((0, 0))), view.scale)
            one = detector.boxed(moved_to(flipped(one, _CELL) if mirror else one, frame))
        looks[place].append(one)
    return list(map(_merged, places, looks))


def _merged(first: Detection, looks: list[Detection | None]) -> Detection:
    """The mean place, with a score that is high only if the wide and the close looks agree."""
    seen = [first, *filter(None, looks)]
    weights = [one.score for one in seen]
    box = Box(*np.average([one.box for one in seen], 0, weights).tolist())
    (x0, y0), (x1, y1) = np.average(np.array([one.eyes for one in seen]), 0, weights).tolist()
    eyes = (x0, y0), (x1, y1)
    score = math.sqrt(first.score * np.mean([one.score if one else _UNSEEN for one in looks]))
    evidence = {"looks": log_odds(score)}
    return Detection(box, weighed("survey", evidence), eyes, tilt=roll(eyes), evidence=evidence)
