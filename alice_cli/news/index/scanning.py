"""A search that has to read items one by one goes on in a worker, so that it does not hold up a push."""

import time
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import TypeAdapter

from alice_cli.news.index.segment import Segment
from alice_cli.news.index.words import Array
from alice_cli.news.patterns import compiled
from alice_cli.news.query import Query
from gateway.fetching.workers import Worker

LANE = "news-scan"
SECONDS_HERE = 0.1  # most searches are over by then, and need no worker


def rows(worker: Worker, part: Segment, query: Query, tagged: list[int], began: float, until: float) -> Array:
    """Those that answer, oldest first. Raises TimeoutError once the monotonic clock passes `until`."""
    now, is_scan = time.monotonic(), query.pattern and not compiled(query.pattern).clues.exact
    if not (is_scan and part.path and now - began > SECONDS_HERE):
        return part.rows(query, tagged, until)
    asked = {"path": str(part.path), "query": asdict(query), "tagged": tagged, "seconds": until - now}
    found = worker.run(LANE, f"{__name__}:scan", asked, max(until - now, 0) + 5)
    if found is None:
        raise TimeoutError
    return np.array(found, np.intp)


def scan(path: str, query: dict[str, Any], tagged: list[int], seconds: float) -> Array | None:
    """In the worker. None if it took too long."""
    try:
        return Segment.mapped(Path(path)).rows(
            TypeAdapter(Query).validate_python(query), tagged, time.monotonic() + seconds
        )
    except TimeoutError:
        return None
