"""Charts made of characters. They use no colour, so they read the same through a pipe."""

from collections.abc import Iterator
from itertools import pairwise

from gateway.api.values import harmless
from gateway.formats.charts.shape import Chart, Panel, Point, Values, buckets, floats

_LEVELS = "▁▂▃▄▅▆▇█"
_MARKS = "⠒·+x*o#="  # the first line of a panel is drawn in Braille dots, two by four to a cell
_DOTS = ((0x01, 0x02, 0x04, 0x40), (0x08, 0x10, 0x20, 0x80))


def sparkline(values: Values, width: int = 24) -> str:
    """One character for each value, or for the last of each run where there are more than `width`."""
    numbers = floats(values)
    shown = [numbers[end - 1] for _, end in buckets(len(numbers), width)]
    known = [value for value in shown if value is not None]
    low, high = min(known, default=0), max(known, default=0)
    return "".join(
        " " if value is None else _LEVELS[round((value - low) / (high - low) * 7) if high > low else 3]
        for value in shown
    )


def as_text(chart: Chart, width: int = 78, height: int = 14) -> str:
    panels = chart.panels()
    margin = max(len(panel.tick(depth)) for panel in panels for depth in (0, 1))
    columns = max(width - margin - 2, 10)
    lines = [chart.title]
    for number, panel in enumerate(panels):
        rows = max(height // 3, 3) if number else height
        for row, cells in enumerate(_cells(panel, columns, rows)):
            is_ticked = row in (0, rows // 2, rows - 1)
            tick = panel.tick(row / (rows - 1)) if is_ticked else ""
            lines.append(f"{tick:>{margin}} {'┤' if is_ticked else '│'}{''.join(cells)}".rstrip())
        if len(chart.lines) > 1:
            legend = (f"{_MARKS[place % len(_MARKS)]} {name}" for place, (name, _) in enumerate(panel.lines))
            lines.append(" " * (margin + 2) + "   ".join(legend))
    first, last = chart.label_at(0), chart.label_at(1)
    lines.append(f"{' ' * (margin + 2)}{first} {last:>{max(columns - len(first) - 1, 0)}}")
    return "\n".join(harmless(line, one_line=True) for line in lines if line)


def _cells(panel: Panel, columns: int, rows: int) -> list[list[str]]:
    cells = [[" "] * columns for _ in range(rows)]
    for place, (_, values) in reversed(list(enumerate(panel.lines))):
        dots: dict[tuple[int, int], int] = {}
        for stroke in panel.strokes(values, columns * 2):
            for x, y in _pixels(stroke, columns * 2, rows * 4):
                dots[y // 4, x // 2] = dots.get((y // 4, x // 2), 0) | _DOTS[x % 2][y % 4]
        for (row, column), pattern in dots.items():
            cells[row][column] = _MARKS[place % len(_MARKS)] if place else chr(0x2800 + pattern)
    return cells


def _pixels(stroke: list[Point], width: int, height: int) -> Iterator[tuple[int, int]]:
    points = [(round(x * (width - 1)), round(y * (height - 1))) for x, y in stroke]
    yield points[0]
    for (x0, y0), (x1, y1) in pairwise(points):
        steps = max(abs(x1 - x0), abs(y1 - y0))
        for step in range(1, steps + 1):
            yield round(x0 + (x1 - x0) * step / steps), round(y0 + (y1 - y0) * step / steps)
