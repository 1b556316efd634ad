"""What traderhub needs from the packages above it. `gateway/app.py` supplies it."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from gateway.api import Service


@dataclass(frozen=True)
class NewsArchive(Service):
    """A story has a title, source, text, url, published time and symbols."""

    add: Callable[[Iterable[Mapping[str, Any]]], object]
