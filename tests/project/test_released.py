"""A project stored by any release must open whole. Never change a folder under `released/`.

`python -m tests.project.test_released` stores a project in the current format, for a new version.
"""

import json
import shutil
from pathlib import Path

import pytest

from facetruth import Box, Ellipse, Face, Landmarks, Mark, Pose, Project
from facetruth.labels import machine_mark
from facetruth.media import write_image
from facetruth.project.store import FORMAT_VERSION
from tests.support.clips import draw
from tests.support.projects import LEFT, RIGHT, machine_finds, two_faces

RELEASED = Path(__file__).with_name("released")
POINTS = Landmarks(
    "points3", ((15.5, 50.0), (35.0, 50.25), (25.0, 70.0)), frozenset({1}), frozenset({2})
)


def contents(project):
    """Every frame at every step of the history, in plain values."""

    def mark(mark):
        shape = mark.shape
        if isinstance(shape, Landmarks):
            shape = [shape.scheme, shape.points, sorted(shape.pinned), sorted(shape.occluded)]
        return [shape, mark.state, mark.author]

    def frame(frame):
        faces = [[f.track, f.pose, f.ignored, *map(mark, f.marks)] for f in frame.faces]
        return json.dumps([frame.index, frame.failed, frame.aside, frame.hidden, *faces])

    lines, before = [f"now at: {project.undoable.label}"], []
    while project.undo():
        pass
    while True:
        now = list(map(frame, project.frames()))
        lines += [line for line in now if line not in before]
        before = now
        if not (edit := project.redo()):
            return "\n".join([*lines, ""])
        lines.append(edit.label)


@pytest.mark.parametrize(
    "stored", sorted(RELEASED.glob("*/*.facetruth")), ids=lambda p: f"{p.parent.name}/{p.stem}"
)
def test_it_opens_whole(stored, tmp_path):
    shutil.copytree(stored.parent, tmp_path / "copy")
    with Project.open(tmp_path / "copy" / stored.name) as project:
        assert contents(project) == stored.with_suffix(".txt").read_text()


def test_the_current_format_has_its_projects():
    assert len(list((RELEASED / f"version-{FORMAT_VERSION}").glob("*.facetruth"))) == 2


def store(folder, name, sequence):
    for number in range(8):
        write_image(folder / name / f"{number}.png", draw(number, 24, 16))
    with Project.open(folder / name, sequence=sequence, author="script") as project:
        machine_finds(project, lambda i: two_faces(i) if i != 6 else {7: (LEFT, 0.8)})
        project.set_box(0, Box(11.25, 41.5, 30, 40), 1)
        project.derive(1, project.revision(1), {1: machine_mark(LEFT.moved(1, 1), 0.2)})
        project.set_ellipse(1, Ellipse(115, 60, 24.5, 16, 1.5), 2)
        project.set_landmarks(2, POINTS, 1)
        project.describe(2, 1, pose=Pose.PROFILE, ignored=True)
        project.remove(3, 2)
        project.import_faces({4: [Face(2, Mark(RIGHT.moved(1, 0)))], 5: []})
        if sequence:
            project.swap(1, 2, 3)
            project.hide(7, project.split(2, 6))
        else:
            project.set_aside([7])
        project.accept(6)
        project.undo()
    (folder / f"{name}.txt").write_text(read_copy(project.folder))
    for file in project.folder.iterdir():
        if file.name != "project.sqlite":
            shutil.rmtree(file) if file.is_dir() else file.unlink()


def read_copy(stored):
    copy = shutil.copytree(stored.parent, stored.parent.with_name("copy"))
    with Project.open(copy / stored.name) as project:
        text = contents(project)
    shutil.rmtree(copy)
    return text


if __name__ == "__main__":
    new = RELEASED / f"version-{FORMAT_VERSION}"
    new.mkdir()
    store(new, "frames", True)
    store(new, "stills", False)
