"""The options that `score` and `review` share."""

from collections.abc import Callable
from typing import Any

import click

from facetruth.cli.common import F

_FRAME = click.IntRange(1)
READING = (
    click.option("--truth-format", metavar="F", help="The truth's format, if not recognised."),
    click.option("--result-format", metavar="F", help="The results' format, if not recognised."),
    click.option(
        "--start-frame",
        type=_FRAME,
        metavar="N",
        help="The frame that a label file's first line belongs to.",
    ),
    click.option(
        "--result-start-frame", type=_FRAME, metavar="N", help="The same for the results alone."
    ),
)


def with_options(*options: Callable[[Any], Any]) -> Callable[[F], F]:
    def add(function: F) -> F:
        for option in reversed(options):
            function = option(function)
        return function

    return add
