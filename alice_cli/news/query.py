"""What is asked of the archive."""

from dataclasses import dataclass
from datetime import datetime


@dataclass(frozen=True)
class Query:
    """Every part that is given must hold. Of several `symbols` or `sources`, any one will do."""

    pattern: str | None = None
    titles_only: bool = False
    symbols: tuple[str, ...] = ()
    sources: tuple[str, ...] = ()
    since: datetime | None = None
    as_of: datetime | None = None
    after_id: int = 0
