"""Which detection goes with which face, as FDDB's official evaluator decides it.

That is nearly always the matching of greatest summed IoU. But the evaluator gives Kuhn's method of
1955, which is for square tables, a table of any shape. If the longer side's best overlaps add up to
less than the shorter side's, the method starts from the longer side and stops as soon as the
shorter is used up, so a pair that came first can keep out a better one. Published curves have that
in them, so ours do too.
"""

import math
from collections import deque
from collections.abc import Sequence

import numpy as np

from facetruth.labels import Floats

MOST_PAIRS = 4096
"""Faces times detections, of those that touch. More get the best matching, which is quick."""
_SLACK = 1e-12


class Matcher:
    """Takes an image's detections one by one. `links` has each one's IoU with the faces it touches.

    The ROC needs the matching at every score. A newcomer changes the best one along one chain, in
    which each detection takes the next one's face, so one search replaces solving afresh.
    """

    def __init__(self, links: Sequence[dict[int, float]]) -> None:
        self._links = links
        self._owner: dict[int, int] = {}
        self._face_best: dict[int, float] = {}
        self._detection_best: dict[int, float] = {}

    def add(self, detection: int) -> None:
        if own := self._links[detection]:
            self._detection_best[detection] = max(own.values())
            for face, iou in own.items():
                self._face_best[face] = max(iou, self._face_best.get(face, 0))
            self._improve(detection)

    def owners(self) -> dict[int, int]:
        """The detection of each face that has one."""
        surplus = len(self._face_best) - len(self._detection_best)
        if not surplus or len(self._face_best) * len(self._detection_best) > MOST_PAIRS:
            return self._owner
        if surplus * (sum(self._face_best.values()) - sum(self._detection_best.values())) >= 0:
            return self._owner
        faces, detections = sorted(self._face_best), sorted(self._detection_best)
        table = np.array([[self._links[d].get(face, 0) for d in detections] for face in faces])
        if surplus > 0:
            pairs = [(faces[a], detections[b]) for b, a in _first_come(table).items()]
        else:
            pairs = [(faces[b], detections[a]) for b, a in _first_come(table.T).items()]
        return {face: detection for face, detection in pairs if face in self._links[detection]}

    def _improve(self, detection: int) -> None:
        links, owner = self._links, self._owner
        gains: dict[int, float] = {}
        came_from: dict[int, int | None] = {}
        best, end = 0.0, None
        waiting: deque[tuple[int, float, int | None]] = deque([(detection, 0.0, None)])
        while waiting:
            mover, so_far, left_face = waiting.popleft()
            for face, iou in links[mover].items():
                gain = so_far + iou - (links[owner[face]][face] if face in owner else 0)
                if gain > gains.get(face, -math.inf) + _SLACK and face != left_face:
                    gains[face], came_from[face] = gain, left_face
                    if face in owner:
                        waiting.append((owner[face], gain, face))
                    if gain > best + _SLACK:
                        best, end = gain, face
        while end is not None:
            before = came_from[end]
            owner[end], end = detection if before is None else owner[before], before


def _first_come(table: Floats) -> dict[int, int]:
    """A row for each column of a table that has more rows than columns.

    Each row asks only for the columns that it has no regret about, at first its best. While some
    column is free and no row can be seated, the rows that are waiting all settle for less.
    """
    regret = table.max(1, keepdims=True) - table
    seated: dict[int, int] = {}

    def seat(row: int, tried: set[int]) -> bool:
        for column in wanted[row]:
            if column not in tried:
                tried.add(column)
                if column not in seated or seat(seated[column], tried):
                    seated[column] = row
                    return True
        return False

    for row, own in enumerate(regret <= _SLACK):
        if free := [column for column in np.flatnonzero(own).tolist() if column not in seated]:
            seated[free[0]] = row
    while len(seated) < table.shape[1]:
        wanted = [np.flatnonzero(own).tolist() for own in regret <= _SLACK]
        waiting, tried = sorted(set(range(len(table))) - set(seated.values())), set[int]()
        if not any(seat(row, tried) for row in waiting):
            rows = [*waiting, *(seated[column] for column in tried)]
            step = np.delete(regret[rows], list(tried), 1).min()
            regret[rows] -= step
            regret[:, list(tried)] += step
    return seated
