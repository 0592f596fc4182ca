"""Opening things: recent projects, and the clips of a folder."""

import json
from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import QEvent, QObject, QSettings, Signal
from PySide6.QtGui import QDropEvent
from PySide6.QtWidgets import QFileDialog, QWidget

from facetruth.tasks import Progress
from facetruth.ui.session import Session

_MOST_RECENT = 8


class Library(QObject):
    recent_changed = Signal()
    clips_changed = Signal()
    demo_wanted = Signal(object)
    """With the folder to make it in, or None."""

    def __init__(self, session: Session, settings: QSettings, window: QWidget) -> None:
        super().__init__(window)
        self._session, self._settings, self._window = session, settings, window
        self.folder: Path | None = None
        """The folder of clips that is open, if any."""
        self.clips: list[Path] = []
        self._projects: Path | None = None
        session.opened.connect(self._note_recent)
        window.setAcceptDrops(True)
        window.installEventFilter(self)

    def open(
        self,
        path: Path,
        folder: Path | None = None,
        sequence: bool | None = None,
        *,
        propose: bool = True,
        then: Callable[[], object] | None = None,
    ) -> None:
        """Open a video, an image, a project, or a folder of any kind."""
        path = path.absolute()

        def failed(error: Exception) -> None:
            from facetruth.media import FolderOfClips

            if isinstance(error, FolderOfClips):
                self._projects = folder
                self.list_clips(
                    path, lambda: self.open(self._last_clip(), propose=propose, then=then)
                )
            else:
                self._session.failed.emit(error)

        if path not in self.clips:
            self.forget_clips()
        folder = folder or self.project_of(path)
        self._session.open(path, folder, sequence, propose=propose, then=then, failed=failed)

    def open_demo(self) -> None:
        self.demo_wanted.emit(None)

    def forget_clips(self) -> None:
        self.folder, self.clips, self._projects = None, [], None
        self.clips_changed.emit()

    def project_of(self, clip: Path) -> Path | None:
        """Where a listed clip's project is, if not in the usual place."""
        if self._projects is None or self.folder is None:
            return None
        from facetruth.project.location import project_among

        return project_among(self._projects, clip, self.folder)

    def list_clips(self, folder: Path, then: Callable[[], object] | None = None) -> None:
        """Show a folder's clips on the left, or bring that list up to date."""

        def work(progress: Progress) -> list[Path]:
            from facetruth.media import find_clips

            return find_clips(folder)

        def done(clips: list[Path]) -> None:
            self.folder, self.clips = folder, clips
            self.clips_changed.emit()
            if then and clips:
                then()

        self._session.jobs.start("", work, done, key="list clips")

    def _last_clip(self) -> Path:
        return next((path for path, _ in self.recent if path in self.clips), self.clips[0])

    @property
    def recent(self) -> list[tuple[Path, Path]]:
        """Media and project folders, newest first."""
        try:
            stored = json.loads(str(self._settings.value("recent", "[]")))
            return [(Path(media), Path(folder)) for media, folder in stored]
        except (ValueError, TypeError):
            return []

    def _note_recent(self) -> None:
        project = self._session.project
        newest = project.media.path.absolute(), project.folder
        kept = [newest, *(entry for entry in self.recent if entry != newest)][:_MOST_RECENT]
        self._settings.setValue("recent", json.dumps([list(map(str, entry)) for entry in kept]))
        self.recent_changed.emit()

    def clear_recent(self) -> None:
        self._settings.remove("recent")
        self.recent_changed.emit()

    def _start_folder(self) -> str:
        return str(self.recent[0][0].parent) if self.recent else ""

    def choose_file(self) -> None:
        from facetruth.media.folders import IMAGE_SUFFIXES, VIDEO_SUFFIXES

        patterns = " ".join(f"*{suffix}" for suffix in (*VIDEO_SUFFIXES, *IMAGE_SUFFIXES))
        kinds = f"Videos and images ({patterns} project.sqlite);;All files (*)"
        options = QFileDialog.Option.HideNameFilterDetails
        name, _ = QFileDialog.getOpenFileName(
            self._window, "Open", self._start_folder(), kinds, options=options
        )
        if name:
            self.open(Path(name))

    def choose_folder(self) -> None:
        if name := QFileDialog.getExistingDirectory(
            self._window, "Open folder", self._start_folder()
        ):
            self.open(Path(name))

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if not isinstance(event, QDropEvent):
            return False
        paths = [Path(url.toLocalFile()) for url in event.mimeData().urls() if url.isLocalFile()]
        if paths:
            event.acceptProposedAction()
            if event.type() == QEvent.Type.Drop:
                self.open(paths[0] if len(paths) == 1 else paths[0].parent)
        return True
