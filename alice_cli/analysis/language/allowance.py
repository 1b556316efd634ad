"""The time and memory that one script may use."""

import time
import weakref

from alice_cli.analysis.script import Mistake
from alice_cli.analysis.values import Series, Value

MAX_SECONDS = 5.0
MAX_BYTES = 128 << 20
MAX_ITEMS = 1000


class Allowance:
    """Time is this thread's own, so waiting for bars or for a busy machine does not count."""

    def __init__(self) -> None:
        self._deadline = time.thread_time() + MAX_SECONDS
        self._sizes: dict[int, int] = {}  # of the arrays that are still in use, by id

    def spend(self, value: Value) -> None:
        self._count(value)
        if sum(self._sizes.values()) > MAX_BYTES:
            message = f"the script holds over {MAX_BYTES >> 20} MB of series"
            raise Mistake(message, "load fewer bars, or keep fewer series", code="too-large")
        if time.thread_time() > self._deadline:
            raise Mistake(f"the script ran for over {MAX_SECONDS:g} s", "load fewer bars", code="too-large")

    def _count(self, value: Value) -> None:
        """A list or dict is counted with repeats, since `a = [a, a]` doubles what there is to print."""
        waiting, seen = [(value, 0)], 0
        while waiting:
            item, depth = waiting.pop()
            if (seen := seen + 1) > MAX_ITEMS or depth > 10:
                raise Mistake(f"this holds over {MAX_ITEMS:,} values, or nests over 10 deep", code="too-large")
            if isinstance(item, list | dict):
                waiting += [(inner, depth + 1) for inner in (item.values() if isinstance(item, dict) else item)]
            elif isinstance(item, Series):
                for array in (item.time, item.values):
                    if array.flags.owndata and id(array) not in self._sizes:
                        self._sizes[id(array)] = array.nbytes
                        weakref.finalize(array, self._sizes.pop, id(array), None)
