import pytest

from alice_uta.core import guard_types
from alice_uta.core.guards import Guard
from tests.support.desk import place


@pytest.fixture
def desk(alice):
    for symbol in ("AAPL", "MSFT"):
        alice.price(symbol, 100)
    return alice


def guard(desk, type, value, flags=""):
    desk(f"alice-uta guard set --account sim --type {type} --value {value} {flags}")


def refusals(desk, *lines):
    """Of staging these, each an order like "buy 10 AAPL" or a whole command."""
    for line in lines:
        verdict = desk(line if line.startswith("alice") else place(line))
    desk("alice-uta git reset")
    return [f"{each['guard']}: {each['reason']}" for each in verdict["refusals"]]


def guards(desk, *lines):
    return [refusal.partition(":")[0] for refusal in refusals(desk, *lines)]


def order_id(pushed):
    return pushed["operations"][0]["order_id"]


def test_a_first_buy_is_held_to_the_position_limit(desk):
    assert refusals(desk, "buy 250 AAPL") == []
    assert refusals(desk, "buy 250.01 AAPL") == ["max-position-size: AAPL would be 25.001% of equity; the limit is 25%"]


def test_resting_buys_count_towards_the_position_limit(desk):
    desk.trade("buy 200 AAPL --limit-price 99")

    assert refusals(desk, "buy 200 AAPL --limit-price 98") == [
        "max-position-size: AAPL would be 39.4% of equity; the limit is 25%"
    ]


def test_a_batch_an_amendment_and_a_notional_count_too(desk):
    resting = order_id(desk.trade("buy 10 MSFT --limit-price 99"))

    assert guards(desk, "buy 200 AAPL", "buy 201 AAPL") == ["max-position-size"]
    assert guards(desk, f"alice-uta order modify --order-id {resting} --qty 300") == ["max-position-size"]
    assert guards(desk, f"alice-uta order modify --order-id {resting} --qty 250") == []
    assert guards(desk, "alice-uta order place --alice-id sim:AAPL --side buy --notional 26000") == [
        "max-position-size"
    ]


def test_a_buy_is_valued_at_its_limit_and_every_reason_is_given(desk):
    guard(desk, "max-order-value", 1500)

    error = desk.trade("buy 10 AAPL --limit-price 180", code=4)["error"]

    assert "could be worth 1800.00 USD" in error["message"]
    assert "price-band" in error["message"]
    assert "alice-uta guard set --account sim" in error["hint"]


def test_a_market_sell_offsets_later_buys_and_a_resting_one_does_not(desk):
    guard(desk, "max-gross-exposure", 25)
    desk.trade("buy 200 AAPL")

    assert guards(desk, "sell 200 AAPL", "buy 200 MSFT") == []
    assert guards(desk, "sell 200 AAPL --limit-price 105", "buy 200 MSFT") == ["max-gross-exposure"]
    assert guards(desk, "buy 200 MSFT", "sell 200 AAPL") == ["max-gross-exposure"]


def test_a_buy_that_counts_on_a_sell_is_not_sent_until_it_has_filled(desk):
    desk.trade("buy 200 AAPL")
    desk("alice-uta sim price --alice-id sim:AAPL --price 100 --volume 50")
    desk(place("sell 200 AAPL"))
    desk(place("buy 200 MSFT"))

    pushed = desk.push(desk("alice-uta git commit --message rotate")["hash"], code=4)

    assert [operation["status"] for operation in pushed["operations"]] == ["partial", "not-sent"]


def test_guards_run_again_at_push_and_one_refusal_blocks_all(desk):
    desk(place("buy 1 MSFT"))
    desk(place("buy 200 AAPL"))
    hash = desk("alice-uta git commit --message two")["hash"]
    desk.price("AAPL", 200)

    desk.push(hash, code=4)

    assert desk.held() == {}
    assert desk(f"alice-uta git show --hash {hash}")["status"] == "pending"


def test_the_owner_can_always_get_out(desk):
    desk.trade("buy 200 AAPL")
    resting = order_id(desk.trade("buy 10 MSFT --limit-price 95"))
    limits = {"max-position-size": 1, "max-gross-exposure": 1, "max-order-value": 1, "max-orders-per-day": 0}
    for type, value in {**limits, "cooldown": "1h", "symbol-whitelist": "SPY", "max-daily-loss": 1}.items():
        guard(desk, type, value)
    desk.price("AAPL", 90)
    desk("alice-uta account halt")

    assert len(guards(desk, "buy 1 AAPL")) == 8
    assert guards(desk, "sell 10 AAPL --limit-price 50") == ["price-band"]
    assert guards(desk, f"alice-uta order modify --order-id {resting} --qty 5") == []
    desk.push(desk(f"alice-uta order cancel --order-id {resting} --message out")["hash"])
    desk.trade("sell 200 AAPL")
    assert desk.held() == {}


def test_no_short_counts_working_sells_and_legs_once(desk):
    desk.trade("buy 100 AAPL --take-profit 110 --stop-loss 90")
    desk.trade("buy 100 MSFT")
    desk.trade("sell 60 MSFT --stop-price 90")

    assert guards(desk, "sell 100 AAPL") == []
    assert guards(desk, "sell 100 AAPL --limit-price 105") == ["no-short"]
    assert guards(desk, "sell 40 MSFT") == []
    assert refusals(desk, "sell 41 MSFT") == ["no-short: MSFT could go short by 1, counting working orders"]


def test_a_short_is_held_to_the_position_limit(desk):
    guard(desk, "no-short", "false")

    assert (guards(desk, "sell 250 AAPL"), guards(desk, "sell 251 AAPL")) == ([], ["max-position-size"])


def test_a_duplicate_names_the_live_order_and_goes_only_with_an_override(desk):
    desk.trade("buy 2 AAPL")
    live = order_id(desk.trade("sell 1 AAPL --stop-price 90"))
    again = desk.commit("sell 1 AAPL --stop-price 90")["hash"]

    assert live in desk.push(again, code=4)["error"]["message"]
    desk.push(again, code=4, flags="--override price-band")
    desk.push(again, flags="--override duplicate-order")
    assert desk("alice-uta git log")["commits"][0]["overrides"] == ["duplicate-order"]


def test_a_rule_for_one_symbol_replaces_the_accounts(desk):
    guard(desk, "max-position-size", 50, "--symbol aapl")

    assert (guards(desk, "buy 400 AAPL"), guards(desk, "buy 400 MSFT")) == ([], ["max-position-size"])


def test_cooldowns_and_daily_counts_survive_a_restart_and_then_lapse(desk):
    guard(desk, "cooldown", "10m")
    guard(desk, "max-orders-per-day", 2)
    desk.trade("buy 1 AAPL")
    desk.restart()

    assert guards(desk, "buy 1 AAPL") == ["cooldown"]
    desk.clock.advance(minutes=11)
    assert guards(desk, "buy 1 AAPL", "buy 1 MSFT") == ["max-orders-per-day"]
    desk.clock.advance(days=1)
    assert guards(desk, "buy 1 AAPL", "buy 1 MSFT") == []


def test_a_gap_overnight_counts_as_that_days_loss(desk):
    guard(desk, "max-daily-loss", "1%")
    desk.trade("buy 200 AAPL")
    desk.clock.advance(days=1)
    desk.price("AAPL", 90)

    assert refusals(desk, "buy 1 MSFT") == ["max-daily-loss: today's loss is 2000.00 USD; the limit is 1%"]
    desk.clock.advance(days=1)
    assert refusals(desk, "buy 1 MSFT") == []


def test_a_stale_price_refuses_new_risk_and_not_an_exit(alice, tmp_path):
    (tmp_path / "x.csv").write_text("date,open,high,low,close\n2024-03-04,100,100,100,100")
    alice("alice-uta account add --id replay --broker sim --start 2024-03-04")
    alice(f"alice-uta sim load --alice-id replay:X --file {tmp_path}/x.csv")
    alice.trade("buy 2 X", account="replay")
    alice("alice-uta sim advance --account replay --to 2024-06-01")

    assert "stale" in alice.trade("buy 1 X", account="replay", code=4)["error"]["message"]
    alice.trade("sell 2 X", account="replay")


def test_a_guard_from_another_package_applies_and_refuses_once_it_is_gone(desk, monkeypatch):
    desk.trade("buy 5 AAPL")
    lots = Guard("Round lots only.", int, lambda size, step, _: "odd lot" if step.operation.terms.qty % size else None)
    with monkeypatch.context() as installed:
        installed.setattr(guard_types, "installed_guards", lambda: {"round-lots": lots})
        guard(desk, "round-lots", 100)
        assert (guards(desk, "buy 100 MSFT"), refusals(desk, "buy 7 MSFT")) == ([], ["round-lots: odd lot"])

    assert (guards(desk, "buy 100 MSFT"), guards(desk, "sell 5 AAPL")) == (["round-lots"], [])


@pytest.mark.parametrize(
    ("type", "value"), [("max-positon-size", 5), ("cooldown", "soon"), ("max-order-value", -1), ("no-short", "maybe")]
)
def test_a_guard_that_could_not_work_is_not_set(desk, type, value):
    desk.fails(2, f"alice-uta guard set --account sim --type {type} --value {value}")


def test_two_pushes_at_once_cannot_both_take_the_last_order_of_the_day(installed):
    guard(installed, "max-orders-per-day", 1)
    hashes = [installed.commit(f"buy {qty} ACMECO")["hash"] for qty in (1, 2, 3, 4)]

    for push in [installed.start(f"alice-uta git push --hash {hash} --yes") for hash in hashes]:
        push.communicate()

    assert installed("alice-uta order history")["total"] == 1


def test_the_stop_loss_of_an_earlier_operation_counts_towards_a_short(desk):
    entry = "buy 100 AAPL --stop-loss 95"

    assert refusals(desk, entry, "sell 100 AAPL --limit-price 110") == [
        "no-short: AAPL could go short by 100, counting working orders"
    ]
    assert refusals(desk, entry, "sell 100 AAPL --limit-price 110 --reduce-only") == []
    assert refusals(desk, entry, "sell 100 AAPL") == []


def test_a_rule_set_before_its_symbol_has_a_price_holds_under_any_spelling(desk):
    guard(desk, "max-position-size", 1, "--symbol brk-b")
    desk.price("BRK-B", 100)

    assert guards(desk, "buy 100 BRK-B") == ["max-position-size"]


def test_a_whitelist_takes_symbols_named_with_their_account(alice):
    alice("alice-uta guard set --account sim --type symbol-whitelist --value sim:AAPL,SIM:MSFT")
    for symbol in ("AAPL", "MSFT", "TSLA"):
        alice.price(symbol, 100)

    verdicts = [alice.commit(f"buy 1 {symbol}")["guards"] for symbol in ("AAPL", "MSFT", "TSLA")]

    assert verdicts == ["pass", "pass", "refused"]
