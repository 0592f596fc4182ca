import random

import pytest

from facetruth import Project, State
from facetruth.project import overview
from tests.support.projects import machine_finds, two_faces
from tests.support.random_edits import assert_outputs_agree, random_box, random_edit, random_result


@pytest.fixture(autouse=True)
def keep_every_overview(monkeypatch):
    monkeypatch.setattr(overview, "_WORTH_KEEPING_FACES", 0)


def test_a_kept_overview_is_used_only_while_it_is_true(clip, monkeypatch):
    with Project.open(clip) as project:
        machine_finds(project, two_faces)
    kept = project.folder / ".overview.npz"
    earlier = kept.read_bytes()
    with Project.open(clip) as project:
        with monkeypatch.context() as patch:
            patch.setattr(project, "frames", None)
            assert project.tracks == [1, 2]
        project.remove_track(2)
    kept.write_bytes(earlier)  # as after a kill
    with Project.open(clip) as project:
        assert project.tracks == [1]


def test_an_undone_edit_is_gone_before_its_rows_are_swept(project):
    project.autosave.stop()
    project.accept(range(100))
    project.undo()
    project.remove(0, 1)
    count = "SELECT count(*) FROM marks WHERE state = 1"
    assert (project.anchors(2), project.faces(5)[0].box.state) == ({}, State.PROPOSED)
    assert project.store._all(count) == [(200,)]
    project.save()
    assert project.store._all(count) == [(0,)]


def head(project):
    return project.undoable and project.undoable.id


@pytest.mark.parametrize("seed", range(6))
def test_undo_redo_and_reopening_always_give_back_what_was_there(clip, seed):
    rng = random.Random(seed)
    project = Project.open(clip)
    machine_finds(project, two_faces)
    states = {None: list(project.frames())}
    for _ in range(120):
        roll = rng.random()
        if roll < 0.6:
            (random_edit if roll < 0.5 else random_result)(project, rng)
            states[head(project)] = list(project.frames())
        elif roll < 0.8:
            project.undo()
        elif roll < 0.92:
            project.redo()
        elif roll < 0.97:
            project.save()
            assert_outputs_agree(project)
        else:
            project.close()
            project = Project.open(clip)
        assert list(project.frames()) == states[head(project)]
    while project.undo():
        assert list(project.frames()) == states[head(project)]
    project.close()


@pytest.mark.parametrize("seed", range(4))
def test_a_drawn_box_shows_whatever_went_before(project, seed):
    rng = random.Random(seed)
    for _ in range(60):
        random_edit(project, rng)
        random_result(project, rng)
        index, track, box = rng.randrange(100), rng.randint(1, 4), random_box(rng)
        project.set_box(index, box, track)
        assert project.frame(index).face(track).box[:2] == (box, State.DRAWN)
        assert project.anchors(track)[index].shape == box
