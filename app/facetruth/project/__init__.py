"""The store, edits and history, the text outputs and the review queue."""

from facetruth.project.frames import Frame
from facetruth.project.ledger import Change
from facetruth.project.project import Project

__all__ = ["Change", "Frame", "Project"]
