"""What a frame holds once people's rows have been laid over the machine's."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from operator import attrgetter
from typing import Any

from facetruth.labels import GUESS_DOUBT, Box, Face, Mark, Shape, State
from facetruth.project import rows as subjects
from facetruth.project.links import REMOVED, Links
from facetruth.project.rows import ATTRIBUTES, GUESSED, IMPORTED, NONE, Layer, Row

UNPROCESSED = "not looked at yet"
UNREADABLE = "cannot be read"
NO_FACE = "no face found"
_PROPOSED, _FOLLOWED, _SAID = map(int, Layer)


@dataclass(slots=True)
class Frame:
    index: int
    faces: tuple[Face, ...] = ()
    """In track order, guesses included."""
    hidden: tuple[int, ...] = ()
    """The tracks that a person marked not visible here."""
    empty: bool = False
    """A person said that there is no face."""
    aside: bool = False
    """A person left this image out of the data set."""
    unreadable: bool = False
    failed: bool = False
    doubt: float = 0.0
    reason: str = ""
    """Why the frame failed, or else why its most doubtful shape is in doubt."""
    covered: dict[int, list[int]] = field(default_factory=dict, compare=False, repr=False)
    """Per track, the machine's other tracks that are not shown since they are the same face."""

    def face(self, track: int | None) -> Face | None:
        return next((face for face in self.faces if face.track == track), None)

    @property
    def needs_person(self) -> bool:
        return self.failed or self.doubt >= GUESS_DOUBT

    def most_doubtful(self) -> int | None:
        """The track that the frame's doubt is about, if it is about one."""
        doubted = (f.track for f in self.faces for m in f.marks if 0 < m.doubt >= self.doubt)
        return next(doubted, None)

    def truth(self) -> tuple[Face, ...]:
        """The faces without their guesses."""
        return () if self.aside else tuple(filter(None, map(Face.truth, self.faces)))


@dataclass(frozen=True)
class Rules:
    """What decides, besides its own rows, how a frame is read."""

    links: Links
    expected: int | None
    suggest_only: bool
    sweeping: bool
    """The whole frames are being searched, so a followed face alone does not make one processed."""
    checking: bool
    """Under an imported label, the machine's doubt is how far the two disagree, as on stills."""


def _rank(row: Row) -> tuple[int, int, float]:
    return row.layer, row.edit, -row.doubt


def _same_face(a: Box, b: Box) -> bool:
    """Holds for a face inside the box of its whole head too."""
    shared = a.overlap(b)
    return shared > 0.6 * min(a.area, b.area) and shared > 0.3 * (a.area + b.area - shared)


def _winners(rows: Sequence[Row], links: Links, gone: list[Box]) -> dict[int, dict[int, list[Row]]]:
    """Per track and subject, the rows that stand, best first.

    `gone` gets the places of corrected faces that a person has since removed or hidden.
    """
    tracks: dict[int, dict[int, list[Row]]] = {}
    for row in rows:
        track, status = links.at(row.strand, row.frame)
        if row.strand == 0 or track == REMOVED or status:
            if row.layer and row.subject < ATTRIBUTES and row.state not in (NONE, GUESSED):
                gone.append(row.shape().bounds)
            continue
        standing = tracks.setdefault(track, {}).setdefault(row.subject, [])
        if row.state == NONE and row.layer == _SAID:
            standing[:] = [other for other in standing if other.strand != row.strand]
        else:
            standing.append(row)
    for by_subject in tracks.values():
        for standing in by_subject.values():
            if len(standing) > 1 or (standing and standing[0].state == NONE):
                standing.sort(key=_rank, reverse=True)
                followed = [row for row in standing if row.layer == _FOLLOWED]
                if followed and followed[0].state == NONE:
                    standing[:] = [row for row in standing if row.layer != _FOLLOWED]
    return tracks


def _rivals(first: Row, second: Row) -> bool:
    """Whether a join has put trusted shapes of two different faces on one track."""
    return second.state != GUESSED and not _same_face(first.shape().bounds, second.shape().bounds)


def _mark(standing: list[Row], suggesting: bool, checking: bool) -> Mark[Shape]:
    best, last = standing[0], standing[-1]
    if best.layer == _PROPOSED and best is not last and _rivals(best, standing[1]):
        best = best._replace(state=GUESSED, doubt=0.9, reason="the track is on two faces")
    elif best.layer != _SAID and suggesting and best.state != GUESSED:
        reason = best.reason or "suggested by the machine"
        best = best._replace(state=GUESSED, reason=reason)
    elif checking and (best.state, last.layer) == (IMPORTED, _PROPOSED) and last.doubt > best.doubt:
        best = best._replace(doubt=last.doubt, reason=last.reason)
    return best.mark()


def _faces(frame: Frame, rows: Sequence[Row], rules: Rules, suggesting: bool) -> None:
    vouched: list[Face] = []
    found: list[Face] = []
    guesses: list[Face] = []  # followed ones: a face that is crossing another must stay in view
    gone: list[Box] = []
    for track, by_subject in sorted(_winners(rows, rules.links, gone).items()):
        marks: list[Any] = [None, None, None]
        layer, followed_guess = -1, False
        for subject, standing in by_subject.items():
            if not standing or subject == ATTRIBUTES:
                continue
            best = standing[0]
            if best.layer == _SAID or not frame.empty:
                marks[subject] = _mark(standing, suggesting, rules.checking)
                layer = max(layer, best.layer if best.state != GUESSED else 0)
                followed_guess |= best.layer == _FOLLOWED
        if layer >= 0:
            face = Face(track, *marks)
            if described := by_subject.get(ATTRIBUTES):
                pose, yaw, ignored = described[0].attributes()
                pose_found, yaw_found, _ = described[-1].attributes()
                yaw = yaw_found if yaw is None else yaw
                face = face._replace(pose=pose or pose_found, yaw=yaw, ignored=ignored)
            if gone and not layer and any(_same_face(box, face.bounds) for box in gone):
                face = face.doubted("where a face was removed or hidden")
            (vouched if layer else guesses if followed_guess else found).append(face)
    if vouched and found:
        places = [(face.track, face.bounds) for face in vouched]
        for face in list(found):
            bounds = face.bounds
            if over := next((track for track, box in places if _same_face(box, bounds)), None):
                found.remove(face)
                frame.covered.setdefault(over, []).append(face.track)
    frame.faces = tuple(sorted((*vouched, *guesses, *found), key=attrgetter("track")))


def _judge(frame: Frame, processed: bool, expected: int | None) -> None:
    """Decide whether the frame failed, and how much it is in doubt."""
    guessed = False
    for face in frame.faces:
        for mark in face.marks:
            guessed |= mark.state is State.GUESSED
            if mark.doubt > frame.doubt:
                frame.doubt, frame.reason = mark.doubt, mark.reason
    count = sum(not face.ignored for face in frame.faces)
    wanted = count if expected is None or frame.empty else max(0, expected - len(frame.hidden))
    if frame.unreadable:
        fault = GUESS_DOUBT, UNREADABLE
    elif not processed:
        fault = GUESS_DOUBT, UNPROCESSED
    elif not (frame.faces or frame.hidden or frame.empty):
        fault = 0.9, NO_FACE
    elif count != wanted:
        fault = 0.9, f"{count} {'face' if count == 1 else 'faces'} where {wanted} should be"
    elif guessed:
        fault = frame.doubt, frame.reason or "a guess"
    else:
        return
    frame.failed = True
    if fault[0] >= frame.doubt or not frame.reason:
        frame.doubt, frame.reason = max(fault[0], frame.doubt), fault[1]


def resolve(
    index: int, rows: Sequence[Row], unreadable: bool | None, hidden: set[int], rules: Rules
) -> Frame:
    """Read one frame. `unreadable` is None if the machine has not been through it."""
    said = {row.subject for row in rows if row.strand == 0 and row.state != NONE}
    frame = Frame(index, empty=subjects.EMPTY in said, aside=subjects.ASIDE in said)
    _faces(frame, rows, rules, rules.suggest_only or subjects.LABELLED in said)
    if hidden:
        frame.hidden = tuple(sorted(hidden - {face.track for face in frame.faces}))
    frame.unreadable = bool(unreadable)
    least = _SAID if rules.sweeping and rules.expected is None else _FOLLOWED
    processed = (
        unreadable is not None
        or (bool(hidden) and least == _FOLLOWED)
        or any(
            row.layer >= least and row.state != NONE and row.subject != subjects.ASIDE
            for row in rows
        )
    )
    if not frame.aside:
        _judge(frame, processed, rules.expected)
    return frame
