from typing import Annotated

from gateway.api import EXECUTE, WRITE, Call, Group, Result, Services, about

web = Group("The owner's page: approve, watch and configure in a browser.", default="open")


class Link(Result):
    url: str


@web.command(effect=EXECUTE, example="--no-open")
def open_(
    call: Call,
    services: Services,
    no_open: Annotated[bool, about("Only print the link.")] = False,
    port: Annotated[int, about("The port on 127.0.0.1; by default a free one.", ge=0, le=65535)] = 0,
) -> Link:
    """Serve the page until the gateway stops, and open a link that signs one browser in."""
    from gateway.surfaces.web.server import WebServer

    url = services.get(WebServer).link(port)
    if call.channel.interactive and not no_open:
        call.channel.open_link(url)
    return Link(url=url, note="The link works once, within 10 minutes.")


@web.command(effect=WRITE)
def stop(services: Services) -> Result:
    """Stop serving the page, and sign every browser out."""
    from gateway.surfaces.web.server import WebServer

    services.get(WebServer).close()
    return Result(note="The page is off.")
