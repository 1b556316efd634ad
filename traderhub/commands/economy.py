import re
from datetime import date
from typing import Annotated, Literal

from pydantic import AfterValidator

from gateway.api import READ, BadInput, Group, Number, Page, Row, about, did_you_mean, form
from gateway.api.sourced import AsOf
from traderhub.arguments import Since, Until, Words, matching, split
from traderhub.hub import Hub, Table, known_by
from traderhub.sources.mapping.economy import FUTURES
from traderhub.views import Found, Series

economy = Group("Economic series, energy, commodities and exchange rates.")

MAJORS = ["EURUSD", "USDJPY", "GBPUSD", "USDCHF", "USDCAD", "AUDUSD", "USDCNY"]
SPOT = ("wti", "brent", "natural-gas", "heating-oil")
OUTLOOK_TABLES = {"summary": "01", "prices": "02", "world-oil": "03a", "us-oil": "04a", "gas": "05a", "power": "07a"}


def _joined(pattern: str, like: str) -> AfterValidator:
    def check(given: list[str]) -> list[str]:
        names = split(name.upper().replace("/", "") for name in given)
        if not 0 < len(names) <= 20 or not all(re.fullmatch(pattern, name) for name in names):
            raise ValueError(f"give from 1 to 20, each like {like}")
        return names

    return AfterValidator(check)


Ids = Annotated[list[str], _joined("[A-Z0-9_]{1,40}", "UNRATE"), about("A series' id, from a search.")]
Pairs = Annotated[list[str], _joined("[A-Z]{6}", "EURUSD"), about("Such as EURUSD; the major pairs by default.")]
Only = Annotated[Words | None, about("Only the series whose names have these words.")]
Survey = Literal["cpi", "ppi", "ixp", "pce", "ip", "jolts", "nfp", "cps", "lfs", "wages", "ec", "sla", "bed", "tu"]


class Match(Row):
    id: str
    title: str | None
    unit: str | None = None
    frequency: str | None = None
    adjusted: Annotated[str | None, about("SA where it is seasonally adjusted.")] = None
    until: date | None = None


class Matches(Found):
    series: list[Match]


class Region(Row):
    region: str
    date: Annotated[date, about("The first day of the period.")]
    value: Number | None
    unit: str
    id: str


class Regions(Found):
    regions: list[Region]


@economy.command(effect=READ, example='--query "mortgage rate"')
def fred_search(hub: Hub, page: Page, query: Words) -> Matches:
    """Find FRED's series, the most used first. Needs a key."""
    return hub.get("fred search", query=_plain_words(query)).shown(Matches, page)


@economy.command(effect=READ, example="--id CPIAUCSL --yoy")
def fred_series(
    hub: Hub,
    page: Page,
    id: Ids,
    since: Since = None,
    until: Until = None,
    yoy: Annotated[bool, about("As percent change on a year before.")] = False,
    as_of: AsOf = None,
) -> Series:
    """Read series from FRED. Needs a key. With --as-of they are as they stood then, before any revision."""
    vintage = dict.fromkeys(("realtime_start", "realtime_end"), known_by(as_of)) if as_of else {}
    change = "pc1" if yoy else None
    table = hub.get(
        "fred series", as_of, symbol=",".join(id), start_date=since, end_date=until, transform=change, **vintage
    )
    return table.shown(Series, page)


@economy.command(effect=READ, example="--id CAUR")
def fred_regional(
    hub: Hub,
    page: Page,
    id: Annotated[str, about("The series of any one region.", pattern=form(r"^\w{1,40}$", "a series' id"))],
    since: Annotated[Since, about("The first day; only the latest period by default.")] = None,
) -> Regions:
    """Read one of FRED's measures for every state, county or other region of its kind. Needs a key."""
    return hub.get("fred regional", symbol=id.upper(), start_date=since).shown(Regions, page)


@economy.command(effect=READ, example='--survey cpi --query "eggs city average"')
def bls_search(
    hub: Hub, page: Page, query: Words, survey: Annotated[Survey, about("Where to look; nfp is payrolls.")] = "cpi"
) -> Matches:
    """Find series of the US Bureau of Labor Statistics, in a list that ships with the provider."""
    return hub.get("bls search", category=survey, query=_plain_words(query)).shown(Matches, page)


@economy.command(effect=READ, example="--id LNS14000000")
def bls_series(hub: Hub, page: Page, id: Ids, since: Since = None, until: Until = None) -> Series:
    """Read series from the US Bureau of Labor Statistics. Needs a key."""
    return hub.get("bls series", symbol=",".join(id), start_date=since, end_date=until).shown(Series, page)


@economy.command(effect=READ, example="--table prices --series crude")
def energy(
    hub: Hub,
    page: Page,
    table: Annotated[Literal["summary", "prices", "world-oil", "us-oil", "gas", "power"], about("Which.")] = "summary",
    series: Only = None,
    since: Since = None,
    until: Until = None,
) -> Series:
    """Read the EIA's monthly energy outlook, with its forecasts marked. Needs a key."""
    return _only(hub.get("energy", table=OUTLOOK_TABLES[table], start_date=since, end_date=until), series, page)


@economy.command(effect=READ, example="--series crude")
def petroleum(
    hub: Hub,
    page: Page,
    table: Annotated[Literal["stocks", "supply"], about("What is in store, or the week's flows.")] = "stocks",
    series: Only = None,
    since: Since = None,
    until: Until = None,
) -> Series:
    """Read the EIA's weekly report on US oil."""
    return _only(hub.get("petroleum", table=table, start_date=since, end_date=until), series, page)


@economy.command(effect=READ, example="--name copper")
def commodity(
    hub: Hub,
    page: Page,
    name: Annotated[str, about(f"One of {', '.join(FUTURES)}.")],
    spot: Annotated[bool, about("A fuel's spot price from FRED, which needs a key, in place of its futures.")] = False,
    since: Since = None,
    until: Until = None,
) -> Series:
    """Read a commodity's daily price."""
    name, known = re.sub("[ _]", "-", name.lower()), SPOT if spot else FUTURES
    if name not in known:
        raise BadInput(
            f'no {"spot price" if spot else "commodity"} "{name}"{did_you_mean(name, known)}',
            f"they are: {', '.join(known)}",
        )
    route, which = ("spot", {"commodity": name.replace("-", "_")}) if spot else ("closes", {"symbol": FUTURES[name][0]})
    return hub.get(route, None, start_date=since, end_date=until, **which).shown(Series, page)


@economy.command(effect=READ, example="--pair EURUSD --pair USDJPY")
def fx(hub: Hub, page: Page, pair: Pairs = MAJORS, since: Since = None, until: Until = None) -> Series:
    """Read the European Central Bank's daily exchange rates."""
    return hub.get("fx", symbol=",".join(pair), start_date=since, end_date=until).shown(Series, page)


@economy.command(effect=READ, example='--series "current account"')
def euro_bop(
    hub: Hub,
    page: Page,
    frequency: Annotated[Literal["monthly", "quarterly"], about("The length of each period.")] = "monthly",
    series: Only = None,
    since: Since = None,
    until: Until = None,
) -> Series:
    """Read the euro area's balance of payments."""
    return _only(hub.get("euro payments", frequency=frequency, start_date=since, end_date=until), series, page)


def _plain_words(query: str) -> str:
    """The providers read each term between semicolons as a regular expression."""
    return ";".join(re.findall(r"\w+", query.lower()))


def _only(table: Table, words: str | None, page: Page) -> Series:
    if words:
        latest = matching(table.fields["latest"], words, "series")
        names = {reading["series"] for reading in latest}
        table = table.but(rows=[row for row in table.rows if row["series"] in names], latest=latest)
    return table.shown(Series, page, f'a series named "{words}"')
