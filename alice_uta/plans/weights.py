"""Target weights, as people type them or keep them in a spreadsheet."""

import re
from collections.abc import Iterable, Mapping
from decimal import Decimal

from alice_uta.core.prices import HUNDRED, ONE, ZERO
from gateway.api import BadInput
from gateway.api.values import parse_number
from gateway.formats.cells import is_blank
from gateway.formats.sheets import Dialect, place_of, read_sheet

MAX_BYTES = 1 << 20
CASH = "CASH"

Weights = list[tuple[str, Decimal]]  # in percent

_ROUNDING = Decimal("0.005")
_NO_HOLDING = ("", "total", "totals", "grand total", "sum")
_SYMBOL = ("symbol", "ticker", "alice id", "instrument", "asset", "code", "fund", "name")
_WEIGHT = ("weight", "percent", "percentage", "pct", "allocation", "%")
_WANTED = [f"{word} {weight}" for word in ("target", "new", "desired") for weight in _WEIGHT]
_OTHER_UNIT = re.compile(r"[$€£¥]|\b(price|shares|units|qty|quantity|value|amount|date|usd|eur|gbp)\b", re.IGNORECASE)


def typed(flags: Iterable[str]) -> Weights:
    weights, pairs = [], [each for flag in flags for each in flag.split(",") if each.strip()]
    for pair in pairs:
        symbol, _, weight = pair.rpartition("=")
        try:
            weights.append((symbol.strip(), parse_number(weight.strip().removesuffix("%"))))
        except ValueError:
            symbol = ""
        if not symbol.strip():
            raise BadInput(f'--target "{pair[:60]}" is not SYMBOL=PERCENT', "write it like AAPL=12.5")
    if ZERO < max((weight for _, weight in weights), default=ZERO) < ONE and "%" not in "".join(pairs):
        raise _in_doubt("of --target")
    return weights


def read(content: bytes, name: str, dialect: Dialect) -> Weights:
    """Numbers are percents, but for a column with no percent sign that adds up to 1."""
    sheet = read_sheet(content, name, _header, "a column of symbols and one of weights, such as: symbol,weight")
    if _is_something_else(heading := sheet.headings["weight"]):
        raise BadInput(f'the column "{heading[:40]}" of {name} holds no weights', "give percents of equity")
    symbols, cells = sheet.columns["symbol"], sheet.columns["weight"]
    if nameless := [row for row, symbol in enumerate(symbols[:-1]) if not symbol and not is_blank(cells[row])]:
        raise sheet.fault(nameless[0], "it has a weight and no symbol")  # on the last row, that is a total
    sheet.keep(lambda row: symbols[row].lower().strip(":`") not in _NO_HOLDING)
    symbols, cells = sheet.columns["symbol"], sheet.columns["weight"]
    if not symbols:
        raise BadInput(f"{name} names no symbol", "add a row such as AAPL,10")
    for row, cell in enumerate(cells):
        if is_blank(cell):
            raise sheet.fault(row, f"{symbols[row][:40]} has no weight", "write 0 to sell it, or remove the line")
    says_percent = any(mark in sheet.headings["weight"].lower() for mark in ("%", "percent", "pct"))
    signs = ["%" in cell for cell in cells]
    sheet.columns["weight"] = [cell.replace("%", "").strip() for cell in cells]
    numbers = [each or ZERO for each in sheet.numbers("weight", sheet.decimal_mark(["weight"], dialect))]
    bare = sum((number for number, signed in zip(numbers, signs, strict=True) if not signed), ZERO)
    if not says_percent and bare > 0 and (bare <= 1 + _ROUNDING or max(numbers) < ONE):
        if any(signs) or abs(bare - 1) > _ROUNDING or max(numbers) == ONE:
            raise _in_doubt(f"in {name}")
        numbers = [number * HUNDRED for number in numbers]
    return list(zip(symbols, numbers, strict=True))


def _in_doubt(where: str) -> BadInput:
    return BadInput(f"the weights {where} could be percents or fractions", "write each with its sign, like 25%")


def _header(headings: list[str]) -> Mapping[str, int] | None:
    """Beside a column of targets, a plain one of weights is what is held now."""
    likely = ["" if _is_something_else(heading) else heading for heading in headings]
    places = (place_of(headings, _WANTED), *(place_of(each, ("target", *_WEIGHT)) for each in (likely, headings)))
    symbol, weight = place_of(headings, _SYMBOL), next((place for place in places if place is not None), None)
    return None if symbol is None or weight is None or symbol == weight else {"symbol": symbol, "weight": weight}


def _is_something_else(heading: str) -> bool:
    """Such as a target price, or a target in shares."""
    return bool(_OTHER_UNIT.search(heading)) and not any(word in heading.lower() for word in _WEIGHT)
