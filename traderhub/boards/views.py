"""What boards are made of."""

from datetime import date
from typing import Annotated

from gateway.api import DETAIL, Number, Row, about
from gateway.api.sourced import Sourced
from traderhub.views import Document, Future, Reading, Share, Trend

Points = Annotated[Number | None, about("Its price return less SPY's, in percentage points.")]
Return = Annotated[Number | None, DETAIL]
Period = Annotated[str | None, DETAIL]


class Earnings(Row):
    date: date
    time: str | None
    symbol: str
    name: str | None
    eps_estimate_usd: Number | None
    market_cap_usd_millions: Annotated[Number | None, DETAIL]


class Dividend(Row):
    ex_date: date
    symbol: str
    name: str | None
    usd_per_share: Number | None
    paid: date | None


class Offering(Row):
    expected: date | None
    symbol: str | None
    name: str | None
    offer_usd_millions: Number | None


class Multiples(Row):
    symbol: str
    sector: str
    price_to_earnings: Number
    price_to_book: Number | None = None
    price_to_sales: Number | None = None
    price_to_cash_flow: Number | None = None
    premium_percent: Annotated[Number | None, about("How far its P/E is above SPY's.")] = None


class Economy(Row):
    country: str
    inflation_percent: Number | None = None
    rate_3m_percent: Number | None = None
    rate_10y_percent: Number | None = None
    leading_index: Number | None = None
    oldest: Annotated[str, about("The period of this row's oldest figure.")]
    trend: Annotated[Trend, about("Of the leading indicator.")] = None
    inflation_period: Period = None
    rate_3m_period: Period = None
    rate_10y_period: Period = None
    leading_period: Period = None


class Chokepoint(Row):
    chokepoint: str
    week_to: date
    ships_a_day: Number
    usual: Number | None
    change_percent: Number | None
    trend: Trend


class Sector(Row):
    symbol: str
    sector: str
    excess_1d: Points = None
    excess_1w: Points = None
    excess_1m: Points = None
    excess_3m: Points = None
    excess_6m: Points = None
    trend: Annotated[Trend, about("Of its price over SPY's.")] = None
    return_1d_percent: Return
    return_1w_percent: Return
    return_1m_percent: Return
    return_3m_percent: Return
    return_6m_percent: Return


class Missing(Row):
    part: str
    code: str
    reason: str


class Board(Sourced):
    board: str
    rows: list[Reading | Share | Earnings | Multiples | Future | Economy | Chokepoint | Sector]
    dividends: list[Dividend] = []
    ipos: list[Offering] = []
    documents: list[Document] = []
    missing: Annotated[list[Missing], about("The parts that failed, and why.")]
