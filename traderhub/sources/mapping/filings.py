"""What companies and their insiders file with the SEC."""

import re

from traderhub.sources.mapping.numbers import figure, newest, pick
from traderhub.sources.mapping.series import day_of
from traderhub.sources.route import Answer, Record

# How the provider begins its wording of Form 4's transaction codes.
_ACTIONS = {
    "Open market or private purchase": "buy",
    "Open market or private sale": "sell",
    "Grant": "grant",
    "Payment of exercise price or tax": "withheld",
    "Exercise": "exercise",
    "Conversion": "conversion",
    "Bona fide gift": "gift",
}
_ROLES = {"director": "Director", "ten_percent_owner": "10% owner", "officer": "Officer"}


def filings(answer: Answer) -> Record:
    rows = pick(
        answer.rows, filed="filing_date", form="report_type", period="report_date", items="items", url="report_url"
    )
    rows = [{**row, "items": str(row["items"] or "") or None} for row in rows]
    is_cut = answer.params.get("limit") != 0 and len(rows) >= 1000
    note = f"The newest {len(rows)} filings; --form looks through them all." if is_cut else None
    return {"rows": rows, "as_of": newest(rows, "filed"), "note": note}


def insiders(answer: Answer) -> Record:
    """The provider cuts by the day of the trade, which is before anyone knew, and includes stakes in other firms."""
    own = (
        row
        for row in answer.rows
        if day_of(row, "filing_date") <= answer.today and f"/data/{int(row['company_cik'])}/" in row["filing_url"]
    )
    rows = pick(
        (row for row in own if row.get("transaction_date")),
        filed="filing_date",
        traded="transaction_date",
        insider="owner_name",
        role=lambda row: row.get("owner_title") or next((role for flag, role in _ROLES.items() if row.get(flag)), None),
        action=_action,
        shares=figure("securities_transacted"),
        price_usd=figure("transaction_price"),
        shares_after=figure("securities_owned"),
        security="security_type",
        url="filing_url",
    )
    return {"rows": rows, "as_of": newest(rows, "filed"), "since": answer.params["start_date"]}


def _action(row: Record) -> str:
    known = (action for start, action in _ACTIONS.items() if re.match(start, row.get("transaction_type") or ""))
    return next(known, f"other {(row.get('acquisition_or_disposition') or '').lower()}".strip())
