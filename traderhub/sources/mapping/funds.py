"""What funds hold."""

from decimal import Decimal

from traderhub.sources.mapping.numbers import figure, number, percent, pick
from traderhub.sources.route import Answer, Record

_MULTIPLES = {
    "price_to_earnings": "priceToEarnings",
    "price_to_book": "priceToBook",
    "price_to_sales": "priceToSales",
    "price_to_cash_flow": "priceToCashflow",
}
_UNDATED = "Yahoo does not date them; they are often a month or more old."


def portfolio(answer: Answer) -> Record:
    (given,) = answer.rows
    rows = pick(
        given.get("holdings", []), symbol="symbol", name="holdingName", weight_percent=percent("holdingPercent")
    )
    covered = number(sum(holding["holdingPercent"] for holding in given.get("holdings", [])), 100, 2)
    sectors = [
        {
            "sector": name.replace("realestate", "real estate").replace("_", " "),
            "weight_percent": number(weight, 100, 2),
        }
        for entry in given.get("sectorWeightings", [])
        for name, weight in entry.items()
        if weight
    ]
    sectors.sort(key=lambda row: -Decimal(row["weight_percent"]))
    return {
        "rows": rows,
        "complete": False,
        "note": f"Only the {len(rows)} largest, which are {covered}% of the fund; --full lists them all. {_UNDATED}",
        "parts": {
            "sectors": {"rows": sectors, "note": f"Weights are of the fund's shares alone. {_UNDATED}"},
            "multiples": {"rows": _multiples(given.get("equityHoldings", {}))},
        },
    }


def _multiples(given: Record) -> list[Record]:
    """Yahoo gives yields under the names of multiples: a P/E of 25 is 0.04. No fund has a real P/E under 1."""
    if not given.get("priceToEarnings"):
        return []
    power = -1 if given["priceToEarnings"] < 1 else 1
    return [{name: number(given[field] ** power, 1, 2) for name, field in _MULTIPLES.items() if given.get(field)}]


def filed_holdings(answer: Answer) -> Record:
    rows = pick(
        answer.rows,
        symbol="symbol",
        name="name",
        weight_percent=figure("weight", 100, 4),
        value_usd=figure("value", 1, 0),
        cusip="cusip",
    )
    note = "From the fund's latest public report to the SEC, which is two to five months behind."
    return {"rows": rows, "complete": True, "as_of": answer.metadata.get("period_ending"), "note": note}
