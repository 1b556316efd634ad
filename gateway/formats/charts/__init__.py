"""Plain series as a sparkline, a chart for the terminal, or a PNG or SVG image."""

from gateway.formats.charts.image import as_image, image_format
from gateway.formats.charts.shape import Chart, Line
from gateway.formats.charts.text import as_text, sparkline

__all__ = ["Chart", "Line", "as_image", "as_text", "image_format", "sparkline"]
