"""The text files beside the store. One that somebody edited is put aside, never overwritten."""

import hashlib
import json
import shutil
import threading
import time
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

import numpy as np

from facetruth.files import PARTIAL, encoded, inside, write_atomically
from facetruth.formats import pts
from facetruth.project.ledger import Ledger
from facetruth.project.overview import Overview, Text
from facetruth.tasks import Progress, counted, giving_way, silent

GROUND_TRUTH, FAILED, ELLIPSES, LANDMARKS = (
    "ground_truth.txt",
    "failed.txt",
    "ellipses.txt",
    "landmarks",
)
EDITED = "edited"
IMAGES = "images"
_OFFERED = "edited outputs"
_NO_FILE = ""


def as_written(beside: Path, name: str) -> Path:
    """A hidden copy of a list as it was written, or of the IMAGES that its numbers then meant.

    It goes with the list when that is put aside, and tells which lines somebody changed.
    """
    return beside.with_name(f".{name}.before")


def _digest(text: Iterable[bytes] | None) -> str:
    if text is None:
        return _NO_FILE
    digest = hashlib.sha256()
    for part in giving_way(text):
        digest.update(part)
    return digest.hexdigest()[:24]


def _on_disk(path: Path) -> str:
    try:
        with path.open("rb") as file:
            return _digest(iter(lambda: file.read(1 << 16), b""))
    except FileNotFoundError:
        return _NO_FILE


class Outputs:
    def __init__(self, folder: Path, ledger: Ledger, overview: Overview) -> None:
        self._folder, self._ledger, self._overview = folder, ledger, overview
        self._store = ledger.store
        self._lock = threading.RLock()
        self._written: dict[str, tuple[int | None, str, str]] | None = None
        self._by_frame: dict[int | None, set[str]] = defaultdict(set)
        self._waiting: dict[range, bool] = {}
        self._edited_in_place: set[str] = set()
        self._copied: dict[str, Text] = {}

    def _load(self) -> dict[str, tuple[int | None, str, str]]:
        if self._written is None:
            self._written = self._store.outputs()
            for name, (index, _, _) in self._written.items():
                self._by_frame[index].add(name)
            for leftover in (
                *self._folder.glob(f"{PARTIAL}*"),
                *(self._folder / LANDMARKS).rglob(f"{PARTIAL}*"),
            ):
                leftover.unlink()  # from a kill
        return self._written

    def write(self, progress: Progress = silent) -> None:
        with self._lock:
            self._load()
            summary, media = self._overview.summary(progress), self._ledger.media
            boxes, ellipses = self._overview.texts()
            failed = "".join(f"{media.title(i)}\n" for i in np.flatnonzero(summary.failed).tolist())
            texts = {GROUND_TRUTH: boxes, FAILED: [encoded(failed)], ELLIPSES: ellipses or None}
            self._replace({name: (None, text) for name, text in texts.items()}, sync=True)
            self._copy_lists({GROUND_TRUTH: boxes, ELLIPSES: ellipses})
            self._waiting.update(self._overview.take_refreshed())
            stretches = list(self._waiting.items())
            for indexes, any_points in counted(stretches, "Saving", len(stretches), progress):
                if any_points or any(index in self._by_frame for index in indexes):
                    self._replace(self._landmark_files(indexes), sync=False)
                del self._waiting[indexes]

    def _copy_lists(self, lists: dict[str, Text]) -> None:
        media = self._ledger.media
        lists = {name: text for name, text in lists.items() if name not in self._edited_in_place}
        if GROUND_TRUTH in lists and IMAGES not in self._copied and not media.is_sequence:
            lists[IMAGES] = [json.dumps(media.names).encode()]
        for name, text in lists.items():
            if self._copied.get(name) != text:
                write_atomically(as_written(self._folder / name, name), text)
                self._copied[name] = text

    def _landmark_files(self, indexes: range) -> dict[str, tuple[int | None, Text | None]]:
        media = self._ledger.media
        files: dict[str, tuple[int | None, Text | None]] = {
            name: (index, None) for index in indexes for name in self._by_frame.get(index, ())
        }
        for frame in self._ledger.read(indexes):
            image = media.names[frame.index] if media.names and not media.is_sequence else None
            marked = [(face.track, face.landmarks) for face in frame.truth() if face.landmarks]
            for nth, (track, mark) in enumerate(marked, 1):
                name = f"{LANDMARKS}/{pts.file_name(image, frame.index, track, nth)}"
                files[name] = frame.index, [encoded(pts.text(mark.shape))]
        return files

    def _replace(self, files: dict[str, tuple[int | None, Text | None]], sync: bool) -> None:
        """Make the files hold these texts; None means that there should be no file."""
        written, changes, records = self._load(), {}, {}
        for name, (index, data) in files.items():
            wanted, found = _digest(data), _on_disk(inside(self._folder, name))
            _, last, earlier = written.get(name, (index, _NO_FILE, _NO_FILE))
            edited = found not in (wanted, last, earlier, _NO_FILE)
            self._edited_in_place.discard(name)
            if edited and wanted == last:
                self._edited_in_place.add(name)  # it can stay until there is something new to write
            elif found != wanted or last != wanted:
                if edited:
                    self._put_aside(name)
                changes[name] = data
                records[name] = index, wanted, _NO_FILE if edited else found
        if records:
            # Both digests are recorded first, so that a kill never looks like an outside edit.
            self._store.put_outputs(records)
            written.update(records)
        for name, data in changes.items():
            self._by_frame[records[name][0]].add(name)
            if data is None:
                (self._folder / name).unlink(missing_ok=True)
            else:
                write_atomically(self._folder / name, data, sync=sync)
        if settled := {name: (i, new, new) for name, (i, new, old) in records.items() if old}:
            self._store.put_outputs(settled)
            written.update(settled)

    def _put_aside(self, name: str) -> None:
        stamp = time.strftime("%Y-%m-%d-%H%M%S")
        while (self._folder / EDITED / stamp / name).exists():
            stamp += "+"
        kept = self._folder / EDITED / stamp / name
        kept.parent.mkdir(parents=True, exist_ok=True)
        self._store.put(_OFFERED, [*self._store.get(_OFFERED, []), f"{EDITED}/{stamp}/{name}"])
        for part in {GROUND_TRUTH: (name, IMAGES), ELLIPSES: (name,)}.get(name, ()):
            with suppress(FileNotFoundError):
                shutil.copyfile(as_written(self._folder / name, part), as_written(kept, part))
        (self._folder / name).rename(kept)

    def edited(self) -> list[Path]:
        """The label files found edited outside at the last write, and not yet dealt with."""
        names = [*self._store.get(_OFFERED, []), *sorted(self._edited_in_place)]
        paths = (inside(self._folder, name) for name in names)
        return [path for path in paths if path.name != FAILED and path.is_file()]

    def secure_edited(self) -> list[Path]:
        """Put all edited files aside now, and give the paths that they will keep."""
        with self._lock:
            self.write()
            for name in sorted(self._edited_in_place):
                self._put_aside(name)
            self._edited_in_place.clear()
            self._ledger.reread()
            return self.edited()

    def stop_offering(self) -> None:
        self._store.put(_OFFERED, [])
