"""The one mechanism through which a project's labels are read and changed."""

import operator
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import Any, Protocol

from facetruth.errors import FacetruthError
from facetruth.labels import Face, Kind, Mark, Shape
from facetruth.media import Media
from facetruth.project import rows as subjects
from facetruth.project.frames import Frame, Rules, resolve
from facetruth.project.links import END, Links, Piece, Status
from facetruth.project.rows import GARBLED, NONE, SUBJECTS, Layer, Row, face_rows, mark_row
from facetruth.project.store import Edit, Store
from facetruth.tasks import Progress, give_way, let_go, silent


class Companion(Protocol):
    """The labels that came with a folder of stills."""

    def faces(self, name: str) -> Sequence[Face]: ...


CHUNK = 64
"""Frames that long work deals with in one go."""
_IN_A_QUERY = 16
"""Frames: few enough that an edit never waits long for the store, even with a crowd on each."""
SUGGEST_ONLY, PROPOSING_STOPPED = "suggest only", "proposing stopped"
_LINK, _REVISION = "link ", "revision "
_EVERY_FRAME = range(END)


@dataclass(frozen=True)
class Change:
    """Tells listeners which frames may look different."""

    frames: range
    edit: Edit | None = None
    """The edit that was made, undone or redone; None for the machine's results."""
    tracks: tuple[int, ...] = ()
    """The tracks that the edit was about."""


@dataclass
class Draft:
    """An edit being put together."""

    links: Links
    rows: list[Row] = field(default_factory=list)
    facts: dict[str, object] = field(default_factory=dict)
    tracks: set[int] = field(default_factory=set)


class Ledger:
    """Safe to use from several threads. Listeners are called on the thread that made the change."""

    def __init__(
        self, media: Media, store: Store, author: str, companion: "Companion | None"
    ) -> None:
        self.media, self.store, self.author, self.companion = media, store, author, companion
        self.listeners: list[Callable[[Change], None]] = []
        self._load_rules()

    def __len__(self) -> int:
        return len(self.media)

    def _index(self, index: int) -> int:
        try:
            return range(len(self))[operator.index(index)]
        except IndexError:
            raise IndexError(f"index {index} is outside the {len(self)} frames") from None

    def _load_rules(self) -> None:
        steps = self.store.facts(_LINK)
        links = Links({int(s): [tuple(step) for step in steps[s]] for s in steps})
        suggest_only = self.store.fact(SUGGEST_ONLY, self.store.get(SUGGEST_ONLY, False))
        sweeping, checking = bool(self.store.get("runs")), not self.media.is_sequence
        self._set_rules(Rules(links, self.store.get("faces"), suggest_only, sweeping, checking))

    def _set_rules(self, rules: Rules) -> None:
        self.rules, self._hidden = rules, rules.links.hidden()

    def announce(self, change: Change) -> None:
        for listener in list(self.listeners):
            listener(change)

    def reread(self) -> None:
        """Take up changed settings, which may affect every frame."""
        with self.store.lock:
            self._load_rules()
        self.announce(Change(range(len(self))))

    # Reading

    def frame(self, index: int) -> Frame:
        return self.read([self._index(index)])[0]

    def faces(self, index: int) -> tuple[Face, ...]:
        """The faces on a frame in track order, guesses included."""
        return self.frame(index).faces

    def frames(
        self, start: int = 0, stop: int | None = None, progress: Progress = silent
    ) -> Iterator[Frame]:
        indexes = range(len(self))[max(start, 0) : stop]
        for done in range(0, len(indexes), _IN_A_QUERY):
            progress("Reading labels", done, len(indexes))
            yield from self._resolved(indexes[done : done + _IN_A_QUERY])

    def truth(
        self, progress: Progress = silent, start: int = 0, stop: int | None = None
    ) -> dict[int, tuple[Face, ...]]:
        """The ground truth, without guesses or set-aside images.

        A frame is present with no faces only if a person said that it has none.
        """
        found = ((frame, frame.truth()) for frame in self.frames(start, stop, progress))
        return {
            frame.index: faces
            for frame, faces in found
            if faces or not (frame.failed or frame.aside or frame.faces)
        }

    def read(self, indexes: Sequence[int]) -> list[Frame]:
        """A few frames, in the order given."""
        return list(self._resolved(indexes)) if indexes else []

    def _resolved(self, indexes: Sequence[int]) -> Iterator[Frame]:
        rows, faults = self.rows_by_frame(indexes)
        with self.store.lock:
            seen, rules = self.store.seen(indexes), self.rules
            first, last = min(indexes), max(indexes)
            spans = [piece for piece in self._hidden if piece.start <= last and piece.stop > first]
        for index in indexes:
            give_way()
            with self.store.lock:  # likewise to a query, as the window may be waiting behind it
                pass
            hidden = {piece.track for piece in spans if piece.start <= index < piece.stop}
            try:
                frame = resolve(index, rows[index], seen.get(index), hidden, rules)
            except GARBLED as error:
                raise self.store.damaged() from error
            if index in faults:
                frame.failed, frame.doubt, frame.reason = True, 1.0, faults[index]
            yield frame

    def rows_by_frame(self, indexes: Sequence[int]) -> tuple[dict[int, list[Row]], dict[int, str]]:
        """The rows on some frames, and why the labels that came with any could not be read."""
        rows: dict[int, list[Row]] = defaultdict(list)
        for row in self.store.rows(indexes):
            rows[row.frame].append(row)
        return rows, self._adopt(indexes, rows) if self.companion else {}

    def _adopt(self, indexes: Sequence[int], rows: dict[int, list[Row]]) -> dict[int, str]:
        """Take in an image's own labels when it is first read, so that opening is instant."""
        assert self.companion and self.media.names
        faults, adopted, displaced = {}, [], []
        for index in indexes:
            if any(row.layer == Layer.SAID for row in rows[index]):
                continue
            try:
                faces = self.companion.faces(self.media.names[index])
            except FacetruthError as error:
                faults[index] = str(error)
                continue
            if faces:
                displaced += rows[index]
                numbered = enumerate(faces, 1)
                rows[index] = [r for n, f in numbered for r in face_rows(index, n, Layer.SAID, f)]
                adopted += rows[index]
        if adopted and not self.store.read_only:
            with self.store.transaction():
                self.store.drop_proposed(displaced)
                self.store.add(adopted)
        return faults

    # Tracks of a sequence

    def said_rows(self, track: int, kind: Kind, frames: range = _EVERY_FRAME) -> Iterator[Row]:
        """The shapes that people gave a track, in order within each of its pieces."""
        for p in self.rules.links.pieces(track):
            if p.status == Status.SHOWN:
                start, stop = max(frames.start, p.start), min(frames.stop, p.stop)
                rows = self.store.said(p.strand, SUBJECTS[kind], start, stop)
                yield from (row for row in rows if row.state != NONE)

    def anchors(
        self, track: int, kind: Kind = Kind.BOX, frames: range = _EVERY_FRAME
    ) -> dict[int, Mark[Shape]]:
        """The shapes that people drew, accepted or imported on a track, by index."""
        rows = sorted(self.said_rows(track, kind, frames), key=lambda row: (row.frame, row.edit))
        return {row.frame: row.mark() for row in rows}

    def corrected(self, track: int) -> bool:
        """Whether a track has a drawn shape to follow from."""
        return self.media.is_sequence and any(
            self.store.fact(f"drawn {piece.strand}") for piece in self.rules.links.pieces(track)
        )

    def hidden(self, track: int) -> list[range]:
        """Where a track is not to be followed: not visible, or beyond a split or a join."""
        pieces = self.rules.links.pieces(track)
        edges = {0, len(self), *(min(e, len(self)) for p in pieces for e in (p.start, p.stop))}
        starts = sorted(edges)
        closed: list[range] = []
        for start, stop in zip(starts, islice(starts, 1, None), strict=False):
            here = {p.status for p in pieces if p.start <= start < p.stop}
            if Status.HIDDEN in here or Status.SHOWN not in here:
                joined = closed.pop().start if closed and closed[-1].stop == start else start
                closed.append(range(joined, stop))
        return closed

    def new_track(self, index: int = 0) -> int:
        """An unused track id; on stills, the next number on that image."""
        if not self.media.is_sequence:
            rows, _ = self.rows_by_frame([index])
            return 1 + max((row.strand for row in rows[index]), default=0)
        with self.store.transaction():
            track: int = self.store.get("last track", 0) + 1
            self.store.put("last track", track)
        return track

    # Edits

    @contextmanager
    def editing(
        self, label: str, index: int | None = None, track: int | None = None
    ) -> Iterator[Draft]:
        """Store the draft as one step of the history, whole or not at all; an empty one is none."""
        with self.store.lock:
            with self.store.transaction():
                draft = Draft(self.rules.links.draft())
                yield draft
                links = draft.links
                facts = draft.facts | {f"{_LINK}{s}": steps for s, steps in links.changed.items()}
                if not draft.rows and not facts:
                    return
                edit = self.store.begin_edit(label, self.author, index, track)
                if self.media.is_sequence:
                    facts |= {f"{_REVISION}{changed}": edit for changed in draft.tracks}
                    drawn = (r for r in draft.rows if r.state == subjects.DRAWN and r.data)
                    facts |= {
                        f"drawn {r.strand}": True for r in drawn if r.subject in SUBJECTS.values()
                    }
                highest = max((0, *links.changed, *(row.strand for row in draft.rows)))
                self.store.put("last track", max(int(highest), self.store.get("last track", 0)))
                self.store.add(draft.rows, edit)
                self.store.put_facts(facts, edit)
            change = self._moved_past(Edit(edit, label, index, track), links)
        self.announce(change)
        let_go(draft.rows)

    def _moved_past(self, edit: Edit, links: Links | None = None) -> Change:
        frames, keys = self.store.reach(edit.id)
        if SUGGEST_ONLY in keys or (links is None and any(key.startswith(_LINK) for key in keys)):
            self._load_rules()
            frames = range(len(self))
        elif links is not None and links.changed:
            self._set_rules(replace(self.rules, links=links))
            frames = range(min(links.first_changed, frames.start if frames else END), len(self))
        tracks = (int(key.removeprefix(_REVISION)) for key in keys if key.startswith(_REVISION))
        return Change(frames, edit, tuple(tracks))

    @property
    def undoable(self) -> Edit | None:
        return self.store.edit_up_to(self.store.head)

    @property
    def redoable(self) -> Edit | None:
        return self.store.edit_after(self.store.head)

    def undo(self) -> Edit | None:
        """Take back the last edit and what followed from it. Gives it, or None if there is none."""
        with self.store.lock:
            edit = self.undoable
            before = edit and self.store.edit_up_to(edit.id - 1)
            return self._travel(edit, before.id if before else 0)

    def redo(self) -> Edit | None:
        with self.store.lock:
            edit = self.redoable
            return self._travel(edit, edit.id if edit else 0)

    def _travel(self, edit: Edit | None, head: int) -> Edit | None:
        if edit:
            self.store.put("head", head)
            self.announce(self._moved_past(edit))
        return edit

    def say(self, label: str, facts: Mapping[str, object]) -> None:
        """Store a person's word on anything else, as JSON values, in one step of the history."""
        with self.editing(label) as draft:
            draft.facts.update(facts)

    def said(self, key: str, default: Any = None) -> Any:
        """A fact from `say` or `derive`, as the history now stands."""
        return self.store.fact(key, default)

    def remember(self, key: str, value: object) -> None:
        """Store a small JSON value outside the history."""
        self.store.put(key, value)

    def recall(self, key: str, default: Any = None) -> Any:
        return self.store.get(key, default)

    # The machine's results

    @property
    def machine_revision(self) -> int:
        """Rises whenever the machine stores something."""
        return int(self.store.get("machine revision", 0))

    def revision(self, track: int) -> int:
        """The last edit that was about a track. Read it before the anchors, for `derive`."""
        return int(self.store.fact(f"{_REVISION}{track}", 0))

    def derive(
        self,
        track: int,
        revision: int,
        marks: Mapping[int, Mark[Shape] | None],
        kind: Kind = Kind.BOX,
        facts: Mapping[str, object] | None = None,
    ) -> bool:
        """Store what follows from a track's corrections; None takes back an earlier result.

        The marks and `facts` go with that revision on undo. If the track has been edited since,
        they are stale: nothing is stored and the answer is False.
        """
        with self.store.transaction():
            if revision != self.revision(track):
                return False
            pieces, rows = self.rules.links.pieces(track), []
            for index, mark in marks.items():
                for strand in shown_strands(pieces, index)[:1]:
                    none = Row(index, strand, SUBJECTS[kind], int(Layer.FOLLOWED))
                    rows.append(mark_row(index, strand, Layer.FOLLOWED, mark) if mark else none)
            self.store.add(rows, revision)
            self.store.put_facts(facts or {}, revision)
            if rows:
                self.store.put("machine revision", self.machine_revision + 1)
        if rows:
            self.announce(Change(range(min(marks), max(marks) + 1)))
        return True


def shown_strands(pieces: Iterable[Piece], index: int) -> list[int]:
    return [p.strand for p in pieces if p.start <= index < p.stop and p.status == Status.SHOWN]
