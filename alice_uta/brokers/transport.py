"""The HTTP session that the brokers' SDKs are given: one deadline, no retry, no redirect, and `--base-url`."""

import logging
import time
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from typing import Any
from urllib.parse import urlsplit

import requests
import urllib3

from alice_uta.brokers import throttle
from alice_uta.settings import AccountSettings
from gateway.api import BadInput, Unavailable
from gateway.fetching.hosts import is_loopback

MAX_ANSWER_BYTES = 100 << 20

logging.getLogger("urllib3").setLevel(logging.ERROR)  # below that it logs addresses, in which some venues put the key


def check_base_url(settings: AccountSettings, *, paper_is_a_host: bool = True) -> None:
    """Where only the host tells paper from live, `--base-url` could put real money behind a paper account."""
    if (base_url := settings.base_url) is None:
        return
    try:
        address = urlsplit(base_url)
        is_private = address.scheme == "https" or (address.scheme == "http" and is_loopback(address.hostname))
        is_sound = is_private and address.hostname and address.port != 0 and not (address.query or address.username)
    except ValueError:
        is_sound = False
    if not is_sound:
        raise BadInput("keys would not be safe at that --base-url", "write https://HOST, or http://127.0.0.1:PORT")
    if settings.mode == "paper" and paper_is_a_host and not is_loopback(address.hostname):
        message = "that --base-url could lead to live money, so a paper account takes only one on this machine"
        raise BadInput(message, "leave it out: Alice knows the paper address")


class Transport(requests.Session):
    def __init__(self, way: throttle.Throttle, base_url: str | None) -> None:
        super().__init__()
        self._line, self._base_url, self.trust_env = way, base_url, False

    def request(self, method: str | bytes, url: str | bytes, *_: Any, **options: Any) -> requests.Response:
        meant, headers = urlsplit(str(url)), dict(options.pop("headers", None) or {})
        if self._base_url:
            url = self._base_url.rstrip("/") + meant._replace(scheme="", netloc="").geturl()
            headers["X-Forwarded-Host"] = meant.netloc
        self._line.admit(urlsplit(str(url)).hostname or "")
        options |= {"headers": headers, "timeout": throttle.DEADLINE, "allow_redirects": False, "stream": True}
        deadline = time.monotonic() + throttle.DEADLINE
        try:
            with super().request(str(method), url, **options) as response:
                response._content = _read(response, deadline)
        except (OSError, urllib3.exceptions.HTTPError) as error:
            raise self._failure(error) from None  # its text may quote the request
        self._line.answered(_time_of(response))
        if response.status_code in (418, 429):
            after = response.headers.get("Retry-After", "")
            raise self._line.slowed_down(int(after) if after.isdecimal() else None)
        if response.status_code >= 500 or response.is_redirect:
            raise Unavailable(f"{self._line.name} answered {response.status_code}", "try again shortly")
        return response

    def _failure(self, error: Exception) -> Unavailable:
        cause = getattr(error.args[0], "reason", None) if error.args else None
        if isinstance(error, requests.Timeout | TimeoutError | urllib3.exceptions.ReadTimeoutError):
            return self._line.fell_silent()
        if isinstance(cause, urllib3.exceptions.NewConnectionError):
            return self._line.refused("no connection could be made")
        return Unavailable(f"the connection to {self._line.name} broke ({type(error).__name__})", "try again")


def _time_of(response: requests.Response) -> datetime | None:
    try:
        return parsedate_to_datetime(response.headers["Date"]).astimezone(UTC)
    except (KeyError, ValueError):
        return None


def _read(response: requests.Response, deadline: float) -> bytes:
    """A socket's timeout starts again at every byte, so a dripping answer needs a deadline of its own."""
    body = bytearray()
    while chunk := response.raw.read1(1 << 16, decode_content=True):
        body += chunk
        if time.monotonic() > deadline or len(body) > MAX_ANSWER_BYTES:
            raise TimeoutError
    response._content_consumed = True
    return bytes(body)
