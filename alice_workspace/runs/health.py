"""The scheduler's part of `alice doctor`."""

from collections.abc import Iterator

from alice_workspace.runs.agenda import Agenda
from alice_workspace.runs.overview import Overview
from alice_workspace.runs.run_log import RunLog
from alice_workspace.runs.settings import HeartbeatSettings
from gateway.api import AliceError, Services
from gateway.api.health import Finding
from gateway.storage.config import Config

SHOWN = 10


def check(services: Services) -> Iterator[Finding]:
    try:
        services.get(RunLog).check()
        agenda, overview = services.get(Agenda), services.get(Overview)
        jobs = dict(agenda.issues())
        if services.get(Config).get(HeartbeatSettings).enabled:
            jobs[agenda.heartbeat().card] = agenda.heartbeat()
    except AliceError as error:
        yield Finding.of("schedules", error)
        return
    rows = [overview.row(card, job) for card, job in jobs.items()]
    stuck = [row for row in rows if row.state in ("invalid", "paused")]
    for row in stuck[:SHOWN]:
        detail, fix = row.error or "", "see: alice-workspace issue list"
        yield Finding(status="problem", check=f"issue {row.workspace}/{row.id}", detail=detail, fix=fix)
    active = sum(row.state in ("scheduled", "running", "backing-off") for row in rows)
    yield Finding(check="schedules", detail=f"{active} active" + (f", {len(stuck)} cannot run" if stuck else ""))
