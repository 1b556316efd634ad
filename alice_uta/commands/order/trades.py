from decimal import Decimal
from typing import Annotated, Self

from alice_uta.accounts.account import Account
from alice_uta.accounts.registry import AccountRegistry
from alice_uta.arguments import AccountFilter, BaseCurrency, Since, SymbolFilter, Until, narrowed, span_of
from alice_uta.commands.order import order
from alice_uta.core.holdings import Fill
from alice_uta.core.orders import Side
from alice_uta.core.prices import ONE, Mode
from alice_uta.ledger import books
from alice_uta.ledger.lots import OWN, Closed, fee_of, in_own_currency
from alice_uta.reports.valuing import Converter, Valuer
from alice_uta.views.base import AccountsListing, framing, newest_first, unit_price
from gateway.api import DETAIL, READ, Moment, Money, Number, Page, Row, about, plain
from gateway.api.values import rounded


class TradeView(Row):
    """A fill, or as much of one as closed a lot. `realized`, `cost`, `proceeds` and `fees` are in account currency."""

    at: Moment
    alice_id: str
    mode: Mode
    side: Side
    qty: Number
    price: Number
    currency: Annotated[str, DETAIL]
    fee: Annotated[Number | None, about("In the account's currency, whatever it was paid in.")]
    fee_currency: Annotated[str, DETAIL]
    fee_paid: Annotated[str | None, about("Where it was paid in a coin or another currency.")]
    order_id: str
    hash: str | None
    realized: Annotated[Money | None, about("On the lots that it closed, before fees.")] = None
    opened_at: Moment | None = None
    open_price: Number | None = None
    cost: Money | None = None
    proceeds: Money | None = None
    fees: Annotated[Money | None, about("The lot's share of those paid to open and to close it.")] = None
    opened_by: Annotated[str | None, about("The commit.")] = None
    author: str | None = None

    @classmethod
    def of(cls, account: Account, fill: Fill, share: Decimal = ONE, **more: object) -> Self:
        behind = {"hash": account.ledger.commit_behind(fill.order_id), "mode": account.mode}
        with account.ledger.reading() as recorded:
            currency = recorded.currency or fill.currency
        fee, is_other = fee_of(fill), fill.fee and fill.fee_currency != currency
        paid = {
            "fee": rounded(fee.value * share, 12) if fee.currency == OWN else None,
            "fee_currency": currency,
            "fee_paid": f"{plain(rounded(fill.fee * share, 12))} {fill.fee_currency}" if is_other else None,
        }
        return cls.model_validate({**dict(fill), **behind, **paid, "alice_id": account.alice_id(fill.symbol), **more})

    @classmethod
    def of_lot(cls, account: Account, fill: Fill, closed: Closed) -> Self:
        lot = closed.lot
        bought, sold = (lot.basis, closed.by.basis) if lot.qty > 0 else (closed.by.basis, lot.basis)
        if lot.is_margined:  # so that proceeds less cost is what it realized
            bought, sold = (
                in_own_currency(cost, lot.currency, closed.by.fx) for cost in sorted((lot.cost, closed.by.cost))[::-1]
            )
        return cls.of(
            account,
            fill,
            share=lot.qty / -fill.position_change,
            qty=abs(lot.qty),
            realized=closed.realized.value if closed.realized.currency == OWN else None,
            opened_at=lot.opened_at,
            open_price=unit_price(lot.price),
            cost=bought.value if bought.currency == OWN else None,
            proceeds=-sold.value if sold.currency == OWN else None,
            fees=closed.fees,
            opened_by=lot.decision.hash,
            author=lot.decision.author,
        )


class Trades(AccountsListing):
    trades: list[TradeView]


@order.command(effect=READ, example="--account sim --lots --since 2026-01-01 --until 2026-12-31 --csv")
def trades(
    registry: AccountRegistry,
    valuer: Valuer,
    page: Page,
    account: AccountFilter = None,
    symbol: SymbolFilter = None,
    since: Since = None,
    until: Until = None,
    lots: Annotated[bool, about("One row for each closed lot, with its opening, cost and proceeds.")] = False,
    currency: BaseCurrency = None,
) -> Trades:
    """List the fills, or the lots that they closed, newest first."""
    account, symbol = narrowed(registry, account, symbol)
    span = span_of(registry, account, since, until)
    if lots:
        closings = registry.survey(account, lambda one: books.closed_lots(one.ledger, span, symbol, page.end))
        closed, total = newest_first(closings, lambda pair: pair[0].at, page)
        rows = [TradeView.of_lot(one, *pair) for one, pair in closed]
        return Trades(trades=_converted(rows, registry, valuer, currency), total=total, **framing(closings, rows))
    survey = registry.survey(account, lambda one: books.trades(one.ledger, span, symbol, page.end))
    found, total = newest_first(survey, lambda trade: trade.fill.at, page)
    rows = [TradeView.of(one, trade.fill, realized=trade.realized) for one, trade in found]
    return Trades(trades=_converted(rows, registry, valuer, currency), total=total, **framing(survey, rows))


def _converted(rows: list[TradeView], registry: AccountRegistry, valuer: Valuer, wanted: str | None) -> list[TradeView]:
    """Sums count at the rate of the fill's day, as in P&L. Prices stay as they traded."""
    if not valuer.is_chosen(wanted):
        return rows
    converters: dict[str, Converter] = {}
    converted = []
    for row in reversed(rows):  # the oldest first, so that the rates are read once
        id, own = row.alice_id.partition(":")[0], row.fee_currency
        if id not in converters:
            converters[id] = valuer.converter(registry.account(id), own, wanted)
        rate = (by := converters[id]).on(by.account.day_of(row.at))
        sums = {name: getattr(row, name) for name in ("fee", "realized", "cost", "proceeds", "fees")}
        converted.append(row.but(fee_currency=by.base, **{name: value * rate for name, value in sums.items() if value}))
    return converted[::-1]
