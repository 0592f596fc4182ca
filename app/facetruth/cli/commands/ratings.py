"""`facetruth ratings`."""

from pathlib import Path

import click

from facetruth.cli.common import PATH


@click.command("ratings")
@click.argument("protocol", type=PATH)
@click.argument("files", type=PATH, nargs=-1, required=True)
@click.option("--out", type=PATH, required=True, metavar="FILE", help="Where the means go.")
def command(protocol: Path, files: tuple[Path, ...], out: Path) -> None:
    """Combine several people's ratings of pairs, and score them.

    PROTOCOL is a folder of splits, such as Split/FP. Each of FILES is one rater's `a,b,rating`
    lines, from 1 to 5. Outlying raters are left out and named.
    """
    from facetruth.datasets.verification.protocol import read_protocol
    from facetruth.errors import InputError
    from facetruth.workflows.rate_pairs import combine_ratings
    from facetruth.workflows.report import table_text
    from facetruth.workflows.score_pairs import score_file

    pairs = read_protocol(protocol)
    click.echo(f"{table_text(combine_ratings(pairs, files, out))}\nWrote {out}\n")
    try:
        result = score_file(pairs, out, partial=True)
    except InputError as error:
        click.echo(f"Too few ratings to score yet: {error}")
    else:
        click.echo(result.text())
