from pathlib import Path

import click

from facetruth.cli import exchange
from facetruth.cli.common import PATH, progress_bar, project_options


@click.command("import", epilog=exchange.FORMAT_LIST)
@click.argument("path", type=PATH)
@click.argument("labels", type=click.Path(exists=True, path_type=Path))
@click.option("--format", type=exchange.FORMAT, metavar="F", help="[default: recognised]")
@exchange.reading_options
@project_options
def command(
    path: Path,
    labels: Path,
    format: str | None,
    start_frame: int | None,
    classes: tuple[str, ...],
    folder: Path | None,
    sequence: bool | None,
) -> None:
    """Load a file or folder of labels into the project of PATH."""
    from facetruth.project import Project
    from facetruth.workflows.exchange import import_labels

    with (
        exchange.naming_options("--format"),
        progress_bar() as progress,
        Project.open(path, folder, sequence, progress=progress) as project,
    ):
        done = import_labels(
            project, labels, format, start_frame, classes=classes or None, progress=progress
        )
    exchange.report(done, project.notices + done.notes)
