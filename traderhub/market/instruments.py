"""What can be priced or traded, and the one parser of its symbol."""

import re
from datetime import datetime
from decimal import Decimal
from functools import lru_cache
from typing import Annotated, Literal

from gateway.api import Number, Value, about
from traderhub.market.sessions import Calendars, Hours, RoundTheClock
from traderhub.market.symbols import spelled

Symbol = Annotated[str, about("Such as AAPL, BRK.B, 0700.HK, BTC/USD, EUR/USD, ^GSPC or GC=F, or an imported one.")]
AssetClass = Literal[
    "equity", "etf", "crypto", "perpetual", "future", "option", "currency", "index", "commodity", "other"
]
Market = Literal["us", "world", "index", "crypto", "currency", "commodity"]  # the first two are stocks and funds
TimeInForce = Literal["day", "gtc", "ioc", "fok"]

# In the order in which the market names a pair: EUR/USD, but USD/JPY.
CURRENCIES = (
    "EUR", "GBP", "AUD", "NZD", "USD", "CAD", "CHF", "SGD", "CNY", "CNH", "HKD", "NOK", "SEK", "DKK", "PLN", "ILS",
    "AED", "SAR", "MYR", "BRL", "ZAR", "MXN", "CZK", "TRY", "TWD", "THB", "PHP", "RUB", "INR", "JPY", "HUF", "CLP",
    "ARS", "KRW", "COP", "IDR", "VND",
)  # fmt: skip

_CALENDARS = {
    "L": "XLON", "DE": "XETR", "F": "XFRA", "PA": "XPAR", "AS": "XAMS", "BR": "XBRU", "LS": "XLIS", "IR": "XDUB",
    "MI": "XMIL", "MC": "XMAD", "SW": "XSWX", "VI": "XWBO", "ST": "XSTO", "CO": "XCSE", "OL": "XOSL", "HE": "XHEL",
    "WA": "XWAR", "IS": "XIST", "TA": "XTAE", "JO": "XJSE", "HK": "XHKG", "SS": "XSHG", "SZ": "XSHG", "TW": "XTAI",
    "TWO": "XTAI", "NS": "XBOM", "BO": "XBOM", "T": "XTKS", "KS": "XKRX", "KQ": "XKRX", "SI": "XSES", "JK": "XIDX",
    "BK": "XBKK", "KL": "XKLS", "AX": "XASX", "NZ": "XNZE", "TO": "XTSE", "V": "XTSE", "SA": "BVMF", "MX": "XMEX",
}  # fmt: skip
_INDEX_CALENDARS = {
    **dict.fromkeys(("^GSPC", "^DJI", "^IXIC", "^NDX", "^RUT", "^VIX", "^SOX", "^IRX", "^FVX", "^TNX", "^TYX"), "XNYS"),
    "^FTSE": "XLON", "^GDAXI": "XETR", "^STOXX50E": "XETR", "^FCHI": "XPAR", "^N225": "XTKS", "^HSI": "XHKG",
    "^TWII": "XTAI", "^NSEI": "XBOM", "^BSESN": "XBOM", "^KS11": "XKRX", "^AXJO": "XASX", "^GSPTSE": "XTSE",
}  # fmt: skip
_OTHER_SPELLINGS = {"^SPX": "^GSPC", "SPX": "^GSPC", "NDX": "^NDX", "RUT": "^RUT", "VIX": "^VIX"}

_MONEY = "|".join(("USDT", "USDC", *CURRENCIES))
_PAIR = re.compile(rf"([A-Z0-9]{{1,15}})(?:/([A-Z0-9:-]+)|-({_MONEY}|BTC|ETH))|([A-Z]{{3,10}}?)({_MONEY})(?:=X)?")

ALWAYS, WEEKDAYS = RoundTheClock(weekends=True), RoundTheClock(weekends=False)


class Instrument(Value):
    """Prices are in whole units of `currency`, and a unit of quantity is worth `multiplier` times the price.

    `identify` fills in what a symbol shows. A source or a broker knows the currency of a share, and a broker adds the
    sizes and steps that it trades in.
    """

    symbol: str
    name: str | None = None
    asset_class: AssetClass = "equity"
    currency: str = "USD"
    exchange: str | None = None  # its MIC, where its calendar is known
    multiplier: Number = Decimal(1)
    qty_step: Number = Decimal(1)
    price_step: Number | None = None
    price_steps_below: tuple[tuple[Number, Number], ...] = ()  # rising: below this price, that step applies
    min_qty: Number | None = None
    min_value: Number | None = None
    default_tif: TimeInForce = "day"

    @property
    def market(self) -> Market:
        """Which sources have it."""
        match self.asset_class:
            case "index" | "crypto" | "currency" | "commodity" as market:
                return market
        return "us" if self.exchange == "XNYS" else "world"

    @property
    def kind(self) -> str:
        return "stock" if self.asset_class == "equity" else self.asset_class

    @property
    def can_split(self) -> bool:
        return self.asset_class in ("equity", "etf")

    def step_at(self, price: Decimal) -> Decimal | None:
        return next((step for edge, step in self.price_steps_below if price < edge), self.price_step)

    def hours(self, calendars: Calendars, now: datetime) -> Hours | None:
        """None where its exchange, or this year's holidays there, are not known."""
        if self.exchange:
            calendar = calendars.get(self.exchange)
            return calendar if calendar.covers(now.date()) else None
        return {"crypto": ALWAYS, "currency": WEEKDAYS, "commodity": WEEKDAYS}.get(self.asset_class)


@lru_cache(maxsize=4096)
def identify(typed: str) -> Instrument:
    """BTC-USD and BTCUSD are BTC/USD, and EURUSD=X is EUR/USD. An exchange's suffix stays as it is."""
    symbol = spelled(typed)
    symbol = _OTHER_SPELLINGS.get(symbol, symbol)
    if hong_kong := re.fullmatch(r"(\d{1,5})\.HK", symbol):  # brokers write 700.HK, and the exchange 00700.HK
        symbol = f"{int(hong_kong[1]):04}.HK"
    if pair := _PAIR.fullmatch(f"USD{symbol}" if re.fullmatch("[A-Z]{3}=X", symbol) else symbol):
        base, quote = filter(None, pair.groups())
        kind: AssetClass = "currency" if base in CURRENCIES and quote in CURRENCIES else "crypto"
        return Instrument(
            symbol=f"{base}/{quote}", asset_class=kind, currency=quote.partition(":")[0], default_tif="gtc"
        )
    if symbol.startswith("^"):
        return Instrument(symbol=symbol, asset_class="index", exchange=_INDEX_CALENDARS.get(symbol))
    if symbol.endswith("=F"):
        return Instrument(symbol=symbol, asset_class="commodity")
    suffix = symbol.rpartition(".")[2] if "." in symbol else ""
    return Instrument(symbol=symbol, exchange="XNYS" if suffix in ("", "A", "B", "C") else _CALENDARS.get(suffix))
