"""Seeded random work on a project of two proposed tracks."""

from contextlib import suppress

from facetruth import Box, FacetruthError
from facetruth.formats import ground_truth
from facetruth.labels import machine_mark


def random_box(rng):
    return Box(rng.randrange(120), rng.randrange(80), rng.randint(10, 40), rng.randint(10, 40))


def random_edit(project, rng):
    index = rng.randrange(len(project))
    track, other = (rng.randint(1, 4) for _ in range(2))
    edit = rng.choice(
        [
            lambda: project.set_box(index, random_box(rng), track),
            lambda: project.set_box(index, random_box(rng)),
            lambda: project.remove(index, track),
            lambda: project.accept(range(index, min(index + 5, len(project)))),
            lambda: project.hide(index, track),
            lambda: project.show(index, track),
            lambda: project.split(track, index),
            lambda: project.swap(track, other, index),
            lambda: project.join(track, other, index),
            lambda: project.remove_track(track) if rng.random() < 0.2 else None,
        ]
    )
    with suppress(FacetruthError):
        edit()


def random_result(project, rng):
    """Something that followed from the last edit."""
    edit = project.undoable
    if edit and edit.track and not project.redoable and project.revision(edit.track) == edit.id:
        marks = {rng.randrange(len(project)): machine_mark(random_box(rng), rng.random())}
        project.derive(edit.track, edit.id, marks)


def assert_outputs_agree(project):
    frames = list(project.frames())
    truth = "".join(ground_truth.lines(frame.index, frame.truth()) for frame in frames)
    failed = "".join(f"{frame.index + 1}\n" for frame in frames if frame.failed)
    assert (project.folder / "ground_truth.txt").read_text() == truth
    assert (project.folder / "failed.txt").read_text() == failed
