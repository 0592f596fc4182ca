from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from facetruth.cli import score_pairs
from facetruth.cli.common import PATH, progress_bar
from facetruth.cli.score_options import READING, with_options

if TYPE_CHECKING:
    from facetruth.workflows.scores.scores import Scores

_SHARED = (
    click.argument("truth", type=PATH),
    click.argument("results", metavar="RESULT...", type=PATH, nargs=-1, required=True),
    click.option("--json", "as_json", is_flag=True, help="Print the scores as JSON."),
    click.option("--report", type=PATH, metavar="DIR", help="Write an HTML page, CSV and SVG."),
    *READING,
    click.option(
        "--project", type=PATH, metavar="DIR", help="Score against this project of the media TRUTH."
    ),
    click.option("--sequence/--stills", default=None, expose_value=False, hidden=True),
)
_CLIP = (
    click.option("--media", type=PATH, help="The clip, if it is not beside the truth."),
    click.option("--video", type=PATH, metavar="FILE", help="Write the clip with the overlays."),
)
_IMAGES = click.option(
    "--images",
    "--media",
    "media",
    type=PATH,
    metavar="DIR",
    help="The folder that the images' names start from.",
)


def _run(
    score: Callable[..., "Scores"],
    truth: Path,
    results: tuple[Path, ...],
    as_json: bool,
    report: Path | None,
    project: Path | None,
    video: Path | None = None,
    **options: Any,
) -> None:
    from facetruth.workflows.scores.inputs import Options

    with progress_bar() as progress:
        scores = score(project or truth, results, Options(**options), progress=progress)
        written = []
        if report or video:
            from facetruth.workflows.scores import reporting

            if video:
                written.append(reporting.write_overlays(scores, video, progress))
            if report:
                written.append(reporting.write_scores(scores, report, progress=progress))
    click.echo(scores.json() if as_json else scores.text())
    for path in written:
        click.echo(f"Wrote {path}", err=as_json)
    for error in scores.errors:
        click.echo(f"Error: {error}", err=True)
    if scores.errors:
        raise SystemExit(1)


@click.group()
def command() -> None:
    """Score results against the truth.

    TRUTH is a label file, a folder of them, or a project. The formats may differ.
    """


command.add_command(score_pairs.command)


@command.command()
@with_options(*_SHARED, *_CLIP)
def tracking(**arguments: Any) -> None:
    """The f-value and OTB's curves; for a folder of clips, by condition too."""
    from facetruth.workflows.scores.clips import score_tracking

    _run(score_tracking, **arguments)


@command.command()
@with_options(*_SHARED, *_CLIP)
def mot(**arguments: Any) -> None:
    """MOTA, MOTP, id switches, IDF1 and HOTA."""
    from facetruth.workflows.scores.clips import score_mot

    _run(score_mot, **arguments)


@command.command()
@with_options(
    *_SHARED,
    _IMAGES,
    click.option("--roc", metavar="PREFIX", help="Write PREFIXDiscROC.txt and PREFIXContROC.txt."),
)
def fddb(roc: str | None, **arguments: Any) -> None:
    """A detector's discrete and continuous ROC, by FDDB's rules."""
    from facetruth.workflows.scores.images import score_fddb

    _run(partial(score_fddb, roc=roc), **arguments)


@command.command()
@with_options(
    *_SHARED,
    _IMAGES,
    click.option(
        "--threshold",
        default=0.08,
        show_default=True,
        help="The error up to which AUC counts, and over which a face fails.",
    ),
    click.option(
        "--times",
        type=PATH,
        metavar="FILE",
        help="Lines of `name seconds`. [default: RESULT/times.txt]",
    ),
)
def landmarks(threshold: float, times: Path | None, **arguments: Any) -> None:
    """The error curve, AUC and failure rate of 68 and 51 points, by the rules of 300-W."""
    from facetruth.workflows.scores.images import score_landmarks

    _run(partial(score_landmarks, threshold=threshold, times=times), **arguments)
