"""Groups of near-duplicates side by side, round after round."""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import QEvent, QObject, QSize, Qt
from PySide6.QtGui import QIcon, QImage, QPixmap
from PySide6.QtWidgets import QListView, QListWidget, QListWidgetItem

from facetruth.files import printable
from facetruth.formats.text import plural
from facetruth.media import read_image
from facetruth.project import Project
from facetruth.tasks import Progress
from facetruth.ui.images import to_qimage
from facetruth.ui.page import ProjectPage
from facetruth.ui.widgets import button, row
from facetruth.workflows import duplicates
from facetruth.workflows.duplicates import Copy, Round

if TYPE_CHECKING:
    from facetruth.ui.window import Window

Key = Qt.Key
_SMALLEST_CARD, _LARGEST_CARD, _FEW = 200, 900, 12
_NAME_LENGTH = 44


class DuplicatesPage(ProjectPage):
    def __init__(self, window: Window) -> None:
        super().__init__(window)
        self.group: list[Copy] = []
        self.shown = False
        """Whether the group's pictures are up, so that it may be decided."""
        self._groups: list[list[Copy]] = []
        self._skipped: list[list[Copy]] = []
        self._different: set[Copy] = set()
        self._round = self._aside = 0
        self._searching = self._decided = False
        self.cards = QListWidget()
        self.cards.setViewMode(QListView.ViewMode.IconMode)
        self.cards.setMovement(QListView.Movement.Static)
        self.cards.setResizeMode(QListView.ResizeMode.Adjust)
        self.cards.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.cards.installEventFilter(self)
        self.cards.itemDoubleClicked.connect(lambda item: self._keep(self.cards.row(item)))
        self._choices = row(
            button("Keep the selected one (Enter)", self._keep),
            button("They all differ (D)", self._differ),
            button("The selected one differs (X)", self._single_out),
            button("Skip (S)", self._skip),
            None,
        )
        self._again = row(button("Search again", self.search), None)
        self.body.addWidget(self.cards, 1)
        self.body.addWidget(self._choices)
        self.body.addWidget(self._again)
        self.body.addStretch()
        self.keys = {
            **{Key.Key_1 + n: partial(self._keep, n) for n in range(9)},
            **dict.fromkeys((Key.Key_Return, Key.Key_Enter), self._keep),
            Key.Key_D: self._differ,
            Key.Key_X: self._single_out,
            Key.Key_S: self._skip,
            Key.Key_Left: partial(self._select, -1),
            Key.Key_Right: partial(self._select, 1),
        }
        self.session.changed.connect(self._changed)

    def search(self, *, afresh: bool = True) -> None:
        if self._searching:
            return
        if afresh:
            self._skipped, self._round = [], 0
        self._searching, self._decided = True, False
        self._show([])
        self.tell("Looking for near-duplicates…", "The status bar shows how far it is.")

        def done(found: Round) -> None:
            waiting = {tuple(group) for group in duplicates.undecided(self.project, self._groups)}
            # Decided groups stay, so that undo brings them back.
            self._groups = [g for g in self._groups if tuple(g) not in waiting] + found.groups
            self._round += 1
            self._aside, self._searching = len(found.aside), False
            if found.unreadable and afresh:
                left_out = plural(len(found.unreadable), "unreadable image")
                self.main.notify(f"{left_out} not compared. {found.unreadable[0]}")
            self._advance()

        def ended() -> None:
            if self.alive and self._searching and not self.session.jobs.find("duplicates"):
                self._searching = False
                self._show([])
                self.tell("The search was stopped")

        work = partial(duplicates.find_duplicates, self.project)
        self.session.jobs.start("Looking for duplicates", work, done, key="duplicates", ended=ended)

    def _changed(self) -> None:
        if self.alive and self.isVisible() and self._round and not self._searching:
            self._advance()

    def _advance(self) -> None:
        waiting = duplicates.undecided(self.project, self._groups)
        waiting = [group for group in waiting if group not in self._skipped]
        if not waiting and self._decided:
            self.search(afresh=False)
        elif not waiting:
            self._show([])
            skipped = f" but the {len(self._skipped):,} that you skipped" * bool(self._skipped)
            self.tell(
                f"No group of duplicates is left{skipped}",
                f"{plural(self._aside, 'image')} set aside: left out of the ground truth and the "
                "exports. No file was deleted. To take one back, go to it and use the Tools menu.",
            )
        else:
            self.tell(
                f"Which should stay? {plural(len(waiting), 'group')} left in round {self._round}",
                "Press its number. The others are set aside, not deleted. Ctrl+Z takes it back.",
            )
            if waiting[0] != self.group:
                self._show(waiting[0])

    def _show(self, group: list[Copy]) -> None:
        self.group, self.shown, self._different = group, False, set()
        self.cards.clear()
        for number in range(len(group)):
            self.cards.addItem(QListWidgetItem(self._caption(number)))
        self.cards.setCurrentRow(0)
        for part in (self.cards, self._choices):
            part.setVisible(bool(group))
        self._again.setVisible(not group and not self._searching)
        self._choices.setEnabled(False)
        self._fit_cards()
        side = _LARGEST_CARD if len(group) <= _FEW else 2 * _SMALLEST_CARD
        root = self.project.media.root

        def work(progress: Progress) -> list[QImage]:
            images = []
            for copy in group:
                progress("", 0, 0)
                image = to_qimage(read_image(root / copy.name, at_least=side))
                keep, smooth = (
                    Qt.AspectRatioMode.KeepAspectRatio,
                    Qt.TransformationMode.SmoothTransformation,
                )
                images.append(image.scaled(side, side, keep, smooth))
            return images

        def done(images: list[QImage]) -> None:
            for number, image in enumerate(images):
                icon = QIcon(pixmap := QPixmap.fromImage(image))
                icon.addPixmap(pixmap, QIcon.Mode.Selected)  # a tint would hinder comparing
                self.cards.item(number).setIcon(icon)
            self.shown = bool(group)
            self._choices.setEnabled(True)

        self.session.jobs.start("", work, done, key="duplicate pictures")

    def _caption(self, number: int) -> str:
        copy = self.group[number]
        name = copy.name if len(copy.name) <= _NAME_LENGTH else f"…{copy.name[-_NAME_LENGTH:]}"
        details = "A different photograph: it stays" if copy in self._different else copy.details
        return printable(f"[{number + 1}]  {name}") + f"\n{details}"

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Resize:
            self._fit_cards()
        return False

    def _fit_cards(self) -> None:
        """As large as they can be with all in view; many scroll."""
        count, words = max(len(self.group), 1), 2 * self.fontMetrics().lineSpacing() + 16
        width, height = self.cards.width() - 24, self.cards.height() - 8
        tall = max((copy.size[1] / copy.size[0] for copy in self.group), default=1)
        cells = (QSize(width // n, height // math.ceil(count / n)) for n in range(1, count + 1))
        cell = max(cells, key=lambda size: min(size.width() * tall, size.height() - words))
        cell = cell.expandedTo(QSize(_SMALLEST_CARD, _SMALLEST_CARD))
        cell.setHeight(min(cell.height(), round(min(cell.width(), _LARGEST_CARD) * tall) + words))
        self.cards.setGridSize(cell)
        self.cards.setIconSize(cell - QSize(16, words))
        for number in range(self.cards.count()):
            self.cards.item(number).setSizeHint(cell - QSize(6, 6))

    def _select(self, step: int) -> None:
        if self.group:
            self.cards.setCurrentRow((self.cards.currentRow() + step) % len(self.group))

    def _keep(self, number: int | None = None) -> None:
        number = self.cards.currentRow() if number is None else number
        if self.shown and len(self._different) == len(self.group):
            self._differ()
        elif self.shown and 0 <= number < len(self.group):
            group, different = self.group, self._different
            self._decide(lambda project: duplicates.keep(project, group, group[number], different))

    def _differ(self) -> None:
        if self.shown:
            self._decide(partial(duplicates.say_they_differ, group=self.group))

    def _decide(self, edit: Callable[[Project], None]) -> None:
        self._decided = True
        self.session.edit(edit)
        self._advance()

    def _single_out(self) -> None:
        if self.shown:
            number = self.cards.currentRow()
            self._different ^= {self.group[number]}
            self.cards.item(number).setText(self._caption(number))

    def _skip(self) -> None:
        if self.group:
            self._skipped.append(self.group)
            self._advance()
