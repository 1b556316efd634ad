import csv
import io
from datetime import date, timedelta
from decimal import Decimal

from hypothesis import given, settings
from hypothesis import strategies as st

from alice_uta.ledger.periods import GRAINS, Span, start_of
from tests.alice_uta.portfolio.conftest import picked

PNL = "alice-uta account pnl"


def test_the_oldest_lot_is_sold_first(alice, at):
    alice("alice-uta sim costs --account sim --fee 1")
    at(100, "buy 10 AAPL")
    at(110, "buy 10 AAPL")
    at(120, "sell 15 AAPL")
    alice("alice-uta sim dividend --alice-id sim:AAPL --amount 2")

    pnl = alice(f"{PNL} --account sim")

    assert picked([pnl], "realized", "unrealized", "fees", "income", "net") == [
        ("250.00", "50.00", "3.00", "10.00", "307.00")
    ]
    assert alice("alice-uta account info")["equity"] == "100307.00"


def test_a_gain_and_a_dividend_go_to_whoever_opened_the_lot(alice, at):
    research = alice.workspace("research")
    at(100, "buy 30 AAPL", research)
    at(100, "buy 10 AAPL")
    alice("alice-uta sim dividend --alice-id sim:AAPL --amount 1")
    at(110, "sell 30 AAPL")

    rows = alice(f"{PNL} --by workspace")["rows"]

    assert picked(rows, "workspace", "realized", "income", "unrealized") == [
        ("research", "300.00", "30.00", "0.00"),
        ("owner", "0.00", "10.00", "100.00"),
    ]
    assert alice(f"{PNL} --author research --symbol sim:aapl")["net"] == "330.00"


def test_periods_have_what_was_booked_in_them(alice, at):
    at(100, "buy 30 AAPL")
    for days, price in ((0, 101), (30, 110), (365, 200)):
        alice.clock.advance(days=days)
        at(price, "sell 10 AAPL")

    assert picked(alice(f"{PNL} --by month")["rows"], "period", "realized") == [
        ("2028-02", "1000.00"),
        ("2027-02", "100.00"),
        ("2027-01", "10.00"),
    ]
    assert picked(alice(f"{PNL} --by week --until 2027-01-05")["rows"], "period", "realized") == [
        ("2027-01-04", "10.00")
    ]
    assert picked([alice(f"{PNL} --since 2027-01-06 --until 2028-02-03")], "realized", "net") == [("100.00", None)]
    assert "is after" in alice.fails(2, f"{PNL} --since 2028-01-01 --until 2027-01-01")["message"]


@given(st.dates(date(2019, 1, 1), date(2022, 1, 1)), st.integers(0, 1200), st.sampled_from(GRAINS))
def test_the_pieces_of_a_span_are_whole_and_leave_no_day_out(since, length, grain):
    until = since + timedelta(days=length)
    pieces = list(Span(since, until).pieces(grain))

    assert [first for _, first, _ in pieces] == [since, *(end for _, _, end in pieces[:-1])]
    assert pieces[-1][2] == until + timedelta(days=1)
    assert all(start_of(day, size) == day for size, *ends in pieces for day in ends)


def test_a_split_is_no_gain_or_loss(alice, at):
    at(400, "buy 10 AAPL")
    alice("alice-uta sim split --alice-id sim:AAPL --ratio 4")

    assert alice(PNL)["net"] == "0.00"
    assert picked(alice("alice-uta git blame --alice-id sim:AAPL")["lots"], "qty", "cost") == [("40", "100")]


def test_a_fee_in_the_coin_shrinks_the_lot_and_leaves_dust(alice, outside):
    venue = outside("coins")
    venue.fill("buy", 1, "ETH/USD", 2000, fee="0.0025", fee_currency="ETH")
    venue.fill("sell", "0.997", "ETH/USD", 2100)
    venue.hold("0.0005", "ETH/USD", 2100)

    pnl = alice(f"{PNL} --account coins")

    assert picked([pnl], "realized", "fees", "unrealized", "incomplete") == [("99.70", "5.00", "0.05", [])]
    assert "ETH/USD is left as it is" in alice("alice-uta position close --all --account coins")["note"]


def test_short_calls_count_their_sign_and_multiplier(alice, outside, public):
    venue = outside("options")
    venue.fill("sell", 2, "CALL", "1.00", multiplier=100)
    venue.hold(-2, "CALL", "1.50", multiplier=100, asset_class="option")

    assert alice(f"{PNL} --account options")["unrealized"] == "-100.00"
    (total,) = alice("alice-uta account exposure --account options")["totals"]
    assert (total["net"], total["gross"]) == ("-300.00", "300.00")


def test_each_end_of_a_foreign_trade_counts_at_its_own_rate(alice, outside):
    venue = outside("london")
    venue.fill("buy", 100, "VOD.L", 2, currency="GBP", fx="1.25")
    venue.fill("sell", 100, "VOD.L", 2, currency="GBP", fx="1.30", fee=1, fee_currency="GBP")

    assert picked([alice(f"{PNL} --account london")], "realized", "fees") == [("10.00", "1.30")]


def test_a_missing_rate_is_reported_and_never_taken_as_one(alice, outside, public):
    dollars, hong_kong = outside("us"), outside("hk")
    hong_kong.currency = "HKD"
    dollars.flow("interest", 1000)
    hong_kong.flow("interest", 7800, currency="HKD")
    dollars.fill("buy", 1, "BTC/USD", 100, fee="0.5", fee_currency="BNB")
    dollars.hold(1, "BTC/USD", 100)
    alice("alice-uta account remove --account sim --yes")

    lacking = alice(PNL)
    public.rates |= {"HKD/USD": 1 / Decimal("7.8"), "BNB/USD": 600}
    whole = alice(PNL)

    assert (lacking["income"], lacking["fees"]) == ("1000.00", "0.00")
    assert ["HKD to USD" in gap or "BNB to USD" in gap for gap in lacking["incomplete"]] == [True, True]
    assert (whole["income"], whole["fees"], whole["incomplete"]) == ("2000.00", "300.00", [])


def test_modes_are_never_added_together(alice, at, outside):
    at(100, "buy 10 AAPL")
    at(101, "sell 10 AAPL")
    outside("real", "live").flow("interest", 7)

    pnl = alice(PNL)

    assert (pnl["mode"], pnl["realized"], pnl["net"]) == ("live", None, None)
    assert picked(pnl["totals"], "mode", "net") == [("sim", "10.00"), ("live", "7.00")]


def test_a_failed_account_is_named_and_its_history_still_read(alice, outside):
    venue = outside("broken")
    venue.fill("buy", 2, "AAPL", 100)
    venue.fill("sell", 1, "AAPL", 150)
    venue.hold(1, "AAPL", 150)
    alice("alice-uta account snapshot")
    venue.failures = 99

    pnl, exposure = alice(f"{PNL} --account broken"), alice("alice-uta account exposure")

    assert picked([pnl], "realized", "unrealized", "net") == [("50.00", None, None)]
    assert "403" in pnl["incomplete"][0]
    assert picked(exposure["totals"], "mode") == [("sim",)]
    assert exposure["incomplete"] == ["broken: the broker answered 403"]


def test_what_was_held_before_has_its_cost_or_is_left_out(alice, outside):
    venue = outside("old")
    for symbol, cost in (("AAPL", 50), ("IBM", None)):
        venue.adjust("opening", 10, symbol, cost)
        venue.fill("sell", 4, symbol, 100)
        venue.hold(6, symbol, 100)
    venue.hold(3, "GIFT", 100)

    pnl = alice(f"{PNL} --account old")

    assert (pnl["realized"], pnl["unrealized"]) == ("200.00", "300.00")
    assert pnl["incomplete"] == [
        "old: some amounts are left out: the broker does not know what a holding cost",
        "old: the broker has 3 GIFT, and the lots come to 0",
    ]


def test_closed_lots_export_for_any_dates_and_are_safe_in_a_spreadsheet(alice, at, outside):
    alice("alice-uta sim costs --account sim --fee 2")
    first = at(100, "buy 10 AAPL")
    at(110, "buy 10 AAPL")
    alice.clock.advance(days=2)
    at(120, "sell 15 AAPL")
    outside("odd").fill("buy", 1, "X", 1, fee="1", fee_currency="a;=1+1;b")
    alice("alice-uta git sync")

    def table(flags):
        return list(csv.DictReader(io.StringIO(alice.run(f"alice-uta order trades --csv {flags}").out)))

    lots = table("--lots --since 2027-01-07")
    assert picked(lots, "qty", "cost", "proceeds", "realized", "fees") == [
        ("5", "550.00", "600.00", "50.00", "1.67"),
        ("10", "1000.00", "1200.00", "200.00", "3.33"),
    ]
    assert lots[1]["opened_by"] == first
    assert picked(table("--until 2027-01-06 --symbol aapl"), "side", "price") == [("buy", "110"), ("buy", "100")]
    assert picked(table("--account sim --limit 1"), "realized") == [("250.00",)]
    assert table("--account odd")[0]["fee_paid"] == "1 a;'=1+1;b"


def test_the_books_are_the_same_once_the_cache_is_rebuilt(alice, at):
    at(100, "buy 10 AAPL")
    at(120, "sell 4 AAPL")
    before = alice(PNL)
    alice.close()
    for index in (alice.home / "cache").rglob("*.sqlite*"):
        index.unlink()
    alice.restart()

    assert alice(PNL) == before


SYMBOLS, CENTS = st.sampled_from(["A", "B"]), st.decimals("0.01", "300", places=2)
EVENTS = st.one_of(
    st.tuples(st.sampled_from(["buy", "sell"]), SYMBOLS, st.decimals("0.001", "40", places=3)),
    st.tuples(st.sampled_from(["price", "dividend"]), SYMBOLS, CENTS),
    st.tuples(st.just("split"), SYMBOLS, st.sampled_from(["2", "7", "0.1", "1.5"])),
    st.tuples(st.just("transfer"), SYMBOLS, st.decimals("-2000", "2000", places=2)),
    st.tuples(st.just("wait"), SYMBOLS, st.integers(1, 200)),
)


def test_equity_changes_by_pnl_plus_deposits(alice, outside):
    """The statement's cash and positions are kept here, with no lots, so they check the books from outside."""
    names = (f"a{number}" for number in range(1000))

    @settings(max_examples=25)
    @given(st.lists(EVENTS, min_size=8, max_size=30))
    def check(events):
        venue, deposits = outside(name := next(names)), Decimal()
        held, prices = dict.fromkeys("AB", Decimal()), dict.fromkeys("AB", Decimal(100))
        alice(f"alice-uta account snapshot --account {name}")
        for kind, symbol, amount in events:
            if kind in ("buy", "sell"):
                venue.fill(kind, amount, symbol, prices[symbol], fee="0.35")
                change = amount if kind == "buy" else -amount
                held[symbol] += change
                venue.cash -= change * prices[symbol] + Decimal("0.35")
            elif kind == "price":
                prices[symbol] = amount
            elif kind == "dividend":
                venue.flow(kind, amount, symbol=symbol)
            elif kind == "split":
                venue.split(symbol, amount)
                held[symbol], prices[symbol] = held[symbol] * Decimal(amount), prices[symbol] / Decimal(amount)
            elif kind == "transfer":
                venue.flow(kind, amount)
                deposits += amount
            else:
                alice.clock.advance(days=amount)
        for symbol in held:
            venue.hold(held[symbol], symbol, prices[symbol])
        gain = venue.cash + sum(held[each] * prices[each] for each in held) - 10_000 - deposits

        pnl = alice(f"{PNL} --account {name} --by workspace")
        curve = alice(f"alice-uta account history --account {name}")

        assert pnl["incomplete"] == []
        assert abs(Decimal(pnl["net"]) - gain) <= Decimal("0.005001")
        assert abs(Decimal(curve["points"][0]["gain"] or 0) - gain) <= Decimal("0.005001")

    check()
