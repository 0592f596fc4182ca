"""`facetruth verify`."""

import json
import math
from pathlib import Path

import click

from facetruth.cli.common import PATH, progress_bar

METHODS = ("hog", "lbp", "fisher", "fisher-diagonal", "onnx")


def _channels(_: click.Context, option: click.Parameter, value: str) -> tuple[float, ...]:
    try:
        values = tuple(map(float, value.replace(",", " ").split()))
    except ValueError:
        values = ()
    if len(values) not in (1, 3) or not all(map(math.isfinite, values)):
        raise click.BadParameter("give one number, or three such as 58.4,57.1,57.4")
    if option.name == "std" and min(values) <= 0:
        raise click.BadParameter("must be above 0")
    return values


@click.command("verify")
@click.argument("protocol", type=PATH)
@click.option("--method", type=click.Choice(METHODS), help="[default: hog; onnx with --model]")
@click.option(
    "--out",
    type=PATH,
    default=".",
    help="A folder for METHOD-FF.csv and METHOD-FP.csv, or a .csv or .txt file. [default: .]",
)
@click.option("--json", "as_json", is_flag=True, help="Print the figures as JSON, by protocol.")
@click.option("--cache", type=PATH, metavar="DIR", help="Keep features here. [default: user cache]")
@click.option("--project", type=PATH, metavar="DIR", help="The project that holds the landmarks.")
@click.option("--model", type=PATH, metavar="FILE", help="An ONNX embedding model.")
@click.option("--size", type=click.IntRange(1, 4096), help="Its input side. [as declared, or 112]")
@click.option("--mean", default="127.5", callback=_channels, help="Taken from its pixels. [127.5]")
@click.option("--std", default="127.5", callback=_channels, help="Divides its pixels. [127.5]")
@click.option("--bgr", is_flag=True, help="It takes blue first.")
@click.option("--no-align", is_flag=True, help="Give it whole images; needs no landmarks.")
def command(
    protocol: Path,
    method: str | None,
    out: Path,
    as_json: bool,
    cache: Path | None,
    project: Path | None,
    model: Path | None,
    size: int | None,
    mean: tuple[float, ...],
    std: tuple[float, ...],
    bgr: bool,
    no_align: bool,
) -> None:
    """Run a face verification baseline, and score it.

    PROTOCOL is a folder of splits, such as Split/FP, or the folder above to run both FF and FP.
    hog, lbp and fisher learn Sub-SML; fisher-diagonal learns a weight per feature; onnx takes
    the cosine of a model's embeddings. Nothing is fitted on the split under test.
    """
    method = method or ("onnx" if model else "hog")
    if (method == "onnx") != bool(model) or (no_align and not model):
        raise click.UsageError("--method onnx needs --model, and only it takes that or --no-align.")

    from facetruth.datasets.verification.embedding import Network
    from facetruth.workflows.verify import run_baseline

    baseline = Network(model, size, mean, std, bgr, not no_align) if model else method
    summaries = {}
    with progress_bar() as progress:
        results = run_baseline(protocol, baseline, out, project, cache, progress)
    for file, result in results.items():
        summaries[result.protocol.kind] = result.summary()
        if not as_json:
            click.echo(f"{result.text()}\nWrote {file}\n")
    if as_json:
        click.echo(json.dumps(summaries))
