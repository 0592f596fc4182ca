from pathlib import Path

import click

from facetruth.cli.common import PATH, project_options
from facetruth.cli.window import launch
from facetruth.errors import InputError


@click.command("open")
@click.argument("path", type=PATH, required=False)
@project_options
def command(path: Path | None, folder: Path | None, sequence: bool | None) -> None:
    """Open the window. The word `open` may be left out.

    PATH is a video, an image, a project, or a folder of frames, stills or clips.
    """
    if path and not path.exists():
        raise InputError(path, "there is no such file or folder")
    launch(lambda window: window.library.open(path, folder, sequence) if path else None)
