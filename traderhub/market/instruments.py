"""What a symbol stands for, worked out from its spelling alone."""

import re
from datetime import datetime
from typing import Annotated, Literal, NamedTuple

from gateway.api import about
from traderhub.market.sessions import Calendars, Hours, RoundTheClock
from traderhub.market.symbols import spelled

Symbol = Annotated[str, about("Such as AAPL, BRK.B, 0700.HK, BTC/USD, EUR/USD, ^GSPC or GC=F, or an imported one.")]
AssetClass = Literal["us", "world", "index", "crypto", "currency", "commodity"]  # the first two are stocks and funds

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


class Asset(NamedTuple):
    symbol: str
    asset_class: AssetClass
    calendar: str | None = None

    @property
    def kind(self) -> str:
        return "stock" if self.asset_class in ("us", "world") else self.asset_class

    def hours(self, calendars: Calendars, now: datetime) -> Hours | None:
        """None where its exchange, or this year's holidays there, are not known."""
        if self.calendar:
            calendar = calendars.get(self.calendar)
            return calendar if calendar.covers(now.date()) else None
        return {"crypto": ALWAYS, "currency": WEEKDAYS, "commodity": WEEKDAYS}.get(self.asset_class)


def identify(typed: str) -> Asset:
    """BTC-USD and BTCUSD are BTC/USD, and EURUSD=X is EUR/USD. An exchange's suffix stays as it is."""
    symbol = spelled(typed)
    symbol = _OTHER_SPELLINGS.get(symbol, symbol)
    if hong_kong := re.fullmatch(r"(\d{1,5})\.HK", symbol):  # brokers write 700.HK, and the exchange 00700.HK
        symbol = f"{int(hong_kong[1]):04}.HK"
    if pair := _PAIR.fullmatch(f"USD{symbol}" if re.fullmatch("[A-Z]{3}=X", symbol) else symbol):
        base, quote = filter(None, pair.groups())
        return Asset(f"{base}/{quote}", "currency" if base in CURRENCIES and quote in CURRENCIES else "crypto")
    if symbol.startswith("^"):
        return Asset(symbol, "index", _INDEX_CALENDARS.get(symbol))
    if symbol.endswith("=F"):
        return Asset(symbol, "commodity")
    suffix = symbol.rpartition(".")[2] if "." in symbol else None
    if suffix in (None, "A", "B", "C"):
        return Asset(symbol, "us", "XNYS")
    return Asset(symbol, "world", _CALENDARS.get(suffix or ""))
