"""A script as a yes-or-no question, for an issue's `if:`."""

from alice_cli.analysis import study
from alice_cli.analysis.language.operators import truth
from alice_cli.analysis.values import Series, Value
from gateway.api import Clock, Service, Unavailable
from traderhub.market.bars.store import BarStore

_LABEL = "condition"


class Conditions(Service):
    def __init__(self, clock: Clock, history: BarStore) -> None:
        self._clock, self._history = clock, history

    def check(self, script: str) -> None:
        """Raises BadInput for a fault of syntax, a name or a call. It reads no data."""
        study.check(script, _LABEL)

    def holds(self, script: str) -> bool:
        """At the newest closed bar. What cannot be known now is an AliceError, and never false."""
        work = study.Study(self._history, self._clock)
        answer: bool = work.run(script, _LABEL, finish=_newest_truth)
        if reason := work.provenance()["stale_reason"]:
            raise Unavailable(f"the condition was not judged, as its bars are stale ({reason})", code="stale")
        return answer


def _newest_truth(answer: Value) -> Value:
    answer = truth(answer)
    return answer.at(-1) if isinstance(answer, Series) else answer
