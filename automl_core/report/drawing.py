"""Charts as SVG. Labels stay text, so the reader's own fonts draw any script."""

import unicodedata
import xml.etree.ElementTree as ET
from decimal import Decimal
from itertools import cycle
from typing import Any

import leather
import numpy as np

from automl_core.report.parts import Bars, Chart, Series

_WIDTH, _PLOT_WIDTH, _HEIGHT = 540, 416, 370
_LEGEND_ROW, _BAR_HEIGHT, _MOST_SERIES = 16, 22, 20
_INK, _GREY = "#16202c", "#8a94a0"
_COLOURS = (
    *("#2b6cb0", "#e07b22", "#2f9e63", "#cf3f4a", "#8a5fc2", "#8c5b47", "#d868b0", "#9c9a1e"),
    *("#19a7b8", "#6b7685", "#8db4e2", "#f2b270", "#8ed0a2", "#f09a9a", "#c0a8e0", "#c9a898"),
)
_OWN_COLOURS = {"lead": _INK, "mark": _INK, "guide": _GREY}
_LINE_WIDTHS = {"line": 1.4, "joined": 1.4, "guide": 1.4, "lead": 2.6}
_RADII = {"joined": 2.5, "dots": 3, "mark": 5.5}
_DASHES = {"guide": "5 4"}
# leather's theme is global, so its font and background are overridden here instead.
_STYLE = (
    ".chart text { font: 12px system-ui, sans-serif; fill: #46505c } "
    ".chart > g > rect { fill: none }"
)
_LONGEST_LABEL, _LONGEST_IN_LEGEND = 26, 16


def label_width(text: str) -> int:
    """In Latin letters, of which a Chinese character takes two."""
    return sum(1 + (unicodedata.east_asian_width(letter) in "WF") for letter in text)


def label(text: str, most: int = _LONGEST_LABEL) -> str:
    """Text that XML can hold, cut to a width."""
    text = "".join(letter if letter.isprintable() else " " for letter in text[: most + 1])
    if label_width(text) <= most:
        return text
    while label_width(text) >= most:
        text = text[:-1]
    return f"{text}…"


class _Scale(leather.Linear):
    """Round ticks, and coordinates in tenths of a pixel rather than with 28 digits."""

    def __init__(self, values: np.ndarray) -> None:
        low, high = float(values.min()), float(values.max())
        if high - low < 1e-9:
            low, high = low - 0.01, high + 0.01
        power = Decimal(10) ** int(np.floor(np.log10((high - low) / 6)))
        steps = ((power * factor).normalize() for factor in (1, 2, 5, 10))
        step = next(step for step in steps if (high - low) / float(step) <= 6.001)
        if high - low >= 2 and np.all(values == values.round()):
            step = max(step, Decimal(1))
        first, last = np.floor(low / float(step) + 1e-6), np.ceil(high / float(step) - 1e-6)
        self._ticks = [step * place for place in range(int(first), int(last) + 1)]
        self._low, self._span = float(self._ticks[0]), float(self._ticks[-1] - self._ticks[0])

    def contains(self, value: float) -> bool:
        return True

    def ticks(self) -> list[Decimal]:
        return self._ticks

    def format_tick(self, value: Decimal, place: int, count: int) -> str:
        return f"{value:,f}"

    def project(self, value: Any, range_min: float, range_max: float) -> float:
        return round(
            range_min + (float(value) - self._low) / self._span * (range_max - range_min), 1
        )


class _Line(leather.Line):
    """leather's own legend runs off the image, and shows every series as a square."""

    def legend_to_svg(self, series: leather.Series, palette: Any) -> list[ET.Element]:
        return []


class _Dots(leather.Dots):
    def legend_to_svg(self, series: leather.Series, palette: Any) -> list[ET.Element]:
        return []


def draw_chart(part: Chart) -> str:
    """Empty if there is no point to draw."""
    colours, shown = cycle(_COLOURS), []
    for series in part.series[:_MOST_SERIES]:
        points = np.column_stack([series.x, series.y]).astype(float)
        points = points[np.isfinite(points).all(axis=1)]
        colour = _OWN_COLOURS.get(series.style) or next(colours)
        if len(points):
            shown.append((series, points, colour))
    if not shown:
        return ""

    chart = leather.Chart()
    for series, points, colour in sorted(shown, key=lambda each: each[2] == _INK):  # Ink on top.
        data = leather.Series(points.tolist())
        if width := _LINE_WIDTHS.get(series.style):
            chart.add_series(data, _Line(colour, width, _DASHES.get(series.style)))
        if radius := _RADII.get(series.style, 3 if len(points) == 1 else 0):
            chart.add_series(data, _Dots(colour, radius))
    x, y = np.eye(2) if part.unit_square else np.concatenate([each[1] for each in shown]).T
    chart.set_x_scale(_Scale(x))
    chart.set_y_scale(_Scale(y))
    chart.add_x_axis(name=label(part.x_title, 60))
    chart.add_y_axis(name=label(part.y_title, 40) or None)
    legend = _legend([(series, colour) for series, _, colour in shown])
    return _svg(part.title, _HEIGHT, chart.to_svg_group(_PLOT_WIDTH, _HEIGHT), legend)


def _legend(entries: list[tuple[Series, str]]) -> ET.Element:
    legend = ET.Element("g", transform=f"translate({_PLOT_WIDTH - 8} 42)")
    for place, (series, colour) in enumerate(entries):
        entry = ET.SubElement(legend, "g", transform=f"translate(0 {place * _LEGEND_ROW})")
        if width := _LINE_WIDTHS.get(series.style):
            stroke = {
                "stroke-width": str(max(width, 2)),
                "stroke-dasharray": _DASHES.get(series.style, "none"),
            }
            ET.SubElement(entry, "path", stroke, d="M0 0h14", stroke=colour)
        if radius := _RADII.get(series.style):
            ET.SubElement(entry, "circle", cx="7", r=str(radius), fill=colour)
        ET.SubElement(entry, "text", x="19", y="4").text = label(series.name, _LONGEST_IN_LEGEND)
    return legend


def draw_bars(part: Bars) -> str:
    def padded(name: str, place: int, count: int) -> str:
        """leather makes room by counting characters. Spaces, which SVG drops, keep that fair."""
        text = label(name)
        return text + " " * (label_width(text) - len(text))

    chart, height = leather.Chart(), 110 + _BAR_HEIGHT * len(part.values)
    chart.add_bars(list(zip(part.values, part.labels, strict=True)), fill_color=_COLOURS[0])
    chart.set_x_scale(_Scale(np.array([0.0, *part.values])))
    chart.add_x_axis(name=part.x_title)
    chart.add_y_axis(tick_formatter=padded)
    return _svg(part.title, height, chart.to_svg_group(_WIDTH, height))


def _svg(title: str, height: int, *groups: ET.Element) -> str:
    root = ET.Element(
        "svg",
        {"xmlns": "http://www.w3.org/2000/svg", "class": "chart", "role": "img"},
        viewBox=f"0 0 {_WIDTH} {height}",
        width=str(_WIDTH),
        height=str(height),
    )
    ET.SubElement(root, "title").text = label(title, 200)
    ET.SubElement(root, "style").text = _STYLE
    ET.SubElement(root, "rect", width="100%", height="100%", fill="#fff")
    root.extend(groups)
    return ET.tostring(root, encoding="unicode")
