"""Where the demo lives, and what it says when there is no window."""

from collections.abc import Iterator
from pathlib import Path

import platformdirs

from facetruth.errors import FacetruthError
from facetruth.tasks import Progress


def default_folder() -> Path:
    return platformdirs.user_data_path("facetruth", appauthor=False) / "demo"


def results(folder: Path, progress: Progress) -> Iterator[str]:
    """Propose on the first clip; then score the baseline trackers on clips of all conditions."""
    from facetruth.workflows.batch import Settings, propose_one
    from facetruth.workflows.demo_clips import first_clip
    from facetruth.workflows.demo_table import make_demo_table
    from facetruth.workflows.report import table_text

    outcome = propose_one(first_clip(folder), None, Settings(), None, progress)
    if outcome.error:
        raise FacetruthError(outcome.error)
    yield "\n".join([*outcome.notices, str(outcome), ""])
    yield table_text(make_demo_table(folder, progress))
