"""The check that the books add up: net P&L is the change in equity, less deposits."""

from collections.abc import Iterator
from datetime import UTC, datetime
from decimal import Decimal

from alice_uta.accounts.account import Account
from alice_uta.core import records
from alice_uta.core.holdings import Holdings
from alice_uta.core.prices import ZERO
from alice_uta.ledger import books
from alice_uta.ledger.bookkeeping import EARNED_IN_ALL, HELD
from alice_uta.ledger.ledger import Ledger
from alice_uta.ledger.lots import OWN, gain_on
from alice_uta.ledger.periods import Span
from alice_uta.reconcile import drift
from gateway.api import plain
from gateway.api.values import rounded
from traderhub.market.money import Amount

HALF_A_CENT = Decimal("0.005")  # by which a broker may round the cash of each fill
MOST_NAMED = 20


def note_stake(account: Account) -> None:
    """Record what an outside account began with, once that can be told. A simulated one's books are its own."""
    if not account.broker.is_outside:
        return
    stake = _stake(account.ledger, holdings := account.holdings())
    if stake is not None and not drift.drift(account, holdings):
        account.ledger.append(records.Staked(amount=stake))


def difference(account: Account, holdings: Holdings) -> str | None:
    """What equity has gained or lost that neither P&L nor a deposit explains, in words."""
    with account.ledger.reading() as recorded:
        began = recorded.stake
    if began is None or (stake := _stake(account.ledger, holdings)) is None:
        return None
    if abs(stake - began) <= HALF_A_CENT * (2 + account.ledger.fills(1)[1]):
        return None
    amount = f"{rounded(abs(stake - began), 2)} {holdings.currency} {'more' if stake > began else 'less'}"
    return f"equity is {amount} than P&L and deposits explain, as if the broker had left out a transfer, fee or fill"


def unexplained(ledger: Ledger, symbol: str | None) -> Iterator[str]:
    """The positions that changed with no fill, so that what they gained or lost is in no figure."""
    sql = "SELECT at, symbol, qty FROM unexplained WHERE ?1 IS NULL OR symbol = ?1 ORDER BY at DESC LIMIT ?2"
    for at, name, qty in ledger.execute(sql, symbol, MOST_NAMED):
        day = ledger.days.of(datetime.fromtimestamp(at, UTC))
        yield f"{name} changed by {plain(Decimal(qty))} on {day} with no fill, so any gain or loss on that is left out"


def _stake(ledger: Ledger, holdings: Holdings) -> Decimal | None:
    """Equity, less deposits and net P&L. None where a part of that is not known in the account's currency."""
    with ledger.reading():
        parts: list[Amount | None] = [amount for _, amount in books.transfers(ledger)]
        for _, (currency,), (realized, fees, income) in EARNED_IN_ALL.totals(ledger.execute, Span(), ["currency"]):
            parts.append(Amount(realized + income - fees, currency))
        for _, (currency, symbol), (qty, cost) in HELD.totals(ledger.execute, Span(), ["currency", "symbol"]):
            parts.append(gain_on(qty, Amount(cost, currency), holdings.position(symbol)))
    if holdings.stale or holdings.gaps or not all(part and part.currency == OWN for part in parts):
        return None
    return _equity(holdings) - sum((part.value for part in parts if part), ZERO)


def _equity(holdings: Holdings) -> Decimal:
    """At the very prices that the positions have, since a broker may work out its own total a moment apart."""
    if any(position.is_margined for position in holdings.positions):
        return holdings.equity
    return sum((position.value or ZERO for position in holdings.positions), holdings.cash)
