from pathlib import Path

import click

from facetruth.cli.common import PATH, progress_bar, project_options


@click.command("folds")
@click.argument("path", type=PATH)
@click.option("--out", type=PATH, required=True, metavar="DIR", help="A new or empty folder.")
@click.option("--folds", "count", type=click.IntRange(min=2), default=10, show_default=True)
@click.option("--seed", type=int, default=0, show_default=True)
@project_options
def command(
    path: Path, out: Path, count: int, seed: int, folder: Path | None, sequence: bool | None
) -> None:
    """Deal a folder's images into folds in FDDB's layout, keeping duplicates together."""
    from facetruth.project import Project
    from facetruth.workflows.folds import export_folds

    with progress_bar() as progress, Project.view(path, folder, sequence) as project:
        folds = export_folds(project, out, count, seed, progress)
    for message in folds.unreadable:
        click.echo(message, err=True)
    click.echo(folds)
    if folds.unreadable:
        raise SystemExit(1)
