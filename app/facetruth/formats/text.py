"""Small text tables as people save them: numbered lines, fields and numbers."""

import csv
import re
from collections.abc import Container, Iterable
from pathlib import Path

from facetruth.errors import InputError
from facetruth.tasks import give_way

MAX_BYTES = 1 << 30
MAX_LINE = 100_000

_BLOCK = 1 << 18
_SEPARATORS = " \t\xa0,;|"
_FIELD = re.compile(r"\s*[,;|\t]\s*|\s+")
_SPACED = re.compile(r"[-0-9. ]+")
_DELIMITER = re.compile(r"[;|\t]\s*")
_DECIMAL_COMMA = re.compile(r"[^,.]*|[-+−]?\d+,\d+(?:[eE][-+]?\d+)?")
_GROUPED = re.compile(r"[-+−]?\d{1,3}(?:([.,\s])\d{3})(?:\1\d{3})*(?:(?!\1)[.,]\d+)?")
_COMMA_OF_EITHER_KIND = re.compile(r"[-+−]?[1-9],\d{3}")


def check_file(path: Path, limit: int = MAX_BYTES) -> None:
    if path.exists() and not path.is_file():
        raise InputError(path, "is a folder, not a file" if path.is_dir() else "is not a file")
    if path.stat().st_size > limit:
        raise InputError(path, f"is larger than {limit / 2**20:g} MB, the limit for such a file")


def read_text(path: Path, limit: int = MAX_BYTES) -> str:
    """The text of a UTF-8 file, less the Ctrl-Z that old Windows tools end it with."""
    check_file(path, limit)
    data = path.read_bytes()
    cause = "is not UTF-8 text; if it is a text file, save it again as UTF-8"
    try:
        text = data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise InputError(path, cause, data.count(b"\n", 0, error.start) + 1) from None
    if "\0" in text:
        raise InputError(path, cause)
    return text.rstrip("\x1a\r\n")


def raw_lines(text: str) -> list[str]:
    """Split a block at a time, as Python holds up the other threads meanwhile."""
    found, start = [""], 0
    while start < len(text):
        stop = text.find("\n", start + _BLOCK) + 1 or len(text)
        block = text[start:stop].replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n")
        found[-1:], start = block.split("\n"), stop
        give_way()
    return found


def split_lines(path: Path, text: str) -> list[tuple[int, str]]:
    """Number the lines, leaving out blank ones, `#` comments and a spreadsheet's padding."""
    found = []
    for number, padded in enumerate(raw_lines(text), 1):
        if len(padded) > MAX_LINE:
            raise InputError(path, f"is longer than {MAX_LINE:,} characters", number)
        if (line := padded.strip(_SEPARATORS)).strip('",;') and not line.startswith("# "):
            found.append((number, line))
        if not number % 1000:
            give_way()
    return found


def lines(path: Path, limit: int = MAX_BYTES) -> list[tuple[int, str]]:
    """The lines of a file that hold something, each with its number."""
    return split_lines(path, read_text(path, limit))


def fields(line: str, counts: Container[int] | None = None) -> list[str]:
    """Split at commas, semicolons, bars, tabs or spaces, and take quotes off.

    Where something else separates the fields, a comma between digits is a decimal comma, unless
    that gives a number of fields that is not among `counts`.
    """
    if '"' in line:
        delimiter = next((mark for mark in ";\t|," if mark in re.sub('"[^"]*"', "", line)), " ")
        cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
        cells = [cell.strip() for cell in cells]
        while cells and not cells[-1]:
            cells.pop()
        return cells if len(cells) != 1 else fields(cells[0].replace('"', ""), counts)
    if _SPACED.fullmatch(line):
        return line.split()
    if line[:1] in "[(" and line[-1:] in "])":
        line = line[1:-1].strip()
    cells = [cell.strip() for cell in _DELIMITER.split(line)]
    if len(cells) == 1:
        cells = line.split()
        plausible = all(map(_DECIMAL_COMMA.fullmatch, cells))
    else:
        plausible = all(is_number(cell) or not _FIELD.search(cell) for cell in cells)
    if plausible and len(cells) > 1 and (counts is None or len(cells) in counts):
        return cells
    return _FIELD.split(line)


def to_number(field: str) -> float:
    """A float, with a decimal point or comma, and thousands grouped where that is plain to see.

    Raises `ValueError`.
    """
    try:
        return float(field)
    except ValueError:
        grouped = _GROUPED.fullmatch(field)
    if grouped and (grouped[1].isspace() or ("," in field and "." in field)):
        field = field.replace(grouped[1], "")
    return float(field.replace(",", ".").replace("−", "-"))


def doubtful_comma(cells: Iterable[str]) -> str | None:
    """Why a row cannot be read, if its only commas could as well group thousands."""
    with_comma = [cell for cell in cells if "," in cell and "." not in cell and is_number(cell)]
    if not with_comma or not all(map(_COMMA_OF_EITHER_KIND.fullmatch, with_comma)):
        return None
    cell = with_comma[0]
    return f"{cell} may be {cell.replace(',', '.')} or {cell.replace(',', '')}; write one of these"


def is_number(field: str) -> bool:
    try:
        to_number(field)
    except ValueError:
        return False
    return True


def numbers(path: Path, number: int, line: str, counts: Container[int], what: str) -> list[float]:
    """The numbers of a line, which may be NaN. `what` says what the line should hold."""
    # An empty cell would let the later columns move up unseen, where their number may vary.
    if "\t\t" in line and len(line.split()) + 1 in counts:
        raise InputError(path, f"a value is missing between two tabs; expected {what}", number)
    try:  # clean lines take this way, at a tenth of the cost
        values = list(map(float, line.split("," if "," in line else None)))
        if len(values) in counts and line.isascii():
            return values
    except ValueError:
        pass
    cells = fields(line, counts)
    if len(cells) not in counts:
        raise InputError(path, f"expected {what}, but found {quote(line)}", number)
    for cell in cells:
        if not is_number(cell):
            fault = f"{quote(cell)} is not a number" if cell else "a value is missing"
            raise InputError(path, f"{fault}; expected {what}", number)
    if ";" not in line and (cause := doubtful_comma(cells)):
        raise InputError(path, cause, number)
    return list(map(to_number, cells))


def is_title(line: str) -> bool:
    """Whether a line is words, as opposed to a row of numbers with a slip in it."""
    cells = fields(line)
    words = sum(any(map(str.isalpha, cell[:2])) and not is_number(cell) for cell in cells)
    return words > 0 and words >= sum(map(is_number, cells))


def count_titles(found: list[tuple[int, str]]) -> int:
    """How many of the first lines are titles or column headings."""
    return next((n for n, (_, line) in enumerate(found) if not is_title(line)), len(found))


def quote(value: object) -> str:
    """A value from a file, short and safe to print."""
    shown = str(value)
    return repr(shown if len(shown) <= 60 else f"{shown[:57]}...")


def decimal(value: float, digits: int = 9) -> str:
    """A number as short as it can be. At nine decimals, shifting an origin leaves no trace."""
    written = f"{value:.{digits}f}".rstrip("0").rstrip(".")
    return "0" if written == "-0" else written


def plural(count: int, noun: str, nouns: str = "") -> str:
    return f"{count:,} {noun if count == 1 else nouns or noun + 's'}"
