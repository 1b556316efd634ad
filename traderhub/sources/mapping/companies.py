"""What Yahoo says of a company. Its fields mix fractions with percent, and pence with pounds."""

from decimal import Decimal
from typing import Any

from traderhub.market.money import whole_unit
from traderhub.sources.mapping.numbers import MILLIONTH, day, figure, moment, newest, number, percent, pick
from traderhub.sources.route import Answer, Record

YEAR, QUARTER, NOW = "last 12 months", "last quarter", "now"
SCREENS = {
    "gainers": "day_gainers",
    "losers": "day_losers",
    "active": "most_actives",
    "most-shorted": "most_shorted_stocks",
    "small-cap-gainers": "small_cap_gainers",
    "growth-technology": "growth_technology_stocks",
    "undervalued-growth": "undervalued_growth_stocks",
    "undervalued-large": "undervalued_large_caps",
}

# Our name, Yahoo's field, the unit, what turns its figure into that, and the period.
_RATIOS: list[tuple[str, str, str, Decimal | int, str]] = [
    ("price_to_earnings", "trailingPE", "times", 1, YEAR),
    ("forward_price_to_earnings", "forwardPE", "times", 1, "forecast"),
    ("price_to_sales", "priceToSalesTrailing12Months", "times", 1, YEAR),
    ("price_to_book", "priceToBook", "times", 1, QUARTER),
    ("ev_to_revenue", "enterpriseToRevenue", "times", 1, YEAR),
    ("ev_to_ebitda", "enterpriseToEbitda", "times", 1, YEAR),
    ("dividend_yield", "dividendYield", "percent", 1, "forecast"),
    ("payout_ratio", "payoutRatio", "percent", 100, YEAR),
    ("gross_margin", "grossMargins", "percent", 100, YEAR),
    ("operating_margin", "operatingMargins", "percent", 100, QUARTER),
    ("net_margin", "profitMargins", "percent", 100, YEAR),
    ("return_on_equity", "returnOnEquity", "percent", 100, YEAR),
    ("return_on_assets", "returnOnAssets", "percent", 100, YEAR),
    ("revenue_growth", "revenueGrowth", "percent", 100, "last quarter on a year before"),
    ("eps_growth", "earningsGrowth", "percent", 100, "last quarter on a year before"),
    ("debt_to_equity", "debtToEquity", "percent", 1, QUARTER),
    ("current_ratio", "currentRatio", "times", 1, QUARTER),
    ("beta", "beta", "times", 1, "5 years"),
]
_PRICE_OVER_ACCOUNTS = ("price_to_sales", "price_to_book", "ev_to_revenue", "ev_to_ebitda")
_FUND: list[tuple[str, str, str, Decimal | int, str]] = [
    ("expense_ratio", "netExpenseRatio", "percent", 1, "a year"),
    ("yield", "yield", "percent", 100, YEAR),
    ("price_to_earnings", "trailingPE", "times", 1, YEAR),
    ("return_3_years", "threeYearAverageReturn", "percent a year", 100, "3 years"),
    ("return_5_years", "fiveYearAverageReturn", "percent a year", 100, "5 years"),
    ("beta", "beta3Year", "times", 1, "3 years"),
]
_TARGETS = {"low": "targetLowPrice", "mean": "targetMeanPrice", "high": "targetHighPrice"}


def overview(answer: Answer) -> Record:
    """One request answers several commands, so each has a part."""
    (info,) = answer.rows
    currency, subunits = whole_unit(info.get("currency") or "unknown currency")
    in_main = Decimal(1) / subunits
    name, as_of = info.get("longName") or info.get("shortName"), moment(info.get("regularMarketTime"))
    price = ("price", "regularMarketPrice", currency, in_main, NOW)
    size = [
        ("market_cap", "marketCap", f"{currency} millions", MILLIONTH, NOW),
        ("shares_outstanding", "sharesOutstanding", "million shares", MILLIONTH, NOW),
        ("employees", "fullTimeEmployees", "people", 1, "last year"),
    ]
    assets = ("assets", "totalAssets", f"{currency} millions", MILLIONTH, NOW)
    is_mixed = info.get("currency") != info.get("financialCurrency")
    ratios = [ratio for ratio in _RATIOS if not (is_mixed and ratio[0] in _PRICE_OVER_ACCOUNTS)]
    mixed = (
        f"Multiples of sales, book value and EBITDA are left out: Yahoo divides a price in {info.get('currency')} "
        f"by accounts in {info.get('financialCurrency') or 'a currency that it does not state'}."
    )
    (about,) = pick([info], exchange="fullExchangeName", description="longBusinessSummary")
    (company,) = pick([info], sector="sector", industry="industry", country="country", website="website")
    (fund,) = pick([info], family="fundFamily", category="category")
    is_fund = info.get("quoteType") in ("ETF", "MUTUALFUND")
    return {
        "rows": _figures(info, [price, *size]),
        "as_of": as_of,
        "name": name,
        **about,
        **company,
        "parts": {
            "ratios": {"rows": _figures(info, ratios), "note": mixed if is_mixed and not is_fund else None},
            "fund": {"rows": _figures(info, [price, assets, *_FUND]) if is_fund else [], **fund},
        },
        "target": {
            **{key: number(info.get(field), in_main, 4) for key, field in _TARGETS.items()},
            "currency": currency,
            "analysts": info.get("numberOfAnalystOpinions"),
            "rating": info.get("recommendationKey"),
        },
    }


def _figures(info: Record, wanted: list[Any]) -> list[Record]:
    figures = (
        {
            "name": name,
            "value": number(info.get(field), scale, 4 if name == "price" else 2),
            "unit": unit,
            "period": period,
        }
        for name, field, unit, scale, period in wanted
    )
    return [figure for figure in figures if figure["value"] is not None]


def estimates(answer: Answer) -> Record:
    rows = []
    for trend in answer.rows[0].get("trend", []):
        for measure, key, unit, scale in (
            ("eps", "earnings", "per share", 1),
            ("revenue", "revenue", "millions", MILLIONTH),
        ):
            given = trend.get(f"{key}Estimate", {})
            if trend.get("endDate") and given.get("numberOfAnalysts"):
                (row,) = pick(
                    [given],
                    **{
                        ours: figure(theirs, scale, 2)
                        for ours, theirs in (("mean", "avg"), ("low", "low"), ("high", "high"))
                    },
                    growth_percent=percent("growth"),
                    analysts="numberOfAnalysts",
                )
                span = "quarter" if trend["period"].endswith("q") else "year"
                currency = given.get(f"{key}Currency") or "unknown currency"
                rows.append(
                    {"measure": measure, "span": span, "ending": trend["endDate"], "unit": f"{currency} {unit}", **row}
                )
    return {"rows": sorted(rows, key=lambda row: row["measure"]), "note": "Growth is on the same period a year before."}


def earnings(answer: Answer) -> Record:
    rows = pick(
        answer.rows,
        time="time",
        eps_estimate=figure("EPS Estimate"),
        eps_reported=figure("Reported EPS"),
        surprise_percent=figure("Surprise(%)", 1, 2),
    )
    reported = newest((row for row in rows if row["eps_reported"]), "time")
    note = (
        "EPS is per share as analysts adjust it, in a currency that Yahoo does not state. A date ahead may be a guess."
    )
    return {"rows": rows, "as_of": reported, "note": note}


def next_earnings(answer: Answer) -> Record:
    """A company with no date is an answer, and is kept like one."""
    given = answer.rows[0].get("earnings", {})
    times = [moment(seconds) for seconds in given.get("earningsDate", [])]
    return {
        "rows": [
            {"time": min(filter(None, times), default=None), "estimated": given.get("isEarningsDateEstimate", True)}
        ]
    }


def insiders(answer: Answer) -> Record:
    rows = pick(
        answer.rows[0].get("transactions", []),
        traded=lambda row: day(row.get("startDate")),
        insider="filerName",
        role="filerRelation",
        action=lambda row: _action(row.get("transactionText") or "not stated"),
        shares=figure("shares"),
    )
    rows = [row for row in rows if (row["traded"] or "") >= answer.params["start_date"].isoformat()]
    return {"rows": rows, "as_of": newest(rows, "traded"), "since": answer.params["start_date"]}


def _action(text: str) -> str:
    said = text.partition(" at price")[0].lower()
    words = {"purchase": "buy", "bought": "buy", "sale": "sell", "sold": "sell", "stock gift": "gift"}
    return words.get(said, said)


def filings(answer: Answer) -> Record:
    rows = pick(answer.rows[0].get("filings", []), filed="date", form="type", url="edgarUrl")
    return {"rows": rows, "as_of": newest(rows, "filed"), "note": "Yahoo lists only the main filings."}


def news(answer: Answer) -> Record:
    rows = pick(
        (story for row in answer.rows if (story := row["content"]).get("title")),
        published="pubDate",
        title="title",
        source=lambda story: (story.get("provider") or {}).get("displayName") or "Yahoo Finance",
        url=lambda story: (story.get("canonicalUrl") or {}).get("url"),
        text=lambda story: story.get("summary") or "",
    )
    rows.sort(key=lambda row: row["published"] or "", reverse=True)
    return {"rows": rows, "as_of": newest(rows, "published")}


def screen(answer: Answer) -> Record:
    (found,) = answer.rows
    quotes = found.get("quotes", [])
    rows = pick(
        quotes,
        symbol="symbol",
        name=lambda quote: quote.get("displayName") or quote.get("shortName"),
        price_usd=figure("regularMarketPrice"),
        change_percent=figure("regularMarketChangePercent", 1, 2),
        volume=figure("regularMarketVolume"),
        market_cap_usd_millions=figure("marketCap", MILLIONTH, 0),
    )
    is_open = any(quote.get("marketState") == "REGULAR" for quote in quotes)
    return {
        "rows": rows,
        "as_of": moment(newest(quotes, "regularMarketTime")),
        "market": "open" if is_open else "closed",
        "note": f"The first {len(rows)} of {found.get('total')} US shares on Yahoo's list.",
    }
