from datetime import UTC, date, datetime
from decimal import Decimal

import pytest

from gateway.api import BadInput
from gateway.formats.sheets import Dialect
from traderhub.market.bars.reader import read_bars
from traderhub.market.bars.series import Bar

EXPECTED = [
    Bar(date(2024, 1, 12), *map(Decimal, ("1010.5", "1020", "1000.25", "1015", "1200000"))),
    Bar(date(2024, 1, 16), *map(Decimal, ("1015", "1030", "1012", "1025.75", "900000"))),
]
CLEAN = "date,open,high,low,close,volume\n2024-01-12,1010.5,1020,1000.25,1015,1200000\n2024-01-16,1015,1030,1012,1025.75,900000\n"
FILES = {
    "yahoo": "Date,Open,High,Low,Close,Adj Close,Volume\n2024-01-12,1010.5,1020,1000.25,1015,999,1200000\n"
    "2024-01-15,null,null,null,null,null,null\n2024-01-16,1015,1030,1012,1025.75,999,900000",
    "yahoo page": "Date\tOpen\tHigh\tLow\tClose*\tAdj Close**\tVolume\nJan 16, 2024\t1,015.00\t1,030.00\t1,012.00\t1,025.75\t9\t900,000\n"
    "Jan 15, 2024\t0.24 Dividend\nJan 12, 2024\t1,010.50\t1,020.00\t1,000.25\t1,015.00\t9\t1,200,000\n*Close price adjusted for splits.",
    "yfinance": "Price,Close,High,Low,Open,Volume\nTicker,X,X,X,X,X\nDate,,,,,\n"
    "2024-01-12 00:00:00+09:00,1015,1020,1000.25,1010.5,1200000\n2024-01-16 00:00:00+09:00,1025.75,1030,1012,1015,900000",
    "nasdaq": "Date,Close/Last,Volume,Open,High,Low\n01/16/2024,$1025.75,900000,$1015,$1030,$1012\n"
    "01/12/2024,$1015,1200000,$1010.5,$1020,$1000.25",
    "tradingview": "time,open,high,low,close,MA,Volume,Volume MA\n1705069800,1010.5,1020,1000.25,1015,NaN,1200000,1\n"
    "1705415400,1015,1030,1012,1025.75,3,900000,1",
    "german excel": "sep=;\r\nKurse;;\r\n\r\nDATE;OPEN;HIGH;LOW;CLOSE;VOLUME\r\n12.01.2024;1.010,50;1.020;1.000,25;1.015;1.200.000\r\n"
    ";;;;;\r\n16.01.2024;1.015;1.030;1.012;1.025,75 €;900.000\r\n",
    "serial dates": CLEAN.replace("2024-01-12", "45303").replace("2024-01-16", "45307").replace("1200000", "1.2M"),
}  # fmt: skip


def read(text, **dialect):
    return list(read_bars(text.encode(), "x.csv", Dialect(**dialect)))


@pytest.mark.parametrize("source", FILES)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_each_export_gives_the_same_bars(source, encoding):
    assert list(read_bars(FILES[source].encode(encoding), "x.csv", Dialect())) == EXPECTED


def test_intraday_times_keep_their_zone():
    bars = read("date,time,open,high,low,close\n2024-01-12,09:30-05:00,1,1,1,1\n2024-01-12,09:31-05:00,1,1,1,1")

    assert bars[0].time == datetime(2024, 1, 12, 14, 30, tzinfo=UTC)


def test_what_could_mean_two_things_is_asked_and_not_guessed():
    dates, numbers = (
        "date,open,high,low,close\n01/02/2024,1,1,1,1",
        "date;open;high;low;close\n2024-01-02" + ";1,234" * 4,
    )

    with pytest.raises(BadInput, match='line 2: "01/02/2024" could be month first or day first'):
        read(dates)
    with pytest.raises(BadInput, match='line 2: "1,234" could have a decimal mark'):
        read(numbers)
    assert read(dates, date_order="dmy")[0].time == date(2024, 2, 1)
    assert read(numbers, decimal="comma")[0].close == Decimal("1.234")


@pytest.mark.parametrize(
    ("wrong", "right", "cause"),
    [
        ("abc", "1020", 'line 2: high is "abc"'),
        ("900", "1020", "line 2: open 1010.5 and close 1015 do not lie between"),
        ("", "1020", "line 2: it has no high"),
        ("1,020", "1020", "line 2: it has 7 cells"),
        ("2024-01-12", "2024-01-16", "line 3: there are two different bars"),
        ("January", "2024-01-16", "line 3.* not a whole date"),
        ("x", "close", "no header row"),
    ],
)
def test_a_fault_is_named_with_its_line(wrong, right, cause):
    with pytest.raises(BadInput, match=cause):
        read(CLEAN.replace(right, wrong))
