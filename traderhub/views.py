"""Results that several commands and boards give. A number's unit is in its row or in its column's name."""

from datetime import date
from typing import Annotated

from gateway.api import DETAIL, Listing, Number, Row, about
from gateway.api.results import PICTURE
from gateway.api.sourced import Sourced

Trend = Annotated[str | None, PICTURE, about("A sparkline, oldest first.")]


class Found(Listing, Sourced):
    pass


class Figure(Row):
    name: str
    value: Number
    unit: str
    period: str


class Observation(Row):
    period: Annotated[str, about("A day, a month such as 2026-03, a quarter such as 2026-Q1, or a year.")]
    series: str
    value: Number
    unit: str
    basis: Annotated[str | None, about('"forecast" where it is one.')] = None


class Reading(Row):
    """The latest of a series, with what it was a month and a year before that."""

    series: str
    value: Number
    unit: str
    period: str
    month_ago: Number | None = None
    year_ago: Number | None = None
    trend: Trend = None
    source: Annotated[str | None, DETAIL] = None


class Series(Found):
    since: date | None = None
    observations: list[Observation]
    latest: list[Reading]


class Share(Row):
    list: str | None = None
    symbol: str
    name: str | None
    price_usd: Number | None
    change_percent: Number | None
    volume: Annotated[Number | None, about("Shares traded in the session.")]
    market_cap_usd_millions: Annotated[Number | None, DETAIL]


class Future(Row):
    symbol: str
    days: Number | None
    mark_usd: Number
    index_usd: Annotated[Number, DETAIL]
    basis_percent: Number
    annualised_percent: Number | None
    funding_8h_percent: Number | None
    open_interest_usd: Annotated[Number | None, DETAIL]


class Document(Row):
    date: date
    kind: str
    format: Annotated[str, DETAIL]
    url: str
