"""One cell of a table, as people write numbers."""

import re
from decimal import Decimal

_BLANKS = frozenset({"", "-", "--", "–", "—", "null", "n/a", "#n/a", "na", "nan", "none"})
_PLAIN = re.compile(r"-?\d{1,18}(\.\d{1,24})?", re.ASCII)
_DECORATION = re.compile(r"[\s'’$€£¥₹\ufffd]|^[A-Z]{2,3}(?=[\s$\d])|(?<=[\s\d])[A-Z]{3}$")
_WRITTEN = re.compile(r"([+-]?)([\d.,]{1,40})(e[+-]?\d{1,2})?([kmb]?)", re.ASCII | re.IGNORECASE)
_SCALES = {"": 0, "k": 3, "m": 6, "b": 9}


def is_blank(cell: str) -> bool:
    return len(cell) < 5 and cell.lower() in _BLANKS


def evident_mark(digits: str) -> str | None:
    marks = [character for character in digits if character in ".,"]
    if not marks:
        return None
    if len(set(marks)) == 2:
        return marks[-1]
    if len(marks) > 1:
        return "," if marks[0] == "." else "."
    whole, fraction = digits.split(marks[0])
    return marks[0] if len(fraction) != 3 or len(whole) > 3 or whole in ("", "0") else None


def read_number(cell: str, mark: str) -> Decimal | None:
    if mark == "." and _PLAIN.fullmatch(cell):
        return Decimal(cell)
    if is_blank(cell):
        return None
    bare = _DECORATION.sub("", cell).replace("−", "-")
    match = _WRITTEN.fullmatch(f"-{bare[1:-1]}" if bare.startswith("(") and bare.endswith(")") else bare)
    if not match:
        raise ValueError(cell)
    sign, digits, exponent, scale = match.groups("")
    whole, _, fraction = digits.partition(mark)
    groups = whole.split("," if mark == "." else ".")
    well_grouped = len(groups) == 1 or (
        len(groups[-1]) == 3 and 0 < len(groups[0]) <= 3 and all(len(group) in (2, 3) for group in groups[1:])
    )
    if not well_grouped or not f"{''.join(groups)}{fraction}".isdecimal():
        raise ValueError(cell)
    return Decimal(f"{sign}{''.join(groups) or 0}.{fraction}{exponent}").scaleb(_SCALES[scale.lower()])
