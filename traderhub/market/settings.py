"""Which sources are asked for each class of instrument, in order."""

from typing import Annotated

from pydantic import AfterValidator, Field

from gateway.api import BadInput
from gateway.storage.config import Section, Setting
from traderhub.market.instruments import Market
from traderhub.market.sources import source_named


def _known(name: str) -> str:
    try:
        return source_named(name).name
    except BadInput as error:
        raise ValueError(f"{error.message}; {error.hint}") from None


Order = Annotated[tuple[Annotated[str, AfterValidator(_known)], ...], Field(min_length=1, max_length=8)]


class BarSources(Setting):
    us: Order = ("yahoo", "cboe")  # Yahoo lists splits, which --as-of needs
    world: Order = ("yahoo",)
    index: Order = ("yahoo", "cboe")
    crypto: Order = ("ccxt:coinbaseexchange", "ccxt:binance", "yahoo")
    currency: Order = ("yahoo",)
    commodity: Order = ("yahoo",)

    def of(self, market: Market) -> tuple[str, ...]:
        names: tuple[str, ...] = getattr(self, market)
        return names


class QuoteSources(BarSources):
    us: Order = ("cboe", "yahoo")  # Cboe has the market's bid and ask


class MarketSettings(Section):
    name = "market"

    quotes: QuoteSources = Field(default_factory=QuoteSources)
    bars: BarSources = Field(default_factory=BarSources)
