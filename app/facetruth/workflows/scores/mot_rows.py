"""A MOTChallenge file straight into arrays, without an object per face."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from facetruth.formats import mot, text
from facetruth.formats.source import MAX_COORDINATE, MAX_FRAME
from facetruth.labels import Box, Face, Floats, Mark
from facetruth.scoring.boxes import Boxes
from facetruth.workflows.scores.inputs import Source
from facetruth.workflows.scores.side import Rows, Side

_CLASSES = range(1, 14)
_DISTRACTORS = (2, 7, 8, 12)
"""MOTChallenge's classes of things so like a target that a box on one is no false alarm."""


class _BoxFaces(Mapping[int, Sequence[Face]]):
    """Faces made from rows when they are asked for, which scoring tracks never does."""

    def __init__(self, rows: Rows, scores: Floats) -> None:
        self._rows, self._scores = rows, scores

    def __iter__(self) -> Iterator[int]:
        return map(int, self._rows.boxes.by_frame.values)

    def __len__(self) -> int:
        return len(self._rows.boxes.by_frame.values)

    def __getitem__(self, index: int) -> Sequence[Face]:
        boxes, ignored, _ = self._rows
        if not (rows := boxes.on(index)):
            raise KeyError(index)
        columns = boxes.tracks, boxes.boxes, self._scores, ignored
        return [
            Face(track, Mark(Box(*box), score=score), ignored=skipped)
            for track, box, score, skipped in zip(
                *(values[rows.start : rows.stop].tolist() for values in columns), strict=True
            )
        ]


def mot_side(source: Source, name: str, result: bool) -> Side | None:
    """A MOTChallenge file as arrays, which is quicker and keeps the distractors.

    None for another format, or if it has anything unusual: `read_labels` takes or refuses that.
    """
    path, format, start = source
    if format != "mot" or start is not None or not len(table := mot.read_rows(path)):
        return None
    frames, tracks, boxes = table[:, 0], table[:, 1], table[:, 2:6]
    usual = (np.abs(table) < min(MAX_COORDINATE, MAX_FRAME)).all() and (table[:, :2] % 1 == 0).all()
    if not usual or frames.min() < 1 or tracks.min() < 0 or boxes[:, 2:].min() < 0:
        return None
    if len(np.unique(frames * MAX_FRAME + tracks)) < len(table):
        return None
    table = table[np.argsort(frames, kind="stable")]
    frames, tracks = table[:, :2].astype(np.intp).T
    # The files of 2015 have a world coordinate where later ones have the class.
    has_classes = not result and np.isin(table[:, 7], _CLASSES).all()
    kinds = table[:, 7] if has_classes else np.ones(len(table))
    ignored = (kinds != 1) | ((table[:, 6] == 0) & (not result))
    found = Boxes(frames - 1, tracks, table[:, 2:6] - (1, 1, 0, 0))
    rows = Rows(found, ignored, np.isin(kinds, _DISTRACTORS))
    unscored = not result or (table[:, 6:] == -1).all()  # as `read_rows` pads six columns
    side = Side(name, _BoxFaces(rows, np.ones(len(table)) if unscored else table[:, 6].copy()))
    side.rows, side.frames = rows, found.by_frame.values
    if ignored.any():
        boxes_left = text.plural(int(ignored.sum()), "box", "boxes")
        side.notices.append(f"{path.name}: {boxes_left} marked not to be considered were left out.")
    return side
