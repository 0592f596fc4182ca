"""The `facetruth` command."""

import pkgutil
import sys
import warnings
from importlib import import_module
from pathlib import Path

import click

from facetruth import __version__
from facetruth.cli import commands
from facetruth.errors import FacetruthError, explain


class Commands(click.Group):
    """Loads a command's module only when it is used. A bare path means `open PATH`."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted(module.name.rstrip("_") for module in pkgutil.iter_modules(commands.__path__))

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        for module in pkgutil.iter_modules(commands.__path__):
            if module.name.rstrip("_") == cmd_name:
                found: click.Command = import_module(f"{commands.__name__}.{module.name}").command
                return found
        return None

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        known = [*self.list_commands(ctx), "--version", *ctx.help_option_names]
        first = args[0] if args else ""
        mistyped_command = first.isalpha() and not Path(first).exists()
        if first not in known and not mistyped_command:
            args = ["open", *args]
        return super().parse_args(ctx, args)

    def invoke(self, ctx: click.Context) -> object:
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise
        except (FacetruthError, OSError) as error:
            click.echo(f"Error: {explain(error)}", err=True)
            ctx.exit(2)
        except KeyboardInterrupt:
            click.echo("\nStopped.", err=True)
            ctx.exit(130)


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__)
def group() -> None:
    """Make face ground truth. `facetruth PATH` opens a video, an image or a folder."""


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if hasattr(stream, "reconfigure"):  # a file name need not be valid in the console's code
            stream.reconfigure(errors="backslashreplace")
    warnings.filterwarnings("ignore", "Image size")  # Pillow's, under our own limit
    group(prog_name="facetruth")
