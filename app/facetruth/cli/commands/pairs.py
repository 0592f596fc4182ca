"""`facetruth pairs`."""

from pathlib import Path

import click

from facetruth.cli.common import PATH, progress_bar


@click.command("pairs", context_settings={"show_default": True})
@click.argument("folder", type=PATH)
@click.option("--out", type=PATH, metavar="DIR", show_default="Protocol, beside FOLDER")
@click.option("--splits", type=click.IntRange(2, 99), default=10, help="Groups of people.")
@click.option("--pairs", type=click.IntRange(1, 1000), default=7, help="Per person and kind.")
@click.option("--seed", type=int, default=0, help="The same seed gives the same files.")
@click.option("--project", type=PATH, metavar="DIR", help="The project that holds the pose tags.")
@click.option("--overwrite", is_flag=True, help="Replace other pairs in the output folder.")
def command(
    folder: Path,
    out: Path | None,
    splits: int,
    pairs: int,
    seed: int,
    project: Path | None,
    overwrite: bool,
) -> None:
    """Write splits of same and different pairs, in CFP's layout.

    FOLDER holds a folder per person. An image is frontal or profile by the sub-folder of that name
    that it is in, or else by its face's pose in the project.
    """
    from facetruth.workflows.make_pairs import make_pairs

    out = out or folder.resolve().parent / "Protocol"
    with progress_bar() as progress:
        made = make_pairs(
            folder,
            out,
            splits,
            pairs,
            seed,
            project=project,
            overwrite=overwrite,
            progress=progress,
        )
    for note in made.notes:
        click.echo(note)
    each = made.people * pairs
    click.echo(
        f"Wrote {out}: {made.people:,} people in {splits} splits, with {each:,} same and "
        f"{each:,} different pairs in each of Split/FF and Split/FP."
    )
