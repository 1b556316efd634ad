"""Follow one route: ask its source, and shape the answer here, so that only a small table crosses to the gateway."""

import json
from datetime import date, timedelta

from pydantic_core import to_json

from gateway.api import AliceError, BadInput
from gateway.api.errors import NoData, UnknownSymbol
from gateway.worker.failures import translate
from gateway.worker.jobs import resolve
from gateway.worker.statuses import statuses_heeded
from traderhub.sources import catalog
from traderhub.sources.route import Answer, Record, Route
from traderhub.sources.routes import ROUTES
from traderhub.sources.worker import openbb, openbb_patches

_SUBJECTS = ("symbol", "query", "port_code", "countries")


def follow(
    name: str,
    params: Record,
    today: str,
    known_by: str | None = None,
    server: str | None = None,
    key: str | None = None,
    contact: str | None = None,
    login: str | None = None,
    edition: int = 0,
) -> Record:
    """`edition` only tells apart, in the cache, tables that were shaped by different releases."""
    route, day = ROUTES[name], date.fromisoformat(known_by or today)
    asked = {**route.fixed, **params, **_dates(route, params, day)}
    subject = next((json.dumps(asked[field]).strip("[]") for field in _SUBJECTS if asked.get(field)), name)
    subject += f" from {asked['start_date']} to {asked['end_date']}" if route.days else ""
    try:
        with openbb_patches.applied(route.provider, known_by):
            if not route.path:
                with statuses_heeded(route.provider):
                    rows, metadata = resolve(route.source)(**asked), {}
            elif server:
                rows, metadata = resolve("traderhub.sources.worker.remote:fetch")(server, login, route, asked)
            else:
                credentials = {f"{route.provider}_api_key": key} if key else {}
                rows, metadata = openbb.annotated(route.source, dict(asked), credentials, contact)
    except Exception as error:
        meant, rows, metadata = _meaning(route.provider, error, subject, key), [], {}
        if not isinstance(meant, NoData):
            raise meant from None
    rows, metadata = json.loads(to_json([rows, metadata], inf_nan_mode="null", fallback=str))
    table = route.shape(Answer(rows, metadata, asked, day)) if rows else {"rows": []}
    if not (table["rows"] or table.get("parts") or route.may_be_empty):
        raise catalog.explained(route.provider, NoData, subject)
    return table


def _dates(route: Route, params: Record, today: date) -> dict[str, date]:
    """The usual span, counted from the end that was given if one was."""
    if not route.days:
        return {}
    back, ahead = (timedelta(days) for days in route.days)
    start, end = (params.get(name) and date.fromisoformat(params[name]) for name in ("start_date", "end_date"))
    dates = {"start_date": start or (end or today) + back, "end_date": end or today + ahead}
    if dates["start_date"] > dates["end_date"]:
        raise BadInput(f"--since {start} is after {dates['end_date']}, where the data would end", "give an earlier day")
    return dates


def _meaning(provider: str, error: Exception, subject: str, key: str | None) -> AliceError:
    meant = catalog.refusal(provider, str(error), subject) or translate(provider, error)
    if isinstance(meant, UnknownSymbol):
        return catalog.explained(provider, UnknownSymbol, subject)
    meant.message = meant.message.replace(key, "…") if key else meant.message
    return meant
