"""Deribit's futures and options. A contract's name holds its expiry, which is at 08:00 UTC."""

from datetime import datetime, timedelta

from traderhub.sources.mapping.numbers import figure, newest, number, pick
from traderhub.sources.route import Answer, Record

_DAY = timedelta(days=1)


def futures(answer: Answer) -> Record:
    rows = []
    for quote in answer.rows:
        expiry, mark, index = _expiry(quote), quote.get("mark_price"), quote.get("estimated_delivery_price")
        if not (mark and index):
            continue
        basis, days = mark / index - 1, (expiry - datetime.fromisoformat(quote["timestamp"])) / _DAY if expiry else None
        rows.append(
            {
                "symbol": quote["symbol"],
                "days": number(days, 1, 1),
                "mark_usd": number(mark),
                "index_usd": number(index),
                "basis_percent": number(basis, 100, 3),
                "annualised_percent": number(basis * 365 / days, 100, 2) if days and days >= 1 else None,
                "funding_8h_percent": number(quote.get("funding_8h")),  # the provider has made it a percent
                "open_interest_usd": number(quote.get("open_interest")),
            }
        )
    rows.sort(key=lambda row: float(row["days"] or -1))
    note = "Basis is the mark over the index. Annualised is basis × 365 / days, and is left out in the last day."
    return {"rows": rows, "as_of": newest(answer.rows, "timestamp"), "note": note}


def options(answer: Answer) -> Record:
    def in_dollars(field: str) -> Record:
        return {
            f"{field.removesuffix('_price')}_usd": lambda row: (
                None if row.get(field) is None else number(row[field] * row["estimated_delivery_price"], 1, 2)
            )
        }

    rows = pick(
        answer.rows,
        expiry=lambda row: f"{_expiry(row):%Y-%m-%d}",
        strike_usd=lambda row: row["symbol"].split("-")[2],
        kind=lambda row: "call" if row["symbol"].endswith("C") else "put",
        **in_dollars("bid") | in_dollars("ask") | in_dollars("mark_price"),
        volatility_percent=figure("implied_volatility"),
        open_interest_coins=figure("open_interest"),
        symbol="symbol",
    )
    rows.sort(key=lambda row: (row["expiry"], float(row["strike_usd"]), row["kind"]))
    return {
        "rows": rows,
        "as_of": newest(answer.rows, "timestamp"),
        "index_usd": number(answer.rows[0]["estimated_delivery_price"]),
        "expiries": sorted({row["expiry"] for row in rows}),
        "note": "Deribit quotes premiums in the coin. These are in dollars at the index, for one coin.",
    }


def _expiry(quote: Record) -> datetime | None:
    code = quote["symbol"].split("-")[1]
    return None if code == "PERPETUAL" else datetime.strptime(f"{code} 08 +0000", "%d%b%y %H %z")
