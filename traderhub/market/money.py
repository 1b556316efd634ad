"""Money: an amount with its currency. Prices are in whole units everywhere, and pence end at the edge."""

from dataclasses import dataclass
from decimal import Decimal
from typing import Annotated

from pydantic import AfterValidator

from gateway.api import about, did_you_mean, form

# What a report can be in: the currencies of ISO 4217 that have a market, and the coins that serve as cash.
MONEY = frozenset(
    """AED ARS AUD BDT BGN BHD BRL CAD CHF CLP CNH CNY COP CZK DKK EGP EUR GBP GHS HKD HUF IDR ILS INR ISK JOD JPY KES
    KRW KWD KZT LKR MAD MXN MYR NGN NOK NZD OMR PEN PHP PKR PLN QAR RON RSD RUB SAR SEK SGD THB TRY TWD UAH USD UYU VND
    ZAR BTC ETH DAI EURC FDUSD USDC USDT""".split()  # noqa: SIM905
)
_SUBUNITS = {"GBp": "GBP", "GBX": "GBP", "ZAc": "ZAR", "ZAC": "ZAR", "ILc": "ILS", "ILA": "ILS"}


@dataclass(frozen=True, slots=True)
class Amount:
    value: Decimal
    currency: str

    def __add__(self, other: "Amount") -> "Amount":
        if other.currency != self.currency:
            raise ValueError(f"{other.currency} cannot be added to {self.currency} before it is converted")
        return Amount(self.value + other.value, self.currency)

    def __neg__(self) -> "Amount":
        return Amount(-self.value, self.currency)

    def __abs__(self) -> "Amount":
        return Amount(abs(self.value), self.currency)


def whole_unit(currency: str | None) -> tuple[str | None, int]:
    """The currency that prices are given in, and what to divide the source's by: pence are GBP and 100."""
    return (_SUBUNITS[currency], 100) if currency in _SUBUNITS else (currency and currency.upper(), 1)


def has_subunit(currency: str) -> bool:
    """Whether some of its markets quote in hundredths."""
    return currency in _SUBUNITS.values()


def _known(typed: str) -> str:
    if typed.strip() in _SUBUNITS:
        raise ValueError(f"give the amount in {_SUBUNITS[typed.strip()]}")
    if (code := typed.strip().upper()) not in MONEY:
        raise ValueError(f"it is no currency{did_you_mean(code, MONEY) or '; write a code such as USD'}")
    return code


Currency = Annotated[str, AfterValidator(_known)]
PriceUnit = Annotated[
    str | None,
    about("Of the prices: USD, or GBp for pence.", pattern=form("^[A-Za-z]{3,5}$", "a currency's code, such as USD")),
]
