"""Routes, asked of an OpenBB server that the user runs."""

from http import HTTPStatus

import httpx

from gateway.api import Unavailable
from gateway.api.errors import NoKey
from gateway.worker.failures import for_status
from traderhub.sources.route import Record, Route

LOGIN_HINT = "store its USER:PASSWORD with: alice secret set --name openbb"


def fetch(server: str, login: str | None, route: Route, params: Record) -> tuple[list[Record], Record]:
    user, _, password = (login or "").partition(":")
    try:
        response = httpx.get(
            f"{server.rstrip('/')}/api/v1/{route.path}",
            params={**params, "provider": route.provider},
            auth=(user, password) if login else None,
            timeout=100,
        )
    except httpx.TransportError as error:
        hint = "start it, or stop using it with: alice config set --key traderhub.server --value null"
        raise Unavailable(f"the OpenBB server at {server} could not be reached: {error}", hint) from None
    match response.status_code:
        case HTTPStatus.OK:
            body = response.json()
            return body["results"], body.get("extra", {}).get("results_metadata") or {}
        case HTTPStatus.NO_CONTENT:
            return [], {}
        case HTTPStatus.UNAUTHORIZED:
            raise NoKey(f"the OpenBB server at {server} wants a login", LOGIN_HINT)
        case HTTPStatus.NOT_FOUND:
            hint = (
                f"it needs OpenBB 5 with the {route.provider} provider, and no router packages, which move its routes"
            )
            raise Unavailable(f"the OpenBB server at {server} has no route {route.path}", hint, code="no-route")
        case HTTPStatus.TOO_MANY_REQUESTS:
            raise for_status(route.provider, response.status_code)
    if "Missing credential" in response.text:
        raise NoKey(f"the OpenBB server at {server} has no key for {route.provider}", "give it one in its own settings")
    raise ValueError(f"the OpenBB server answered {response.status_code}: {response.text}")
