import click

from facetruth.cli.common import progress_bar
from facetruth.vision import models


@click.command()
@click.argument("action", type=click.Choice(["fetch"]), required=False, metavar="[fetch]")
def command(action: str | None) -> None:
    """List the model files, or download the missing ones.

    The folder that FACETRUTH_MODELS names is searched first, then the cache.
    """
    reasons = {}
    if action:
        with progress_bar() as progress:
            reasons = models.fetch(progress, retry=True)
    for model in models.MODELS:
        state = models.find(model) or f"missing: {reasons.get(model) or _why_missing(model)}"
        click.echo(f"{model.title:<10} {model.licence:<11} {state}")
    click.echo(f"Downloads are kept in {models.cache_folder()}")
    if reasons.keys() - {models.YUNET}:  # the neural engine is whole without YuNet
        raise SystemExit(1)


def _why_missing(model: models.Model) -> str:
    path = models.damaged(model)
    cause = f"{path} fails its SHA-256 check" if path else f"no {model.file}"
    return f"{cause}; run `facetruth models fetch`"
