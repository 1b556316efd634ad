"""Calendars, lists and indices, which need little more than new names."""

from traderhub.sources.mapping.numbers import MILLIONTH, figure, percent, pick, table
from traderhub.sources.route import Answer, Record

short_interest = table(
    by="settled",
    note="FINRA publishes each count about eight working days after it is settled.",
    settled="settlement_date",
    shares_short=figure("current_short_position"),
    change_percent=figure("change_pct"),  # already a percent, unlike OpenBB's others
    days_to_cover=figure("days_to_cover"),
    average_daily_volume=figure("avg_daily_volume"),
    split=lambda row: row.get("stock_split") or None,
)
etfs = table(note="ETFs listed in the US.", symbol="symbol", name="name")
indices = table(symbol="symbol", name="name", currency="currency", description="description")
constituents = table(
    note="Cboe gives weights for its Australian indices alone.",
    symbol="symbol",
    name="name",
    weight_percent=percent("weight"),
)
ports = table(
    code="port_code",
    name="port_name",
    country="country",
    yearly_ships="vessel_count_total",
    main_trade="industry_top1",
)
bls_search = table(id="symbol", title="title")
documents = table(
    by="date",
    note="Each is dated by its meeting; minutes come out three weeks after it.",
    date="date",
    kind=lambda row: row["doc_type"].replace("monetary_policy", "statement").replace("_", "-") or "other",
    format="doc_format",
    url="url",
)


def dividends(answer: Answer) -> Record:
    """The soonest first."""
    rows = pick(
        answer.rows,
        ex_date="ex_dividend_date",
        symbol="symbol",
        name="name",
        usd_per_share=figure("amount"),
        paid="payment_date",
    )
    return {"rows": sorted(rows, key=lambda row: row["ex_date"])}


def ipos(answer: Answer) -> Record:
    """Nasdaq answers by the month, so those that are outside the days asked for are dropped."""
    first, last = (answer.params[end].isoformat() for end in ("start_date", "end_date"))
    due = (row for row in answer.rows if first <= (row["expected_price_date"] or "") <= last)
    offer = figure("offer_amount", MILLIONTH, 1)
    return {"rows": pick(due, expected="expected_price_date", symbol="symbol", name="name", offer_usd_millions=offer)}


def earnings_calendar(answer: Answer) -> Record:
    """The largest companies first."""
    rows = pick(
        sorted(answer.rows, key=lambda row: -(row.get("market_cap") or 0)),
        date="report_date",
        time=lambda row: None if row.get("reporting_time") == "not-supplied" else row.get("reporting_time"),
        symbol="symbol",
        name="name",
        eps_estimate_usd=figure("eps_consensus"),
        market_cap_usd_millions=figure("market_cap", MILLIONTH, 0),
    )
    return {"rows": rows}
