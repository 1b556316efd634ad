"""An account at a broker as a source of bars for research."""

import pytest

from tests.support.markets import at


@pytest.fixture
def alice(online):
    online.clock.time = at("2026-06-10T22:00")  # a Wednesday, after New York's close
    return online


def bars(account, flags="", symbol="AAPL"):
    found = account.alice(f"alice market bars --symbol {symbol} --source account:{account.id} {flags}")
    return [(bar["time"], bar["close"]) for bar in found["bars"]]


def test_alpacas_days_are_paged_through_and_then_kept(connect):
    alpaca = connect("alpaca")
    alpaca.venue.bars = [(at(f"2026-06-{day:02}T04:00"), day) for day in (8, 9, 10)]

    assert bars(alpaca) == [("2026-06-08", "8"), ("2026-06-09", "9"), ("2026-06-10", "10")]
    query = [request for request in alpaca.venue.requests if request.path.endswith("/bars")][-1].query
    assert (query["timeframe"], query["adjustment"]) == ("1Day", "split")
    alpaca.venue.bars = []
    assert bars(alpaca, "--as-of 2026-06-10T15:00Z")[-1] == ("2026-06-09", "9")


def test_alpacas_extended_hours_and_its_delayed_last_bar_are_left_out(alice, connect):
    alice.clock.time = at("2026-06-10T14:35")
    alpaca = connect("alpaca")
    alpaca.venue.bars = [(at(f"2026-06-10T{time}"), 1) for time in ("13:00", "13:30", "14:00")]

    assert bars(alpaca, "--interval 30m") == [("2026-06-10T13:30:00+00:00", "1")]


def test_ibkrs_pence_become_pounds_and_no_data_is_an_error(alice, connect):
    ibkr = connect("ibkr")
    ibkr.venue.bars = [("20260609", 250), ("20260610", 251.5)]
    assert bars(ibkr, symbol="VOD.L") == [("2026-06-09", "2.5"), ("2026-06-10", "2.515")]
    asked = next(fields for fields in ibkr.venue.requests if fields[0] == "20")
    assert asked[15:21] == ["20260610 22:00:00 UTC", "1 day", "6 Y", "1", "TRADES", "2"]

    ibkr.venue.bars = [(int(at("2026-06-10T19:55").timestamp()), 100)]
    assert bars(ibkr, "--interval 5m") == [("2026-06-10T19:55:00+00:00", "100")]

    ibkr.venue.bars = []
    assert alice.fails(3, "alice market bars --symbol SPY --source account:ibkr")["code"] == "no-data"


def test_a_simulator_is_no_source_and_a_crypto_venue_points_to_its_public_bars(alice, connect):
    okx = connect("okx")

    assert "is simulated" in alice.fails(3, "alice market bars --symbol ACMECO --source account:sim")["message"]
    assert "ccxt:" in alice.fails(3, f"alice market bars --symbol {okx.symbol} --source account:okx")["hint"]
