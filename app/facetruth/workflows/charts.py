"""Line charts as plain values, which the window plots and reports write as SVG."""

import math
from collections.abc import Sequence
from html import escape
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from facetruth.labels import Floats


class LineStyle(NamedTuple):
    """`dashes` are lengths of dash and gap, in line widths; none for a solid line."""

    colour: str
    dashes: tuple[float, ...] = ()

    @property
    def rgb(self) -> tuple[int, int, int]:
        red, green, blue = bytes.fromhex(self.colour[1:])
        return red, green, blue


TRUTH_STYLE = LineStyle("#22c55e")
ERROR_LINE = LineStyle("#ffe14d")
_COLOURS = ("#ef4444", "#3b82f6", "#c054e0", "#14b8c4", "#a0785a", "#f472b6", "#8a8f98")
"""None is orange, since a dashed orange box is a guess."""
_DASHES = ((4, 2), (1, 2), (6, 2, 1, 2), (10, 3), (4, 2, 1, 2, 1, 2), (2, 5))
_CELLS = 1000


def result_style(number: int) -> LineStyle:
    """The first is red. None is solid, so each differs from the truth without colour."""
    return LineStyle(_COLOURS[number % len(_COLOURS)], _DASHES[number % len(_DASHES)])


class Curve(NamedTuple):
    """A line; NaN leaves a gap. Without a style it takes that of its place in the chart."""

    name: str
    x: ArrayLike
    y: ArrayLike
    style: LineStyle | None = None

    def points(self) -> tuple[Floats, Floats]:
        return np.asarray(self.x, np.float64), np.asarray(self.y, np.float64)


class Chart(NamedTuple):
    title: str
    x_label: str
    y_label: str
    curves: Sequence[Curve]
    x_range: tuple[float, float] | None = None
    y_range: tuple[float, float] | None = (0, 1)
    wide: bool = False
    """Whether it takes a page's whole width."""

    def styled(self) -> list[tuple[Curve, LineStyle]]:
        return [(curve, curve.style or result_style(n)) for n, curve in enumerate(self.curves)]

    def drawn(self, curve: Curve) -> tuple[Floats, Floats]:
        """A curve's points, without those that no screen could tell from the one before."""
        (xs, ys), (x_range, y_range) = curve.points(), self.ranges()
        cells = np.floor(np.c_[xs / np.ptp(x_range), ys / np.ptp(y_range)] * _CELLS)
        kept = np.ones(len(xs), bool)
        kept[1:-1] = (cells[1:-1] != cells[:-2]).any(1)
        return xs[kept], ys[kept]

    def nearest(self, x: float, y: float, preferred: str = "") -> Curve:
        """The curve closest to a point as the chart is drawn; of two as close, the preferred."""
        (x0, x1), (y0, y1) = self.ranges()
        along = np.linspace(x0, x1, 400)

        def distance(curve: Curve) -> float:
            xs, ys = curve.points()
            order = np.argsort(xs, kind="stable")
            line = np.interp(along, xs[order], ys[order]) if len(xs) else np.inf
            gap = np.hypot((along - x) / (x1 - x0), (line - y) / (y1 - y0)).min()
            return float(gap) - 0.005 * (curve.name == preferred)

        return min(self.curves, key=distance)

    def ranges(self) -> tuple[tuple[float, float], tuple[float, float]]:
        points = [curve.points() for curve in self.curves]
        xs, ys = [x for x, _ in points], [y for _, y in points]
        return self.x_range or _span(xs), self.y_range or _span(ys)


_LEFT, _TOP, _HEIGHT, _ROW = 56, 34, 250, 18
_NARROW, _WIDE = 444, 984


def chart_svg(chart: Chart) -> str:
    """The chart as an SVG document, which can also stand inside an HTML page."""
    (x0, x1), (y0, y1) = chart.ranges()
    across = _WIDE if chart.wide else _NARROW
    bottom, middle = _TOP + _HEIGHT, _LEFT + across / 2
    width, height = _LEFT + across + 20, bottom + 52 + _ROW * len(chart.curves)
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}" width="{width}" '
        f'role="img" font-family="sans-serif" font-size="12" fill="#222">',
        f"<title>{as_text(chart.title)}</title>",
        f'<rect width="{width}" height="{height}" fill="#fff"/>',
        f'<defs><clipPath id="plot"><rect width="{across}" height="{_HEIGHT + 2}"/></clipPath>',
        "</defs>",
        _text(middle, 20, chart.title, 'text-anchor="middle" font-weight="bold" font-size="14"'),
        _text(middle, bottom + 34, chart.x_label, 'text-anchor="middle"'),
        _text(
            -_TOP - _HEIGHT / 2, 15, chart.y_label, 'text-anchor="middle" transform="rotate(-90)"'
        ),
    ]
    for tick in _ticks(x0, x1):
        x = _LEFT + (tick - x0) / (x1 - x0) * across
        parts.append(f'<path d="M{x:.1f} {_TOP}V{bottom}" stroke="#e3e3e3"/>')
        parts.append(_text(x, bottom + 16, f"{tick:g}", 'text-anchor="middle"'))
    for tick in _ticks(y0, y1):
        y = bottom - (tick - y0) / (y1 - y0) * _HEIGHT
        parts.append(f'<path d="M{_LEFT} {y:.1f}h{across}" stroke="#e3e3e3"/>')
        parts.append(_text(_LEFT - 6, y + 4, f"{tick:g}", 'text-anchor="end"'))
    placed = f'transform="translate({_LEFT} {_TOP - 1})" clip-path="url(#plot)"'
    for row, (curve, style) in enumerate(chart.styled()):
        xs, ys = chart.drawn(curve)
        path = _path((xs - x0) / (x1 - x0) * across, (y1 - ys) / (y1 - y0) * _HEIGHT + 1)
        dashes = " ".join(f"{length * 1.6:g}" for length in style.dashes) or "none"
        pen = f'fill="none" stroke="{style.colour}" stroke-width="1.6" stroke-dasharray="{dashes}"'
        y = bottom + 54 + row * _ROW
        parts += [
            f'<path d="{path}" {pen} {placed}/>',
            f'<path d="M{_LEFT} {y - 4}h40" {pen}/>',
            _text(_LEFT + 48, y, curve.name),
        ]
    return "\n".join([*parts, "</svg>\n"])


def as_text(text: str) -> str:
    """Escape for HTML and XML, which allow no control characters or stray surrogates."""
    return escape("".join(c if c.isprintable() or c == "\n" else " " for c in text))


def _text(x: float, y: float, text: str, attributes: str = "") -> str:
    return f'<text x="{x:.1f}" y="{y:.1f}" {attributes}>{as_text(text)}</text>'


def _path(xs: Floats, ys: Floats) -> str:
    steps: list[str] = []
    last = ""
    for x, y in zip(xs.tolist(), ys.tolist(), strict=True):
        point = f"{x:.1f} {y:.1f}" if math.isfinite(x + y) else ""
        if point and point != last:
            steps.append(("L" if last else "M") + point)
        last = point
    return "".join(steps)


def _span(arrays: list[Floats]) -> tuple[float, float]:
    values = np.concatenate([np.zeros(0), *arrays])
    values = values[np.isfinite(values)]
    low, high = (float(values.min()), float(values.max())) if len(values) else (0, 1)
    return low, high if high > low else low + 1


def _ticks(low: float, high: float) -> list[float]:
    unit = 10.0 ** math.floor(math.log10((high - low) / 6))
    step = next(unit * n for n in (1, 2, 5, 10) if (high - low) / (unit * n) <= 7)
    return [n * step for n in range(math.ceil(low / step), math.floor(high / step + 1e-9) + 1)]
