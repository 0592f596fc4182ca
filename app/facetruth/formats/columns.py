"""What a table's column headings mean."""

import re

from facetruth.formats import text
from facetruth.formats.source import Source

_SPELLINGS = {
    "frame": "frame frameid frameno framenumber framenum",
    "image": "image file filename imagename imagepath imageid path img",
    "track": "track trackid id face faceid objectid",
    "label": "label class classname category",
    "x": "x left xmin x1 xtl bbleft bboxx",
    "y": "y top ymin y1 ytl bbtop bboxy",
    "width": "width w bbwidth bboxwidth",
    "height": "height h bbheight bboxheight",
    "right": "right xmax x2 xbr",
    "bottom": "bottom ymax y2 ybr",
    "score": "score conf confidence",
}
_MEANINGS = {word: meaning for meaning, words in _SPELLINGS.items() for word in words.split()}


def meaning(heading: str) -> str:
    """A heading in one spelling: `bb_left`, `X (px)` and `xmin` are all `x`."""
    word = re.sub(r"\(px\)|[^a-z0-9]", "", heading.casefold())
    return _MEANINGS.get(word, word)


def misplaced(source: Source, order: tuple[str, ...]) -> str | None:
    """Why the headings, if the file has some, contradict a format's fixed order of columns."""
    if not source.titles:
        return None
    line = source.lines[source.titles - 1][1]
    found = [meaning(cell) for cell in text.fields(line)]
    known = [name for name in found if name in _SPELLINGS]
    if len(known) < len(order) or tuple(found[: len(order)]) == order:
        return None
    return f"the columns are headed {text.quote(line)}, but this format has {', '.join(order)}"


def check_order(source: Source, order: tuple[str, ...]) -> None:
    if cause := misplaced(source, order):
        raise source.error(cause, source.lines[source.titles - 1][0])
