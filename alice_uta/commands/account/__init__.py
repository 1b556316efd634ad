from collections.abc import Sequence
from typing import Annotated

from alice_uta.accounts.account import Account
from alice_uta.ledger.periods import Span
from alice_uta.reports import curve
from alice_uta.reports.snapshots import Snapshots
from alice_uta.reports.valuing import Valuer
from alice_uta.views.base import AccountResult
from gateway.api import (
    FOLLOWS,
    VERBATIM,
    WRITE,
    Call,
    Group,
    Moment,
    about,
)
from gateway.formats.charts import Chart, Line, as_image, as_text

account = Group("Accounts, and what they hold.", time=FOLLOWS)

OneOrAll = Annotated[str | None, about("The account's id; every account by default.")]

Image = Annotated[str | None, WRITE, about("Also write the chart to this .png or .svg file.")]


class CurveResult(AccountResult):
    currency: str
    as_of: Moment
    stale: Annotated[bool, about("The account could not be read, so the curve ends at its last snapshot.")]
    chart: Annotated[str | None, VERBATIM]
    image: str | None


def curve_of(account: Account, snapshots: Snapshots, valuer: Valuer, span: Span, currency: str | None) -> curve.Curve:
    snapshots.take_owed(account, retry=False)
    return curve.daily(account, snapshots.log(account), valuer, span, currency)


def curve_fields(
    call: Call,
    account: Account,
    equity: curve.Curve,
    title: str,
    lines: Sequence[Line],
    image: str | None,
    note: str | None = None,
) -> dict[str, object]:
    """The fields of a `CurveResult`."""
    chart = Chart(title, [point.day.isoformat() for point in equity.points], lines)
    if image:
        call.write_file(image, as_image(chart, image))
    notes = [note, equity.behind and f"It ends at the last snapshot, since {equity.behind}"]
    return {
        "account": account.id,
        "mode": account.mode,
        "currency": equity.currency,
        "as_of": equity.as_of,
        "stale": bool(equity.behind),
        "chart": as_text(chart, height=12) if len(equity.points) > 1 else None,
        "image": image,
        "note": "\n".join(filter(None, notes)) or None,
    }


BaseUrl = Annotated[str | None, about("Send all of this broker's traffic to one address.", max_length=500)]


class Reached(AccountResult):
    read_only: bool
