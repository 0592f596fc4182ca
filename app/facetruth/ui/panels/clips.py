"""The clips of a folder, with their progress."""

from pathlib import Path

from facetruth.labels import State
from facetruth.tasks import Progress, counted
from facetruth.ui.library import Library
from facetruth.ui.panels.rows import RowList, RowLook
from facetruth.ui.session import Session
from facetruth.ui.theme import STATE_COLOURS


class ClipList(RowList):
    def __init__(self, session: Session, library: Library) -> None:
        super().__init__(self._clip_look)
        self._session, self._library = session, library
        self._standing: dict[Path, tuple[int, int] | None] = {}
        """Per clip, its frames and how many of them failed."""
        self.setMinimumWidth(190)
        self.clicked.connect(lambda number: library.open(library.clips[number]))
        for signal in (library.clips_changed, session.opened):
            signal.connect(self._read)
        session.surveyed.connect(self._show)

    def _read(self) -> None:
        clips = [(clip, self._library.project_of(clip)) for clip in self._library.clips]

        def work(progress: Progress) -> None:
            from facetruth.project.location import standing

            for clip, folder in counted(clips, "", len(clips), progress):
                self._standing[clip] = standing(clip, folder)

        self._show()
        if clips:
            self._session.jobs.start("", work, key="clip progress", ended=self._show)

    def _show(self) -> None:
        session, clips, current = self._session, self._library.clips, -1
        if session.is_open and session.project.media.path in clips:
            current = clips.index(session.project.media.path)
            if outlook := session.outlook:
                self._standing[clips[current]] = (
                    len(session.project),
                    int(outlook.summary.failed.sum()),
                )
        self.show_rows(len(clips), current)

    def _clip_look(self, number: int) -> RowLook:
        clip = self._library.clips[number]
        title = clip.relative_to(self._library.folder or clip.parent).as_posix()
        if (standing := self._standing.get(clip)) is None:
            return RowLook(title, "not started", self.palette().mid().color())
        frames, failed = standing
        detail = f"{failed:,} of {frames:,} frames failed" if failed else f"done, {frames:,} frames"
        colour = STATE_COLOURS[State.GUESSED if failed else State.ACCEPTED]
        return RowLook(title, detail, colour, share=1 - failed / frames)
