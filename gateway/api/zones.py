"""Time zones as people name them, and wall-clock times on the days that clocks change."""

import re
import zoneinfo
from bisect import bisect_left
from datetime import UTC, datetime, tzinfo
from functools import cache
from typing import Annotated

from pydantic import AfterValidator, PlainValidator, WithJsonSchema

from gateway.api import did_you_mean

LOCAL = "local"

_WITHOUT_SUMMER = ("est", "mst")  # IANA names, but an hour off New York and Denver for most of the year


def zone(name: str) -> tzinfo:
    if name != LOCAL:
        return zoneinfo.ZoneInfo(name)
    import tzlocal

    try:
        return tzlocal.get_localzone()
    except (LookupError, ValueError):
        return datetime.now(UTC).astimezone().tzinfo or UTC


def instant(wall: datetime, where: tzinfo) -> int:
    """In epoch seconds. A time that comes twice is its first, and one that is skipped is when the clocks jump."""
    first, second = (int(wall.replace(tzinfo=where, fold=fold).timestamp()) for fold in (0, 1))
    if first <= second:
        return first
    around = range(second, first + 1)
    return around[bisect_left(around, wall, key=lambda at: datetime.fromtimestamp(at, where).replace(tzinfo=None))]


@cache
def _names() -> dict[str, str]:
    return {name.lower(): name for name in (*zoneinfo.available_timezones(), LOCAL)}


def zone_named(typed: str) -> str:
    key = typed.strip().lower().replace(" ", "_")
    if key in _WITHOUT_SUMMER or (key not in _names() and re.fullmatch(r"[a-z]{1,3}t|(utc|gmt)?[+-][\d:]+", key)):
        raise ValueError("name a place, such as America/New_York, so that its summer time is followed")
    if key not in _names():
        near = did_you_mean(key, _names().values())
        raise ValueError(f"it is no IANA time zone{near or f'; write one such as America/New_York, or {LOCAL}'}")
    return _names()[key]


ZoneName = Annotated[str, AfterValidator(zone_named)]
Zone = Annotated[tzinfo, PlainValidator(lambda typed: zone(zone_named(str(typed)))), WithJsonSchema({"type": "string"})]
