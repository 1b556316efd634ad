"""Financial statements, with one name for each main line whoever reports it."""

import re
from collections.abc import Mapping
from decimal import Decimal

from traderhub.sources.mapping.numbers import MILLIONTH, number
from traderhub.sources.route import Answer, Record

# The compact statements: our name for a line, then the SEC provider's and Yahoo's.
MAIN_LINES = {
    "income": {
        "revenue": ("total_revenue", "TotalRevenue"),
        "gross_profit": ("total_gross_profit", "GrossProfit"),
        "research": ("rd_expense", "ResearchAndDevelopment"),
        "operating_income": ("total_operating_income", "OperatingIncome"),
        "pretax_income": ("total_pretax_income", "PretaxIncome"),
        "net_income": ("net_income_to_common", "NetIncomeCommonStockholders"),
        "diluted_eps": ("diluted_eps", "DilutedEPS"),
        "diluted_shares": ("weighted_ave_diluted_shares_os", "DilutedAverageShares"),
    },
    "balance": {
        "cash": ("cash_and_equivalents", "CashAndCashEquivalents"),
        "current_assets": ("total_current_assets", "CurrentAssets"),
        "total_assets": ("total_assets", "TotalAssets"),
        "current_liabilities": ("total_current_liabilities", "CurrentLiabilities"),
        "long_term_debt": ("long_term_debt", "LongTermDebt"),
        "total_liabilities": ("total_liabilities", "TotalLiabilitiesNetMinorityInterest"),
        "equity": ("total_equity", "StockholdersEquity"),
    },
    "cash": {
        "operating_cash_flow": ("net_cash_from_operating_activities", "OperatingCashFlow"),
        "capital_expenditure": ("purchase_of_plant_property_and_equipment", "CapitalExpenditure"),
        "free_cash_flow": ("free_cash_flow", "FreeCashFlow"),
        "investing_cash_flow": ("net_cash_from_investing_activities", "InvestingCashFlow"),
        "financing_cash_flow": ("net_cash_from_financing_activities", "FinancingCashFlow"),
        "buybacks": ("repurchase_of_common_equity", "RepurchaseOfCapitalStock"),
        "dividends": ("payment_of_dividends", "CashDividendsPaid"),
    },
}
_UNITS: dict[str, tuple[str, Decimal | int]] = {
    "monetary": ("{} millions", MILLIONTH),
    "per_share": ("{} per share", 1),
    "shares": ("million shares", MILLIONTH),
    "fraction": ("percent", 100),
}
_YAHOO_KINDS = {"EPS|PerShare": "per_share", "AverageShares|SharesNumber|ShareIssued": "shares", "TaxRate": "fraction"}


def from_sec(statement: str, answer: Answer) -> Record:
    kinds = {field: about["unit"] for field, about in answer.metadata["fields"].items()}
    if statement == "cash":
        kinds["free_cash_flow"] = "monetary"
        for row in answer.rows:
            parts = [row.get(MAIN_LINES["cash"][name][0]) for name in ("operating_cash_flow", "capital_expenditure")]
            row["free_cash_flow"] = None if None in parts else sum(filter(None, parts))
    names = {fields[0]: name for name, fields in MAIN_LINES[statement].items()}
    return _statement(answer.rows, kinds, names, answer.rows[0]["reported_currency"])


def from_yahoo(answer: Answer) -> Record:
    kinds = {
        field: next((kind for pattern, kind in _YAHOO_KINDS.items() if re.search(pattern, field)), "monetary")
        for field in answer.rows[0]
    }
    names = {fields[1]: name for name, fields in MAIN_LINES[answer.params["statement"]].items()}
    return _statement(answer.rows, kinds, names, answer.rows[0]["currency"])


def _statement(
    periods: list[Record], kinds: Mapping[str, str], names: Mapping[str, str], currency: str | None
) -> Record:
    """`rows` has every line in the source's order, and `main` says which of them are the compact statement."""
    periods = sorted(periods, key=lambda row: row["period_ending"], reverse=True)
    rows = []
    for field, kind in kinds.items():
        unit, scale = _UNITS.get(kind, (kind, 1))
        values = [number(period.get(field), scale) for period in periods]
        theirs = re.sub("(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", "_", field).lower()
        item = names.get(field) or (f"{theirs}_as_reported" if theirs in names.values() else theirs)
        if any(values):
            rows.append({"item": item, "unit": unit.format(currency or "unknown currency"), "values": values})
    ends = [period["period_ending"][:10] for period in periods]
    return {"rows": rows, "main": list(names.values()), "ends": ends, "as_of": ends[0]}
