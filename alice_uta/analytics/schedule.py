"""When snapshots are taken with nobody asking."""

from datetime import timedelta
from typing import TYPE_CHECKING

from alice_uta.settings import Portfolio
from gateway.api import Clock, Services
from gateway.api.events import Event, Events
from gateway.api.jobs import Scheduler
from gateway.storage.config import Config

if TYPE_CHECKING:
    from alice_uta.analytics.snapshots import Snapshots, Trigger

SETTLING_IN = timedelta(seconds=30)  # the call that started the gateway comes first

_TRIGGERS: dict[str, "Trigger"] = {
    "commit.pushed": "push",
    "commit.failed": "push",
    "commit.unknown": "push",
    "commit.rejected": "rejection",
}


def keep_snapshots(services: Services) -> None:
    clock, config, scheduler = services.get(Clock), services.get(Config), services.get(Scheduler)
    ready, any_owed = clock.now() + SETTLING_IN, False

    def snapshots() -> "Snapshots":
        from alice_uta.analytics.snapshots import Snapshots

        return services.get(Snapshots)

    def note(event: Event) -> None:
        nonlocal any_owed
        if trigger := _TRIGGERS.get(event.type):
            snapshots().owe(event.data["account"], trigger)
            any_owed = True

    services.get(Events).subscribe("commit", note)
    scheduler.every(
        "__snapshot__",
        lambda: config.get(Portfolio).snapshot_every if clock.now() >= ready else None,
        lambda: snapshots().take(None, "schedule"),
    )
    scheduler.every(
        "__snapshot_owed__", lambda: timedelta() if any_owed and snapshots().is_owing else None, lambda: snapshots().pay()
    )
