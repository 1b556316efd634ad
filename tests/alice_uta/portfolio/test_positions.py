import pytest

from tests.alice_uta.portfolio.conftest import picked

REBALANCE, SIZE = "alice-uta position rebalance", "alice-uta position size --alice-id sim:AAPL"


@pytest.fixture
def free(alice):
    """Prices of 100, and no limit on one position."""
    alice("alice-uta guard set --account sim --type max-position-size --value 100")
    for symbol in ("AAPL", "IBM", "SPY"):
        alice.price(symbol, 100)


def orders(proposal):
    return [(each["kind"], each["side"], each["qty"], each["alice_id"][4:]) for each in proposal["operations"]]


def working(alice):
    return picked(alice("alice-uta order list")["orders"], "type", "qty")


def test_a_budget_and_a_stop_give_whole_shares(alice, free):
    size = alice(f"{SIZE} --stop-price 97 --risk-percent 1")

    assert picked([size], "side", "qty", "risk", "limited_by") == [("buy", "333", "999.00", None)]
    assert alice(f"{SIZE} --stop-price 97 --risk 1 --fractional")["qty"] == "0.33333333"
    assert "would risk 3.00" in alice.fails(4, f"{SIZE} --stop-price 97 --risk 1")["message"]
    assert alice(size["note"].removeprefix("To stage it: "))["guards"] == "pass"
    alice.fails(2, f"{SIZE} --stop-price 100 --risk 1")


def test_a_size_stops_at_the_guards_with_what_is_held_counted(alice, at):
    at(100, "buy 100 AAPL")

    assert picked([alice(f"{SIZE} --stop-price 99 --risk 1000")], "qty", "limited_by") == [("150", "max-position-size")]
    alice("alice-uta account halt")
    assert "any size would be refused" in alice(f"{SIZE} --stop-price 99 --risk 1000")["note"]


def test_a_rebalance_sells_first_and_leaves_what_is_unnamed_or_near(alice, free):
    for order in ("buy 600 AAPL", "buy 100 IBM", "buy 3 ACMECO"):
        alice.trade(order)

    plan = alice(f"{REBALANCE} --target SPY=50% --target aapl=30,IBM=10.4 --message even")
    alice.push(plan["hash"])

    assert orders(plan) == [("close", "sell", "300", "AAPL"), ("place", "buy", "500", "SPY")]
    assert alice(f"{REBALANCE} --target SPY=50 --target AAPL=30")["status"] == "unchanged"
    others = alice(f"{REBALANCE} --target SPY=50 --target AAPL=30 --sell-others")
    assert orders(others) == [("close", "sell", "100", "IBM"), ("close", "sell", "3", "ACMECO")]


def test_buys_fit_the_cash_after_costs_and_other_working_orders(alice, free):
    alice("alice-uta sim costs --account sim --fee 5 --fee-percent 0.2 --slippage-percent 0.1")
    alice.trade("buy 100 IBM --limit-price 90 --tif gtc")

    plan = alice(f"{REBALANCE} --target SPY=60 --target AAPL=40 --message all-in")
    alice.push(plan["hash"])

    assert "cut to 90.7%" in plan["note"]
    assert alice.held() == {"AAPL": "362", "SPY": "544"}


def test_working_orders_count_and_those_that_overshoot_are_cancelled(alice, free):
    alice.trade("buy 100 AAPL --limit-price 99 --tif gtc")
    alice.trade("buy 300 IBM --limit-price 99 --tif gtc")

    assert orders(alice(f"{REBALANCE} --target AAPL=25 --target IBM=10")) == [
        ("cancel", "buy", "300", "IBM"),
        ("place", "buy", "150", "AAPL"),
        ("place", "buy", "100", "IBM"),
    ]
    assert "staged already" in alice.fails(4, f"{REBALANCE} --target AAPL=25")["message"]


def test_a_short_is_covered_whole_and_what_it_frees_is_spent(alice, free):
    alice("alice-uta guard set --account sim --type no-short --value false")
    alice.trade("sell 200 IBM")
    alice.trade("sell 100 SPY")

    alice.push(alice(f"{REBALANCE} --target AAPL=100 --target IBM=0 --message long")["hash"])

    assert alice.held() == {"AAPL": "900", "SPY": "-100"}


def test_a_sale_goes_before_the_cover_that_it_may_pay_for(alice, free):
    alice("alice-uta guard set --account sim --type no-short --value false")
    alice.trade("sell 200 IBM")
    alice.trade("buy 100 SPY")

    plan = alice(f"{REBALANCE} --target IBM=0 --target SPY=0.5%")

    assert orders(plan) == [("close", "sell", "95", "SPY"), ("close", "buy", "200", "IBM")]


def test_a_trim_cuts_the_stop_down_with_it(alice, free):
    alice.trade("buy 200 AAPL")
    alice.trade("sell 200 AAPL --stop-price 90 --tif gtc")

    alice.push(alice(f"{REBALANCE} --target AAPL=5 --message trim")["hash"])

    assert (alice.held(), working(alice)) == ({"AAPL": "50"}, [("stop", "50")])


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--target AAPL=60 --target SPY=50", "add up to 110%"),
        ("--target AAPL=60 --target cash=50", "add up to 110%"),
        ("--target AAPL=-5", "opens no short"),
        ("--target AAPL=5 --target aapl=6", "two targets"),
        ("--target AAPL=0.6 --target SPY=0.4", "percents or fractions"),
        ("--target AAPL", "not SYMBOL=PERCENT"),
        ("", "one of --target and --file"),
    ],
)
def test_targets_that_make_no_sense_stage_nothing(alice, free, flags, cause):
    assert cause in alice.fails(2, f"{REBALANCE} {flags}")["message"]


@pytest.mark.parametrize(
    "saved",
    [
        "symbol,weight\nAAPL,62.5\nSPY,25\n",
        "My targets\n\nName;Ticker;Target %\nApple;aapl;62,5\n;;\nS&P;SPY;25\n;Total;87,5\n",
        "\ufeffTicker\tAllocation\r\nAAPL\t62.50%\r\nSPY\t25.00 %\r\nCash\t12.50%\r\n",
        "Symbol,Weight\nAAPL,0.625\nSPY,0.25\nCASH,0.125\n",
        "symbol,current weight,target weight\nAAPL,3,62.5\nSPY,97,25\n",
        "Symbol,Weight,Target %\nAAPL,3,62.5\nSPY,97,25\nGrand Total,100,87.5\n",
        "Symbol,Target price,Weight (%)\nAAPL,30,62.5\nSPY,40,25\n",
        "Symbol,Target ($),Target (%)\nAAPL,30,62.5\nSPY,40,25\n",
    ],
)
def test_a_file_of_targets_reads_as_people_save_it(alice, free, tmp_path, saved):
    (tmp_path / "targets.csv").write_text(saved)

    plan = alice(f"{REBALANCE} --file {tmp_path}/targets.csv")

    assert orders(plan) == [("place", "buy", "625", "AAPL"), ("place", "buy", "250", "SPY")]


@pytest.mark.parametrize(
    ("saved", "cause"),
    [
        ("symbol,weight\nAAPL,0.5\nSPY,0.25\n", "percents or fractions"),
        ("symbol,weight\nAAPL,\nSPY,25\n", "line 2: AAPL has no weight"),
        ("symbol,weight\n,60\nSPY,25\n", "line 2: it has a weight and no symbol"),
        ("symbol,weight\nAAPL,0.6\nSPY,0.5\n", "percents or fractions"),
        ("symbol,Target (shares)\nAAPL,60\nSPY,25\n", "holds no weights"),
        ("symbol,Target ($)\nAAPL,60\nSPY,25\n", "holds no weights"),
        ("AAPL,60\nSPY,40\n", "no header row"),
    ],
)
def test_a_file_of_targets_that_is_in_doubt_is_refused(alice, tmp_path, saved, cause):
    (tmp_path / "targets.csv").write_text(saved)

    assert cause in alice.fails(2, f"{REBALANCE} --file {tmp_path}/targets.csv")["message"]


def test_close_all_leaves_no_position_and_no_order_even_when_halted(alice, free):
    alice("alice-uta guard set --account sim --type no-short --value false")
    for order in ("buy 10 AAPL --stop-loss 90 --take-profit 110", "sell 5 IBM", "buy 5 SPY --limit-price 95"):
        alice.trade(order)
    alice.trade("buy 5 AAPL --limit-price 95")
    alice("alice-uta account halt")

    alice.push(alice("alice-uta position close --all --message flat")["hash"])

    assert (alice.held(), working(alice)) == ({}, [])
    assert alice("alice-uta position close --all")["status"] == "unchanged"
    alice.fails(2, "alice-uta position close --all --alice-id sim:AAPL")


def test_exposure_weighs_both_sides_and_names_what_has_no_stop(alice, free):
    alice("alice-uta guard set --account sim --type no-short --value false")
    alice.price("BTC/USD", 100)
    for order in ("buy 300 AAPL --stop-loss 90", "sell 100 IBM", "buy 200 BTC/USD", "sell 50 BTC/USD --stop-price 90"):
        alice.trade(order)

    exposure = alice("alice-uta account exposure")

    assert picked(exposure["positions"], "alice_id", "weight", "unprotected_qty") == [
        ("sim:AAPL", "30.00", "0"),
        ("sim:BTC/USD", "20.00", "150"),
        ("sim:IBM", "-10.00", "100"),
    ]
    assert exposure["no_stop"] == ["sim:BTC/USD", "sim:IBM"]
    assert picked(exposure["asset_classes"], "name", "gross", "net") == [
        ("equity", "40000.00", "20000.00"),
        ("crypto", "20000.00", "20000.00"),
    ]
    assert picked(exposure["totals"], "gross_percent", "net_percent", "effective_positions", "value_at_risk") == [
        ("60.00", "40.00", "2.57", None)
    ]
    assert "risk leaves out sim:AAPL" in exposure["incomplete"][0]


def test_exposure_counts_coins_and_shows_leverage(alice, outside, public):
    spot, perpetual = outside("spot"), outside("perp")
    spot.cash = 10
    spot.hold(50, "XRP/USDT", 2, asset_class="crypto")
    perpetual.hold(1, "BTC/USDT:USDT", 100, asset_class="perpetual", leverage=50, liquidation_price=98)

    assert alice("alice-uta account exposure --account spot")["totals"][0]["equity"] == "110.00"
    positions = alice("alice-uta account exposure --account perp")["positions"]
    assert picked(positions, "leverage", "liquidation_price") == [("50", "98")]


def test_a_split_before_a_replay_began_is_not_measured_as_risk(alice, tmp_path):
    closes = {day: (400 if day < 15 else 100) + day % 2 for day in range(1, 31)}
    rows = (f"2020-08-{day:02},{close},{close},{close},{close}" for day, close in closes.items())
    (tmp_path / "bars.csv").write_text("\n".join(["date,open,high,low,close", *rows]))
    alice("alice-uta account add --id replay --broker sim --start 2020-08-29")
    alice(f"alice-uta sim load --alice-id replay:AAPL --file {tmp_path}/bars.csv")
    alice.trade("buy 10 AAPL", account="replay")
    alice("alice-uta sim advance --account replay --to 2020-08-30")

    exposure = alice("alice-uta account exposure --account replay")

    assert exposure["totals"][0]["volatility_percent"] is None
    assert "2020-08-15 as if split" in exposure["incomplete"][0]
