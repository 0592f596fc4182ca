"""Small projects whose proposals the test dictates."""

from facetruth import Box, Face, Kind, Project
from facetruth.assist.propose import Proposal
from facetruth.labels import machine_mark
from facetruth.media import write_video
from facetruth.project import proposing
from tests.support.clips import draw

LEFT, RIGHT = Box(10, 40, 30, 40), Box(100, 40, 30, 40)


def numbered_clip(folder, frames=100, name="clip.mp4", first=0):
    write_video(folder / name, map(draw, range(first, first + frames)))
    return folder / name


def machine_finds(project: Project, faces_at):
    """Store a run in which frame i has the faces {id: box or (box, doubt)} that faces_at gives."""

    def face(track, found):
        box, doubt = (found, 0.1) if isinstance(found, Box) else found
        return Face(track, machine_mark(box, doubt, "low confidence"))

    run = proposing.start_run(project, Kind.BOX, {}, again=True)
    frames = ((index, faces_at(index).items()) for index in range(len(project)))
    proposals = [Proposal(index, tuple(face(*item) for item in found)) for index, found in frames]
    proposing.Recorder(project, Kind.BOX, run).store(proposals)


def two_faces(index):
    return {7: LEFT, 8: RIGHT}


def places(project, index):
    return {face.track: face.bounds for face in project.faces(index)}
