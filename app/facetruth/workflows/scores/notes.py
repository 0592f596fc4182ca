"""What people wrote about failures, kept in the clip's project."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from facetruth.project import Project
from facetruth.scoring.failures import Failure, FailureKind
from facetruth.workflows.scores.evaluation import Evaluation
from facetruth.workflows.scores.truth import said_about

_NOTES = "failure notes"


class Note(NamedTuple):
    """A person's words on a failure. `place` is a frame's number or a still's name."""

    result: str
    place: str
    track: int
    kind: str
    text: str

    def is_about(self, result: str, failure: Failure, place: str) -> bool:
        """A note stays with its stretch though the stretch grows or shrinks."""
        within = self.place.isdecimal() and failure.first < int(self.place) <= failure.last + 1
        alike = (self.kind == FailureKind.FALSE_ALARM) == (failure.kind is FailureKind.FALSE_ALARM)
        same = alike and (self.result, self.track) == (result, failure.track)
        return same and (within or self.place == place)


def notes_in(project: Project) -> list[Note]:
    return [Note(*fields) for fields in project.said(_NOTES, [])]


def notes_of(clip: Path | None) -> list[Note]:
    return [Note(*fields) for fields in said_about(clip, _NOTES) or ()]


def note_on(notes: Sequence[Note], evaluation: Evaluation, failure: Failure) -> str:
    name, place = evaluation.result.name, evaluation.title(failure.shown)
    return " ".join(note.text for note in notes if note.is_about(name, failure, place))


def set_note(project: Project, evaluation: Evaluation, failure: Failure, text: str) -> None:
    """Store a note on a failure, as one step of the history; an empty one removes it."""
    name, place, before = evaluation.result.name, evaluation.title(failure.shown), notes_in(project)
    after = [note for note in before if not note.is_about(name, failure, place)]
    if text.strip():
        after.append(Note(name, place, failure.track, failure.kind, text.strip()))
    if sorted(after) != sorted(before):
        project.say("Note on a failure", {_NOTES: after})
