"""IBKR's contracts, and the one symbol that Alice gives each.

AAPL  BRK.B                  a US stock
VOD.L  0700.HK               a stock on an exchange in SUFFIXES
AAPL270115C00150000          a US option, by its OCC symbol
ESH7@CME  VUSA@LSEETF:GBP    anything else: its local symbol, its exchange, and its currency unless that is USD
"""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta
from decimal import Decimal
from typing import Any

from ib_async import Contract, ContractDetails

from alice_uta.brokers.ibkr.session import Session, TwsError, ends_with, named
from alice_uta.brokers.remote_broker import nonzero, number
from alice_uta.core.prices import ONE, Option
from gateway.api import BadInput, NotFound
from traderhub.market.instruments import AssetClass, Instrument

SUFFIXES = {
    "L": ("LSE", "GBP"), "HK": ("SEHK", "HKD"), "T": ("TSEJ", "JPY"), "TO": ("TSE", "CAD"), "AX": ("ASX", "AUD"),
    "DE": ("IBIS", "EUR"), "PA": ("SBF", "EUR"), "AS": ("AEB", "EUR"), "MI": ("BVME", "EUR"), "MC": ("BM", "EUR"),
    "SW": ("EBS", "CHF"), "ST": ("SFB", "SEK"), "SI": ("SGX", "SGD"),
}  # fmt: skip
CLASSES: dict[str, AssetClass] = {"STK": "equity", "FUT": "future", "OPT": "option", "FOP": "option"}
KEPT = timedelta(hours=12)  # details list the trading hours of a few days

_US_EXCHANGES = {"NASDAQ", "ISLAND", "NYSE", "ARCA", "AMEX", "BATS", "IEX", "PINK"}
_OCC = re.compile(r"([A-Z][A-Z0-9]{0,5}) *(\d{6}[CP]\d{8})")
_ANY = re.compile(r"([A-Z0-9._-]+)@([A-Z0-9.]+)(?::([A-Z]{3}))?")
_NO_SUCH_CONTRACT = (200, 321)


@dataclass(frozen=True)
class Listing:
    """Where prices are in a subunit, as London's are in pence, `magnifier` of them make one of the currency."""

    symbol: str
    details: ContractDetails
    contract: Contract
    read_at: datetime

    @property
    def magnifier(self) -> Decimal:
        return nonzero(self.details.priceMagnifier) or ONE

    @property
    def currency(self) -> str:
        return self.contract.currency

    def whole(self, quoted: Decimal | None) -> Decimal | None:
        """A price as TWS gives it, in whole units of the currency."""
        return quoted and quoted / self.magnifier

    @property
    def multiplier(self) -> Decimal:
        return nonzero(self.contract.multiplier) or ONE

    @property
    def asset_class(self) -> AssetClass:
        return CLASSES.get(self.contract.secType, "other")

    @property
    def option(self) -> Option | None:
        is_call, strike = self.contract.right.startswith("C"), number(self.contract.strike)
        return Option(is_call=is_call, strike=strike) if self.asset_class == "option" else None


class Contracts:
    def __init__(self, session: Session, now: Callable[[], datetime]) -> None:
        self._session, self._now = session, now
        self._known: dict[str | int, Listing] = {}  # by symbol and by IBKR's id
        self._ladders: dict[str, list[Any]] = {}

    def named(self, typed: str) -> Listing:
        symbol = typed.strip().upper()
        if (known := self._known.get(symbol)) and self._now() - known.read_at < KEPT:
            return known
        for wanted in _meanings(symbol):
            found = list({each.contract.conId: each for each in self.matching(wanted)}.values())
            if len(found) > 1:
                raise BadInput(f'"{symbol}" could be {" or ".join(each.symbol for each in found[:5])}', "say which")
            if found:
                self._known[symbol] = found[0]
                return found[0]
        hint = "write it like AAPL, VOD.L, ESH7@CME or AAPL270115C00150000"
        raise NotFound(f'IBKR has no "{symbol[:50]}"', hint, code="unknown-symbol")

    def of(self, contract: Contract) -> Listing:
        """Orders and fills do not say where a stock is listed. An expired contract or a spread has no details."""
        if contract.conId not in self._known:
            wanted = Contract(conId=contract.conId, includeExpired=contract.secType == "FUT")
            found = self.matching(wanted) if contract.secType in CLASSES else []
            self._known[contract.conId] = found[0] if found else self._listing(ContractDetails(), contract)
        return self._known[contract.conId]

    def matching(self, wanted: Contract) -> list[Listing]:
        try:
            said = self._session.ask(
                lambda tws, id: tws.reqContractDetails(id, wanted), ends_with("contractDetailsEnd")
            )
        except TwsError as error:
            if error.code in _NO_SUCH_CONTRACT:
                return []
            raise
        found = [self._listing(details, details.contract) for _, details in named(said, "contractDetails")]
        for listing in reversed(found):
            self._known[listing.contract.conId] = self._known[listing.symbol] = listing
        return found

    def instrument(self, listing: Listing) -> Instrument:
        """Sizes are whole, since TWS takes no fraction through its API."""
        details, ladder = listing.details, self._ladder(listing)
        steps = [number(rung.increment) / listing.magnifier for rung in ladder] or [number(details.minTick)]
        return Instrument(
            symbol=listing.symbol,
            name=details.longName or None,
            asset_class=listing.asset_class,
            currency=listing.currency,
            multiplier=listing.multiplier,
            qty_step=max(number(details.sizeIncrement), ONE),
            price_step=steps[-1] or None,
            price_steps_below=tuple(
                zip((number(rung.lowEdge) / listing.magnifier for rung in ladder[1:]), steps, strict=False)
            ),
            min_qty=max(number(details.minSize), ONE),
        )

    def _ladder(self, listing: Listing) -> list[Any]:
        details = listing.details
        rules = dict(zip(details.validExchanges.split(","), details.marketRuleIds.split(","), strict=False))
        if (rule := rules.get(listing.contract.exchange, "")) and rule not in self._ladders:
            said = self._session.ask(
                lambda tws, _: tws.reqMarketRule(int(rule)), lambda one, _: one.name == "marketRule"
            )
            self._ladders[rule] = named(said, "marketRule")[0][1]
        return self._ladders.get(rule, [])

    def _listing(self, details: ContractDetails, contract: Any) -> Listing:
        symbol = symbol_of(contract)
        if contract.secType in ("STK", "OPT") and "SMART" in details.validExchanges.split(","):
            contract.exchange = "SMART"
        return Listing(symbol, details, contract, self._now())


def symbol_of(contract: Contract) -> str:
    exchange, currency = contract.primaryExchange or contract.exchange, contract.currency
    if contract.secType == "OPT" and currency == "USD" and (occ := _OCC.fullmatch(contract.localSymbol)):
        return "".join(occ.groups())
    if contract.secType == "STK":
        root = contract.symbol.rstrip(".").replace(" ", ".").upper()
        if currency == "USD" and exchange.partition(".")[0] in _US_EXCHANGES:
            return root
        if suffix := next((suffix for suffix, place in SUFFIXES.items() if place == (exchange, currency)), None):
            return f"{root.zfill(4) if suffix == 'HK' else root}.{suffix}"
    local = (contract.localSymbol or contract.symbol).replace(" ", "_").upper()
    return f"{local}@{exchange or contract.secType}" + ("" if currency == "USD" else f":{currency}")


def _meanings(symbol: str) -> Iterator[Contract]:
    root, _, suffix = symbol.rpartition(".")
    if occ := _OCC.fullmatch(symbol):
        yield Contract("OPT", localSymbol=f"{occ[1]:<6}{occ[2]}", exchange="SMART", currency="USD")
    elif placed := _ANY.fullmatch(symbol):
        for kind in ("FUT", "STK", "FOP", "OPT"):
            yield Contract(kind, localSymbol=placed[1].replace("_", " "), exchange=placed[2], currency=placed[3] or "")
    elif not re.fullmatch(r"[A-Z0-9][A-Z0-9./ -]{0,19}", symbol):
        return
    elif root and suffix in SUFFIXES:
        (exchange, currency), root = SUFFIXES[suffix], root.lstrip("0") if suffix == "HK" else root
        for spelling in dict.fromkeys((root.replace(".", " "), root, f"{root}.")):  # London has BT.A, and BP.
            yield Contract("STK", symbol=spelling, exchange=exchange, currency=currency)
    else:
        yield Contract("STK", symbol=re.sub("[./-]", " ", symbol), exchange="SMART", currency="USD")
