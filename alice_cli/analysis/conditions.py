"""A script as a yes-or-no question, for an issue's `if:`. numpy loads with the first, and not with the scheduler."""

from gateway.api import Clock, Service, Services, Unavailable

_LABEL = "condition"


class Conditions(Service):
    def __init__(self, clock: Clock, services: Services) -> None:
        self._clock, self._services = clock, services

    def check(self, script: str) -> None:
        """Raises BadInput for a fault of syntax, a name or a call. It reads no data."""
        from alice_cli.analysis import study

        study.check(script, _LABEL)

    def holds(self, script: str) -> bool:
        """At the newest closed bar. What cannot be known now is an AliceError, and never false."""
        from alice_cli.analysis import study
        from traderhub.market.bars.store import BarStore

        work = study.Study(self._services.get(BarStore), self._clock)
        answer: bool = work.run(script, _LABEL, finish=study.newest_truth)
        if reason := work.provenance()["stale_reason"]:
            raise Unavailable(f"the condition was not judged, as its bars are stale ({reason})", code="stale")
        return answer
