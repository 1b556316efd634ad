import shlex
import shutil
from collections.abc import Iterator

from gateway import wire
from gateway.api import READ, AliceError, Call, Damaged, Home, Result, Services, command
from gateway.api.health import Checks, Finding
from gateway.runtime.lifecycle import Lifecycle
from gateway.storage.config import Config
from gateway.storage.events import Events

LOW_DISK_BYTES = 200 << 20


class Report(Result):
    ok: bool
    checks: list[Finding]


@command(effect=READ)
def doctor(call: Call, services: Services, checks: Checks) -> Report:
    """Check the home, settings, history and agents, and say how to mend what is wrong. Exits 1 on a problem."""
    findings: list[Finding] = []
    for check in (_gateway, _home, _config, _events, *checks.all):
        call.channel.progress("checking")
        try:
            findings.extend(check(services))
        except AliceError as error:
            findings.append(Finding.of("home", error))
    problems = [finding for finding in findings if finding.status == "problem"]
    report = Report(ok=not problems, checks=findings)
    if problems:
        names = ", ".join(dict.fromkeys(problem.check for problem in problems))
        raise Damaged(f"found a problem with: {names}", problems[0].fix or "", code="unhealthy", result=report)
    return report


def _gateway(services: Services) -> Iterator[Finding]:
    lifecycle = services.get(Lifecycle)
    if lifecycle.build == wire.build_id():
        yield Finding(check="gateway", detail=f"pid {lifecycle.pid}{', offline' if lifecycle.offline else ''}")
    else:
        yield Finding(status="note", check="gateway", detail="an older build, still busy", fix="alice gateway stop")


def _home(services: Services) -> Iterator[Finding]:
    home = services.get(Home)
    free = shutil.disk_usage(home.path).free
    if free < LOW_DISK_BYTES:
        detail = f"{free >> 20} MB free; a full disk refuses every push"
        yield Finding(status="problem", check="home", detail=detail, fix=f"free some space, or delete {home / 'cache'}")
    else:
        yield Finding(check="home", detail=str(home.path))
    for path in (home / "secrets", home / "secrets/keys.json", home / "run"):
        if path.exists() and path.stat().st_mode & 0o077:
            fix = f"chmod go-rwx {shlex.quote(str(path))}"
            yield Finding(status="problem", check="permissions", detail=f"other users can open {path}", fix=fix)


def _config(services: Services) -> Iterator[Finding]:
    config, findings = services.get(Config), []
    for section in config.sections():
        try:
            if problem := config.problem(section):
                fix = f"mend or confirm {config.path(section)}"
                findings.append(Finding(status="problem", check="config", detail=problem, fix=fix))
            fix = "set it again, with: alice config set --key KEY --value VALUE"
            doubts = config.doubts(config.get(section))
            findings += [Finding(status="problem", check="config", detail=doubt, fix=fix) for doubt in doubts]
        except AliceError as error:
            findings.append(Finding.of("config", error))
    yield from findings or [Finding(check="config", detail="every file is valid and in force")]


def _events(services: Services) -> Iterator[Finding]:
    events = services.get(Events)
    try:
        events.check()
        yield Finding(check="events", detail=f"{events.last_id} recorded")
    except Damaged as error:
        yield Finding.of("events", error, f"move {services.get(Home) / 'events'} aside, and a new log begins")
