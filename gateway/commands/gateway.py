import os
import shlex

from gateway.api import ANYONE, READ, WRITE, Call, Group, Home, Moment, Result
from gateway.runtime.lifecycle import Lifecycle
from gateway.storage import files

gateway = Group("The local process behind the four binaries.", default="status")


class Status(Result):
    running: bool
    pid: int | None = None
    home: str
    started: Moment | None = None
    offline: bool | None = None


class Installed(Result):
    path: str
    to_start: str
    to_remove: str


@gateway.command(effect=READ, anywhere=True)
def status(home: Home, lifecycle: Lifecycle) -> Status:
    """Say whether the gateway is running, without starting it."""
    if not lifecycle.started:
        return Status(running=False, home=str(home.path), note="The next command starts it.")
    return Status(
        running=True, pid=os.getpid(), home=str(home.path), started=lifecycle.started, offline=lifecycle.offline
    )


@gateway.command(effect=WRITE, caller=ANYONE)
def start(home: Home, lifecycle: Lifecycle) -> Status:
    """Start the gateway, as any other command would."""
    return status(home, lifecycle)


@gateway.command(effect=WRITE, anywhere=True)
def stop(call: Call, home: Home, lifecycle: Lifecycle) -> Status:
    """Stop the gateway once the calls in hand are done. Schedules do not run while it is stopped."""
    if not lifecycle.started:
        return Status(running=False, home=str(home.path), note="It was not running.")
    lifecycle.stopping.set()
    call.channel.outlast_gateway()
    return Status(running=False, home=str(home.path))


@gateway.command(effect=WRITE, anywhere=True)
def install(call: Call, home: Home) -> Installed:
    """Write the systemd or launchd user unit that keeps the gateway, and so schedules, running around the clock."""
    from gateway.server.service_files import unit_for

    unit = unit_for(home.path, call.channel.environment() or os.environ)
    files.make_folder(home / "run")
    files.replace(unit.path, unit.content)
    return Installed(
        path=str(unit.path),
        to_start=f"alice gateway stop && {unit.to_start}",
        to_remove=f"{unit.to_stop} && rm {shlex.quote(str(unit.path))}",
        note="Nothing is started yet. If an agent logs in by a variable, also run: alice-workspace agent remember",
    )
