"""Prices, exchange rates and the account's statement."""

from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from typing import Any, NamedTuple

from ib_async import Contract

from alice_uta.brokers.ibkr.contracts import Contracts, Listing
from alice_uta.brokers.ibkr.session import Message, Session, TwsError, ends_with, named
from alice_uta.brokers.remote_broker import number
from alice_uta.core.holdings import Holdings, Position
from alice_uta.core.prices import ONE, ZERO, Quote
from gateway.api import NotFound, Unavailable
from gateway.api.values import rounded

RATES_KEPT = timedelta(minutes=1)
SNAPSHOT_SECONDS = 3  # beyond the deadline: TWS ends a snapshot after eleven seconds

# Tick types, live and then delayed.
_BID, _ASK, _LAST, _CLOSE, _LAST_TIME = (1, 66), (2, 67), (4, 68), (9, 75), (45, 88)


class _Ticks(NamedTuple):
    by_type: dict[int, Decimal]

    def get(self, types: tuple[int, int]) -> Decimal | None:
        return next((self.by_type[kind] for kind in types if self.by_type.get(kind, ZERO) > 0), None)  # none is -1


class Valuing:
    def __init__(self, session: Session, contracts: Contracts, now: Callable[[], datetime]) -> None:
        self._session, self._contracts, self._now = session, contracts, now
        self._base, self._rates, self._rates_at = "", dict[str, Decimal](), datetime.min.replace(tzinfo=UTC)

    def holdings(self) -> Holdings:
        """A fresh download each time, since a subscription sends only changes and cannot show that it has died."""
        with self._session.connected():
            account = self._session.account
            said = self._session.ask(
                lambda tws, _: tws.reqAccountUpdates(True, account), ends_with("accountDownloadEnd")
            )
            self._session.tell(lambda tws: tws.reqAccountUpdates(False, account))
        values: dict[str, dict[str, str]] = {}
        for tag, value, currency, _ in named(said, "updateAccountValue"):
            values.setdefault(tag.removeprefix("$LEDGER-"), {})[currency] = value
        if "false" in values.get("AccountReady", {}).values() or not values.get("NetLiquidation"):
            raise Unavailable("TWS does not have the account's figures yet", "try again shortly")
        ((base, equity),) = values["NetLiquidation"].items()
        rates = {code: number(rate) for code, rate in values.get("ExchangeRate", {}).items() if number(rate) > 0}
        self._base, self._rates, self._rates_at = base, {**rates, base: ONE}, self._now()
        rows = {row[0].conId: row for row in named(said, "updatePortfolio") if row[0].secType != "CASH"}
        positions = tuple(self._position(*row[:5]) for row in rows.values() if row[1])
        cash = {code: number(amount) for code, amount in values.get("CashBalance", {}).items() if number(amount)}
        total, lacking = cash.pop("BASE", None), sorted(cash.keys() - self._rates.keys())
        if total is None:
            total = sum((amount * self._rates[code] for code, amount in cash.items() if code in self._rates), ZERO)
        lacking += [position.currency for position in positions if position.fx is None]
        return Holdings(
            currency=base,
            cash=total,
            balances=cash,
            equity=number(equity),
            buying_power=number(values["BuyingPower"][base]),
            positions=positions,
            source="IBKR",
            as_of=self._now(),
            gaps=tuple(f"no rate from {code} to {base}" for code in dict.fromkeys(lacking)),
        )

    def quote(self, listing: Listing) -> Quote:
        """A close comes with no time, so it is always stale."""
        ticks, now = self._snapshot(listing.contract), self._now()
        last, at, bid, ask = map(ticks.get, (_LAST, _LAST_TIME, _BID, _ASK))
        is_live, prices = ticks.by_type.keys() & {_BID[0], _LAST[0]}, []
        if last and at:
            prices.append((datetime.fromtimestamp(int(at), UTC), last))
        is_open = any(each.start <= now < each.end for each in listing.details.liquidSessions())
        if bid and ask and is_live and is_open and (not prices or now - prices[0][0] > timedelta(minutes=1)):
            prices.append((now, (bid + ask) / 2))
        as_of, price = prices[-1] if prices else (now, last or ticks.get(_CLOSE))
        if not price or not (fx := self.rate_of(listing.currency)):
            lacking = (
                f"rate from {listing.contract.currency} to {self._base}" if price else f"price for {listing.symbol}"
            )
            raise NotFound(f"IBKR has no {lacking}", "check the account's market data subscriptions", code="no-price")
        return Quote(
            symbol=listing.symbol,
            price=listing.whole(price),
            bid=listing.whole(bid),
            ask=listing.whole(ask),
            currency=listing.currency,
            multiplier=listing.multiplier,
            fx=fx,
            source="IBKR" if is_live else "IBKR (delayed)",
            as_of=as_of,
            stale=not prices,
            market_open=is_open,
            is_margined=listing.asset_class == "future",
            option=listing.option,
        )

    def rate_of(self, code: str) -> Decimal | None:
        """From a currency to the account's. TWS lists rates only for currencies that are held."""
        if abs(self._now() - self._rates_at) > RATES_KEPT:
            self.holdings()
        if code not in self._rates and (rate := self._market_rate(code)):
            self._rates[code] = rate
        return self._rates.get(code)

    def _market_rate(self, code: str) -> Decimal | None:
        for first, second in ((code, self._base), (self._base, code)):
            for pair in self._contracts.matching(Contract("CASH", symbol=first, exchange="IDEALPRO", currency=second)):
                try:
                    ticks = self._snapshot(pair.contract)
                except TwsError:
                    return None
                if (bid := ticks.get(_BID)) and (ask := ticks.get(_ASK)):
                    return (bid + ask) / 2 if first == code else rounded(2 / (bid + ask), 10)
        return None

    def _position(self, contract: Contract, qty: float, _mark: float, value: float, cost: float) -> Position:
        """Value and cost are in whole currency, and include the multiplier."""
        listing = self._contracts.of(contract)
        per_unit, rate = ONE / listing.multiplier, self._rates.get(contract.currency)
        return Position(
            symbol=listing.symbol,
            qty=number(qty),
            avg_cost=rounded(number(cost) * per_unit, 8) or None,
            price=rounded(number(value) / number(qty) * per_unit, 8),
            asset_class=listing.asset_class,
            currency=listing.currency,
            multiplier=listing.multiplier,
            fx=rate,
            option=listing.option,
        )

    def _snapshot(self, contract: Any) -> _Ticks:
        ticks = _Ticks({})

        def is_enough(message: Message, id: int) -> bool:
            if message.id != id:
                return False
            if message.name == "priceSizeTick" or (message.name == "tickString" and message.fields[1] in _LAST_TIME):
                ticks.by_type[message.fields[1]] = number(message.fields[2])
            wanted = (_BID, _ASK) if contract.secType == "CASH" else (_BID, _ASK, _LAST, _LAST_TIME)
            return message.name == "tickSnapshotEnd" or all(ticks.by_type.keys() & set(kinds) for kinds in wanted)

        self._session.ask(
            lambda tws, id: tws.reqMktData(id, contract, "", True, False, []), is_enough, patience=SNAPSHOT_SECONDS
        )
        return ticks
