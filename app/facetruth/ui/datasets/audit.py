"""Judging the audit's sample, one key per label."""

from __future__ import annotations

from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QImage, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QListWidget, QSpinBox, QWidget

from facetruth.errors import FacetruthError, explain
from facetruth.files import printable
from facetruth.labels import Box, State
from facetruth.tasks import Progress
from facetruth.ui.canvas import painting
from facetruth.ui.canvas.viewport import Viewport
from facetruth.ui.images import to_qimage
from facetruth.ui.loader import NEUTRAL, Picture
from facetruth.ui.page import ProjectPage
from facetruth.ui.theme import BACKDROP, FAILED, STATE_COLOURS
from facetruth.ui.widgets import button, column, label, row
from facetruth.workflows import audit as audits
from facetruth.workflows.audit import Audit, Item

if TYPE_CHECKING:
    from facetruth.ui.window import Window

_AHEAD = 3
_CLOSE_SHARE = 0.6


class LabelView(QWidget):
    """The face from close by, and beside it the whole frame."""

    def __init__(self, aspect: float) -> None:
        super().__init__()
        self._aspect, self.bare = aspect, False
        self.showing: tuple[Item, Picture] | None = None

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), BACKDROP)
            if self.showing is None:
                return
            item, picture = self.showing
            if picture.fault:
                painting.paint_tag(painter, QPointF(10, 40), printable(picture.fault), FAILED, 6)
                return
            split = self.width() * _CLOSE_SHARE
            whole = Box(0, 0, picture.image.width(), picture.image.height())
            for box, left, width in ((item.view, 0, split), (whole, split, self.width() - split)):
                view = Viewport(size=(width, self.height()), aspect=self._aspect).showing(box, 8)
                view = view.panned(QPointF(left, 0))
                painter.setClipRect(QRectF(left + 4, 0, width - 8, self.height()))
                painting.paint_picture(painter, view, picture)
                for shape in () if self.bare else item.shapes:
                    painting.paint_shape(
                        painter, view, shape, QPen(STATE_COLOURS[State.PROPOSED], 2)
                    )


class AuditPage(ProjectPage):
    def __init__(self, window: Window) -> None:
        super().__init__(window)
        self.audit: Audit | None = None
        self._pictures: dict[Item, Picture] = {}
        self.view = LabelView(self.project.media.pixel_aspect)
        self._judging = row(
            button("Right (Y)", partial(self._judge, True)),
            button("Wrong (N)", partial(self._judge, False)),
            button("Hide the label (H)", self._toggle_label),
            where := label(muted=True),
            None,
        )
        self._where = where
        self.sample_size = QSpinBox(minimum=1, maximum=audits.MOST, value=audits.SIZE)
        self.seed = QSpinBox(minimum=0, maximum=2**31 - 1)
        self.draw_button = button("Draw a sample", self.draw)
        self._form = row(
            label("Labels"), self.sample_size, label("Seed"), self.seed, self.draw_button, None
        )
        self.wrong = QListWidget()
        self.wrong.itemActivated.connect(lambda line: self._go(self.wrong.row(line)))
        self._findings = column(label("Judged wrong; open one to correct it:"), self.wrong)
        self.body.addWidget(self.view, 1)
        self.body.addWidget(self._judging)
        self.body.addWidget(self._form)
        self.body.addWidget(self._findings, 1)
        self.body.addStretch()
        self.keys = {
            Qt.Key.Key_Y: partial(self._judge, True),
            Qt.Key.Key_N: partial(self._judge, False),
            Qt.Key.Key_H: self._toggle_label,
            **dict.fromkeys((Qt.Key.Key_Return, Qt.Key.Key_Enter), self._draw_first),
        }
        self.session.changed.connect(self._changed)

    def draw(self) -> None:
        work = partial(audits.draw_audit, self.project, self.sample_size.value(), self.seed.value())
        self.session.jobs.start(
            "Drawing a sample", work, lambda _: self.update_audit(), key="audit"
        )
        self.setFocus()

    def _draw_first(self) -> None:
        """A stray Enter must not replace a sample that stands."""
        if self.audit is None or self.audit.void:
            self.draw()

    def _changed(self) -> None:
        if self.alive and self.isVisible():
            self.update_audit()

    def update_audit(self) -> None:
        audit = audits.current_audit(self.project, self.audit)
        if audit and (self.audit is None or self.audit.key != audit.key):
            self.seed.setValue(min(audits.next_seed(self.project), self.seed.maximum()))
        self.audit = audit
        waiting = (
            [audit.items[n] for n in audit.waiting[:_AHEAD]] if audit and not audit.void else []
        )
        if audit is None:
            self.tell(
                "Audit the machine's labels",
                "Judge a random sample of the labels that nobody has reviewed, with one key each, "
                "for an exact bound on their error rate. If 0 of 300 are wrong, it is under 1%.",
            )
        elif waiting:
            self.tell(
                f"Is this label right? {audit.headline}", f"{audit.details} Ctrl+Z goes back."
            )
            self._where.setText(printable(str(waiting[0])))
        else:
            self.tell(audit.headline, audit.details)
        wrong = audit.wrong if audit and not waiting else []
        self.wrong.clear()
        self.wrong.addItems([printable(str(item)) for item in wrong])
        self._findings.setVisible(bool(wrong))
        self._form.setVisible(not waiting or not (audit and audit.verdicts))
        for part in (self.view, self._judging):
            part.setVisible(bool(waiting))
        self._show(waiting)

    def _show(self, waiting: list[Item]) -> None:
        self._pictures = {item: self._pictures[item] for item in waiting if item in self._pictures}
        ready = waiting and waiting[0] in self._pictures
        self.view.showing = (waiting[0], self._pictures[waiting[0]]) if ready else None
        self.view.update()
        wanted = next((item for item in waiting if item not in self._pictures), None)
        if wanted is None or self.session.jobs.find("audit picture"):
            return
        media = self.project.media

        def work(progress: Progress) -> Picture:
            blank = Picture(0, NEUTRAL, QImage())
            try:
                with media.clone(cache_bytes=0) as frames:
                    return replace(blank, image=to_qimage(wanted.frame_in(frames)))
            except (FacetruthError, OSError) as error:
                return replace(blank, fault=explain(error))

        def done(picture: Picture) -> None:
            self._pictures[wanted] = picture
            self.update_audit()

        self.session.jobs.start("", work, done, key="audit picture")

    def _judge(self, right: bool) -> None:
        if self.audit and self.view.showing:  # never a label that is not yet on show
            self.session.edit(partial(audits.judge, verdicts={self.audit.waiting[0]: right}))
            self.view.bare = False
            self.update_audit()

    def _toggle_label(self) -> None:
        self.view.bare = not self.view.bare
        self.view.update()

    def _go(self, line: int) -> None:
        if self.audit and (item := self.audit.wrong[line]).index is not None:
            self.main.show_picture()
            self.session.go(item.index, item.track)
