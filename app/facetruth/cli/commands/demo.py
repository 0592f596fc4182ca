from pathlib import Path

import click

from facetruth.cli.common import PATH, progress_bar
from facetruth.cli.window import has_display, launch


@click.command("demo")
@click.argument("folder", metavar="[DIR]", type=PATH, required=False)
def command(folder: Path | None) -> None:
    """Make sample clips, propose, and open the window.

    With no display, print the results. DIR defaults to the user's data folder.
    """
    from facetruth.workflows import demo

    if has_display():
        launch(lambda window: window.library.demo_wanted.emit(folder))
    with progress_bar() as progress:
        for text in demo.results(folder or demo.default_folder(), progress):
            click.echo(f"\n{text}")
