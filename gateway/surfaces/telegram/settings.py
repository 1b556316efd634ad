"""`config/telegram.json`."""

from typing import Annotated
from urllib.parse import urlsplit

from pydantic import AfterValidator

from gateway.api import about, form
from gateway.fetching.hosts import is_loopback
from gateway.storage.config import Section


def _private(address: str) -> str:
    parts = urlsplit(address)
    if not (parts.scheme == "https" or (parts.scheme == "http" and is_loopback(parts.hostname))):
        raise ValueError("the token and approvals travel there, so it is https, or http on this machine")
    return address.rstrip("/")


class TelegramSettings(Section):
    name = "telegram"

    enabled: bool = True
    channel: Annotated[str, about("The conversation that the chat carries on.")] = "default"
    always: Annotated[bool, about("Deliver here even when you last used the terminal or the page.")] = False
    address: Annotated[
        str,
        about(
            "The Bot API's. Another needs a new pairing.",
            pattern=form(r"^[^\s@?#]+$", "an address with no login or query"),
        ),
        AfterValidator(_private),
    ] = "https://api.telegram.org"
