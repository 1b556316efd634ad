"""The one spelling of a symbol, which research and simulated accounts share."""

import re

from gateway.api.errors import BadInput

_SYMBOL = re.compile(r"[A-Z0-9^][A-Z0-9._/:=^&-]{0,39}")
_SHARE_CLASS = re.compile(r"([A-Z]{1,5})[-/ ]([A-C])")
_US_LISTING = re.compile(r"[A-Z]{1,5}(\.[A-C])?")
# What a report can be in: the currencies of ISO 4217 that have a market, and the coins that serve as cash.
MONEY = frozenset(
    """AED ARS AUD BDT BGN BHD BRL CAD CHF CLP CNH CNY COP CZK DKK EGP EUR GBP GHS HKD HUF IDR ILS INR ISK JOD JPY KES
    KRW KWD KZT LKR MAD MXN MYR NGN NOK NZD OMR PEN PHP PKR PLN QAR RON RSD RUB SAR SEK SGD THB TRY TWD UAH USD UYU VND
    ZAR BTC ETH DAI EURC FDUSD USDC USDT""".split()  # noqa: SIM905
)
_SUBUNITS = {"GBp": "GBP", "GBX": "GBP", "ZAc": "ZAR", "ZAC": "ZAR", "ILA": "ILS"}


def spelled(symbol: str) -> str:
    """Upper case, with BRK-B and BRK/B as BRK.B."""
    symbol = symbol.strip().upper()
    if share_class := _SHARE_CLASS.fullmatch(symbol):
        return ".".join(share_class.groups())
    if not _SYMBOL.fullmatch(symbol):
        raise BadInput(f'"{symbol[:50]}" is not a symbol', "write it like AAPL, BRK.B or BTC/USD")
    return symbol


def is_us_listing(symbol: str) -> bool:
    """Of a symbol as `spelled` gives it. Other markets' have a suffix, as in VOD.L."""
    return bool(_US_LISTING.fullmatch(symbol))


def whole_unit(currency: str | None) -> tuple[str | None, int]:
    """The currency that prices are given in, and what to divide the source's by: pence are GBP and 100."""
    return (_SUBUNITS[currency], 100) if currency in _SUBUNITS else (currency and currency.upper(), 1)
