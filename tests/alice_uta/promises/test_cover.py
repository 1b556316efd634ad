"""A stop stays until its shares go or the owner agrees, and no exit outlives its position."""

from decimal import Decimal

import pytest

EVERY_VENUE = ["sim", "alpaca", "binance", "bybit", "okx", "ibkr"]
PERPETUAL = "ETH/USDT:USDT"


def on(*names):
    return pytest.mark.parametrize("at", names, indirect=True)


def granted(at, order=50_000):
    workspace = at.alice.workspace("research")
    at.alice.grant(workspace, at.id, order)

    def push(line, code=0):
        hash = at.alice(f"alice-uta {line} --message why", workspace=workspace)["hash"]
        return at.alice(f"alice-uta git push --hash {hash}", workspace=workspace, code=code)

    push.workspace = workspace
    return push


@on("alpaca")
def test_a_leg_is_tracked_from_the_first_answer_and_goes_with_its_position(at):
    at.trade("buy 125 X --stop-loss 94")
    assert at.exits() == [("125", "94")]
    assert at("git verify")["ok"]

    at.do("position close --alice-id alpaca:AAPL")
    at.move(90)
    assert (at.held(), at.exits()) == ({}, [])


def test_a_held_stop_from_before_the_account_was_added_is_found(connect):
    def before(venue):
        entry = venue.accept("AAPL", "buy", 10, sent={"order_class": "oto"})
        venue.accept("AAPL", "sell", 10, stop=90, parent=entry, sent={"order_class": "oto"})

    assert connect("alpaca", before).exits() == [("10", "90")]


@on("sim", "alpaca")
@pytest.mark.parametrize("change", ["modify --qty 1", "modify --stop-price 1", "modify --stop-price 97", "cancel"])
def test_a_grant_does_not_reach_the_owners_stop(at, change):
    at.trade("buy 200 X")
    stop, push = at.trade("sell 200 X --stop-price 95")["order_id"], granted(at)

    push(f"order {change} --order-id {stop}", code=8)

    assert at.exits() == [("200", "95")]


@on("sim", "ibkr")
def test_a_grant_lets_a_workspace_tighten_its_own_stop_and_not_loosen_it(at):
    push = granted(at, order=2000)
    push(f"order place --alice-id {at.id}:AAPL --side buy --qty 20")
    stop = push(f"order place --alice-id {at.id}:AAPL --side sell --qty 20 --stop-price 90")["operations"][0][
        "order_id"
    ]

    push(f"order modify --order-id {stop} --stop-price 95")
    for change in ("modify --stop-price 80", "modify --qty 5", "cancel"):
        assert "only the owner" in push(f"order {change} --order-id {stop}", code=8)["error"]["message"]
    assert at.exits() == [("20", "95")]


@on(*EVERY_VENUE)
def test_a_grant_cuts_the_owners_stop_down_with_the_shares_that_it_sells(at):
    at.trade("buy 200 X")
    at.trade("sell 200 X --stop-price 95")

    granted(at, order=2000)(f"position close --alice-id {at.id}:{at.symbol} --qty 10")

    assert (at.exits(), at.alice.notices("Cover")) == ([("190", "95")], [])


@on("sim")
def test_a_token_sale_does_not_let_a_grant_swap_the_stop_for_a_far_one(at):
    at.trade("buy 200 X")
    stop, push = at.trade("sell 200 X --stop-price 95")["order_id"], granted(at)
    at.alice(f"alice-uta order cancel --order-id {stop}", workspace=push.workspace)
    for order in ("sell 1 X", "sell 199 X --stop-price 1"):
        at.stage(order, push.workspace)

    assert "moved away" in push("git commit", code=8)["error"]["message"]


@on("sim")
def test_the_owners_screen_says_what_loses_its_stop(at):
    at.trade("buy 200 X")
    stop = at.trade("sell 200 X --stop-price 95")["order_id"]
    hash = at.alice(f"alice-uta order modify --order-id {stop} --qty 50 --message less")["hash"]

    diff = at.alice(f"alice-uta git diff --hash {hash}")

    assert diff["warnings"] == ["this means 150 AAPL left without a stop"]
    assert [(each["covered_before"], each["covered_after"]) for each in diff["positions"]] == [("200", "50")]
    at.alice.push(hash)
    assert not at.alice.notices("Cover")


@on("alpaca")
def test_a_cancel_that_has_come_to_cost_a_stop_is_a_conflict(at):
    entry = at.trade("buy 100 X --limit-price 99 --stop-loss 90")["order_id"]
    hash = at.alice(f"alice-uta order cancel --order-id {entry} --message no")["hash"]
    at.venue.fill(at.venue.ticket(entry), 60)

    assert "60 AAPL left without a stop" in at.alice.push(hash, 4)["error"]["message"]


@on("alpaca")
def test_a_halt_leaves_a_partly_filled_bracket_and_names_it(at):
    entry = at.trade("buy 100 X --limit-price 99 --stop-loss 90")["order_id"]
    at.trade("buy 5 X --limit-price 98 --stop-loss 91")
    at.venue.fill(at.venue.ticket(entry), 60)

    halt = at("account halt --cancel-open")

    assert ([each["order_id"] for each in halt["left"]], len(halt["orders"])) == ([entry], 1)
    assert at.exits() == [("100", "90"), ("100", "99")]


@on("alpaca", "binance", "ibkr")
def test_a_halt_leaves_a_stop_that_is_larger_than_its_position(at):
    at.venue.hold(at.symbol, 100)
    at.venue.accept(at.symbol, "sell", 100, stop=90)
    at.venue.hold(at.symbol, 99)

    at("account halt --cancel-open")

    assert at.exits() == [("100", "90")]


@on("alpaca", "binance")
@pytest.mark.parametrize("line", ["account halt --cancel-open", "position rebalance --target {}=15 --message more"])
def test_the_target_of_a_linked_pair_is_not_cancelled(at, line):
    at.trade("buy 100 X")
    at.venue.accept_pair(at.symbol, 100, 110, 90)

    if hash := at(line.format(at.symbol)).get("hash"):
        at.alice.push(hash)

    assert at.exits() == [("100", "110"), ("100", "90")]
    assert at("account exposure")["positions"][0]["unprotected_qty"] == ("50" if hash else "0")


@on("alpaca", "binance", "okx", "ibkr")
@pytest.mark.parametrize("part", ["", "--qty 40"])
def test_the_exits_of_a_sale_that_is_refused_are_put_back(at, part):
    at.trade("buy 100 X")
    at.trade("sell 100 X --stop-price 90")
    accept = at.venue.accept

    def refuse_at_market(symbol, side, qty, client_id="", limit=None, stop=None, **more):
        at.venue.refusing = int(not (limit or stop))
        return accept(symbol, side, qty, client_id, limit, stop, **more)

    at.venue.accept = refuse_at_market
    try:
        at.do(f"position close --alice-id {at.id}:{at.symbol} {part}", code=4)
    finally:
        del at.venue.accept

    assert sum(Decimal(qty) for qty, stop in at.exits() if stop == "90") == 100
    assert not at.alice.notices("Cover")


@on("alpaca")
def test_the_owner_is_told_of_a_bare_position_if_its_stop_cannot_be_put_back(at):
    at.trade("buy 100 X --stop-loss 90")
    at.venue.refusing = 2

    at.do("position close --alice-id alpaca:AAPL", code=4)

    assert len(at.alice.notices("100 AAPL left bare")) == 1


@on("alpaca")
def test_the_exits_of_a_sale_that_expires_are_put_back(at, monkeypatch):
    at.trade("buy 100 X --stop-loss 90")
    with monkeypatch.context() as shut:
        shut.setattr(at.venue, "match", lambda _: None)
        at.do("position close --alice-id alpaca:AAPL")
    at.venue.tickets[-1].state = "expired"
    at.restart()

    at("git sync")

    assert at.exits() == [("100", "90")]


@on("sim", "alpaca", "ibkr")
def test_a_stop_that_reduces_a_position_is_good_till_cancelled(at):
    at.trade("buy 10 X")

    at.trade("sell 10 X --stop-price 90")
    at.trade("buy 5 X --stop-price 110")

    assert {each["side"]: each["tif"] for each in at.working()} == {"sell": "gtc", "buy": "day"}


@on(*EVERY_VENUE[1:])
def test_a_stop_that_ends_at_the_broker_is_told_to_the_inbox(at):
    at.trade("buy 10 X")
    at.trade("sell 10 X --stop-price 90")
    at.venue.tickets[-1].state = "expired"

    at("git sync")
    at("git sync")

    assert len(at.alice.notices(f"10 {at.symbol} left without a stop")) == 1


@on("sim")
def test_a_stop_above_the_price_is_refused_and_a_split_makes_a_conflict(at):
    at.trade("buy 100 X")
    assert "would sell at once" in at.refuses("sell 100 X --stop-price 105")
    hashes = [
        at.commit("sell 100 X --stop-price 20")["hash"],
        at.alice("alice-uta position close --alice-id sim:AAPL --message out")["hash"],
    ]
    at.stage("sell 5 X")

    at.alice("alice-uta sim split --alice-id sim:AAPL --ratio 4")

    for hash in [*hashes, at("git commit --message late")["hash"]]:
        assert "AAPL has split" in at.alice.push(hash, 4, "--seen AAPL=25")["error"]["message"]


@on("bybit")
def test_a_stop_beyond_liquidation_is_no_cover(at):
    at.trade(f"buy 10 {PERPETUAL}")
    at.trade(f"sell 10 {PERPETUAL} --stop-price 90 --reduce-only")

    assert at("account exposure")["no_stop"] == [f"bybit:{PERPETUAL}"]
    assert "liquidated at 98" in at("position protect --percent 5", code=4)["error"]["message"]
    assert at("position protect --percent 1")["operations"][0]["stop_price"] == "99"


@on("alpaca", "okx", "ibkr")
def test_alices_exits_follow_a_sale_by_hand_and_anothers_are_reported(at):
    at.trade("buy 100 X")
    at.trade("sell 60 X --stop-price 90")
    theirs = at.venue.accept(at.symbol, "sell", 40, limit=120)
    at("git sync")

    at.venue.accept(at.symbol, "sell", 50)
    at("git sync")
    assert at.exits() == [("40", "120"), ("50", "90")]

    at.venue.accept(at.symbol, "sell", 50)
    at("git sync")
    assert at.exits() == [("40", "120")]
    assert len(at.alice.notices(f"Order {theirs.id}")) == 1
    assert theirs.id in at("git verify", code=1)["error"]["message"]


@on("sim")
def test_an_entry_that_follows_a_close_is_no_orphan(at):
    at("guard remove --type no-short")
    at.trade("buy 100 X")
    at.alice("alice-uta position close --alice-id sim:AAPL")
    at.stage("sell 100 X --limit-price 105")

    at.alice.push(at("git commit --message reverse")["hash"])
    at("git sync")

    assert at.exits() == [("100", "105")]


@on("alpaca")
def test_protect_covers_what_is_uncovered_and_names_what_it_cannot(at):
    for order in ("buy 10.5 AAPL", "buy 10 BRK.B", "sell 4 BRK.B --stop-price 380", "buy 0.1 BTC/USD"):
        at.trade(order)

    staged = at("position protect --percent 10 --message safe")
    at.alice.push(staged["hash"])

    assert at.exits() == [("0.1", "45000"), ("10", "90"), ("4", "380"), ("6", "360")]
    assert "0.5 AAPL cannot be covered" in staged["note"]


@on("generic")
def test_protect_says_that_a_venue_has_no_stops(at):
    at.trade("buy 10 X")
    at.trade("buy 100 XRP/USDT")

    staged = at("position protect --percent 10")

    assert (staged["status"], staged["note"].count("does not take stop orders")) == ("unchanged", 2)


def test_protect_goes_by_the_average_true_range_or_trails(alice, tmp_path):
    days = [f"2026-12-{day:02},100,102,98,100" for day in range(1, 32)]
    (tmp_path / "bars.csv").write_text("\n".join(["date,open,high,low,close", *days]))
    alice(f"alice-uta sim load --alice-id sim:AAPL --file {tmp_path / 'bars.csv'}")
    alice.trade("buy 10 AAPL")

    for flags, stop in {"--atr 2": "stop 92", "--atr 2 --trail": "trailing 8%", "--stop-price 95": "stop 95"}.items():
        assert alice(f"alice-uta position protect {flags}")["operations"][0]["operation"] == f"sell 10 AAPL {stop} gtc"
        alice("alice-uta git reset")


def push_together(at, *lines, workspace=None, code=0):
    for line in lines:
        at.alice(f"alice-uta {line}", workspace=workspace) if line.startswith("order") else at.stage(line, workspace)
    hash = at.alice(f"alice-uta git commit --account {at.id} --message why", workspace=workspace)["hash"]
    return (
        at.alice(f"alice-uta git push --hash {hash}", workspace=workspace, code=code)
        if workspace
        else at.alice.push(hash)
    )


def told(at, words):
    return [notice for notice in at.alice.notices() if words in notice]


@on("binance", "okx", "bybit")
def test_a_stop_that_waits_for_its_entry_is_left_alone(at):
    push_together(at, f"buy 10 {PERPETUAL} --limit-price 99.5", f"sell 10 {PERPETUAL} --stop-price 99 --reduce-only")
    at.venue.move(PERPETUAL, "99.4")
    at("git sync")

    assert (at.held(), at.exits()) == ({PERPETUAL: "10"}, [("10", "99")])


@on("sim", "ibkr")
def test_a_stop_that_was_placed_before_its_entry_filled_goes_with_the_position(at):
    at("guard remove --type no-short")
    push_together(at, "buy 100 X --limit-price 99 --tif gtc", "sell 100 X --stop-price 90")
    at.move(99)
    at("git sync")
    at.trade("sell 100 X")
    at("git sync")

    assert (at.held(), at.exits()) == ({}, [])


@on("alpaca", "ibkr")
def test_a_price_that_moves_after_the_entry_does_not_hold_back_its_stop(at, monkeypatch):
    accept = at.venue.accept

    def accept_then_move(*order, **more):
        ticket = accept(*order, **more)
        at.venue.move(at.symbol, 103)
        at.alice.clock.advance(seconds=20)
        return ticket

    monkeypatch.setattr(at.venue, "accept", accept_then_move)
    push_together(at, "buy 100 X", "sell 100 X --stop-price 90")

    assert at.exits() == [("100", "90")]


@on("binance", "okx", "bybit")
def test_a_take_profit_that_triggers_is_no_cover(at, monkeypatch):
    at.trade(f"buy 10 {PERPETUAL}")
    listed = at.venue.order
    as_take_profit = {
        "binance": {"orderType": "TAKE_PROFIT_MARKET"},
        "okx": {"slTriggerPx": "", "tpTriggerPx": "120", "tpOrdPx": "-1"},
        "bybit": {"triggerDirection": 1},
    }[at.id]
    monkeypatch.setattr(at.venue, "match", lambda ticket: None)
    monkeypatch.setattr(at.venue, "order", lambda ticket: listed(ticket) | (as_take_profit if ticket.stop else {}))
    at.venue.accept(PERPETUAL, "sell", 10, stop=120, sent={"reduceOnly": "true"})
    at("git sync")

    assert len(at.working()) == 1
    assert at("account exposure")["positions"][0]["unprotected_qty"] == "10"


@on("sim")
def test_a_grant_cannot_start_a_trailing_stop_again_from_a_lower_price(at):
    at.trade("buy 200 X")
    trail = at.trade("sell 200 X --trail-percent 10")["order_id"]
    at.move(91)
    lines = (f"order cancel --order-id {trail}", "sell 1 X", "sell 199 X --trail-percent 10")

    push_together(at, *lines, workspace=granted(at).workspace, code=8)

    assert [order["order_id"] for order in at.working()] == [trail]


@on("ibkr", "okx")
def test_of_two_stops_the_nearer_stays(at):
    for line in ("buy 200 X", "sell 100 X --stop-price 50", "sell 100 X --stop-price 95"):
        at.trade(line)
    at.venue.accept(at.symbol, "sell", 100)
    at("git sync")

    assert at.exits() == [("100", "95")]


@on("sim", "alpaca", "binance")
def test_a_stop_whose_limit_the_price_has_passed_is_no_cover(at):
    at.trade("buy 100 X")
    at.trade("sell 100 X --stop-price 95 --limit-price 94")
    at.move(80)
    at("git sync")

    assert at("account exposure")["positions"][0]["unprotected_qty"] == "100"
    assert len(told(at, "Cover is lost")) == 1


@on("binance")
def test_a_halt_cancels_an_unfilled_entry_whose_stop_only_waits(at, monkeypatch):
    entry = at.venue.accept(at.symbol, "buy", 10, limit=95)
    with monkeypatch.context() as patch:  # a list's exit is taken before there is anything to sell
        patch.setitem(at.venue.held, at.symbol, 10)
        stop = at.venue.accept(at.symbol, "sell", 10, stop=90)
    entry.pair, stop.pair, listed = stop, entry, at.venue.order
    waiting = {"status": "PENDING_NEW"}
    monkeypatch.setattr(at.venue, "order", lambda each: listed(each) | (waiting if each.stop and each.is_open else {}))

    at("account halt --cancel-open")

    assert not entry.is_open


@on("alpaca")
def test_a_target_that_makes_way_for_its_stop_is_reported(at):
    at.trade("buy 100 X --stop-loss 90 --take-profit 120")
    at.venue.accept(at.symbol, "sell", 40)
    at("git sync")

    assert at.exits() == [("60", "90")]
    assert told(at, "without a target")
    assert not told(at, "Cover is lost")
