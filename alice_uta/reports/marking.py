"""Open lots at today's prices."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal

from alice_uta.accounts.account import Account
from alice_uta.core.holdings import Holdings, Position
from alice_uta.core.prices import ZERO
from alice_uta.ledger.bookkeeping import HELD
from alice_uta.ledger.lots import MARGINED, OWN, gain_on
from alice_uta.ledger.periods import Grain, Span
from alice_uta.reconcile import proof
from alice_uta.reconcile.differences import refresh
from alice_uta.reports.snapshots import Snapshots
from alice_uta.reports.valuing import Converter
from gateway.api import AliceError, plain
from gateway.api.values import rounded
from traderhub.market.money import Amount


@dataclass(frozen=True)
class Standing:
    """An account for a report. History needs no broker, so one that is out of reach only has no `holdings`."""

    currency: str
    holdings: Holdings | None
    trouble: str | None

    @classmethod
    def of(cls, account: Account, snapshots: Snapshots) -> "Standing":
        trouble = refresh(account)
        try:
            holdings = account.holdings()
        except AliceError as error:
            if not (latest := snapshots.log(account).latest):
                raise
            return cls(latest.currency, None, error.message)
        return cls(holdings.currency, holdings, trouble or ("its prices are stale" if holdings.stale else None))

    @property
    def positions(self) -> dict[str, Position]:
        return {position.symbol: position for position in self.holdings.positions} if self.holdings else {}


@dataclass(frozen=True)
class Marked:
    period: str
    symbol: str
    author: str
    gain: Decimal | None  # in the base currency


def marked(
    standing: Standing, converter: Converter, span: Span, grain: Grain | None = None, **equal: str | None
) -> Iterator[Marked]:
    """The open lots that were decided on within a span. Whatever leaves them incomplete goes to the converter."""
    positions = standing.positions
    if standing.trouble:
        converter.leave_out(f"it is shown as last seen: {standing.trouble}")
    totals = list(HELD.totals(converter.account.ledger.execute, span, HELD.keys, grain, **equal))
    for period, (currency, symbol, author), (qty, cost) in totals:
        gain = gain_on(qty, Amount(cost, currency), positions.get(symbol))
        rate = converter.rate_of(OWN if currency == MARGINED else currency)
        if not gain and rate and standing.holdings:
            converter.leave_out(f"{symbol} has no price or rate, so its unrealized P&L is left out")
        yield Marked(period, symbol, author, gain.value * rate if gain and rate else None)
    for gap in proof.unexplained(converter.account.ledger, equal.get("symbol")):
        converter.leave_out(gap)
    if standing.holdings and span.is_all and not any(equal.values()):
        _compare(converter, positions, [(total.keys[1], total.amounts[0]) for total in totals])
        if difference := proof.difference(converter.account, standing.holdings):
            converter.leave_out(difference)


def _compare(converter: Converter, positions: dict[str, Position], lots: Sequence[tuple[str, Decimal]]) -> None:
    recorded: dict[str, Decimal] = defaultdict(Decimal)
    for symbol, qty in lots:
        recorded[symbol] += qty
    for symbol in sorted({*positions, *recorded}):
        held = positions[symbol].qty if symbol in positions else ZERO
        if rounded(held - recorded[symbol], 8):
            converter.leave_out(
                f"the broker has {plain(held)} {symbol}, and the lots come to {plain(recorded[symbol])}"
            )
