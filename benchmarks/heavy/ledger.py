"""100,000 pushed commits in `sim` over five years, with the records that real pushes write, synced in batches."""

import random
from datetime import UTC, datetime, timedelta
from decimal import Decimal

from alice_uta.brokers.sim.matching import Resting
from alice_uta.brokers.sim.store import Lot, Price, Standing, Step, Store
from alice_uta.core import records
from alice_uta.core.commits import Balance, Commit, LogEntry, Operation, Outcome
from alice_uta.core.holdings import Fill
from alice_uta.core.orders import Order, Terms
from alice_uta.ledger.ledger import Ledger

SYMBOLS = [f"S{number}" for number in range(40)]
AUTHORS = ["owner", "main", "research", "swing"]
BATCH = 1000


def fill(home, commits=100_000):
    """Each buy is sold by the next commit, so the account ends flat."""
    ledger = Ledger(home / "trading/sim", home / "cache/trading/sim")
    venue = Store(home / "trading/sim/venue", home / "cache/trading/sim")
    chance, hashes, cash = random.Random(1), set(), Decimal(100_000)
    end = datetime.now(UTC) - timedelta(days=1)
    written, steps = [], []
    for number in range(1, commits + 1):
        at = end - timedelta(days=5 * 365) * (1 - number / commits)
        if number % 2:
            terms = Terms(symbol=chance.choice(SYMBOLS), side="buy", qty=chance.randint(1, 20), tif="day")
        else:
            terms = terms.but(side="sell")
        price = Decimal(chance.randint(9_900, 10_100)) / 100
        cash -= terms.sign * terms.qty * price
        commit = Commit(
            account="sim",
            mode="sim",
            author=chance.choice(AUTHORS),
            at=at,
            message=f"Idea {number}: momentum with a tight stop",
            operations=(Operation(kind="place", terms=terms),),
            prices={terms.symbol: price},
        )
        while (digest := commit.digest())[:8] in hashes:
            commit = commit.but(nonce=commit.nonce + 1)
        hashes.add(digest[:8])
        entry, held = LogEntry(number=number, digest=digest, commit=commit), terms.qty * (number % 2)
        order = Order(
            order_id=f"sim-{number}",
            client_id=entry.client_id(0),
            terms=terms,
            status="filled",
            filled_qty=terms.qty,
            avg_price=price,
            placed_at=at,
        )
        trade = Fill(
            id=str(number),
            at=at,
            order_id=order.order_id,
            symbol=terms.symbol,
            side=terms.side,
            qty=terms.qty,
            price=price,
        )
        after = Balance(
            currency="USD", cash=cash, equity=cash + held * price, positions={terms.symbol: held} if held else {}
        )
        written += [
            records.Committed(digest=digest, commit=commit, from_stage=False),
            records.Approved(at=at, day=at.date(), hash=entry.hash, digest=digest, by="owner"),
            records.Intent(at=at, market_time=at, hash=entry.hash, index=0, client_id=order.client_id),
            records.OrderSeen(order=order, hash=entry.hash),
            records.Answered(hash=entry.hash, index=0, outcome=Outcome(status="sent", order_id=order.order_id)),
            records.ActivitySeen(activity=trade),
            records.CursorMoved(cursor=trade.id),
            records.Pushed(at=at, hash=entry.hash, after=after),
        ]
        steps.append(
            Step(
                standing=Standing(cash=cash, played_to=end, is_replay=False, orders=number, activities=number),
                lots={terms.symbol: Lot(qty=held, avg_cost=price)},
                prices={terms.symbol: Price(price=price, at=at, origin="set by hand")},
                orders=[Resting(order=order)],
                activities=[trade],
            )
        )
        if number % BATCH == 0 or number == commits:
            ledger.append(*written)
            venue.append(*steps)
            written, steps = [], []
    ledger.close()
    venue.close()
