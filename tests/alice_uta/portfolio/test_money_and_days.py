"""Money is converted at the rate of its own day, and an account has one kind of day."""

import time

import pytest

from tests.support.bar_files import imported, loaded, weekdays
from tests.traderhub import answers

DAYS = weekdays("2024-03-04", 5)


@pytest.fixture
def euros(alice):
    """A replay of 1,000 euros, each of which goes from 1.10 dollars to 1.20."""
    imported(alice, "EUR/USD", DAYS, [1.1, 1.1, 1.15, 1.2, 1.2])
    alice("alice-uta account add --id replay --broker sim --start 2024-03-04 --currency eur --cash 1000")
    return lambda day: alice(f"alice-uta sim advance --account replay --to {DAYS[day]}")


def test_cash_in_another_currency_is_held_apart_and_gains_with_its_rate(alice, euros):
    alice("alice-uta account transfer --account replay --amount 1320 --currency USD")
    euros(4)

    info, pnl = (alice(f"alice-uta account {verb} --account replay") for verb in ("info", "pnl"))

    assert info["balances"] == [{"currency": "EUR", "cash": "1000.00"}, {"currency": "USD", "cash": "1320.00"}]
    assert (info["equity"], pnl["currency_gain"], pnl["net"]) == ("2100.00", "-100.00", "-100.00")
    assert alice("alice-uta account performance --account replay")["gain"] == "-100.00"
    assert (
        alice.fails(4, "alice-uta account transfer --account replay --amount -1321 --currency USD")["code"] == "funds"
    )


def test_a_share_in_dollars_is_paid_from_the_dollars(alice, euros):
    imported(alice, "X", DAYS, [110] * 5, "--currency USD")
    alice("alice-uta account transfer --account replay --amount 330 --currency USD")
    alice.trade("buy 2 X", account="replay")
    euros(1)

    assert [each["cash"] for each in alice("alice-uta account info --account replay")["balances"]] == [
        "1000.00",
        "110.00",
    ]


@pytest.mark.parametrize("how", ["flag", "setting"])
def test_reports_convert_each_sum_at_its_own_day(alice, euros, how):
    loaded(alice, "X", DAYS, [100, 100, 150, 150, 150])
    alice.trade("buy 2 X", account="replay")
    euros(1)
    alice.trade("sell 2 X", account="replay")
    euros(4)
    if how == "setting":
        alice("alice config set --key portfolio.currency --value USD")

    def report(line):
        return alice(f"alice-uta {line} --account replay {'--currency usd' * (how == 'flag')}")

    pnl = report("account pnl")
    assert (pnl["currency"], pnl["realized"], pnl["currency_gain"], pnl["net"]) == ("USD", "115.00", "105.00", "220.00")
    assert (report("account performance")["gain"], report("account history")["points"][0]["equity"]) == (
        "220.00",
        "1320.00",
    )
    assert (
        report("account portfolio")["totals"][0]["equity"]
        == report("account today")["accounts"][0]["equity"]
        == "1320.00"
    )
    assert report("order trades")["trades"][0]["realized"] == "115.00"
    assert report("account info")["equity"] == "1320.00"
    assert report("git scorecard")["scores"][0]["realized"] == "110.00"  # a decision counts on the day that it was made


def test_with_no_imported_pair_the_rate_is_the_ecbs(online, web):
    answers.ecb(web, {"D.USD": {"2024-03-01": 1.25, "2024-03-05": 2.0}})
    online("alice-uta account add --id replay --broker sim --start 2024-03-04 --currency EUR --cash 0")

    online("alice-uta account transfer --account replay --amount 125 --currency USD")

    assert online("alice-uta account info --account replay")["equity"] == "100.00"


def test_with_no_rate_nothing_is_moved(alice):
    assert alice.fails(5, "alice-uta account transfer --account sim --amount 5 --currency JPY")["code"] == "no-rate"
    assert alice("alice-uta account info --account sim")["equity"] == "100000.00"


def test_a_transfer_is_no_gain_and_only_the_owner_makes_one(alice):
    line = "alice-uta account transfer --account sim --amount 500"
    alice(line)
    alice.clock.advance(seconds=5)

    assert alice("alice-uta account today --account sim")["accounts"][0]["day_pnl"] == "0.00"
    assert alice("alice-uta account performance --account sim")["gain"] == "0.00"
    assert alice.fails(4, line, workspace=alice.workspace("research"))["code"] == "owner-only"


def test_reports_follow_the_zone_that_limits_follow(alice):
    alice.clock.advance(days=360, hours=12)  # 03:00 UTC on 1 January 2028
    alice.price("X", 100)
    alice.trade("buy 1 X")
    alice.price("X", 110)
    alice.trade("sell 1 X")

    def year(zone):
        alice(f"alice config set --key trading.timezone --value {zone}")
        return alice("alice-uta account pnl --account sim --by year")["rows"][0]["period"]

    assert (year("America/New_York"), year("Europe/Paris")) == ("2027", "2028")


def test_since_today_has_today_in_the_machines_zone(alice, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setenv("TZ", "Pacific/Kiritimati")
        time.tzset()
        alice.trade("buy 1 ACMECO")  # at 15:00 UTC on the 5th
        found = alice("alice-uta order trades --since 2027-01-06")["total"]
    time.tzset()

    assert found == 1


@pytest.mark.parametrize(
    "line", ["config set --key trading.timezone --value EST", "market import --symbol X --file x --timezone EST"]
)
def test_a_zone_without_its_summer_time_is_refused_everywhere(alice, line):
    assert "America/New_York" in alice.fails(2, f"alice {line}")["message"]
