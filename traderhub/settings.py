from typing import Annotated

from gateway.api import about, form
from gateway.storage.config import Section

_ADDRESS = r"^https?://([\w.-]+|\[::1\])(:\d{1,5})?(/[^\s@?#]*)?$"


class HubSettings(Section):
    name = "traderhub"

    server: Annotated[
        str | None,
        about(
            "An OpenBB server of your own to ask, such as http://127.0.0.1:6900.",
            pattern=form(_ADDRESS, "an http:// or https:// address"),
        ),
    ] = None
