"""The demo's table: the baseline trackers on the sample clips of all conditions."""

from collections.abc import Sequence
from pathlib import Path

from facetruth.tasks import Progress, silent
from facetruth.vision.trackers import TRACKERS
from facetruth.workflows.demo_clips import make_clips
from facetruth.workflows.report import Table
from facetruth.workflows.scores.clips import score_tracking
from facetruth.workflows.scores.inputs import Options
from facetruth.workflows.tracking import RESULTS, track_clips


def make_demo_table(
    folder: Path, progress: Progress = silent, trackers: Sequence[str] = TRACKERS
) -> Table:
    """Make the clips and the results that are missing, and give the mean f by condition."""
    make_clips(folder, progress)
    track_clips(folder, folder / RESULTS, trackers, progress)
    return score_tracking(folder, [folder / RESULTS], Options(), progress).tables[-1]
