import pytest

from facetruth import Project
from tests.support.projects import machine_finds, numbered_clip, two_faces


@pytest.fixture
def clip(tmp_path):
    return numbered_clip(tmp_path)


@pytest.fixture
def project(clip):
    """A hundred frames, with track 1 proposed on the left and track 2 on the right."""
    with Project.open(clip, author="tester") as project:
        machine_finds(project, two_faces)
        yield project
