"""Collect one person's ratings of pairs, and combine several people's."""

import math
from collections.abc import Sequence
from pathlib import Path
from random import Random

import numpy as np

from facetruth.datasets.verification import ratings
from facetruth.datasets.verification.protocol import Protocol, read_scores, write_scores
from facetruth.errors import InputError
from facetruth.workflows.report import Table

MEANINGS = (
    "Surely different",
    "Probably different",
    "Cannot tell",
    "Probably the same",
    "Surely the same",
)


class RatingSession:
    """Goes through the pairs in a mixed order, saving after each rating.

    The order is the same for every rater, so those who stop early have rated the same pairs.
    """

    def __init__(self, protocol: Protocol, path: Path) -> None:
        self.protocol, self.path = protocol, path
        self.order = list({pair: index for index, pair in enumerate(protocol.pairs)}.values())
        Random(0).shuffle(self.order)
        self._saved: tuple[int, int] | None = None
        self._ratings = np.full(len(protocol.pairs), np.nan)
        self._take_up_file()
        self.place = self._next_unrated(0)

    @property
    def index(self) -> int | None:
        """The current pair's index in the protocol; None past the end."""
        return self.order[self.place] if self.place < len(self.order) else None

    @property
    def rating(self) -> int | None:
        value = math.nan if self.index is None else self._ratings[self.index]
        return None if math.isnan(value) else int(value)

    @property
    def rated(self) -> int:
        return int(np.isfinite(self._ratings[self.order]).sum())

    def rate(self, rating: int) -> None:
        """Store the current pair's rating and go to the next pair without one."""
        if self.index is not None:
            self._take_up_file()
            changed = self._ratings.copy()
            changed[self.index] = rating
            write_scores(self.path, self.protocol, changed)
            self._ratings, self._saved = changed, self._stamp()
            self.place = self._next_unrated(self.place)

    def step(self, by: int) -> None:
        self.place = min(max(self.place + by, 0), len(self.order) - 1)

    def _next_unrated(self, start: int) -> int:
        """Skipped pairs come round again at the end."""
        waiting = np.flatnonzero(np.isnan(self._ratings[self.order]))
        if not len(waiting):
            return len(self.order)
        return int(waiting[np.searchsorted(waiting, start) % len(waiting)])

    def _stamp(self) -> tuple[int, int]:
        status = self.path.stat()
        return status.st_mtime_ns, status.st_size

    def _take_up_file(self) -> None:
        """Keep what an earlier sitting, or another window, has saved."""
        if self.path.exists() and self._stamp() != self._saved:
            found = read_scores(self.path, self.protocol, ratings.RATINGS)
            if np.isnan(found).all() and self.path.read_bytes().strip():
                raise InputError(self.path, "holds something other than ratings")
            self._ratings = np.where(np.isnan(found), self._ratings, found)
            self._saved = self._stamp()


def combine_ratings(protocol: Protocol, files: Sequence[Path], out: Path) -> Table:
    """Write the mean rating of each pair to `out`. Gives a row per rater."""
    files = list({file.resolve(): file for file in files}.values())
    if any(file.resolve() == out.resolve() for file in files):
        raise InputError(out, "is one of the raters' files; write the result to another")
    rows = np.array([read_scores(file, protocol, ratings.RATINGS) for file in files])
    for file, row in zip(files, rows, strict=True):
        if np.isnan(row).all():
            raise InputError(file, "holds no ratings; expected lines of a,b,rating")
    scores, raters = ratings.combine(rows)
    write_scores(out, protocol, scores)
    stems = [file.stem for file in files]
    names = stems if len(set(stems)) == len(stems) else list(map(str, files))
    table = [
        (name, rater.rated, rater.agreement, _standing(rater))
        for name, rater in zip(names, raters, strict=True)
    ]
    return Table("Raters", ("Rater", "Pairs", "Agreement", "Ratings"), table)


def _standing(rater: ratings.Rater) -> str:
    if rater.left_out:
        return "left out as an outlier"
    return "used, with too few shared pairs to check" if math.isnan(rater.agreement) else "used"
