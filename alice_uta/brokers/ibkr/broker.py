"""Interactive Brokers as a broker. An order is known by its permanent id, and found by its order reference."""

from collections.abc import Iterator
from datetime import datetime, timedelta
from decimal import Decimal
from typing import Any, Literal

from ib_async import ExecutionFilter

from alice_uta.brokers.ibkr import orders, past_bars, reach
from alice_uta.brokers.ibkr.contracts import Contracts, symbol_of
from alice_uta.brokers.ibkr.session import Message, Session, TwsError, ends_with, named
from alice_uta.brokers.ibkr.valuing import Valuing
from alice_uta.brokers.interface import BrokerContext, PastBars, Rejected
from alice_uta.brokers.remote_broker import RemoteBroker, Window, translated
from alice_uta.core.holdings import Activity, Fill, Holdings, Split
from alice_uta.core.order_rules import Abilities
from alice_uta.core.orders import Order, Terms
from alice_uta.core.prices import MarketClock, Quote
from alice_uta.settings import AccountSettings
from gateway.api import AliceError, BadInput, Number, Refused, Unavailable, Value
from gateway.storage import files
from traderhub.market.instruments import Instrument

COMMISSION_WITHIN = timedelta(minutes=1)

# The errors that say that TWS did not take an order, an amendment or a cancel. Any other leaves it unknown.
_REFUSALS = {103, 104, 105, 106, 107, 109, 110, 111, 135, 200, 201, 203, 321, 382, 383, 387, 388, 434, 10052, 10147}
_REFUSALS |= {161, 10148, 10243}
_ABILITIES = {"types": {"market", "limit", "stop", "stop-limit", "trailing"}, "tifs": {"day", "gtc", "ioc"}}


class _Cursor(Window):
    """TWS reports no split. One shows as a stock whose quantity changed while its total cost did not."""

    lots: dict[str, tuple[Number, Number]] = {}


class _Login(Value):
    """The account that the first connection found, and whose history the ledger is."""

    version: Literal[1] = 1
    account: str


class Ibkr(RemoteBroker):
    poll = timedelta(seconds=5)
    lists_within = None  # TWS forgets orders at its daily restart, so not finding one proves nothing

    def __init__(self, venue: BrokerContext) -> None:
        super().__init__(venue, "TWS", {})
        self._session = Session(self.throttle, reach.address(self.settings), venue.account, self._pick_account)
        self._contracts = Contracts(self._session, self.now)
        self._own_ids: dict[str, int] = {}  # the session's id of each open order of Alice's, by its permanent id
        self._valuing = Valuing(self._session, self._contracts, self.now)

    @classmethod
    def needs(cls, settings: AccountSettings) -> dict[str, str]:
        if settings.currency:
            raise BadInput('the broker "ibkr" takes no --currency: the account has its own')
        reach.address(settings)
        return {}

    @classmethod
    def barred(cls, venue: BrokerContext) -> str | None:
        return reach.exposure(venue)

    @translated
    def instrument(self, symbol: str) -> Instrument:
        return self._contracts.instrument(self._contracts.named(symbol))

    def abilities(self, instrument: Instrument) -> Abilities:
        return Abilities.model_validate({**_ABILITIES, "amend": True, "extended_hours": True})

    def objection(self, instrument: Instrument, terms: Terms) -> str | None:
        if terms.extended_hours and not terms.limit_price:
            return "IBKR ignores --extended-hours on an order with no --limit-price"
        return self.barred(self.venue)

    @translated
    def search(self, query: str) -> list[Instrument]:
        self.throttle.spend(1, burst=0, lane="search")
        said = self._session.ask(lambda tws, id: tws.reqMatchingSymbols(id, query), ends_with("symbolSamples"))
        stocks = (each.contract for each in named(said, "symbolSamples")[0][1] if each.contract.secType == "STK")
        return [
            Instrument(symbol=symbol_of(one), name=one.description or None, currency=one.currency) for one in stocks
        ]

    @translated
    def quote(self, symbol: str) -> Quote:
        return self._valuing.quote(self._contracts.named(symbol))

    @translated
    def bars(self, symbol: str, length: timedelta, start: datetime, end: datetime) -> PastBars:
        return past_bars.bars(self._session, self._contracts.named(symbol), length, start, end)

    @translated
    def clock(self) -> MarketClock:
        """That of US stocks. Each quote says whether its own market is open."""
        now, sessions = self.now(), self._contracts.named("SPY").details.liquidSessions()
        return MarketClock(
            now=now,
            is_open=any(each.start <= now < each.end for each in sessions),
            next_open=min((each.start for each in sessions if each.start > now), default=None),
            next_close=min((each.end for each in sessions if each.end > now), default=None),
        )

    @translated
    def holdings(self) -> Holdings:
        return self._valuing.holdings()

    @translated
    def open_orders(self) -> list[Order]:
        return [order for order, _ in self._open()]

    @translated
    def order(self, order_id: str, symbol: str) -> Order | None:
        return self._look_up("order_id", order_id)

    @translated
    def find(self, client_id: str, symbol: str) -> Order | None:
        return self._look_up("client_id", client_id)

    @translated
    def activity(self, cursor: str | None) -> tuple[list[Activity], str | None]:
        window, held = _Cursor.at(cursor, self.now()), self._valuing.holdings().positions
        fills = [fill for fill in self._new_fills() if fill.at >= window.opened]
        lots = {one.symbol: (one.qty, one.avg_cost) for one in held if one.asset_class == "equity" and one.avg_cost}
        found: list[Activity] = [*sorted(fills, key=lambda fill: fill.at)]
        for symbol in sorted(lots.keys() & window.lots.keys() - {fill.symbol for fill in fills}):
            (was, paid), (qty, cost) = window.lots[symbol], lots[symbol]
            if qty != was and abs(qty * cost / (was * paid) - 1) < Decimal("1e-6"):
                id = f"split:{symbol}:{was}:{qty}:{self.now().date()}"
                found.append(Split(id=id, at=self.now(), symbol=symbol, ratio=qty / was))
        return found, window.but(lots=dict(sorted(lots.items()))).model_dump_json()

    @translated
    def place(self, terms: Terms, client_id: str) -> Order:
        return self._submit(terms, client_id, None)

    @translated
    def amend(self, order: Order, terms: Terms, client_id: str) -> Order:
        """An amendment is the order sent again under its id, and keeps its first reference."""
        with self.sending():
            id = self._session_id(order)
        return order.but(terms=self._submit(terms, order.client_id or client_id, id).terms)

    def send_cancel(self, order: Order) -> None:
        id = self._own_ids.get(order.order_id) or self._session_id(order)
        self._session.ask(lambda tws, id: tws.cancelOrder(id), _is_status, id=id)

    def close(self) -> None:
        self._session.close()

    def failure(self, error: Exception) -> AliceError | None:
        return Unavailable(f"TWS said: {self.quoting(error)}") if isinstance(error, TwsError) else None

    def refusal(self, error: Exception) -> str | None:
        return str(error) if isinstance(error, TwsError) and error.code in _REFUSALS else None

    def _pick_account(self, accounts: list[str]) -> str:
        """Checked at every connection, since the same port can be logged in to another account tomorrow."""
        wanted, mode = (self.settings.exchange or "").upper(), self.settings.mode
        found = [account for account in accounts if account == wanted or not wanted]
        if len(found) != 1:
            raise BadInput(f"TWS is logged in to {', '.join(accounts)}", "name one of them with --exchange")
        if found[0].startswith("D") != (mode == "paper"):
            message = f"TWS is logged in to {found[0]}, which is not a {mode} account"
            raise Refused(message, "log in to the other one, or give its port with --base-url", code="wrong-mode")
        if not (first := files.load(path := self.venue.folder / "login.json", _Login)):
            files.save(path, _Login(account=found[0]))
        elif first.account != found[0]:
            message = f"TWS is logged in to {found[0]}, and {self.venue.account} is {first.account}"
            raise Refused(message, "log in to that one, or add another account for this", code="wrong-account")
        return found[0]

    def _submit(self, terms: Terms, reference: str, id: int | None) -> Order:
        """TWS's first status can be a Cancelled that is not one, so only its own listing of the order is believed."""

        def is_listed(message: Message, id: int) -> bool:
            if message.name != "openOrder" or message.id != id or not (listed := message.fields[2]).permId:
                return False
            if message.fields[3].status == "Inactive":  # the error that says why comes next
                return False
            return bool(listed.clientId == self._session.client_id and _agree(orders.terms_of(listing, listed), terms))

        def send(tws: Any, id: int) -> None:
            tws.placeOrder(id, listing.contract, orders.request(listing, terms, reference, self._session.account))

        if reason := self.barred(self.venue):
            raise Rejected(f"it was not sent: {reason}")
        with self.sending():
            listing = self._contracts.named(terms.symbol)
            said = self._session.ask(send, is_listed, id=id)
        listed = [each for _, _, each, _ in named(said, "openOrder") if each.orderRef == reference][-1]
        return orders.working(listing, listed, 0, 0, self.now())

    def _session_id(self, order: Order) -> int:
        listed = next((raw for each, raw in self._open() if each.order_id == order.order_id), None)
        if not listed:
            raise Rejected("TWS does not list the order as open")
        if listed.clientId != self._session.client_id:
            raise Rejected("TWS lets only the program that placed an order change it; do so there")
        return int(listed.orderId)

    def _open(self) -> list[tuple[Order, Any]]:
        """Of every client: the plain request would show only ours."""
        said = self._session.ask(lambda tws, _: tws.reqAllOpenOrders(), ends_with("openOrderEnd"))
        statuses = {fields[5]: fields for fields in named(said, "orderStatus")}
        found = []
        for _, contract, raw, state in {fields[2].permId: fields for fields in named(said, "openOrder")}.values():
            _, status, filled, _, average, *_ = statuses.get(raw.permId, (0, state.status, 0, 0, 0))
            if raw.account == self._session.account and status not in ("Filled", "Cancelled", "ApiCancelled"):
                reason = "TWS holds it as inactive, so it is not at the exchange" if status == "Inactive" else None
                found.append((self._as_known(contract, raw, filled, average).but(reason=reason), raw))
        self._own_ids = {one.order_id: raw.orderId for one, raw in found if raw.clientId == self._session.client_id}
        return found

    def _as_known(self, contract: Any, raw: Any, filled: float = 0, average: float = 0) -> Order:
        """TWS does not say when an order was placed, so that is when Alice first saw it."""
        known = self.venue.ledger.order(str(raw.permId))
        placed_at = known.placed_at if known else self.now()
        return orders.working(self._contracts.of(contract), raw, filled, average, placed_at)

    def _look_up(self, field: str, value: str) -> Order | None:
        if found := next((order for order, _ in self._open() if getattr(order, field) == value), None):
            return found
        said = self._session.ask(lambda tws, _: tws.reqCompletedOrders(False), ends_with("completedOrdersEnd"))
        found = self.venue.ledger.order(value) if field == "order_id" else None
        is_listed = False
        for contract, raw, state in named(said, "completedOrder"):
            if raw.account == self._session.account and value in (str(raw.permId), raw.orderRef):
                found, is_listed = orders.completed(found or self._as_known(contract, raw), raw, state), True
        if found:
            found = orders.with_fills(
                self._contracts.named(found.terms.symbol),
                found,
                [one for _, one, _ in self._executions() if str(one.permId) == found.order_id],
            )
        return found if found and (is_listed or found.status == "filled") else None

    def _executions(self) -> list[tuple[Any, Any, Any]]:
        """Today's, each with its contract and, once TWS has it, its commission."""

        def commissions(said: list[Message]) -> dict[str, Any]:
            return {report.execId: report for (report,) in named(said, "commissionReport")}

        said = self._session.ask(
            lambda tws, id: tws.reqExecutions(id, ExecutionFilter(acctCode=self._session.account)),
            ends_with("execDetailsEnd"),
            is_whole=lambda said: {one.execId for *_, one in named(said, "execDetails")} <= commissions(said).keys(),
        )
        reports = commissions(said)
        return [
            (contract, execution, reports.get(execution.execId))
            for _, contract, execution in named(said, "execDetails")
            if execution.acctNumber == self._session.account and contract.secType not in ("CASH", "BAG")
        ]

    def _new_fills(self) -> Iterator[Fill]:
        for contract, execution, commission in self._executions():
            is_ready = commission or self.now() - execution.time > COMMISSION_WITHIN
            if is_ready and not self.venue.ledger.has_activity(orders.fill_id(execution)):
                listing = self._contracts.of(contract)
                fill = orders.fill(listing, execution, commission, self._valuing.rate_of(listing.currency))
                is_apart = fill.fee and fill.fee_currency != fill.currency
                yield fill.but(fee_fx=self._valuing.rate_of(fill.fee_currency)) if is_apart else fill


def _is_status(message: Message, id: int) -> bool:
    return message.id == id and message.name in ("orderStatus", "error")


def _agree(listed: Terms, sent: Terms) -> bool:
    return all(getattr(listed, name) == getattr(sent, name) for name in ("qty", "limit_price", "stop_price"))
