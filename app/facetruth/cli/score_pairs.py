"""`facetruth score pairs`."""

import json
from pathlib import Path

import click

from facetruth.cli.common import PATH


@click.command("pairs")
@click.argument("protocol", type=PATH)
@click.argument("scores", type=PATH)
@click.option("--partial", is_flag=True, help="Leave out the pairs that have no score.")
@click.option("--json", "as_json", is_flag=True, help="Print JSON; rates are fractions.")
@click.option("--report", type=PATH, metavar="DIR", help="Write an HTML report, with CSV and SVG.")
def command(
    protocol: Path, scores: Path, partial: bool, as_json: bool, report: Path | None
) -> None:
    """Accuracy, EER, AUC and the mean ROC of face verification.

    PROTOCOL is a folder of splits, such as Split/FP. SCORES has `a,b,score` lines, higher meaning
    more alike. Each split's threshold is chosen on the other splits.
    """
    from facetruth.datasets.verification.protocol import read_protocol
    from facetruth.workflows.score_pairs import MissingScores, score_file

    try:
        result = score_file(read_protocol(protocol), scores, partial)
    except MissingScores as error:
        error.cause += "; add --partial to score only the rest"
        raise
    if report:
        click.echo(f"Wrote {result.write_report(report)}", err=True)
    if as_json:
        click.echo(json.dumps(result.summary()))
    else:
        click.echo(result.text())
