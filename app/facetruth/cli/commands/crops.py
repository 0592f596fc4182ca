from pathlib import Path

import click

from facetruth.cli.common import PATH, progress_bar, project_options


@click.command("crops")
@click.argument("path", type=PATH)
@click.option("--out", type=PATH, required=True, metavar="DIR", help="A new or empty folder.")
@click.option(
    "--margin",
    type=float,
    default=0.25,
    show_default=True,
    help="Added on each side, as a share of the box around the landmarks.",
)
@project_options
def command(
    path: Path, out: Path, margin: float, folder: Path | None, sequence: bool | None
) -> None:
    """Write a picture of each face: the box around its landmarks, with a fixed margin."""
    from facetruth.project import Project
    from facetruth.workflows.crops import export_crops

    with progress_bar() as progress, Project.view(path, folder, sequence) as project:
        crops = export_crops(project, out, margin, progress)
    for message in crops.faults:
        click.echo(message, err=True)
    click.echo(crops)
    if crops.faults:
        raise SystemExit(1)
