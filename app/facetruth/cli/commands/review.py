from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from facetruth.cli.common import PATH, progress_bar, project_options
from facetruth.cli.score_options import READING, with_options
from facetruth.cli.window import launch

if TYPE_CHECKING:
    from facetruth.ui.window import Window


@click.command()
@click.argument("path", type=PATH)
@click.argument("more", metavar="", type=PATH, nargs=-1)
@click.option("--truth", type=PATH, help="Labels or a project. [default: the clip's own]")
@click.option(
    "--result",
    "results",
    type=PATH,
    multiple=True,
    metavar="R...",
    help="Result files, or folders of them.",
)
@with_options(*READING)
@project_options
def command(
    path: Path,
    more: tuple[Path, ...],
    truth: Path | None,
    results: tuple[Path, ...],
    folder: Path | None,
    sequence: bool | None,
    **options: Any,
) -> None:
    """Open the window on results beside the truth.

    The truth is taken into the clip's project, where it can be fixed; its file never changes.
    For a folder of clips, R is a folder of results, and the table by condition is shown.
    """
    from facetruth.media import find_clips
    from facetruth.workflows.scores.inputs import Options
    from facetruth.workflows.scores.review import prepare_review

    if more and not results:
        raise click.UsageError(f"Put --result before {more[0]}")
    results += more
    of_clips = sequence is None and bool(find_clips(path))
    if of_clips and (truth not in (None, path) or len(results) > 1):
        raise click.UsageError(
            "A folder of clips holds its own truth, and takes one --result folder"
        )
    notices: list[str] = []
    if not of_clips:
        with progress_bar() as progress:
            folder, notices = prepare_review(
                path, truth, results, Options(**options), folder, sequence, progress
            )

    def start(window: "Window") -> None:
        from facetruth.ui.features.evaluation import open_review, open_table

        if of_clips:
            open_table(window, path, results[0] if results else None)
        else:
            open_review(window, path, folder, notices)

    launch(start)
