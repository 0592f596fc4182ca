import json
from collections.abc import Sequence
from pathlib import Path
from typing import TypeVar

import click

from facetruth.cli.common import PATH, layout_option, progress_bar

T = TypeVar("T")


def _each(option: str, values: Sequence[T], count: int) -> Sequence[T | None]:
    if len(values) not in (0, 1, count):
        raise click.UsageError(f"Give {option} once, or once for each of the {count} sources")
    return values if len(values) == count else [values[0] if values else None] * count


@click.command("merge")
@click.argument("sources", nargs=-1, required=True, type=PATH)
@click.option("--out", type=PATH, required=True, metavar="DIR", help="The new project's folder.")
@click.option("--media", type=PATH, help="The video or images. [default: the first project's]")
@click.option("--name", "names", multiple=True, help="The annotator's name; once per source.")
@click.option(
    "--format", "formats", multiple=True, help="Of label files; once, or once per source."
)
@click.option(
    "--start-frame",
    "starts",
    type=click.IntRange(min=1),
    multiple=True,
    metavar="N",
    help="The frame of a label file's first line; once, or once per source.",
)
@click.option("--json", "as_json", is_flag=True, help="Print the agreement as JSON.")
@click.option("--report", type=PATH, metavar="DIR", help="Write the agreement as a web page.")
@layout_option
def command(
    sources: tuple[Path, ...],
    out: Path,
    media: Path | None,
    names: tuple[str, ...],
    formats: tuple[str, ...],
    starts: tuple[int, ...],
    as_json: bool,
    report: Path | None,
    sequence: bool | None,
) -> None:
    """Average several annotators' projects or label files into a new project.

    Reports their agreement, and queues outliers and faces that only some marked. Sources that
    cover different stretches of a clip are joined.
    """
    from facetruth.workflows.merge import Source, agreement_parts, merge
    from facetruth.workflows.report import Table, table_text

    count = len(sources)
    options = _each("--format", formats, count), _each("--start-frame", starts, count)
    given = list(map(Source, sources, _each("--name", names, count), *options))
    with progress_bar() as progress:
        merged = merge(given, out, media, sequence, progress)
    for note in merged.notes:
        click.echo(note, err=True)
    page = merged.write_report(report) if report else None
    if as_json:
        queued = [
            {
                "frame": merged.titles[dispute.frame],
                "track": dispute.track,
                "reason": dispute.reason,
            }
            for dispute in merged.disputes
        ]
        counts = {"project": str(out), "frames": merged.frames, "faces": merged.faces}
        click.echo(json.dumps({**counts, **merged.agreement, "queued": queued}))
        return
    for part in agreement_parts(merged.agreement):
        if isinstance(part, Table):
            click.echo(f"{part.title}\n{table_text(part)}\n")
    click.echo(merged)
    if page:
        click.echo(f"Wrote {page}")
