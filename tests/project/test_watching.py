"""Work after a correction covers the stretch that it changes, and misses nothing."""

import random
from contextlib import suppress

import pytest

from facetruth import Face, Project
from facetruth.assist.refit import Fitter
from facetruth.labels import Ellipse, Mark, machine_mark
from facetruth.project import following, riding
from facetruth.project.watching import Watch
from facetruth.tasks import Cancelled
from tests.support.projects import LEFT, numbered_clip

LENGTH = 1800
OVAL = Ellipse(*LEFT.centre, 24, 15, 1.5)


@pytest.fixture(scope="module")
def clip(tmp_path_factory):
    return numbered_clip(tmp_path_factory.mktemp("long"), LENGTH)


@pytest.fixture
def project(clip, tmp_path, monkeypatch):
    """Every frame has an imported box, and the fitter finds the same ellipse on each."""
    monkeypatch.setattr(Fitter, "locate", lambda *_: None)
    monkeypatch.setattr(Fitter, "mark", lambda *_: machine_mark(OVAL, 0.1))
    with Project.open(clip, folder=tmp_path) as project:
        project.remember("engine wanted", "haar")
        project.import_faces({index: [Face(1, Mark(LEFT))] for index in range(LENGTH)})
        project.follow(1)
        yield project


def frames_read(project, monkeypatch):
    read, said, frames = set(), project.store.said, project.frames

    def noting_said(strand, subject, start, stop):
        for row in said(strand, subject, start, stop):
            read.add(row.frame)
            yield row

    def noting_frames(start, stop):
        read.update(range(start, stop))
        return frames(start, stop)

    project.autosave.stop()
    monkeypatch.setattr(project.store, "said", noting_said)
    monkeypatch.setattr(project, "frames", noting_frames)
    return read


def test_a_fix_reads_only_the_boxes_around_it(project, monkeypatch):
    project.set_box(900, LEFT.moved(2, 0), 1)
    with monkeypatch.context() as patch:
        read = frames_read(project, patch)
        project.follow(1)
    assert 900 in read and len(read) < 250


def test_an_ellipse_is_carried_only_as_far_as_its_neighbours(project, monkeypatch):
    for index in (830, 970):
        project.set_ellipse(index, OVAL, 1)
    project.follow(1)
    project.set_ellipse(900, OVAL.moved(2, 0), 1)
    with monkeypatch.context() as patch:
        read = frames_read(project, patch)
        project.follow(1)
    assert project.faces(901)[0].ellipse.shape.cx == pytest.approx(OVAL.cx + 2, abs=0.1)
    assert len(read) < 300


@pytest.mark.parametrize("seed", range(2))
def test_going_over_the_whole_track_finds_nothing_left_to_do(project, monkeypatch, seed):
    rng = random.Random(seed)

    def cancel(*report):
        if rng.random() < 0.05:
            raise Cancelled

    edits = [
        lambda index: project.set_box(index, LEFT.moved(rng.random(), 0), 1),
        lambda index: project.set_ellipse(index, OVAL.moved(3 * rng.random(), 0), 1),
        lambda index: project.faces(index) and project.remove(index, 1),
        lambda index: project.hide(index, 1, index + 2),
        lambda index: project.undoable.label == "Import" or project.undo(),
    ]
    for edit in rng.sample(edits * 3, 15):
        edit(rng.randrange(500, 1100))
        with suppress(Cancelled):
            project.follow(1, cancel)
    project.follow(1)
    before, stamps = project.machine_revision, project.store.facts("followed")
    monkeypatch.setattr(following, "_WATCH", Watch(heeds_machine=False))
    monkeypatch.setattr(riding, "_WATCH", Watch(heeds_machine=True))
    project.follow(1)
    assert (project.machine_revision, project.store.facts("followed")) == (before, stamps)
