"""What every data result says about itself, and the `--as-of` flag that all research takes."""

from datetime import datetime
from typing import Annotated

from pydantic import BeforeValidator, WithJsonSchema

from gateway.api.results import Result
from gateway.api.values import Moment, about, parse_moment


def _until(typed: object) -> datetime:
    return parse_moment(typed, end_of_day=True)


Until = Annotated[datetime, BeforeValidator(_until), WithJsonSchema({"type": "string", "format": "date-time"})]
AsOf = Annotated[Until | None, about("Use only what was known by then. A date means the end of that day in UTC.")]


class Sourced(Result):
    source: str
    as_of: Annotated[Moment, about("The source's own time for the newest figure; failing that, when it was fetched.")]
    stale: bool = False
    stale_reason: str | None = None
