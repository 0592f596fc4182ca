import json
from pathlib import Path
from typing import TYPE_CHECKING

import click

from facetruth.cli.common import PATH, progress_bar, project_options
from facetruth.errors import FacetruthError

if TYPE_CHECKING:
    from facetruth.project import Project
    from facetruth.workflows.audit import Audit


def _numbers(context: click.Context, option: click.Parameter, texts: tuple[str, ...]) -> set[int]:
    from facetruth.workflows.audit import listed_items

    try:
        return listed_items(",".join(texts))
    except FacetruthError as error:
        raise click.BadParameter(str(error)) from None


def _ask(project: "Project", audit: "Audit") -> None:
    from facetruth.workflows.audit import judge

    for number in audit.waiting:
        item = audit.items[number]
        question = f"{number + 1} of {len(audit.items)}: {item}. Right?"
        click.echo(f"{question} [y/n/q] ", nl=False, err=True)
        while (key := click.getchar().lower()) not in ("y", "n", "q", ""):
            pass
        click.echo(key, err=True)
        if key in ("q", ""):
            return
        judge(project, {number: key == "y"})


@click.command("audit")
@click.argument("path", type=PATH)
@click.option("--size", type=click.IntRange(min=1), help="Labels in the sample. [default: 300]")
@click.option("--seed", type=int, help="Chooses the sample. [default: 0, then the next one]")
@click.option("--pictures", type=PATH, metavar="DIR", help="Write a numbered picture per label.")
@click.option("--judge", "asking", is_flag=True, help="Ask about each label; one key answers.")
@click.option(
    "--right", multiple=True, callback=_numbers, metavar="LIST", help="Right labels, as in 1-300."
)
@click.option(
    "--wrong",
    multiple=True,
    callback=_numbers,
    metavar="LIST",
    help="Wrong labels, as in 17,40. It overrides --right.",
)
@click.option("--json", "as_json", is_flag=True, help="Print the audit as JSON.")
@project_options
def command(
    path: Path,
    size: int | None,
    seed: int | None,
    pictures: Path | None,
    asking: bool,
    right: set[int],
    wrong: set[int],
    as_json: bool,
    folder: Path | None,
    sequence: bool | None,
) -> None:
    """Judge a random sample of the machine's unreviewed labels, and bound their error rate.

    The sample is drawn on first use and kept; another --size or --seed draws a new one. Proposing
    again voids it; then give --seed to draw anew.
    """
    from facetruth.project import Project
    from facetruth.workflows import audit as audits

    with progress_bar() as progress, Project.open(path, folder, sequence) as project:
        verdicts = dict.fromkeys(right, True) | dict.fromkeys(wrong, False)
        anew = (size, seed) != (None, None) and not audits.is_drawn(project, size, seed)
        if verdicts and anew:
            raise click.UsageError(
                "That is another sample; draw it and look at it before judging it"
            )
        if verdicts:
            audits.judge(project, verdicts)
        audit = audits.current_audit(project)
        if audit is None or anew:
            audit = audits.draw_audit(project, size or audits.SIZE, seed, progress)
        if pictures and not audit.void:
            audits.write_pictures(project.media, audit.items, pictures, progress)
        if asking and not audit.void:
            _ask(project, audit)
            audit = audits.current_audit(project) or audit
    if as_json:
        click.echo(json.dumps(audit.as_json()))
        return
    click.echo(f"{audit.headline}\n{audit.details}")
    for item in () if audit.void else audit.wrong:
        click.echo(f"Wrong: {item}")
    if audit.void:
        click.echo(f"Run this again with --seed {audit.seed + 1} to do so.")
    elif audit.waiting:
        click.echo("Judge them in the window (Tools > Audit), or with --pictures and --judge.")
    if audit.void and (pictures or asking):
        raise SystemExit(2)
