from typing import Annotated

from gateway.api import READ, BadInput, Group, Page, Row, about, did_you_mean, form
from traderhub.arguments import Since, Until, Words, matching
from traderhub.hub import Hub
from traderhub.sources.mapping.shipping import CHOKEPOINTS
from traderhub.views import Found, Series

shipping = Group("Traffic at ports and straits, from the IMF's PortWatch.")


class Port(Row):
    code: str
    name: str
    country: str
    yearly_ships: int
    main_trade: str | None


class Ports(Found):
    ports: list[Port]


@shipping.command(effect=READ, example="--query rotterdam")
def port_search(hub: Hub, page: Page, query: Words) -> Ports:
    """Find ports by name or country, the busiest first."""
    table = hub.get("ports")
    return table.but(rows=matching(table.rows, query, "name", "country", "code")).shown(Ports, page, f'"{query}"')


@shipping.command(effect=READ, example="--port port1114")
def port_volume(
    hub: Hub,
    page: Page,
    port: Annotated[
        str, about("Its code, from port-search.", pattern=form(r"^[A-Za-z]+\d+$", "a code such as port1201"))
    ],
    since: Since = None,
    until: Until = None,
) -> Series:
    """Read a port's daily calls, imports and exports."""
    return hub.get("port volume", port_code=port.lower(), start_date=since, end_date=until).shown(Series, page)


@shipping.command(effect=READ, example="--name hormuz")
def chokepoint(
    hub: Hub,
    page: Page,
    name: Annotated[Words, about("Such as suez, panama, hormuz or malacca.")],
    since: Since = None,
    until: Until = None,
) -> Series:
    """Read the daily traffic through a canal or strait."""
    found = matching([{"name": known} for known in CHOKEPOINTS], name.replace("-", " "), "name")
    if len(found) != 1:
        problem = f'"{name}" fits {len(found)} chokepoints' if found else f'no chokepoint "{name}"'
        raise BadInput(problem + did_you_mean(name, CHOKEPOINTS), f"they are: {', '.join(CHOKEPOINTS)}")
    return hub.get("chokepoint", chokepoint=found[0]["name"], start_date=since, end_date=until).shown(Series, page)
