"""What a chart holds, and where each value falls on a grid of any size."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import SupportsFloat

from gateway.api.errors import BadInput

Values = Sequence[SupportsFloat | None]
Point = tuple[float, float]  # each from 0 to 1, from the top left


@dataclass(frozen=True)
class Line:
    """None and NaN are gaps. Lines with the same `panel` share a scale, and panel 0 is the large one on top."""

    name: str
    values: Values
    panel: int = 0


@dataclass(frozen=True)
class Chart:
    """`labels` names each place along the bottom, and every line has one value for each."""

    title: str
    labels: Sequence[str]
    lines: Sequence[Line]

    def panels(self) -> list["Panel"]:
        numbers = sorted({line.panel for line in self.lines})
        panels = [Panel([line for line in self.lines if line.panel == number]) for number in numbers]
        if not any(panel.has_values for panel in panels):
            raise BadInput("there is nothing to draw: no line has a value")
        return [panel for panel in panels if panel.has_values]

    def label_at(self, share: float) -> str:
        return self.labels[round(share * (len(self.labels) - 1))]


class Panel:
    def __init__(self, lines: Sequence[Line]) -> None:
        self.lines = [(line.name, floats(line.values)) for line in lines]
        known = [value for _, values in self.lines for value in values if value is not None]
        self.has_values = bool(known)
        self.low, self.high = min(known, default=0.0), max(known, default=0.0)

    def tick(self, depth: float) -> str:
        """The value at a depth from 0, the top, to 1, with enough places to tell it from its neighbours."""
        value = self.high * (1 - depth) + self.low * depth
        span = self.high - self.low or abs(value) or 1
        if not 1e-9 < span < 1e15:
            return f"{value:.4g}"
        return f"{value:,.{max(0, 2 - math.floor(math.log10(span)))}f}"

    def strokes(self, values: Sequence[float | None], columns: int) -> Iterator[list[Point]]:
        """The unbroken runs of a line. Where values outnumber columns, each column keeps its ends and extremes."""
        stroke: list[Point] = []
        half_span = self.high / 2 - self.low / 2  # halved, since the difference of two floats may overflow
        for start, end in buckets(len(values), columns):
            known = [(value, place) for place in range(start, end) if (value := values[place]) is not None]
            if known:
                for place, value in sorted({pair[::-1] for pair in (known[0], min(known), max(known), known[-1])}):
                    depth = (self.high / 2 - value / 2) / half_span if half_span else 0.5
                    stroke.append((place / max(len(values) - 1, 1), depth))
            elif stroke:
                yield stroke
                stroke = []
        if stroke:
            yield stroke


def floats(values: Values) -> list[float | None]:
    return [float(value) if value is not None and math.isfinite(value) else None for value in values]


def buckets(count: int, most: int) -> Iterator[tuple[int, int]]:
    parts = min(count, most)
    return pairwise(count * part // parts for part in range(parts + 1)) if parts else iter(())
