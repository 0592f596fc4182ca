from contextlib import ExitStack
from pathlib import Path

import click

from facetruth.cli.common import PATH, progress_bar, project_options


@click.command("split")
@click.argument("path", type=PATH)
@click.argument("out", type=PATH)
@click.option("--overlay", is_flag=True, help="Draw the project's labels on the frames.")
@click.option("--overwrite", is_flag=True, help="Replace the frames that OUT holds.")
@project_options
def command(
    path: Path,
    out: Path,
    overlay: bool,
    overwrite: bool,
    folder: Path | None,
    sequence: bool | None,
) -> None:
    """Write the frames to OUT as 000001.jpg and so on."""
    from facetruth.media import open_media
    from facetruth.project import Project
    from facetruth.workflows.split import split

    with ExitStack() as stack:
        progress = stack.enter_context(progress_bar())
        if overlay:
            project = stack.enter_context(Project.view(path, folder, sequence, progress=progress))
            media, faces = project.media, project.faces
        else:
            media, faces = stack.enter_context(open_media(path, sequence, progress)), None
        faults = split(media, out, faces, overwrite=overwrite, progress=progress)
    for message in filter(None, [media.notice, *faults]):
        click.echo(message, err=True)
    click.echo(f"Wrote {len(media) - len(faults):,} frames to {out}")
    if faults:
        raise SystemExit(1)
