"""A chart laid out once as strokes and labels, which are then written as SVG or painted as PNG."""

import html
import io
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Literal

from gateway.api.errors import BadInput
from gateway.api.values import harmless
from gateway.formats.charts.shape import Chart, Point

_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000")  # Okabe and Ito's
_INK, _GRID = "#333333", "#e3e3e3"
_WIDTH, _LEFT, _RIGHT = 1000, 110, 960
_TITLE, _LEGEND, _MAIN, _MINOR, _GAP, _FOOT = 40, 24, 360, 120, 14, 30
_OVERSAMPLING = 2  # Pillow does not smooth lines


@dataclass(frozen=True)
class _Stroke:
    points: list[Point]
    colour: str
    width: float


@dataclass(frozen=True)
class _Label:
    at: Point
    text: str
    anchor: Literal["start", "middle", "end"] = "start"
    colour: str = _INK
    size: int = 13


def image_format(path: str) -> str:
    suffix = path.lower().rpartition(".")[2]
    if suffix not in ("png", "svg"):
        raise BadInput(f'cannot tell which kind of image "{path}" is', "end the name with .png or .svg")
    return suffix


def as_image(chart: Chart, path: str) -> bytes:
    """The content for a file of that name, whose ending chooses PNG or SVG."""
    write = _png if image_format(path) == "png" else _svg
    shapes = list(_lay_out(chart))
    return write(shapes, round(max(shape.at[1] for shape in shapes if isinstance(shape, _Label))) + _FOOT)


def _lay_out(chart: Chart) -> Iterator[_Stroke | _Label]:
    yield _Label((_LEFT, _TITLE / 2 + 4), _printable(chart.title), size=16)
    top, across, drawn = _TITLE, _RIGHT - _LEFT, 0
    for number, panel in enumerate(chart.panels()):
        height, ticks = (_MINOR, 2) if number else (_MAIN, 5)
        top += _LEGEND
        for depth in (tick / ticks for tick in range(ticks + 1)):
            yield _Stroke([(_LEFT, top + depth * height), (_RIGHT, top + depth * height)], _GRID, 1)
            yield _Label((_LEFT - 8, top + depth * height), panel.tick(depth), "end")
        legend_at = _LEFT
        for name, values in panel.lines:
            colour, drawn = _COLOURS[drawn % len(_COLOURS)], drawn + 1
            yield _Label((legend_at, top - _LEGEND / 2), _printable(name), colour=colour)
            legend_at += 7 * len(name) + 24
            for stroke in panel.strokes(values, across):
                points = [(_LEFT + x * across, top + y * height) for x, y in stroke]
                yield _Stroke([*points, (points[-1][0] + 1, points[-1][1])], colour, 1.5)  # so a lone value shows
        top += height + _GAP
    spans = min(len(chart.labels) - 1, 4)
    for span in range(spans + 1):
        share = round(span / (spans or 1) * (len(chart.labels) - 1)) / max(len(chart.labels) - 1, 1)
        anchor: Literal["middle", "end"] = "end" if share == 1 else "middle"
        yield _Label((_LEFT + share * across, top + 4), _printable(chart.label_at(share)), anchor)


def _printable(text: str) -> str:
    return "".join(letter for letter in harmless(text, one_line=True) if letter.isprintable())


def _svg(shapes: Iterable[_Stroke | _Label], height: int) -> bytes:
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {_WIDTH} {height}" font-family="sans-serif">',
        '<rect width="100%" height="100%" fill="white"/>',
    ]
    for shape in shapes:
        if isinstance(shape, _Stroke):
            points = " ".join(f"{x:.1f},{y:.1f}" for x, y in shape.points)
            parts.append(
                f'<polyline points="{points}" fill="none" stroke="{shape.colour}" stroke-width="{shape.width}"'
                ' stroke-linejoin="round"/>'
            )
        else:
            parts.append(
                f'<text x="{shape.at[0]:.1f}" y="{shape.at[1]:.1f}" dy="0.35em" text-anchor="{shape.anchor}"'
                f' fill="{shape.colour}" font-size="{shape.size}">{html.escape(shape.text)}</text>'
            )
    return "\n".join([*parts, "</svg>\n"]).encode()


def _png(shapes: Iterable[_Stroke | _Label], height: int) -> bytes:
    from PIL import Image, ImageDraw

    scale = _OVERSAMPLING
    image = Image.new("RGB", (_WIDTH * scale, height * scale), "white")
    pen = ImageDraw.Draw(image)
    for shape in shapes:
        if isinstance(shape, _Stroke):
            pen.line([(x * scale, y * scale) for x, y in shape.points], shape.colour, round(shape.width * scale))
        else:
            anchor = {"start": "lm", "middle": "mm", "end": "rm"}[shape.anchor]
            at = (shape.at[0] * scale, shape.at[1] * scale)
            pen.text(at, shape.text, shape.colour, anchor=anchor, font_size=shape.size * scale)
    content = io.BytesIO()
    image.reduce(scale).save(content, "PNG")
    return content.getvalue()
