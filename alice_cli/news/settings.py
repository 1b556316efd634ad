from datetime import timedelta
from typing import Annotated

from pydantic import Field

from gateway.api.values import Duration, about
from gateway.storage.config import Section
from gateway.storage.config_checks import Within


class NewsSettings(Section):
    name = "news"

    collect: Annotated[bool, about("Fetch the feeds in the background.")] = True
    every: Annotated[Duration, Within("1m", "7d"), Field(ge=timedelta(minutes=1))] = timedelta(minutes=10)
    deadline: Annotated[Duration, about("For each feed.", gt=timedelta(), le=timedelta(minutes=2))] = timedelta(
        seconds=20
    )
    max_feed_mb: Annotated[int, Field(ge=1, le=50)] = 10
    keep: Annotated[
        Duration | None, Within("1d", "36500d"), about("Delete older items. Unset keeps all.", ge=timedelta(days=1))
    ] = None
