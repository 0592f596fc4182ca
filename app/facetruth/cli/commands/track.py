from pathlib import Path
from typing import Any

import click

from facetruth.cli.common import PATH, layout_option, progress_bar


@click.command()
@click.argument("path", type=PATH)
@click.option(
    "--tracker", required=True, type=click.Choice(["camshift", "particle", "csrt", "kcf"], False)
)
@click.option(
    "--init",
    required=True,
    type=PATH,
    metavar="TRUTH",
    help="Labels or a project; each face starts at its first box.",
)
@click.option("--out", required=True, type=PATH, metavar="FILE", help="Where to write the result.")
@click.option(
    "--format",
    type=click.Choice(["ground-truth", "otb", "mot"]),
    help="The result's format. [default: ground-truth for one face, mot for several]",
)
@click.option("--init-format", metavar="F", help="The truth's format, if it is not recognised.")
@click.option(
    "--start-frame",
    type=click.IntRange(1),
    metavar="N",
    help="The frame that the truth's first line belongs to.",
)
@click.option("--seed", type=click.IntRange(0), default=0, help="Seeds the particle filter.")
@layout_option
def command(path: Path, tracker: str, init: Path, out: Path, **options: Any) -> None:
    """Run a baseline tracker on each face of a clip."""
    from facetruth.workflows.tracking import track_file

    with progress_bar() as progress:
        sentences = track_file(path, tracker, init, out, progress=progress, **options)
    click.echo("\n".join(sentences))
