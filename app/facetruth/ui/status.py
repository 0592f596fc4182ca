"""The status bar: where the person is, what is left, what is running, and that all is saved."""

import html

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QProgressBar, QSizePolicy, QStatusBar, QToolButton

from facetruth.files import printable
from facetruth.ui.jobs import Job
from facetruth.ui.session import Session
from facetruth.ui.widgets import label, row


def clock(seconds: float) -> str:
    minutes, rest = divmod(round(seconds, 2), 60)
    hours, minutes = divmod(int(minutes), 60)
    return f"{hours}:{minutes:02}:{rest:05.2f}" if hours else f"{minutes}:{rest:05.2f}"


class Status(QStatusBar):
    def __init__(self, session: Session) -> None:
        super().__init__(sizeGripEnabled=False)
        self._session, self._longest = session, 0
        self.place, self.left, self.engine, self.saved = (label() for _ in range(4))
        self.message, self.doing = label(muted=True), label(muted=True)
        self.message.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self._bar = QProgressBar(textVisible=False)
        self._bar.setFixedSize(90, 8)
        self.stop = QToolButton(autoRaise=True)
        self.stop.setText("Stop")
        self.stop.clicked.connect(self._cancel)
        self._job_row = row(self.doing, self._bar, self.stop)
        self._job_row.hide()
        self.setFixedHeight(self.stop.sizeHint().height() + 6)
        self.addWidget(self.place)
        self.addWidget(self.message, 1)
        for widget in (self._job_row, self.left, self.engine, self.saved):
            self.addPermanentWidget(widget)
        for widget in (self.place, self.left, self.engine, self.saved):
            widget.setContentsMargins(8, 0, 8, 0)
        self._fade = QTimer(self, singleShot=True, interval=6000)
        self._fade.timeout.connect(self.message.clear)
        self._timer = QTimer(self, interval=200)
        self._timer.timeout.connect(self._tick)
        self._timer.start()
        session.refreshed.connect(self._show_place)
        session.surveyed.connect(self._tick)
        session.closed.connect(self._tick)

    def say(self, text: str) -> None:
        self.message.setText(text)
        self._fade.start()

    def _job(self) -> Job | None:
        shown = [job for job in self._session.jobs.running if job.title and not job.cancelled]
        return shown[-1] if shown else None

    def _cancel(self) -> None:
        if job := self._job():
            job.cancel()

    def _show_place(self) -> None:
        session, text = self._session, ""
        if session.frame:
            media, index = session.project.media, session.index
            text = f"{'Frame' if media.is_sequence else 'Image'} {index + 1:,} of {len(media):,}"
            name = media.names[index].rpartition("/")[2] if media.names else ""
            text += f"   {printable(name[-32:]) or clock(media.time(index))}"
        longer = len(text) > self._longest
        self.place.setText(text)
        if longer or not self.place.minimumWidth():  # each new width lays the bar out again
            self._longest = len(text)
            self.place.setFixedWidth(
                max(self.place.sizeHint().width() + 24, self.place.minimumWidth())
            )

    def _tick(self) -> None:
        session, job = self._session, self._job()
        self._job_row.setVisible(job is not None)
        if job:
            what, done, total = job.state
            self.doing.setText((what or job.title)[:48])
            self._bar.setRange(0, 1000 if total else 0)
            self._bar.setValue(1000 * done // total if total else 0)
        left = engine = saved = ""
        if session.is_open:
            project = session.project
            if session.outlook:
                failed = int(session.outlook.summary.failed.sum())
                left = f"{failed:,} failed left" if failed else "None failed"
                left += " so far" * bool(not failed and session.jobs.find("follow"))
            engine = f"Engine: {project.engine}" if project.engine else ""
            why = html.escape(project.engine_notice)
            self.engine.setToolTip(why and f"<p>{why}</p>")
            fault = project.autosave.fault if project.autosave else ""
            saved = "Text files not written" if fault else "Saved"
            if fault and self.saved.text() != saved:
                session.failed.emit(OSError(f"{fault}. Your edits are stored; trying again."))
        for widget, text in ((self.left, left), (self.engine, engine), (self.saved, saved)):
            widget.setText(text)
