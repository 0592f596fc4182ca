"""The things that a person can say about faces and tracks. Each is one step of the history."""

import math
from collections.abc import Collection, Iterable, Mapping, Sequence
from itertools import product, zip_longest

from facetruth.errors import FacetruthError
from facetruth.labels import Box, Ellipse, Face, Kind, Landmarks, Mark, Pose, Shape, State
from facetruth.labels.overlap import pair_up
from facetruth.project.frames import UNPROCESSED, Frame
from facetruth.project.ledger import CHUNK, SUGGEST_ONLY, Draft, Ledger, shown_strands
from facetruth.project.links import END, REMOVED, Piece, Status
from facetruth.project.rows import (
    ASIDE,
    EMPTY,
    NONE,
    SUBJECTS,
    Layer,
    Row,
    attributes_row,
    frame_row,
    mark_row,
)
from facetruth.tasks import Progress, silent

MAX_COORDINATE = 1e7
MAX_TRACK = 2**53
SAME_FACE_IOU = 0.3


def check(shape: Shape, track: int | None = None) -> None:
    """Refuse what cannot be a label."""
    values = [v for p in shape.points for v in p] if isinstance(shape, Landmarks) else shape
    if not values or math.isnan(sum(values)) or max(map(abs, values)) > MAX_COORDINATE:
        raise FacetruthError(f"Coordinates must be finite and within ±{MAX_COORDINATE:,.0f}")
    if not isinstance(shape, Landmarks) and min(shape[2:4]) <= 0:
        raise FacetruthError(f"{shape} has no area")
    if track is not None and not 0 < track < MAX_TRACK:
        raise FacetruthError(f"{track} is not a track id; they count from 1")


def rejection(index: int, strand: int, mark: Mark[Shape]) -> Row:
    """It keeps the shape, so that the same false alarm is known again in a later proposal."""
    return mark_row(index, strand, Layer.SAID, mark)._replace(state=NONE)


class Editor(Ledger):
    def strand_for(self, draft: Draft, track: int, index: int) -> int:
        """The strand to put a person's shape on. A shape ends a not-visible range."""
        pieces = draft.links.pieces(track)
        draft.tracks.add(track)
        if not shown_strands(pieces, index):
            self._show(draft, pieces, index)
            if not (pieces := [p for p in pieces if p.start <= index < p.stop]):
                strand = self.new_track()  # the track was removed, or joined to another
                draft.links.assign(strand, 0, END, track, Status.SHOWN)
                return strand
            return pieces[0].strand
        return shown_strands(pieces, index)[0]

    @staticmethod
    def _show(draft: Draft, pieces: Iterable[Piece], index: int) -> None:
        for p in pieces:
            if p.start <= index < p.stop and p.status != Status.SHOWN:
                draft.links.assign(p.strand, index, p.stop, p.track, Status.SHOWN)

    def _face(self, index: int, track: int) -> tuple[Frame, Face]:
        frame = self.frame(index)
        if face := frame.face(track):
            return frame, face
        raise FacetruthError(f"Face {track} is not on frame {self.media.title(frame.index)}")

    def _need_tracks(self, *tracks: int) -> None:
        if not self.media.is_sequence:
            raise FacetruthError("Stills have no tracks; open the folder as a sequence")
        for track in tracks:
            if not 0 < track <= self.store.get("last track", 0):
                raise FacetruthError(f"There is no track {track}")
        if len(set(tracks)) < len(tracks):
            raise FacetruthError("Choose two different tracks")

    # One frame

    def set_shape(self, index: int, shape: Shape, track: int | None = None) -> int:
        """Store a person's shape and give its track.

        With no track it goes to the face that it overlaps, unless a person gave that face such a
        shape already; otherwise it starts a new track.
        """
        return self.set_shapes(index, [shape], None if track is None else [track])[0]

    def set_shapes(
        self, index: int, shapes: Sequence[Shape], tracks: Sequence[int] | None = None
    ) -> Sequence[int]:
        """Like `set_shape`, for one or more shapes of one kind, in one step of the history."""
        for shape, track in zip_longest(shapes, tracks or ()):
            check(shape, track)
        index, kind = self._index(index), Kind.of(shapes[0])
        with self.store.lock:
            frame = self.frame(index)
            tracks = tracks or self._tracks_for(frame, shapes, kind)
            label = f"Draw {kind}" if len(shapes) == 1 else f"Draw {len(shapes)} faces"
            with self.editing(label, index, tracks[0]) as draft:
                for shape, track in zip(shapes, tracks, strict=True):
                    mark = Mark(shape, State.DRAWN, author=self.author)
                    strand = self.strand_for(draft, track, index)
                    draft.rows.append(mark_row(index, strand, Layer.SAID, mark))
                if frame.empty:
                    draft.rows.append(frame_row(index, EMPTY, False))
        return tracks

    def _tracks_for(self, frame: Frame, shapes: Sequence[Shape], kind: Kind) -> list[int]:
        free = [f for f in frame.faces if not ((m := f.mark(kind)) and m.state.by_person)]
        places = [shape.bounds for shape in shapes], [face.bounds for face in free]
        mates, tracks, newest = dict(pair_up(*places, SAME_FACE_IOU)), [], 0
        for number in range(len(shapes)):
            if number not in mates:  # on a still, a number counts as used only once it is stored
                newest = max(self.new_track(frame.index), newest + 1)
            tracks.append(free[mates[number]].track if number in mates else newest)
        return tracks

    def set_box(self, index: int, box: Box, track: int | None = None) -> int:
        return self.set_shape(index, Box(*box), track)

    def set_ellipse(self, index: int, ellipse: Ellipse, track: int | None = None) -> int:
        return self.set_shape(index, Ellipse(*ellipse), track)

    def set_landmarks(self, index: int, landmarks: Landmarks, track: int | None = None) -> int:
        return self.set_shape(index, landmarks, track)

    def describe(
        self, index: int, track: int, *, pose: Pose | None = None, ignored: bool | None = None
    ) -> None:
        """Correct a face's pose tag, or say whether benchmarks should ignore it."""
        with self.editing(
            "Set pose" if pose else "Ignore face", self._index(index), track
        ) as draft:
            frame, face = self._face(index, track)
            ignored = face.ignored if ignored is None else ignored
            face = face._replace(pose=pose or face.pose, ignored=ignored)
            strand = shown_strands(draft.links.pieces(track), frame.index)[0]
            draft.rows.append(attributes_row(frame.index, strand, Layer.SAID, face))

    def remove(self, index: int, track: int, kind: Kind | None = None) -> None:
        """Remove a face, or one of its shapes, from one frame. The machine will not put it back."""
        index = self._index(index)
        with self.editing(f"Remove {kind or 'face'}", index, track) as draft:
            frame, face = self._face(index, track)
            marks = [mark for mark in face.marks if kind in (None, Kind.of(mark.shape))]
            whole = len(marks) == len(face.marks)
            for gone in [track, *(frame.covered.get(track, []) if whole else [])]:
                for strand in shown_strands(draft.links.pieces(gone), index):
                    if whole and kind is None:  # nor any shape that the face does not have yet
                        draft.rows += [Row(index, strand, s, int(Layer.SAID)) for s in range(3)]
                    draft.rows += [rejection(index, strand, mark) for mark in marks]
            if any(mark.state.by_person for mark in marks):
                draft.tracks.add(track)

    # Many frames

    def accept(
        self, indexes: int | Iterable[int], track: int | None = None, progress: Progress = silent
    ) -> None:
        """Vouch for the shapes on a frame or on many, on one track or on all.

        Accepting a frame with no face says that it has none. Among many, that is not said of
        frames that the machine has yet to look at.
        """
        many = indexes if isinstance(indexes, Iterable) else [indexes]
        self.accept_faces(dict.fromkeys(many, None if track is None else [track]), progress)

    def accept_faces(
        self, chosen: Mapping[int, Collection[int] | None], progress: Progress = silent
    ) -> None:
        """Like `accept`, with the tracks to accept on each frame; None for the whole frame."""
        chosen = {self._index(index): chosen[index] for index in chosen}
        wanted, links, rows, tracks = list(chosen), self.rules.links, [], set()
        pieces: dict[int, list[Piece]] = {}
        for done in range(0, len(wanted), CHUNK):
            progress("Accepting", done, len(wanted))
            for frame in self.read(wanted[done : done + CHUNK]):
                known = len(wanted) == 1 or frame.reason != UNPROCESSED
                only = chosen[frame.index]
                if frame.failed and not frame.faces and not frame.unreadable:
                    rows += [frame_row(frame.index, EMPTY)] if known and only is None else []
                for face in (f for f in frame.faces if only is None or f.track in only):
                    for mark in face.marks:
                        if mark.state in (State.DRAWN, State.ACCEPTED) and not mark.doubt:
                            continue
                        if face.track not in pieces:
                            pieces[face.track] = links.pieces(face.track)
                        strand = shown_strands(pieces[face.track], frame.index)[0]
                        accepted = Mark(mark.shape, State.ACCEPTED, author=self.author)
                        rows.append(mark_row(frame.index, strand, Layer.SAID, accepted))
                        tracks.add(face.track)
        label = "Accept frame" if len(wanted) == 1 else f"Accept {len(wanted):,} frames"
        with self.editing(label, wanted[0] if wanted else None) as draft:
            draft.rows, draft.tracks = rows, tracks

    def set_aside(self, indexes: Iterable[int], aside: bool = True) -> None:
        """Leave images out of the ground truth and the exports, or take them back."""
        wanted = list(map(self._index, indexes))
        with self.editing(
            "Set aside" if aside else "Take back", min(wanted, default=None)
        ) as draft:
            changed = [frame.index for frame in self.read(wanted) if frame.aside != aside]
            draft.rows += [frame_row(index, ASIDE, aside) for index in changed]

    def set_suggest_only(self, suggest_only: bool) -> None:
        """Say whether all the machine's shapes are guesses, as on media that came with labels."""
        self.say(
            "Only suggest" if suggest_only else "Trust the machine", {SUGGEST_ONLY: suggest_only}
        )

    # Tracks

    def remove_track(self, track: int) -> None:
        self._need_tracks(track)
        with self.editing(f"Remove track {track}", None, track) as draft:
            draft.links.rename({track: REMOVED}, 0)
            draft.tracks.add(track)

    def _next_word(self, pieces: list[Piece], index: int) -> int:
        """The next frame on which a person said anything of a track."""
        stops = [p.start for p in pieces if p.status and p.start > index]
        for p, subject in product((p for p in pieces if not p.status), SUBJECTS.values()):
            later = self.store.said(p.strand, subject, max(p.start, index + 1), p.stop)
            stops.append(next((row.frame for row in later if row.state != NONE), END))
        return min(stops, default=END)

    def hide(self, index: int, track: int, stop: int | None = None) -> None:
        """Mark a face not visible from a frame up to `stop`, or else its next shape by a person."""
        self._need_tracks(track)
        index = self._index(index)
        with self.editing("Mark not visible", index, track) as draft:
            pieces = draft.links.pieces(track)
            stop = self._next_word(pieces, index) if stop is None else stop
            for p in pieces:
                start, end = max(p.start, index), min(p.stop, stop)
                draft.links.assign(p.strand, start, end, track, Status.HIDDEN)
            draft.tracks.add(track)

    def show(self, index: int, track: int) -> None:
        """End a not-visible range at a frame."""
        self._need_tracks(track)
        index = self._index(index)
        with self.editing("Mark visible", index, track) as draft:
            self._show(draft, draft.links.pieces(track), index)
            draft.tracks.add(track)

    def split(self, track: int, index: int) -> int:
        """Make the track a new one from a frame on, and give the new id."""
        self._need_tracks(track)
        index, new = self._index(index), self.new_track()
        with self.editing(f"Split track {track}", index, new) as draft:
            draft.links.assign(new, 0, END, new, Status.ABSENT)
            draft.links.rename({track: new, new: track}, index)
            draft.tracks |= {track, new}
        return new

    def swap(self, first: int, second: int, index: int) -> None:
        """Exchange two tracks' ids from a frame on."""
        self._need_tracks(first, second)
        index = self._index(index)
        with self.editing(f"Swap tracks {first} and {second}", index, second) as draft:
            draft.links.rename({first: second, second: first}, index)
            draft.tracks |= {first, second}

    def join(self, track: int, into: int, index: int = 0) -> None:
        """Make a track part of another from a frame on."""
        self._need_tracks(track, into)
        index = self._index(index)
        with self.editing(f"Join track {track} to {into}", index, into) as draft:
            for kind in Kind:
                own = {row.frame for row in self.said_rows(track, kind, range(index, END))}
                others = self.said_rows(into, kind, range(min(own), max(own) + 1)) if own else ()
                if (clash := next((r for r in others if r.frame in own), None)) is not None:
                    raise FacetruthError(
                        f"A person placed both tracks on frame {clash.frame + 1}. "
                        "Remove one of them there, or swap the tracks"
                    )
            for p in draft.links.pieces(into):
                if p.status != Status.SHOWN and p.start <= index < p.stop:  # it is back
                    draft.links.assign(p.strand, index, p.stop, REMOVED, Status.SHOWN)
            draft.links.rename({track: into}, index)
            draft.tracks |= {track, into}
