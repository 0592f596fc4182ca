"""Knowing a followed face again among others."""

from collections.abc import Iterable

from facetruth.assist.follow.sightings import Frame, Sighting
from facetruth.vision.appearance import Singles, portrait

SAME, SAME_AFTER_CUT = 0.64, 0.72
"""The likenesses from which a face passes for the followed one."""
UNLIKE = 0.55
_SURELY_SAME, _NOTHING_NEW = 0.76, 0.88
_KEPT, _VOUCHED = 24, 3


class Identity:
    """Portraits of the followed face, and of the faces that were seen beside it."""

    def __init__(self, kin: Iterable["Identity"] = ()) -> None:
        """`kin` come from the track's other corrections, and lend the portraits nearest those."""
        self._own: list[Singles] = []
        self._lent = [picture for other in kin for picture in other._own[:_VOUCHED]]
        self._others: list[Singles] = []

    def __bool__(self) -> bool:
        return bool(self._own or self._lent)

    def likeness(self, frame: Frame, face: Sighting) -> float:
        """How much a face is like the followed one; 0 if it is more like another's."""
        picture = portrait(frame.image, face.box, face.tilt)
        own = _best(picture, self._own + self._lent)
        return own if own > _best(picture, self._others) else 0.0

    def is_other(self, frame: Frame, face: Sighting) -> bool:
        """Whether a face is clearly one of those seen beside the followed one."""
        picture = portrait(frame.image, face.box, face.tilt)
        return _best(picture, self._others) > max(SAME, _best(picture, self._own) + 0.1)

    def learn(self, frame: Frame, face: Sighting) -> None:
        picture = portrait(frame.image, face.box, face.tilt)
        if _best(picture, self._own) < _NOTHING_NEW:
            self._own.append(picture)
            del self._own[_KEPT // 2 : -_KEPT // 2]

    def learn_other(self, frame: Frame, face: Sighting) -> None:
        picture = portrait(frame.image, face.box, face.tilt)
        if _best(picture, self._others) < _NOTHING_NEW:
            self._others = [*self._others[1 - _KEPT :], picture]

    def adopt(self, older: "Identity") -> None:
        self._others = self._others or older._others
        self._own += older._own[: _KEPT - len(self._own)]


def strangeness(likeness: float) -> float:
    """From 0 for surely the same person to 1 for a face that barely passes."""
    return min(max((_SURELY_SAME - likeness) / (_SURELY_SAME - SAME), 0.0), 1.0)


def _best(picture: Singles, known: list[Singles]) -> float:
    return max((float(other @ picture) for other in known), default=0.0)
