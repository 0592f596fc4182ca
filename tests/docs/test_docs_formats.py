"""Set FACETRUTH_WRITE_DOCS=1 to rewrite the parts of the pages that are made from the code."""

import json
import os
import re

import click

from facetruth import read_labels
from facetruth.cli import group
from facetruth.formats import FORMATS
from tests.support.docs import ROOT, run_page
from tests.support.label_samples import boxes, photos, saved
from tests.support.projects import numbered_clip


def check_made_part(page, made):
    path = ROOT / page
    text = path.read_text("utf-8")
    wanted = re.sub(r"(?s)(?<=<!-- table -->\n).*(?=<!-- end -->)", lambda _: made, text)
    if os.environ.get("FACETRUTH_WRITE_DOCS"):
        path.write_text(wanted, "utf-8")
    assert made in wanted and path.read_text("utf-8") == wanted


def test_the_formats_page_runs(tmp_path):
    numbered_clip(tmp_path, 4)
    photos(tmp_path, "photos/a.jpg")
    saved(tmp_path, "groundtruth_rect.txt", "11,21,30,40\n" * 2)
    coco = {
        "images": [{"id": 1, "file_name": "a.jpg"}],
        "categories": [{"id": 1, "name": "head"}, {"id": 2, "name": "car"}],
        "annotations": [{"image_id": 1, "category_id": n, "bbox": [n, 2, 30, 40]} for n in (1, 2)],
    }
    saved(tmp_path, "faces.json", json.dumps(coco))
    run_page("docs/formats.md", tmp_path)
    assert (tmp_path / "gt.txt").read_text() == "3,1,11,21,30,40,1,1,1\n4,1,11,21,30,40,1,1,1\n"
    assert boxes(read_labels(tmp_path / "annotations")) == {"a.jpg": [(1, 2, 30, 40)]}


def test_the_table_of_formats_is_the_programs_own():
    table = "\n| Name | Format | Written as | Holds | Coordinates |\n|---|---|---|---|---|\n"
    for entry in FORMATS.values():
        files = f"a folder of `{entry.ending}`" if entry.folder else f"one `{entry.ending}`"
        table += (
            f"| `{entry.name}` | {entry.title} | {files} | {entry.contents} | {entry.origin} |\n"
        )
    check_made_part("docs/formats.md", f"{table}\n")


def leaves(command, context):
    """Each command that can be run, with its context."""
    is_group = isinstance(command, click.Group)
    if not is_group or command.invoke_without_command:
        yield command, context
    for name in command.list_commands(context) if is_group else ():
        child = command.get_command(context, name)
        yield from leaves(child, click.Context(child, context, name))


def test_the_commands_page_is_the_programs_own():
    rows = ["\n| Command | Does | Options |\n|---|---|---|"]
    for command, context in leaves(group, click.Context(group, None, "facetruth")):
        arguments = [
            p.make_metavar(context) for p in command.params if isinstance(p, click.Argument)
        ]
        usage = " ".join([context.command_path.removeprefix("facetruth "), *arguments]).strip()
        records = (
            p.get_help_record(context) for p in command.params if isinstance(p, click.Option)
        )
        options = " ".join(f"`{record[0]}`" for record in records if record)
        options = re.sub("(INTEGER|FLOAT)( RANGE)?", "N", options)
        cells = f"`{usage}`", command.get_short_help_str(200), options
        rows.append(f"| {' | '.join(cell.replace('|', chr(92) + '|') for cell in cells)} |")
    check_made_part("docs/commands.md", "\n".join(rows) + "\n\n")
