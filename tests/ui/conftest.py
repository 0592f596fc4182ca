import threading

import pytest

from facetruth import Project
from tests.support.projects import machine_finds, numbered_clip, two_faces
from tests.support.window import Person


@pytest.fixture
def person(qtbot, qapp):
    """Somebody at an empty window. The test fails if the window leaves a thread or a fault."""
    qapp.setStyle("Fusion")
    before = set(threading.enumerate())
    person = Person(qtbot)
    yield person
    messages = person.messages
    person.leave()
    assert "has a fault" not in messages
    assert set(threading.enumerate()) <= before


@pytest.fixture
def at_work(person, tmp_path):
    """A clip of 100 frames is open, with two proposed tracks; frames 20 and 60-62 hold a guess."""

    def faces(index):
        found = two_faces(index)
        doubt = {20: 0.6, 60: 0.8, 61: 0.9, 62: 0.8}.get(index, 0.1)
        return {**found, 7: (found[7], doubt)}

    with Project.open(numbered_clip(tmp_path)) as project:
        machine_finds(project, faces)
    person.open(tmp_path / "clip.mp4")
    return person
