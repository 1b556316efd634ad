"""What format 0.1 stored in another unit or another layout is read as today's, and nothing is lost on the way."""

import json
from datetime import UTC, datetime
from decimal import Decimal

import pytest

from alice_uta.accounts.registry import AccountRegistry
from alice_uta.core import records
from alice_uta.core.commits import Commit, Operation
from alice_uta.core.holdings import Fill
from alice_uta.core.orders import Order, Terms
from alice_uta.ledger.ledger import Ledger
from gateway.storage.projection import Projection
from tests.venues.accounts import Connected
from tests.venues.tws import Tws
from traderhub.market.bars import bar_file

AT = datetime(2026, 6, 1, 10, tzinfo=UTC)


def test_pence_are_read_as_pounds_and_the_ledger_is_not_rewritten(tmp_path):
    buy, stop = (Terms(symbol="VOD.L", side=side, qty=100, tif="gtc") for side in ("buy", "sell"))
    unit = {"currency": "GBp", "fx": "0.0125", "fee": 300, "fee_currency": "GBp"}
    ledger = Ledger(tmp_path, tmp_path / "cache")
    Projection.append(
        ledger,
        records.OrderSeen(order=Order(order_id="1", terms=buy, status="filled", avg_price=250, placed_at=AT)),
        records.ActivitySeen(
            activity=Fill(id="f", at=AT, order_id="1", symbol="VOD.L", side="buy", qty=100, price=250, **unit)
        ),
        records.OrderSeen(
            order=Order(order_id="2", terms=stop.but(stop_price=Decimal(230)), status="submitted", placed_at=AT)
        ),
    )
    stored = ledger.journal.path.read_bytes()
    ledger.append(records.OrderSeen(order=ledger.order("2").but(order_id="3")))
    ledger.close()

    again = Ledger(tmp_path, tmp_path / "another cache")
    (fill,), _ = again.fills(1)

    assert (fill.price, fill.currency, fill.fx, fill.fee, fill.fee_currency) == (2.5, "GBP", 1.25, 3, "GBP")
    assert again.order("1").avg_price == 2.5
    assert [order.terms.stop_price for order in again.working().values()] == [Decimal("2.3")] * 2
    assert again.journal.path.read_bytes().startswith(stored)
    again.close()


@pytest.mark.parametrize("limit", [None, 251])
def test_a_pending_commit_in_pence_is_a_conflict(alice, limit):
    alice.set_passphrase()
    venue = Tws(alice.clock.now).start()
    try:
        Connected(alice, venue, "ibkr").add()
        account = alice.services.get(AccountRegistry).account("ibkr")
        operation = Operation(
            kind="place", terms=Terms(symbol="VOD.L", side="buy", qty=100, limit_price=limit, tif="day")
        )
        facts = {"at": alice.clock.now(), "message": "before", "operations": (operation,), "prices": {"VOD.L": 250}}
        commit, digest = account.with_unique_hash(Commit(account="ibkr", mode="paper", author="owner", **facts))
        account.ledger.append(records.Committed(digest=digest, commit=commit, from_stage=False))

        refusal = alice.push(digest[:8], code=4, flags="--seen VOD.L=2.5")["error"]

        assert "conflict" in refusal["message"]
        assert "pence" in refusal["message"]
        assert venue.tickets == []
    finally:
        venue.stop()


def test_a_simulators_bars_move_into_the_one_store_though_the_first_try_breaks_off(alice, monkeypatch):
    alice("alice-uta account add --id replay --broker sim --start 2024-03-04")
    lines = [f"2024-03-{day:02}T23:59:59+00:00,{day},{day},{day},{day}," for day in (4, 5)]
    lines += [f"2024-03-06T{hour}:00:00+00:00,{hour},{hour},{hour},{hour},9" for hour in (14, 15, 16)]
    older = alice.home / "trading/replay/venue/bars/BTC-USD.json"
    older.parent.mkdir(parents=True)
    older.write_text(json.dumps({"version": 1, "bars": lines}))
    alice.restart()
    quote, save = "alice-uta contract quote --alice-id replay:BTC-USD", bar_file.save
    with monkeypatch.context() as patch:
        patch.setattr(bar_file, "save", lambda path, *bars: save(path, *bars) if "1d" in path.name else 1 / 0)
        assert alice.run(quote).code
    assert older.exists()

    assert alice(quote)["quotes"][0]["price"] == "4"
    assert alice("alice-uta sim advance --account replay --to 2024-03-06")["bars"] == 4
    assert (alice(quote)["quotes"][0]["price"], older.exists()) == ("16", False)
