"""When snapshots are taken with nobody asking."""

from datetime import timedelta

from alice_uta.reports.snapshots import Snapshots
from alice_uta.settings import Portfolio
from gateway.api import Clock, Services
from gateway.runtime.jobs import Scheduler
from gateway.storage.config import Config

SETTLING_IN = timedelta(seconds=30)  # what the gateway was started for comes first


def keep_snapshots(services: Services) -> None:
    clock, config, snapshots = services.get(Clock), services.get(Config), services.get(Snapshots)
    scheduler, ready = services.get(Scheduler), clock.now() + SETTLING_IN
    scheduler.every(
        "__snapshot__",
        lambda: config.get(Portfolio).snapshot_every if clock.now() >= ready else None,
        snapshots.take_scheduled,
    )
    scheduler.every("__snapshot__ owed", lambda: timedelta() if snapshots.any_owed else None, snapshots.take_owed)
