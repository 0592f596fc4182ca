"""The File menu, and the lists of clips and images on the left."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QUrl
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import QFileDialog, QInputDialog

from facetruth.files import printable
from facetruth.ui.actions import Action, Needs
from facetruth.ui.panels.clips import ClipList
from facetruth.ui.widgets import confirm

if TYPE_CHECKING:
    from facetruth.ui.panels.images import ImageList
    from facetruth.ui.window import Window


def _write_frames(window: Window, out: Path, overlay: bool, overwrite: bool = False) -> None:
    from facetruth.workflows.split import FramesExist, split

    project = window.session.project
    faces = project.faces if overlay else None

    def done(faults: list[str]) -> None:
        written = f"Wrote {len(project) - len(faults):,} frames to {out}."
        window.notify(" ".join([written, *faults[:3]]))

    def failed(error: Exception) -> None:
        if isinstance(error, FramesExist):
            question = f"{out} holds frames already. Replace them?"
            confirm(window, question, "Replace", lambda: _write_frames(window, out, overlay, True))
        else:
            window.report(error)

    window.session.jobs.start(
        "Writing frames",
        lambda progress: split(project.media, out, faces, overwrite=overwrite, progress=progress),
        done,
        failed=failed,
    )


class _Lists:
    def __init__(self, window: Window) -> None:
        self._window = window
        self._clips = ClipList(window.session, window.library)
        self.images: ImageList | None = None
        for signal in (window.session.opened, window.library.clips_changed):
            signal.connect(self._show)
        window.session.closed.connect(self._show)

    def _show(self) -> None:
        window, session = self._window, self._window.session
        window.left.clear()
        if window.library.clips:
            window.left.addTab(self._clips, "Clips")
        elif session.is_open and not session.project.media.is_sequence and len(session.project) > 1:
            from facetruth.ui.panels.images import ImageList

            self.images = self.images or ImageList(session, window.canvas.setFocus)
            self.images.start()
            window.left.addTab(self.images, "Images")
        window.left.setVisible(window.left.count() > 0)

    def can_search(self) -> bool:
        return self.images is not None and self.images.isVisible()

    def search(self) -> None:
        if self.images:
            self.images.search.setFocus()
            self.images.search.selectAll()


def install(window: Window) -> None:
    session, library = window.session, window.library
    lists = _Lists(window)

    def write_frames(overlay: bool) -> None:
        start = str(session.project.folder.parent)
        if out := QFileDialog.getExistingDirectory(window, "Folder for the frames", start):
            _write_frames(window, Path(out), overlay)

    def switch_layout() -> None:
        media, folder = session.project.media, session.project.folder
        wanted = not media.is_sequence

        def failed(error: Exception) -> None:
            session.open(media.path, folder, then=lambda: window.report(error))

        session.open(media.path, folder, wanted, failed=failed)

    def name_author() -> None:
        current = (
            session.project.author if session.is_open else str(window.settings.value("author", ""))
        )
        name, given = QInputDialog.getText(
            window, "Your name", "Your edits carry this name:", text=current
        )
        if given:
            window.settings.setValue("author", name.strip())
            use_author()

    def use_author() -> None:
        if session.is_open and (name := str(window.settings.value("author", ""))):
            session.project.author = name

    def other_clip(step: int) -> Path | None:
        here = session.project.media.path
        place = library.clips.index(here) + step if here in library.clips else -1
        return library.clips[place] if 0 <= place < len(library.clips) else None

    def open_other_clip(step: int) -> None:
        if clip := other_clip(step):
            library.open(clip)

    def list_recent() -> None:
        recent = window.commands.menu("File/Open recent")
        for stale in recent.actions()[:-1]:
            recent.removeAction(stale)
            stale.deleteLater()
        for media, folder in library.recent:
            item = recent.addAction(printable(str(media)).replace("&", "&&"))
            item.triggered.connect(lambda _=False, m=media, f=folder: library.open(m, f))
            recent.insertAction(window.commands["Clear this list"], item)

    def close() -> None:
        session.close()
        library.forget_clips()

    session.opened.connect(use_author)
    window.ready.connect(list_recent)
    library.recent_changed.connect(list_recent)
    anytime = Needs.NOTHING
    window.commands.add(
        Action("File", 0, "Open…", library.choose_file, ("Ctrl+O",), anytime),
        Action("File", 1, "Open folder…", library.choose_folder, ("Ctrl+Shift+O",), anytime),
        Action("File/Open recent", 2, "Clear this list", library.clear_recent, (), anytime),
        Action("File", 3, "Open the demo", library.open_demo, (), anytime),
        Action(
            "File",
            4,
            "Treat images as frames of a video",
            switch_layout,
            enabled=lambda: session.project.media.names and len(session.project) > 1,
            checked=lambda: bool(session.project.media.names) and session.project.media.is_sequence,
        ),
        Action("File", 600, "Write frames…", lambda: write_frames(False)),
        Action("File", 601, "Write frames with labels drawn…", lambda: write_frames(True)),
        Action(
            "File",
            800,
            "Show the project folder",
            lambda: QDesktopServices.openUrl(QUrl.fromLocalFile(session.project.folder)),
        ),
        Action("File", 801, "Your name…", name_author, (), anytime),
        Action("File", 900, "Close", close, ("Ctrl+W",)),
        Action("File", 901, "Quit", window.close, ("Ctrl+Q",), anytime),
        Action("Go", 400, "Search the images", lists.search, ("Ctrl+F",), enabled=lists.can_search),
        Action(
            "Go",
            401,
            "Previous clip",
            lambda: open_other_clip(-1),
            ("Ctrl+PgUp",),
            enabled=lambda: other_clip(-1),
        ),
        Action(
            "Go",
            402,
            "Next clip",
            lambda: open_other_clip(1),
            ("Ctrl+PgDown",),
            enabled=lambda: other_clip(1),
        ),
    )
