"""What `import`, `export` and `convert` share."""

from collections.abc import Iterator
from contextlib import contextmanager

import click

from facetruth.cli.common import PATH, F
from facetruth.errors import FacetruthError
from facetruth.formats import FORMATS, AmbiguousFormat, ChooseLabels, StartFrameNeeded, WouldReplace

FORMAT = click.Choice(list(FORMATS), case_sensitive=False)
FORMAT_LIST = f"Formats: {', '.join(FORMATS)}."


def reading_options(command: F) -> F:
    """Add `--start-frame` and `--label`, passed as `start_frame` and `classes`."""
    start = click.option(
        "--start-frame",
        type=click.IntRange(1),
        metavar="N",
        help="The frame that the first line of LABELS belongs to.",
    )
    label = click.option(
        "--label",
        "classes",
        multiple=True,
        metavar="NAME",
        help="A class to take as faces; repeat it for several. [default: face]",
    )
    return start(label(command))


def writing_options(command: F) -> F:
    """Add `--format`, `--out`, `--track` and `--overwrite`."""
    options = (
        click.option(
            "--format", type=FORMAT, required=True, metavar="F", help="The format to write."
        ),
        click.option(
            "--out",
            type=PATH,
            required=True,
            metavar="OUT",
            help="A file; or a folder, for a format with a file per image.",
        ),
        click.option("--track", type=int, metavar="N", help="Write this face alone."),
        click.option(
            "--overwrite",
            "--force",
            is_flag=True,
            help="Replace files that are there, keeping each as NAME.bak.",
        ),
    )
    for option in reversed(options):
        command = option(command)
    return command


@contextmanager
def naming_options(format_option: str) -> Iterator[None]:
    """Add to a question the option that answers it."""
    try:
        yield
    except AmbiguousFormat as error:
        raise FacetruthError(f"{error}, with {format_option}") from None
    except ChooseLabels as error:
        raise FacetruthError(f"{error}. Name each with --label") from None
    except StartFrameNeeded as error:
        raise FacetruthError(f"{error} (--start-frame)") from None
    except WouldReplace as error:
        raise FacetruthError(f"{error}. Add --overwrite to do so; a backup is kept") from None


def report(done: object, notes: list[str]) -> None:
    click.echo(done)
    for note in notes:
        click.echo(f"  {note}")
