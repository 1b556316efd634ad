from typing import Annotated, Literal

from gateway.api import READ, Group, Page, about
from traderhub.arguments import Since, Until, split
from traderhub.countries import LARGE, code_of
from traderhub.hub import Hub
from traderhub.views import Series

group = Group("Countries side by side, from the OECD.")

Countries = Annotated[list[str], about("A name or a code such as DEU; ten large economies by default.", max_length=60)]

_MEASURES = {
    "cpi": ("inflation", "Read the change in consumer prices on a year before."),
    "leading": ("leading", "Read the composite leading indicator, which is above 100 where growth is above trend."),
    "retail": ("retail", "Read the change in the volume of retail sales on a year before."),
    "house": ("house prices", "Read the index of house prices, by quarter."),
    "share": ("share prices", "Read the index of share prices, as monthly averages."),
}


def _read(hub: Hub, page: Page, route: str, given: list[str], since: Since, until: Until) -> Series:
    countries = list(dict.fromkeys(map(code_of, split(given) or LARGE)))
    return hub.get(route, countries=countries, start_date=since, end_date=until).shown(Series, page)


def _declare(verb: str, route: str, summary: str) -> None:
    def measure(hub: Hub, page: Page, country: Countries = [], since: Since = None, until: Until = None) -> Series:
        return _read(hub, page, route, country, since, until)

    measure.__name__, measure.__doc__ = verb, summary
    group.command(effect=READ, example="--country germany --country JPN")(measure)


for _verb, _measure in _MEASURES.items():
    _declare(_verb, *_measure)


@group.command(effect=READ, example="--term 10y --country japan")
def rates(
    hub: Hub,
    page: Page,
    term: Annotated[Literal["overnight", "3m", "10y"], about("Interbank rates, or the government's yield.")] = "3m",
    country: Countries = [],
    since: Since = None,
    until: Until = None,
) -> Series:
    """Read interest rates, as monthly averages."""
    return _read(hub, page, f"{term} rate", country, since, until)
