"""JSON and XML, parsed within limits, and their values taken with a message for each fault."""

import json
from html import escape
from pathlib import Path
from typing import Any, TypeVar
from xml.etree.ElementTree import Element, ParseError, TreeBuilder

from defusedxml import DefusedXmlException
from defusedxml.ElementTree import DefusedXMLParser

from facetruth.errors import InputError
from facetruth.formats import text
from facetruth.tasks import give_way

T = TypeVar("T")

MAX_DEPTH = 100
XML_HEAD = '<?xml version="1.0" encoding="utf-8"?>\n'
_LINE = " line"
"""The attribute that holds an element's line; no real attribute has a space."""


def _after_others(value: T) -> T:
    give_way()
    return value


def parse_json(path: Path, content: str) -> Any:
    try:
        return json.loads(content, object_hook=_after_others)
    except json.JSONDecodeError as error:
        raise InputError(path, f"is not valid JSON: {error.msg}", error.lineno) from None
    except RecursionError:
        raise InputError(path, "is nested too deeply to be a label file") from None
    except ValueError:
        raise InputError(path, "holds a number of thousands of digits") from None


def parse_xml(path: Path) -> Element:
    """Notes each element's line, and stops at a depth that no label file has."""
    text.check_file(path)
    builder, depth = TreeBuilder(), 0
    parser = DefusedXMLParser(target=builder)
    expat: Any = parser.parser

    def start(tag: str, values: dict[str, Any]) -> None:
        nonlocal depth
        depth += 1
        values[_LINE] = expat.CurrentLineNumber
        if depth > MAX_DEPTH:
            raise InputError(path, f"is nested more than {MAX_DEPTH} deep", values[_LINE])
        builder.start(tag.rpartition("}")[2], values)

    def end(tag: str) -> None:
        nonlocal depth
        depth -= 1
        builder.end(tag)
        give_way()

    expat.ordered_attributes = False
    expat.StartElementHandler, expat.EndElementHandler = start, end
    try:
        parser.feed(path.read_bytes())
        root: Element = parser.close()
    except ParseError as error:
        cause = str(error).partition(": line")[0]
        raise InputError(path, f"is not valid XML: {cause}", error.position[0]) from None
    except DefusedXmlException:
        raise InputError(path, "declares XML entities, which are not allowed") from None
    except (LookupError, ValueError):
        raise InputError(path, "declares an encoding that cannot be read; use UTF-8") from None
    finally:
        expat.StartElementHandler = None  # it refers to the parser, and would keep the tree alive
    return root


def line_of(element: Element) -> int:
    return int(element.get(_LINE, 1))


def words(element: Element, name: str) -> str:
    """An attribute, or else the text of a child."""
    return (element.get(name) or element.findtext(name) or "").strip()


def flag(element: Element, name: str) -> bool:
    return words(element, name).lower() in ("1", "true", "yes")


def xml_number(path: Path, element: Element, name: str, default: float | None = None) -> float:
    value = words(element, name)
    if not value and default is not None:
        return default
    try:
        return text.to_number(value)
    except ValueError:
        fault = f"has {name} {text.quote(value)}, not a number" if value else f"has no {name}"
        raise InputError(path, f"<{element.tag}> {fault}", line_of(element)) from None


def _escaped(value: str) -> str:
    """No more than XML demands: some readers take an attribute's text as it stands."""
    return escape(value, quote=False).replace('"', "&quot;")


def attributes(**values: str | float) -> str:
    """The attributes of an XML tag, escaped."""
    return " ".join(
        f'{name}="{_escaped(value) if isinstance(value, str) else text.decimal(value)}"'
        for name, value in values.items()
    )


_KINDS: dict[type, str] = {list: "a list", dict: "an object", str: "text"}


class Record:
    """A JSON object. `where` names it in messages, as JSON has no useful line numbers."""

    def __init__(self, path: Path, value: Any, where: str) -> None:
        self.path, self.where = path, where
        if not isinstance(value, dict):
            raise self.error("should be an object")
        self.values: dict[str, Any] = value

    def error(self, cause: str) -> InputError:
        return InputError(self.path, f"{self.where} {cause}")

    def get(self, key: str, kind: type[T], default: T | None = None) -> T:
        value = self.values.get(key)
        if value is None and default is not None:
            return default
        if not isinstance(value, kind):
            raise self.error(
                f'has no "{key}"' if value is None else f'needs {_KINDS[kind]} as "{key}"'
            )
        return value

    def flag(self, key: str) -> bool:
        return self.values.get(key) in (1, "1", "true", "True")

    def id(self, key: str) -> str:
        """An id in one spelling, be it 7, 7.0 or "7"."""
        value = self.values.get(key)
        if not isinstance(value, int | float | str):
            raise self.error(f'has no "{key}"')
        return str(value).removesuffix(".0")

    def track(self, key: str) -> int | None:
        """A whole number that names a track, if there is one."""
        value = str(self.values.get(key)).removesuffix(".0")
        return int(value) if value.isdecimal() and len(value) < 16 else None

    def floats(self, key: str, values: list[Any]) -> list[float]:
        try:
            return list(map(float, values))
        except (TypeError, ValueError, OverflowError):
            raise self.error(f'has something other than numbers in "{key}"') from None

    def numbers(self, key: str) -> list[float]:
        """A list of numbers; empty if the key is missing."""
        return self.floats(key, self.get(key, list, []))

    def number(self, key: str, default: float) -> float:
        value = self.values.get(key)
        return default if value is None else self.floats(key, [value])[0]


def rounded(value: float) -> float:
    """A number for JSON, with the digits that `text.decimal` keeps."""
    short = round(float(value), 9)
    return int(short) if short.is_integer() else short
