"""A report: one self-contained HTML page, with its tables as CSV and its charts as SVG."""

import base64
import csv
import io
import math
import re
from collections.abc import Sequence
from itertools import chain
from pathlib import Path
from typing import NamedTuple, TypeAlias

from facetruth.files import write_atomically
from facetruth.labels import Image
from facetruth.workflows.charts import Chart, as_text, chart_svg

Cell: TypeAlias = str | int | float | None
PAGE = "report.html"
_PERCENTAGE = re.compile(r"[0-9.]+%")


class Table(NamedTuple):
    """A table that is not `on_page` is only written as CSV: for a row per frame or face."""

    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[Cell]]
    on_page: bool = True


class Picture(NamedTuple):
    image: Image
    caption: str


class Gallery(NamedTuple):
    title: str
    pictures: Sequence[Picture]


Part: TypeAlias = str | Table | Chart | Gallery
"""A plain string is a paragraph. All text is escaped."""

_STYLE = """
body { font: 15px/1.45 system-ui, sans-serif; color: #222; background: #fff;
       max-width: 1080px; margin: 2em auto; padding: 0 1em }
h2 { font-size: 1.15em; margin: 1.6em 0 .5em }
table { border-collapse: collapse; font-variant-numeric: tabular-nums }
th, td { padding: .25em .8em; border-bottom: 1px solid #ddd; text-align: left }
.number { text-align: right }
body > svg { max-width: 100%; margin: 1.5em 1em 0 0; vertical-align: top }
figure { display: inline-block; vertical-align: top; width: 250px; margin: 0 1em 1em 0 }
img { max-width: 100%; border-radius: 4px }
figcaption { font-size: 13px; white-space: pre-line; overflow-wrap: anywhere }
"""


def write_report(folder: Path, title: str, parts: Sequence[Part]) -> Path:
    """Write the page, and a file for each table and chart named after its title."""
    taken: set[str] = set()
    for part in parts:
        if isinstance(part, Table):
            write_atomically(folder / _file_name(part.title, ".csv", taken), table_csv(part))
        elif isinstance(part, Chart):
            write_atomically(folder / _file_name(part.title, ".svg", taken), chart_svg(part))
    write_atomically(folder / PAGE, page_html(title, parts))
    return folder / PAGE


def report_folder(chosen: Path, name: str) -> Path:
    """Where a report on `name` goes, so that its dozen files are not strewn among other things."""
    in_use = chosen.is_dir() and any(chosen.iterdir()) and not (chosen / PAGE).exists()
    return chosen / f"{name}-report" if in_use else chosen


def page_html(title: str, parts: Sequence[Part]) -> str:
    body = "\n".join(map(_part_html, parts))
    return (
        '<!DOCTYPE html>\n<html lang="en"><head><meta charset="utf-8">\n'
        '<meta name="viewport" content="width=device-width, initial-scale=1">\n'
        f"<title>{as_text(title)}</title><style>{_STYLE}</style></head>\n"
        f"<body><h1>{as_text(title)}</h1>\n{body}\n</body></html>\n"
    )


def table_csv(table: Table) -> str:
    text = io.StringIO()
    rows = chain([table.header], table.rows)
    csv.writer(text).writerows([_inert(c) if isinstance(c, str) else c for c in r] for r in rows)
    return text.getvalue()


def table_text(table: Table) -> str:
    """Aligned columns, for a terminal."""
    rows = [list(table.header), *([cell_text(cell) for cell in row] for row in table.rows)]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    aligns = [str.rjust if numeric else str.ljust for numeric in numeric_columns(table)]
    return "\n".join(
        "  ".join(
            align(cell, width) for cell, width, align in zip(row, widths, aligns, strict=True)
        ).rstrip()
        for row in rows
    )


def cell_text(cell: Cell, digits: int = 4) -> str:
    if cell is None or (isinstance(cell, float) and math.isnan(cell)):
        return "-"
    return f"{cell:.{digits}f}" if isinstance(cell, float) else str(cell)


def numeric_columns(table: Table) -> list[bool]:
    def is_words(cell: Cell) -> bool:
        return isinstance(cell, str) and not _PERCENTAGE.fullmatch(cell)

    return [not any(is_words(row[n]) for row in table.rows) for n in range(len(table.header))]


def _inert(cell: str) -> str:
    """Keep a spreadsheet from taking a name or a note for a formula."""
    return f"'{cell}" if cell.lstrip().startswith(("=", "+", "-", "@")) else cell


def _file_name(title: str, suffix: str, taken: set[str]) -> str:
    stem = "-".join(re.findall("[a-z0-9]+", title.lower()))[:80] or "part"
    name, number = stem + suffix, 1
    while name in taken:
        number += 1
        name = f"{stem}-{number}{suffix}"
    taken.add(name)
    return name


def _part_html(part: Part) -> str:
    if isinstance(part, str):
        return f"<p>{as_text(part)}</p>"
    if isinstance(part, Chart):
        return chart_svg(part)
    heading = f"<h2>{as_text(part.title)}</h2>\n"
    if isinstance(part, Gallery):
        return heading + "\n".join(map(_figure, part.pictures))
    if not part.on_page:
        return ""
    classes = [' class="number"' if numeric else "" for numeric in numeric_columns(part)]

    def line(tag: str, cells: Sequence[Cell]) -> str:
        pairs = zip(cells, classes, strict=True)
        inner = "".join(f"<{tag}{kind}>{as_text(cell_text(cell))}</{tag}>" for cell, kind in pairs)
        return f"<tr>{inner}</tr>\n"

    rows = "".join(line("td", row) for row in part.rows)
    return f"{heading}<table>\n{line('th', part.header)}{rows}</table>"


def _figure(picture: Picture) -> str:
    from PIL import Image as Pillow

    jpeg = io.BytesIO()
    Pillow.fromarray(picture.image).save(jpeg, "JPEG", quality=85, subsampling=0)
    data, caption = base64.b64encode(jpeg.getvalue()).decode(), as_text(picture.caption)
    return (
        f'<figure><img alt="{caption}" src="data:image/jpeg;base64,{data}">'
        f"<figcaption>{caption}</figcaption></figure>"
    )
