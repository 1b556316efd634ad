"""The past that a call lives in, if its workspace was made in a replay."""

from collections.abc import Callable
from contextvars import ContextVar
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from gateway.api.services import Service


class Replay(NamedTuple):
    account: str
    now: datetime
    bars: Path  # the account's own


# Set while such a call runs, so that no layer between the command and the data can forget to pass it on.
REPLAY: ContextVar[Replay | None] = ContextVar("replay", default=None)


@dataclass(frozen=True)
class Replays(Service):
    """`gateway/app.py` supplies it. `of(account)` refuses an account that is no replay."""

    of: Callable[[str], Replay]
