"""The demo's work, with or without a window."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

import platformdirs

from facetruth.tasks import Progress

if TYPE_CHECKING:
    from facetruth.workflows.report import Table


def default_folder() -> Path:
    return platformdirs.user_data_path("facetruth", appauthor=False) / "demo"


def table(folder: Path, progress: Progress) -> Table:
    """Make the clips of all conditions, and score the baseline trackers on them."""
    from facetruth.workflows.demo_table import make_demo_table

    return make_demo_table(folder, progress)


def results(folder: Path, progress: Progress) -> str:
    """Propose on the first clip and make the table, as text."""
    from facetruth.errors import FacetruthError
    from facetruth.workflows.batch import Settings, propose_one
    from facetruth.workflows.demo_clips import first_clip
    from facetruth.workflows.report import table_text

    outcome = propose_one(first_clip(folder), None, Settings(), None, progress)
    if outcome.error:
        raise FacetruthError(outcome.error)
    return "\n".join([*outcome.notices, str(outcome), "", table_text(table(folder, progress))])
