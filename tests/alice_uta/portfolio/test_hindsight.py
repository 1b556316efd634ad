from datetime import date

from tests.alice_uta.portfolio.conftest import picked
from tests.support.desk import place


def reject(alice, order, workspace=None, account="sim"):
    hash = alice.commit(order, workspace=workspace, account=account)["hash"]
    alice(f"alice-uta git reject --hash {hash} --reason 'too hot'")
    return hash


def revert(alice, hash):
    return alice(f"alice-uta git revert --hash {hash} --message undo")


def test_blame_gives_each_open_lot_its_commit_author_and_reasoning(alice, at):
    research = alice.workspace("research")
    alice.price("AAPL", 100)
    first = alice(f"{place('buy 10 AAPL')} --message 'Services growth'", workspace=research)["hash"]
    alice.push(first)
    second = at(110, "buy 5 AAPL")
    at(120, "sell 4 AAPL")

    assert picked(
        alice("alice-uta git blame --alice-id sim:aapl")["lots"], "hash", "author", "message", "qty", "unrealized"
    ) == [
        (first, "research", "Services growth", "6", "120.00"),
        (second, "owner", "test", "5", "50.00"),
    ]
    alice.fails(3, "alice-uta git blame --alice-id sim:IBM")


def test_a_decision_is_scored_in_the_month_that_it_was_made(alice, at):
    research = alice.workspace("research")
    at(100, "buy 10 AAPL --stop-loss 90", research)
    at(50, "buy 10 IBM", research)
    alice.clock.advance(days=40)
    alice.price("AAPL", 90)
    at(70, "sell 4 IBM")

    scores = alice("alice-uta git scorecard --by month")["scores"]

    assert picked(scores, "period", "workspace", "pushed", "closed_lots", "win_percent", "realized", "unrealized") == [
        ("2027-02", "owner", 1, 0, None, "0.00", "0.00"),
        ("2027-01", "research", 2, 2, "50.00", "-20.00", "120.00"),
    ]


def test_what_a_rejected_commit_would_have_made_is_kept_apart(alice):
    research = alice.workspace("research")
    alice.price("AAPL", 400)
    hash = reject(alice, "buy 10 AAPL", research)
    alice("alice-uta sim split --alice-id sim:AAPL --ratio 4")
    alice.price("AAPL", 110)

    card = alice("alice-uta git scorecard", workspace=research)

    assert picked(card["scores"], "rejected", "net", "hypothetical") == [(1, "0.00", "400.00")]
    assert picked(card["rejections"], "hash", "hypothetical", "reason") == [(hash, "400.00", "too hot")]
    assert "never earned" in card["note"]


def test_a_split_that_the_broker_never_reported_is_no_hypothetical_loss(alice, outside, public):
    venue = outside("real")
    venue.prices["NVDA"] = 1000
    reject(alice, "buy 1 NVDA", account="real")
    alice.clock.advance(days=30)
    venue.prices["NVDA"] = 105

    unsure = alice("alice-uta git scorecard --account real")
    public.splits["NVDA"] = [(date(2027, 1, 20), 10)]

    assert (unsure["scores"][0]["hypothetical"], "may have been split" in unsure["incomplete"][0]) == (None, True)
    assert alice("alice-uta git scorecard --account real")["scores"][0]["hypothetical"] == "50.00"


def test_a_replay_is_scored_on_its_own_clock(alice):
    alice("alice-uta account add --id replay --broker sim --start 2020-03-02")
    reject(alice, "buy 1 ACMECO", account="replay")

    assert picked(alice("alice-uta git scorecard --by year")["scores"], "period", "rejected") == [("2020", 1)]


def test_a_split_counts_from_the_commit_though_a_replay_gives_all_one_time(alice):
    alice("alice-uta account add --id replay --broker sim --start 2020-03-02")
    alice("alice-uta sim price --alice-id replay:AAPL --price 400")
    bought = alice.trade("buy 10 AAPL", account="replay")["hash"]
    before = alice.commit("buy 1 AAPL", account="replay")["hash"]
    alice("alice-uta sim split --alice-id replay:AAPL --ratio 4")
    alice(f"alice-uta git reject --hash {before} --reason late")
    after = reject(alice, "buy 1 AAPL", account="replay")
    alice.trade("buy 5 AAPL", account="replay")
    alice("alice-uta sim price --alice-id replay:AAPL --price 110")

    card = alice("alice-uta git scorecard")

    assert picked(card["rejections"], "hash", "hypothetical") == [(before, "40.00"), (after, "10.00")]
    assert picked(revert(alice, bought)["operations"], "side", "qty") == [("sell", "40")]


def test_a_rejected_stop_is_not_scored_as_a_sale(alice, at):
    at(100, "buy 10 AAPL")
    reject(alice, "sell 10 AAPL --stop-price 80 --tif gtc")
    alice.price("AAPL", 150)

    assert picked(alice("alice-uta git scorecard")["scores"], "rejected", "hypothetical") == [(1, None)]


def test_revert_undoes_what_filled_and_cancels_the_rest(alice, at):
    at(100, "buy 50 AAPL")
    alice("alice-uta sim price --alice-id sim:AAPL --price 100 --volume 30")
    hash = alice.trade("buy 100 AAPL --limit-price 100 --stop-loss 90 --tif gtc")["hash"]
    alice.price("AAPL", 101)

    alice.push(revert(alice, hash)["hash"])

    assert (alice.held(), alice("alice-uta order list")["orders"]) == ({"AAPL": "50"}, [])


def test_revert_counts_splits_and_never_takes_twice(alice, at):
    at(400, "buy 5 AAPL")
    hash = at(400, "buy 10 AAPL")
    alice("alice-uta sim split --alice-id sim:AAPL --ratio 4")
    undo = revert(alice, hash)["hash"]
    assert undo in alice.fails(4, f"alice-uta git revert --hash {hash}")["message"]
    alice.push(undo)

    assert alice.held() == {"AAPL": "20"}
    assert revert(alice, hash)["status"] == "unchanged"


def test_revert_never_opens_a_short_and_buys_back_a_sale(alice, at):
    bought = at(100, "buy 10 AAPL")
    sold = at(100, "sell 7 AAPL")

    undo = revert(alice, bought)
    alice.push(undo["hash"])
    assert (alice.held(), "3 are still held" in undo["note"]) == ({}, True)

    alice.push(revert(alice, sold)["hash"])
    assert alice.held() == {"AAPL": "7"}


def test_revert_of_an_entry_that_was_stopped_out_does_nothing(alice, at):
    at(100, "buy 10 AAPL")
    hash = at(100, "buy 5 AAPL --stop-loss 95")
    alice.price("AAPL", 94)

    assert revert(alice, hash)["operations"] == []


def test_revert_puts_an_amendment_back_and_refuses_what_was_not_pushed(alice, at):
    at(100, "buy 10 AAPL --limit-price 90 --tif gtc")
    hash = alice("alice-uta order modify --order-id sim-1 --limit-price 95 --message up")["hash"]
    assert "git withdraw" in alice.fails(4, f"alice-uta git revert --hash {hash}")["hint"]
    alice.push(hash)

    alice.push(revert(alice, hash)["hash"])

    assert picked(alice("alice-uta order list")["orders"], "limit_price") == [("90",)]
