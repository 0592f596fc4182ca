from pathlib import Path
from typing import Any

import click

from facetruth.cli import exchange
from facetruth.cli.common import PATH, layout_option, progress_bar


@click.command("convert", epilog=exchange.FORMAT_LIST)
@click.argument("labels", type=PATH)
@exchange.writing_options
@click.option(
    "--media",
    type=PATH,
    metavar="PATH",
    help="The video or the images, for their names and sizes. YOLO needs them.",
)
@click.option(
    "--from",
    "source_format",
    type=exchange.FORMAT,
    metavar="F",
    help="The format of LABELS. [default: recognised]",
)
@exchange.reading_options
@layout_option
def command(labels: Path, classes: tuple[str, ...], **options: Any) -> None:
    """Write a file or folder of labels in another format, with no project."""
    from facetruth.workflows.exchange import convert_labels

    with exchange.naming_options("--from"), progress_bar() as progress:
        done = convert_labels(labels, classes=classes or None, progress=progress, **options)
    exchange.report(done, done.notes)
