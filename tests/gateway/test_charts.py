import io
from decimal import Decimal
from xml.etree import ElementTree

import pytest
from PIL import Image

from gateway.api import BadInput
from gateway.formats.charts import Chart, Line, as_image, as_text, sparkline


def chart(*lines, title="ACME"):
    return Chart(title, [f"day {day}" for day in range(len(lines[0].values))], lines)


def test_a_sparkline_spans_its_values_and_leaves_gaps():
    assert sparkline([Decimal(1), None, 8, float("nan"), 4]) == "▁ █ ▄"
    assert sparkline(range(1000), width=8) == "▁▂▃▄▅▆▇█"
    assert (sparkline([5, 5]), sparkline([])) == ("▄▄", "")


def test_one_spike_among_many_values_is_still_drawn():
    values = [100.0] * 20_000
    values[7777] = 200

    title, top, *_, bottom, dates = as_text(chart(Line("close", values)), width=60).splitlines()

    assert (title, dates.split()) == ("ACME", ["day", "0", "day", "19999"])
    assert top.startswith("200 ┤")
    assert len(top.split()) == 3
    assert bottom.startswith("100 ┤")
    assert len(bottom) == 60


def test_each_panel_has_its_own_scale():
    text = as_text(chart(Line("close", [500, 600]), Line("rsi", [30, 70], panel=1)))

    assert all(tick in text for tick in ("600 ┤", "500 ┤", "70.0 ┤", "30.0 ┤"))


def test_names_stay_text_in_an_svg():
    svg = ElementTree.fromstring(as_image(chart(Line("<script>", [1, None, 2, 3]), title="A & B\x1b"), "a.SVG"))

    assert {"<script>", "A & B\ufffd"} <= {element.text for element in svg}


def test_a_png_has_its_line_in_it():
    image = Image.open(io.BytesIO(as_image(chart(Line("", [1, 3, 2])), "a.png")))

    assert (0x00, 0x72, 0xB2) in {colour for _, colour in image.getcolors(1 << 20)}


def test_what_cannot_be_drawn_is_refused():
    with pytest.raises(BadInput, match="nothing to draw"):
        as_text(chart(Line("close", [None])))
    with pytest.raises(BadInput, match="which kind of image"):
        as_image(chart(Line("close", [1])), "a.jpg")
