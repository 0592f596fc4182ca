"""The list of stills, with thumbnails, a search and a filter by state."""

from collections.abc import Callable
from typing import Any

import numpy as np
import PIL.Image
from numpy.typing import NDArray
from PySide6.QtCore import Qt
from PySide6.QtGui import QImage
from PySide6.QtWidgets import QComboBox, QLineEdit, QVBoxLayout, QWidget

from facetruth.formats.text import plural
from facetruth.labels import State
from facetruth.media import read_image
from facetruth.project.choosing import needing_person
from facetruth.project.frames import UNPROCESSED
from facetruth.project.outlook import Outlook
from facetruth.project.rows import STATES
from facetruth.ui.images import to_qimage
from facetruth.ui.panels.rows import RowList, RowLook
from facetruth.ui.session import Session
from facetruth.ui.theme import FAILED, STATE_COLOURS
from facetruth.ui.thumbnails import Thumbnails
from facetruth.ui.widgets import label

_THUMBNAIL = 116


def _in_state(state: State) -> Callable[[Outlook], NDArray[Any]]:
    return lambda outlook: np.flatnonzero(outlook.lanes.states[0] == STATES.index(state))


FILTERS: dict[str, Callable[[Outlook], NDArray[Any]] | None] = {
    "All images": None,
    "Need a person": lambda outlook: needing_person(outlook.summary),
    "Failed": lambda outlook: np.flatnonzero(outlook.summary.failed),
    "Proposed": _in_state(State.PROPOSED),
    "Imported": _in_state(State.IMPORTED),
    "Drawn or accepted": lambda o: np.flatnonzero(o.summary.reviewed & ~o.summary.aside),
    "No face": lambda outlook: np.flatnonzero(outlook.lanes.states[0] < 0),
    "Set aside": lambda outlook: np.flatnonzero(outlook.summary.aside),
}


class ImageList(QWidget):
    def __init__(self, session: Session, leave_search: Callable[[], object]) -> None:
        super().__init__()
        self._session = session
        self._matching = self._shown = np.arange(0)
        self.search = QLineEdit(placeholderText="Search names", clearButtonEnabled=True)
        self.search.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self.filter = QComboBox()
        self.filter.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.filter.addItems(list(FILTERS))
        self._count = label(muted=True)
        self.rows = RowList(self._look, "No image matches.", pictures=True)
        self._thumbnails = Thumbnails(session, self._thumbnail, self.rows.viewport().update)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(6, 6, 0, 0)
        for widget in (self.search, self.filter, self._count, self.rows):
            layout.addWidget(widget)
        self.setMinimumWidth(190)
        self.search.textChanged.connect(self._match)
        self.search.returnPressed.connect(lambda: self._go(0))
        self.search.returnPressed.connect(leave_search)
        self.filter.currentIndexChanged.connect(self._narrow)
        self.rows.clicked.connect(self._go)
        self.rows.clicked.connect(lambda: leave_search())
        self.rows.shown.connect(self._want)
        session.surveyed.connect(self._narrow)
        session.moved.connect(self._mark)
        session.closed.connect(self._match)

    def start(self) -> None:
        self.search.clear()
        self.filter.setCurrentIndex(0)
        self._match()

    def _match(self) -> None:
        session, words = self._session, self.search.text().strip().casefold()
        stills = session.is_open and not session.project.media.is_sequence
        names = (session.project.media.names or ()) if stills else ()
        found = [n for n, name in enumerate(names) if words in name.casefold()] if words else None
        self._matching = np.arange(len(names)) if found is None else np.array(found, dtype=int)
        self._narrow()

    def _narrow(self) -> None:
        session, keep = self._session, FILTERS[self.filter.currentText()]
        self._shown = self._matching
        if keep and session.outlook:
            self._shown = self._matching[np.isin(self._matching, keep(session.outlook))]
        narrowed = session.is_open and 0 < len(self._shown) < len(session.project)
        session.subset = self._shown.tolist() if narrowed else None
        self._count.setText(plural(len(self._shown), "image"))
        self._mark()

    def _mark(self) -> None:
        place = int(np.searchsorted(self._shown, self._session.index))
        listed = place < len(self._shown) and self._shown[place] == self._session.index
        self.rows.show_rows(len(self._shown), place if listed else -1)

    def _go(self, row: int) -> None:
        if row < len(self._shown):
            self._session.go(int(self._shown[row]))

    def _want(self, rows: range) -> None:
        self._thumbnails.want(self._shown[rows.start : rows.stop + 4].tolist())

    def _thumbnail(self, index: int) -> QImage:
        media = self._session.project.media
        image = PIL.Image.fromarray(
            read_image(media.root / media.title(index), at_least=_THUMBNAIL)
        )
        image.thumbnail((_THUMBNAIL, _THUMBNAIL))
        return to_qimage(np.asarray(image))

    def _look(self, row: int) -> RowLook:
        index, outlook = int(self._shown[row]), self._session.outlook
        detail, colour = "", None
        if outlook:
            summary, code = outlook.summary, outlook.lanes.states[0, index]
            if summary.aside[index]:
                detail = "set aside"
            elif summary.failed[index]:
                detail = summary.reason[index]
                colour = None if detail == UNPROCESSED else FAILED
            elif code < 0:
                detail, colour = "no face", STATE_COLOURS[State.ACCEPTED]
            else:
                detail, colour = STATES[code].value, STATE_COLOURS[STATES[code]]
        title = self._session.project.media.title(index)
        return RowLook(title, detail, colour, self._thumbnails.get(index))
