"""Small pictures, made on a thread in the order in which they are wanted."""

from collections.abc import Callable, Hashable, Sequence
from typing import Generic, TypeVar

from PySide6.QtGui import QImage

from facetruth.errors import FacetruthError
from facetruth.tasks import Progress
from facetruth.ui.session import Session

K = TypeVar("K", bound=Hashable)
_KEPT = 1200


class Thumbnails(Generic[K]):
    def __init__(
        self, session: Session, make: Callable[[K], QImage], arrived: Callable[[], object]
    ) -> None:
        self._session, self._make, self._arrived = session, make, arrived
        self._made: dict[K, QImage] = {}
        self._wanted: Sequence[K] = ()
        self._working = False
        session.closed.connect(self._clear)

    def _clear(self) -> None:
        self._made, self._wanted = {}, ()

    def get(self, key: K) -> QImage | None:
        """None until it is made; null if it cannot be."""
        return self._made.get(key)

    def want(self, keys: Sequence[K]) -> None:
        """These take the place of all that was wanted before."""
        self._wanted = keys
        if not self._working and self._session.is_open and any(k not in self._made for k in keys):
            self._working = True
            made = self._made
            self._session.jobs.start(
                "", lambda progress: self._work(made, progress), ended=self._ended
            )

    def _ended(self) -> None:
        self._working = False
        self._arrived()

    def _work(self, made: dict[K, QImage], progress: Progress) -> None:
        while missing := [key for key in self._wanted if key not in made][:1]:
            progress("", 0, 0)
            try:
                made[missing[0]] = self._make(missing[0])
            except (FacetruthError, OSError):
                made[missing[0]] = QImage()
            if len(made) > _KEPT + len(self._wanted):
                del made[next(iter(made))]
            if len(made) % 4 == 0:
                self._session.jobs.post(self._arrived)
