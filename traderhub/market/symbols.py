"""The one spelling of a symbol, which research and simulated accounts share."""

import re

from gateway.api.errors import BadInput

_SYMBOL = re.compile(r"[A-Z0-9^][A-Z0-9._/:=^&-]{0,39}")
_SHARE_CLASS = re.compile(r"([A-Z]{1,5})[-/ ]([A-C])")
_US_LISTING = re.compile(r"[A-Z]{1,5}(\.[A-C])?")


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
