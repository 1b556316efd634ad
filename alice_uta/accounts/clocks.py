"""The time that an account lives in. Its limits, its reports and `--since` all follow this one."""

import contextlib
from collections.abc import Callable
from datetime import UTC, datetime, tzinfo
from typing import TYPE_CHECKING

from alice_uta.settings import Trading
from gateway.api import AliceError, Clock
from gateway.storage.config import Config

if TYPE_CHECKING:
    from alice_uta.brokers.sim.broker import Simulator


class RealTime:
    """Days begin in `trading.timezone`, or with None in the machine's zone."""

    is_real = True

    def __init__(self, clock: Clock, config: Config) -> None:
        self._clock, self._config = clock, config

    def now(self) -> datetime:
        return self._clock.now()

    def zone(self) -> tzinfo | None:
        return self._config.get(Trading).timezone

    @property
    def is_replay(self) -> bool:
        return False


class SimulatedTime(RealTime):
    """It follows the real clock until it is a replay, whose days are the dates of its bars and so UTC's."""

    is_real = False

    def __init__(self, clock: Clock, config: Config, simulator: Callable[[], "Simulator"]) -> None:
        super().__init__(clock, config)
        self.simulator = simulator

    def now(self) -> datetime:
        return self.simulator().clock().now

    def zone(self) -> tzinfo | None:
        return UTC if self.is_replay else super().zone()

    @property
    def is_replay(self) -> bool:
        with contextlib.suppress(AliceError):  # a damaged simulator must not make its ledger unreadable
            return self.simulator().is_replay
        return False
