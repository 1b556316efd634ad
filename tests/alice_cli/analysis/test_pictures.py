from xml.etree import ElementTree

import pytest
from PIL import Image

from tests.support.lab import day


def test_a_snapshot_measures_returns_over_the_calendar(lab):
    lab.keep("S", [[price, price + 1, price - 1, price, 500] for price in range(100, 501)])  # ends on 4 February 2025

    seen = lab("alice analysis snapshot --symbol S")

    changes = {"bar": 1, "1w": 7, "1mo": 31, "3mo": 92, "1y": 366, "ytd": 35}
    assert seen["change_percent"] == {name: f"{days / (500 - days) * 100:.2f}" for name, days in changes.items()}
    assert (seen["close"], seen["high_52w"], seen["low_52w"], seen["missing"]) == ("500", "501", "134", [])
    assert [seen["indicators"][name] for name in ("sma200", "rsi14", "atr14")] == [400.5, 100, 2]


def test_a_snapshot_of_a_short_history_names_what_it_leaves_out(lab):
    seen = lab("alice analysis snapshot --symbol X")

    assert (seen["change_percent"], seen["indicators"], seen["high_52w"]) == ({"bar": "27.27"}, {}, None)
    assert {"1y", "52w", "sma200", "relative_volume20"} <= set(seen["missing"])


def test_a_chart_is_text_by_default(lab):
    text = lab("alice analysis chart --symbol A --script 'sma(close, 200)' --count 30 --width 60")["chart"]

    assert text.startswith("A, 1d\n")
    assert "· sma(close, 200)" in text
    assert text.split()[-2:] == [str(day(370)), str(day(399))]
    assert max(map(len, text.splitlines())) == 60


def test_a_chart_is_written_as_png_or_svg(lab, tmp_path):
    line = """alice analysis chart --script 'bars("A").close / bars("M").close' --panel 'macd(bars("A"))' --image"""
    lab(f"{line} {tmp_path}/ratio.png")
    lab(f"{line} {tmp_path}/ratio.svg")
    drawing = ElementTree.parse(tmp_path / "ratio.svg")

    with Image.open(tmp_path / "ratio.png") as image:
        assert image.format == "PNG"
    assert {"A, M, 1d", "signal", str(day(399))} <= {each.text for each in drawing.findall("{*}text")}


def test_a_workspace_draws_only_inside_itself(lab, tmp_path):
    error = lab.fails(4, f"alice analysis chart --symbol A --image {tmp_path}/a.png", workspace=lab.workspace("artist"))

    assert error["code"] == "outside-workspace"
    assert not (tmp_path / "a.png").exists()


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("", "nothing to draw"),
        ("--symbol A --image a.jpg", "which kind of image"),
        ("--symbol A --script close[-1]", "expected a series to draw"),
        ("--script 'sma(bars(\"X\"), 2) / 0'", "nothing to draw"),
    ],
)
def test_what_cannot_be_drawn_is_refused(lab, flags, cause):
    assert cause in lab.fails(2, f"alice analysis chart {flags}")["message"]
