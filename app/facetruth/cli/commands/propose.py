from pathlib import Path
from typing import Any

import click

from facetruth.cli.common import PATH, progress_bar, project_options
from facetruth.labels import Kind


@click.command("propose")
@click.argument("paths", metavar="PATH...", nargs=-1, required=True, type=PATH)
@click.option("--shape", type=click.Choice([kind.value for kind in Kind]), help="[default: box]")
@click.option(
    "--engine", type=click.Choice(["auto", "neural", "haar", "skin"]), help="[default: auto]"
)
@click.option(
    "--faces", type=click.IntRange(min=0), metavar="N", help="Faces per frame; 0 for any."
)
@click.option("--scheme", metavar="NAME", help="The landmark scheme. [default: ibug68]")
@click.option("--jobs", type=click.IntRange(min=1), metavar="N", help="[default: all cores]")
@click.option("--again", is_flag=True, help="Start over. What a person did is kept.")
@project_options
def command(paths: tuple[Path, ...], folder: Path | None, jobs: int | None, **options: Any) -> None:
    """Find faces and write the text outputs.

    PATH is a video, an image, or a folder of frames, stills or clips. A run goes on where the last
    one stopped, and with its settings unless others are given.
    """
    from facetruth.workflows.batch import Settings, propose_all

    with progress_bar() as progress:
        outcomes = propose_all(paths, folder, Settings(**options), jobs, progress)
    for notice in dict.fromkeys(notice for outcome in outcomes for notice in outcome.notices):
        click.echo(notice, err=True)
    for outcome in outcomes:
        click.echo(f"Error: {outcome}" if outcome.error else outcome, err=bool(outcome.error))
        for title in outcome.unreadable:
            click.echo(f"{outcome.path}: {title} cannot be read and is listed as failed", err=True)
    done = [outcome for outcome in outcomes if not outcome.error]
    if len(outcomes) > 1:
        frames, failed = sum(o.frames for o in done), sum(o.failed for o in done)
        click.echo(f"{len(done):,} of {len(outcomes):,} done: {frames:,} frames, {failed:,} failed")
    if len(done) < len(outcomes) or any(outcome.unreadable for outcome in done):
        raise SystemExit(1 if done else 2)
