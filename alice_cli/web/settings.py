from typing import Annotated, Literal

from gateway.api import form
from gateway.api.values import about
from gateway.storage.config import Section


class BrowseSettings(Section):
    """Protected, since it says where a key is sent and which program is started."""

    name, protected = "browse", True

    engine: Literal["duckduckgo", "brave", "searxng"] = "duckduckgo"
    engine_url: Annotated[
        str | None,
        about("The engine's address. SearXNG needs one.", pattern=form("^https?://", "an http:// or https:// address")),
    ] = None
    chromium: Annotated[str | None, about("The browser for --render, where it is not on the PATH.")] = None
