"""Options and the progress bar that commands share."""

import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, TypeVar

import click

from facetruth.tasks import Progress

F = TypeVar("F", bound=Callable[..., Any])

PATH = click.Path(path_type=Path)

layout_option = click.option(
    "--sequence/--stills",
    "sequence",
    default=None,
    help="Take a folder of images as the frames of a video, or as separate photographs.",
)


def project_options(command: F) -> F:
    """Add `--project` and `--sequence/--stills`, passed as `folder` and `sequence`."""
    folder = click.option(
        "--project",
        "folder",
        type=PATH,
        metavar="DIR",
        help="The project folder. [default: PATH.facetruth]",
    )
    return folder(layout_option(command))


@contextmanager
def progress_bar() -> Iterator[Progress]:
    """A `Progress` that draws a bar per stage, when standard error is a terminal."""
    with ExitStack() as bars:
        stage: tuple[str, int] | None = None
        bar: Any = None

        def show(what: str, done: int, total: int) -> None:
            nonlocal stage, bar
            if stage != (what, total):
                bars.close()
                stage = (what, total)
                bar = bars.enter_context(
                    click.progressbar(
                        length=max(total, 1),
                        label=what,
                        show_pos=total > 0,
                        file=sys.stderr,
                        hidden=not sys.stderr.isatty(),
                    )
                )
            if total:
                bar.update(done - bar.pos)

        yield show
