import json
from contextlib import ExitStack
from pathlib import Path

import click

from facetruth.cli.common import PATH, progress_bar, project_options


@click.command("duplicates")
@click.argument("path", type=PATH)
@click.option("--json", "as_json", is_flag=True, help="Print the groups as JSON.")
@click.option(
    "--keep",
    type=PATH,
    multiple=True,
    metavar="IMAGE",
    help="Keep this image and set the rest of its group aside.",
)
@click.option(
    "--differ",
    type=PATH,
    multiple=True,
    metavar="IMAGE",
    help="Say that the images of its group are different photographs.",
)
@click.option(
    "--keep-first", is_flag=True, help="Keep the first of every group, until none is left."
)
@click.option(
    "--take-back", type=PATH, multiple=True, metavar="IMAGE", help="Take back a set-aside image."
)
@project_options
def command(
    path: Path,
    as_json: bool,
    keep: tuple[Path, ...],
    differ: tuple[Path, ...],
    keep_first: bool,
    take_back: tuple[Path, ...],
    folder: Path | None,
    sequence: bool | None,
) -> None:
    """List the groups of near-duplicate images in a folder, the one best kept first.

    After decisions, it lists the groups that are left. Set-aside images leave the exports; no
    file is deleted.
    """
    from facetruth.formats.text import plural
    from facetruth.media import open_media
    from facetruth.project import Project, location
    from facetruth.workflows import duplicates

    with ExitStack() as stack:
        progress = stack.enter_context(progress_bar())
        deciding = bool(keep or differ or keep_first or take_back)
        known = location.is_project(folder or path) or (
            not folder and location.existing_project(path)
        )
        if deciding or known:
            opened = Project.open(path, folder, sequence, read_only=not deciding, progress=progress)
            project = stack.enter_context(opened)
            media = project.media
            if take_back:
                project.set_aside([duplicates.index_of(media, image) for image in take_back], False)
            if keep or differ:
                duplicates.decide(
                    project, duplicates.find_duplicates(project, progress), keep, differ
                )
            search = duplicates.keep_best if keep_first else duplicates.find_duplicates
            found = search(project, progress)
        else:
            media = stack.enter_context(open_media(path, sequence, progress))
            found = duplicates.find_duplicates(media, progress)
    for message in found.unreadable:
        click.echo(message, err=True)
    if as_json:
        groups = [[str(media.root / copy.name) for copy in group] for group in found.groups]
        aside = [str(media.root / name) for name in found.aside]
        click.echo(json.dumps({"groups": groups, "images": found.searched, "set_aside": aside}))
    else:
        for group in found.groups:
            click.echo("".join(f"{media.root / copy.name}  ({copy.details})\n" for copy in group))
        among = f"{plural(len(found.groups), 'group')} among {plural(found.searched, 'image')}"
        click.echo(among + f"; {len(found.aside):,} set aside" * bool(found.aside))
    if found.unreadable:
        raise SystemExit(1)
