import json
from pathlib import Path

import click

from facetruth.cli.common import PATH, progress_bar, project_options


@click.command("summary")
@click.argument("path", type=PATH)
@click.option("--report", "--out", type=PATH, metavar="DIR", help="Write it as a web page.")
@click.option("--json", "as_json", is_flag=True, help="Print it as JSON.")
@project_options
def command(
    path: Path, report: Path | None, as_json: bool, folder: Path | None, sequence: bool | None
) -> None:
    """Describe a data set: counts, sizes, poses, conditions, who labelled, agreement and audit."""
    from facetruth.workflows.report import Table, table_text
    from facetruth.workflows.summary import summarise_path

    with progress_bar() as progress:
        summary = summarise_path(path, folder, sequence, progress)
    for fault in summary.faults:
        click.echo(fault, err=True)
    if as_json:
        click.echo(json.dumps(summary.as_json()))
    else:
        for part in summary.parts()[len(summary.faults) :]:
            if isinstance(part, str):
                click.echo(f"{part}\n")
            elif isinstance(part, Table) and part.on_page:
                click.echo(f"{part.title}\n{table_text(part)}\n")
    if report:
        click.echo(f"Wrote {summary.write(report)}", err=as_json)
    if summary.faults:
        raise SystemExit(1)
