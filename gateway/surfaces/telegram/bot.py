"""The Bot API. Its token is part of every address, so no address leaves this module."""

import logging
import re
import threading
from collections.abc import Mapping
from typing import Any

import httpx

from gateway import wire
from gateway.api import Refused, Unavailable
from gateway.api.errors import not_asked
from gateway.api.values import harmless
from gateway.fetching.hosts import is_loopback
from gateway.surfaces.telegram.pairing import Line

PATIENCE_SECONDS = 20
ATTEMPTS = 5  # where each is answered with 429
REFUSED = "telegram"  # the code of a request that could never go through

_IN_AN_ADDRESS = re.compile(r"/bot\d+:[\w-]+")


def _without_token(record: logging.LogRecord) -> bool:
    record.msg, record.args = _IN_AN_ADDRESS.sub("/bot[hidden]", record.getMessage()), None
    return True


logging.getLogger("httpx").addFilter(_without_token)  # it logs each address, at INFO


class Unreachable(Unavailable):
    code = "unreachable"


class Bot:
    def __init__(self, line: Line, ended: threading.Event) -> None:
        self.line, self._ended = line, ended
        self._is_local = is_loopback(httpx.URL(line.address).host)
        self._client = httpx.Client(trust_env=not self._is_local, verify=line.address.startswith("https"))

    def call(self, method: str, *, files: Mapping[str, tuple[str, bytes]] | None = None, **fields: Any) -> Any:
        """Raises `Refused` where this request could never go through, and otherwise `Unavailable`."""
        for _ in range(ATTEMPTS):
            status, answer = self._post(method, fields, files)
            if answer.get("ok"):
                return answer["result"]
            if status != 429 or self._ended.wait(answer.get("parameters", {}).get("retry_after", 1)):
                break
        said = harmless(str(answer.get("description", "no reason given")), one_line=True)
        message = f"Telegram answered {status} to {method}: {said.replace(self.line.token, '[hidden]')[:300]}"
        if status in (400, 413):
            raise Refused(message, code=REFUSED)
        if status in (401, 404):
            raise Unavailable(message, "store the right token: alice secret set --name telegram", code="bad-token")
        if status == 409:
            raise Unavailable(message, "give Alice a bot that nothing else uses", code="bot-in-use")
        raise Unreachable(message, "see: alice telegram status")

    def close(self) -> None:
        self._client.close()

    def _post(
        self, method: str, fields: dict[str, Any], files: Mapping[str, tuple[str, bytes]] | None
    ) -> tuple[int, dict[str, Any]]:
        if wire.is_offline() and not self._is_local:
            raise not_asked("Telegram")
        body: dict[str, Any] = {"data": fields, "files": files} if files else {"json": fields}
        try:
            url, seconds = f"{self.line.address}/bot{self.line.token}/{method}", fields.get("timeout", 0)
            response = self._client.post(url, timeout=PATIENCE_SECONDS + seconds, **body)
        except (httpx.HTTPError, RuntimeError) as error:  # the latter once it is closed
            message = f"Telegram could not be reached ({type(error).__name__})"
            raise Unreachable(message, "check the network") from None
        try:
            return response.status_code, dict(response.json())
        except (ValueError, TypeError):
            return response.status_code, {}
