from typing import Annotated

from alice_uta.accounts.account import Account
from alice_uta.accounts.registry import AccountRegistry
from alice_uta.arguments import AliceId
from alice_uta.commands.git import git
from alice_uta.core.holdings import Position
from alice_uta.ledger import books
from alice_uta.ledger.lots import OWN, Lot, gain_on
from alice_uta.reports.marking import Standing
from alice_uta.reports.snapshots import Snapshots
from alice_uta.views.base import AccountResult, unit_price
from gateway.api import READ, Listing, Moment, Money, NotFound, Number, Page, Row, about


class OpenLot(Row):
    opened_at: Moment
    qty: Number
    cost: Annotated[Number | None, about("For each unit, restated for splits.")]
    unrealized: Money | None
    hash: str | None
    author: str
    message: str | None


class Blame(AccountResult, Listing):
    alice_id: str
    price: Number | None
    currency: Annotated[str, about("Of the P&L.")]
    lots: list[OpenLot]


@git.command(effect=READ, example="--alice-id sim:AAPL")
def blame(registry: AccountRegistry, snapshots: Snapshots, page: Page, alice_id: AliceId) -> Blame:
    """Show each open lot of a position, oldest first, with the commit, author and reasoning behind it."""
    account, typed = registry.split(alice_id)
    standing = Standing.of(account, snapshots)
    symbol = account.as_traded(typed) if standing.holdings else typed.upper()
    lots, total = books.open_lots(account.ledger, symbol, page.limit, page.offset)
    if not total:
        raise NotFound(f"{account.id} has no open lot of {symbol}", "see: alice-uta account portfolio")
    position = standing.positions.get(symbol)
    return Blame(
        account=account.id,
        mode=account.mode,
        alice_id=account.alice_id(symbol),
        price=position.price if position else None,
        currency=standing.currency,
        lots=[_open_lot(account, lot, position) for lot in lots],
        total=total,
        note=standing.trouble and f"It is shown as last seen: {standing.trouble}",
    )


def _open_lot(account: Account, lot: Lot, position: Position | None) -> OpenLot:
    entry = account.ledger.entry(lot.decision.hash) if lot.decision.hash else None
    gain = gain_on(lot.qty, lot.carried, position)
    return OpenLot(
        opened_at=lot.opened_at,
        qty=lot.qty,
        cost=unit_price(lot.price),
        unrealized=gain.value if gain and gain.currency == OWN else None,
        hash=lot.decision.hash,
        author=lot.decision.author,
        message=entry.commit.message if entry else None,
    )
