from pathlib import Path

import click

from facetruth.cli import exchange
from facetruth.cli.common import PATH, progress_bar, project_options


@click.command("export", epilog=exchange.FORMAT_LIST)
@click.argument("path", type=PATH)
@exchange.writing_options
@click.option(
    "--start-frame",
    type=click.IntRange(1),
    metavar="N",
    help="For otb, the frame of the first line. [default: 1]",
)
@project_options
def command(
    path: Path,
    format: str,
    out: Path,
    track: int | None,
    overwrite: bool,
    start_frame: int | None,
    folder: Path | None,
    sequence: bool | None,
) -> None:
    """Write the ground truth of PATH in another tool's format."""
    from facetruth.project import Project
    from facetruth.workflows.exchange import export_labels

    with (
        exchange.naming_options("--format"),
        progress_bar() as progress,
        Project.view(path, folder, sequence, progress=progress) as project,
    ):
        done = export_labels(
            project,
            format,
            out,
            overwrite=overwrite,
            track=track,
            start_frame=start_frame,
            progress=progress,
        )
    exchange.report(done, done.notes)
