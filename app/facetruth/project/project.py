"""A project: media, its labels, their history and the text outputs."""

import atexit
import getpass
import os
from collections.abc import Mapping, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Self

import numpy as np

from facetruth.errors import FacetruthError, InputError
from facetruth.files import AnyPath
from facetruth.formats.companions import find_companion
from facetruth.labels import Box, Face, Kind, Mark, Shape
from facetruth.media import Media, open_media
from facetruth.project import importing, location, queue
from facetruth.project.autosave import Autosave
from facetruth.project.editor import Editor
from facetruth.project.ledger import PROPOSING_STOPPED, SUGGEST_ONLY
from facetruth.project.outputs import Outputs
from facetruth.project.overview import Overview
from facetruth.project.rows import SUBJECTS
from facetruth.project.store import FILE, Store
from facetruth.tasks import Progress, silent

MAX_FACES = 10_000


def default_author() -> str:
    with suppress(OSError, KeyError):  # a user with no name, as in some containers
        return os.environ.get("FACETRUTH_AUTHOR") or getpass.getuser()
    return ""


class Project(Editor):
    """Open one with `Project.open`. Every edit is stored when its method returns."""

    def __init__(self, media: Media, store: Store, author: str, resources: ExitStack) -> None:
        stills = () if media.is_sequence else media.names
        companion = find_companion(media.root, stills or ())
        if companion and not store.read_only and store.get("shape") is None:
            store.put(SUGGEST_ONLY, True)
            store.put("shape", companion.kind)
            store.put("scheme", companion.scheme)
        super().__init__(media, store, author, companion)
        self.folder = store.path.parent
        self.notices = [media.notice] if media.notice else []
        """What the person should be told on opening."""
        self.engine_notice = ""
        """Why the last `propose` ran on a lesser engine."""
        self.overview = Overview(self)
        self.outputs = Outputs(self.folder, self, self.overview)
        self.autosave = None if store.read_only else Autosave(self.save)
        if autosave := self.autosave:
            self.listeners.append(lambda change: autosave.request())
        self._resources: ExitStack | None = resources
        atexit.register(self.close)

    @classmethod
    def open(
        cls,
        path: AnyPath,
        folder: AnyPath | None = None,
        sequence: bool | None = None,
        *,
        author: str | None = None,
        read_only: bool = False,
        progress: Progress = silent,
    ) -> Self:
        """Open the project of a video, an image or a folder, making it if there is none.

        `path` may be the project folder itself. With `read_only` nothing is made or changed, and
        the project may be open elsewhere.
        """
        path = Path(path)
        if path.name == FILE:
            path = path.parent
        if location.is_project(path) and folder is None:
            path, folder = location.media_of(path), path
        folder = None if folder is None else location.project_within(Path(folder), path)
        existing = folder or location.existing_project(path)
        known = existing is not None and location.is_project(existing)
        if known and existing and not path.exists():
            raise InputError(path, f"it was moved or deleted. Its labels are safe in {existing}")
        if known and existing and sequence is None and path.is_dir():
            with suppress(FacetruthError):  # opening the store says what is wrong with it
                sequence = location.stored_setting(existing, "sequence")
        with ExitStack() as resources:
            media = resources.enter_context(open_media(path, sequence, progress))
            notice = ""
            if read_only:
                if not (known and existing):
                    raise InputError(path, "it has no project yet")
                place = existing
            else:
                place = location.project_folder(path) if folder is None else Path(folder)
                resources.callback(location.hold(place).close)
                if folder is None and not location.is_project(place):
                    notice = location.inherit(place, media) or location.whereabouts(place, path)
            store = Store(place.absolute(), read_only=read_only)
            resources.callback(store.close)
            location.bind(store, media)
            project = cls(media, store, default_author() if author is None else author, resources)
            project._resources = resources.pop_all()
        project.notices += [notice] if notice else []
        return project

    @classmethod
    def view(
        cls,
        path: AnyPath,
        folder: AnyPath | None = None,
        sequence: bool | None = None,
        *,
        progress: Progress = silent,
    ) -> Self:
        """Open a project to read it, though it be open elsewhere; make it only if there is none."""
        place = Path(path) if folder is None else location.project_within(Path(folder), Path(path))
        made = location.is_project(place) or (folder is None and location.existing_project(place))
        return cls.open(path, folder, sequence, read_only=bool(made), progress=progress)

    def save(self, progress: Progress = silent) -> None:
        """Bring the text outputs up to date now. They follow each change by themselves."""
        self.store.sync()
        self.outputs.write(progress)
        for _ in self.store.sweep():
            progress("Tidying", 0, 0)
        summary = self.overview.summary()
        self.remember("standing", {"frames": len(self), "failed": int(summary.failed.sum())})

    def close(self, progress: Progress = silent) -> None:
        resources, self._resources = self._resources, None
        if resources is not None:
            atexit.unregister(self.close)
            with resources:
                if self.autosave:
                    self.autosave.stop()
                    self.save(progress)
                    self.overview.keep()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    # Settings

    @property
    def expected_faces(self) -> int | None:
        """How many faces each frame should have, if that is known."""
        return self.rules.expected

    @expected_faces.setter
    def expected_faces(self, faces: int | None) -> None:
        if faces and not 0 < faces <= MAX_FACES:
            raise FacetruthError(f"The number of faces must be from 1 to {MAX_FACES:,}")
        if (faces or None) != self.expected_faces:
            self.remember("faces", faces or None)
            self.reread()

    @property
    def shape(self) -> Kind:
        """The kind of shape that was last proposed, or that the media came with."""
        return Kind(self.recall("shape") or Kind.BOX)

    @property
    def scheme(self) -> str:
        """The name of the landmark scheme for new points."""
        return str(self.recall("scheme") or "ibug68")

    @property
    def engine(self) -> str:
        """What made the proposals; empty if nothing has."""
        return str(self.recall("engine", ""))

    @property
    def proposing_stopped(self) -> bool:
        """Whether the window is to leave proposing alone until it is asked again."""
        return bool(self.recall(PROPOSING_STOPPED))

    @proposing_stopped.setter
    def proposing_stopped(self, stopped: bool) -> None:
        self.remember(PROPOSING_STOPPED, stopped)

    @property
    def proposed(self) -> bool:
        """Whether the last run of proposals went through every frame."""
        run = self.recall("runs", {}).get(self.shape, {}).get("run", 0)
        return len(self.store.seen_in(SUBJECTS[self.shape], run)) >= len(self)

    # The machine's work

    def propose(
        self,
        shape: Kind | str | None = None,
        engine: str | None = None,
        faces: int | None = None,
        *,
        scheme: str | None = None,
        jobs: int | None = None,
        again: bool = False,
        progress: Progress = silent,
    ) -> None:
        """Find faces on every frame, going on from where the last call stopped.

        What is left out stays as it was last time; `faces=0` expects any number. Other settings
        than last time, or `again`, start over. All that a person did is kept.
        """
        from facetruth.project import proposing

        proposing.propose(self, shape, engine, faces, scheme, jobs, again, progress)

    def follow(self, track: int, progress: Progress = silent) -> None:
        """Track a face again from its corrections, in both directions."""
        from facetruth.project import following, riding

        if self.media.is_sequence:
            following.follow(self, track, progress)
            riding.carry(self, track, progress)

    def fit(
        self, index: int, track: int | None, kind: Kind | str, progress: Progress = silent
    ) -> list[Mark[Shape]]:
        """Have the machine fit a shape to a face that has any other, as one step of the history.

        With no track it fits each face that no person has given such a shape. The shapes are
        returned, and stay the machine's until they are accepted or corrected.
        """
        from facetruth.project import fitting

        return fitting.fit(self, self._index(index), track, Kind(kind), progress)

    def import_faces(
        self,
        labels: Mapping[int, Sequence[Face]],
        label: str = "Import",
        progress: Progress = silent,
    ) -> None:
        """Take labels in as one edit; see `importing.import_faces`."""
        importing.import_faces(self, labels, label, progress)

    # The whole project

    @property
    def tracks(self) -> list[int]:
        return [int(track) for track in np.unique(self.overview.summary().faces["track"])]

    def boxes(self, track: int) -> dict[int, Box]:
        """A track's boxes by index, guesses included."""
        faces = self.overview.summary().faces
        indexes = faces["index"][faces["track"] == track]
        frames = self.frames(int(indexes[0]), int(indexes[-1]) + 1) if len(indexes) else ()
        found = ((frame.index, frame.face(track)) for frame in frames)
        return {index: face.box.shape for index, face in found if face and face.box}

    def failed(self) -> list[int]:
        """The indexes of the failed frames."""
        return [int(index) for index in np.flatnonzero(self.overview.summary().failed)]

    def review_queue(self) -> list[queue.Stretch]:
        """The stretches of frames that a person should look at, most doubtful first."""
        return queue.review_queue(self.overview.summary(), self.media.is_sequence)
