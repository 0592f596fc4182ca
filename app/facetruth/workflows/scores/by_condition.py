"""A clip's conditions, and a folder's scores by them."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from facetruth.datasets.conditions import UNKNOWN, Conditions, condition_table, from_name
from facetruth.workflows.report import Cell, Table
from facetruth.workflows.scores.folders import Clip
from facetruth.workflows.scores.scores import Scores
from facetruth.workflows.scores.truth import said_about

if TYPE_CHECKING:
    from facetruth.project import Project

CONDITIONS = "conditions"
"""The key in a project."""
TITLE = "Mean f by condition"


def conditions_of(clip: Path | None, name: str) -> Conditions | None:
    """As a person set them, or else from the name."""
    said = said_about(clip, CONDITIONS)
    return Conditions(*said) if said else from_name(name.rpartition("/")[2])


def conditions_in(project: "Project") -> Conditions | None:
    said = project.said(CONDITIONS)
    return Conditions(*said) if said else from_name(project.media.path.absolute().name)


def add_conditions(scores: Scores, clips: Sequence[Clip]) -> None:
    """Add the mean f by condition to a folder's scores, as their last table."""
    f = {
        case.name: {each.result.name: each.totals()["f"] for each in case.evaluations}
        for case in scores.cases
    }
    rows = condition_table(
        (clip.name, conditions_of(clip.media, clip.name), f.get(clip.name, {})) for clip in clips
    )
    scores.extras["conditions"] = {row.condition: {"clips": row.clips, "f": row.f} for row in rows}
    scores.extras["conditions_without_clips"] = [row.condition for row in rows if not row.clips]
    cells: list[list[Cell]] = [
        [name + " (no clips)" * (not own), len(own), *map(means.get, scores.results)]
        for name, own, means in rows
    ]
    known = any(row.clips for row in rows if row.condition != UNKNOWN)
    scores.tables.append(Table(TITLE, ["condition", "clips", *scores.results], cells, known))
