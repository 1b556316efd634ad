"""A restored schedule is behind the times: what it holds as due may have run since."""

import contextlib

from alice_workspace.runs.agenda import Agenda
from alice_workspace.runs.run_log import RunLog
from gateway.api import AliceError, Clock, Services
from gateway.runtime.restoring import Restoration
from gateway.storage.events import Events


def make_safe(restoration: Restoration) -> list[str]:
    """Nothing that fell due before now runs. An issue that has been closed, paused or deleted since is paused."""
    services, stopped = restoration.restored, []
    history, jobs = (
        services.get(RunLog),
        [job for job in services.get(Agenda).issues().values() if job and job.schedule],
    )
    passed = {"cursor": services.get(Clock).now(), "event": services.get(Events).last_id, "retry": None}
    changes = {job.key: {**passed, "held": True} for job in jobs}  # an `if` has to turn true afresh
    if restoration.replaced and (running := _running(restoration.replaced)) is not None:
        stopped = [job for job in jobs if job.key not in running and not history.standing(job.key).paused]
        changes |= {job.key: {**changes[job.key], "paused": True} for job in stopped}
    history.change(changes)
    return [f"{job.card.name} is paused, since it was closed, paused or deleted after the backup" for job in stopped]


def _running(services: Services) -> set[str] | None:
    with contextlib.suppress(AliceError):
        jobs, history = services.get(Agenda).issues().values(), services.get(RunLog)
        return {job.key for job in jobs if job and job.schedule and not history.standing(job.key).paused}
    return None
