import os

from gateway.api import ANYONE, READ, WRITE, Call, Group, Home, Moment, Result
from gateway.api.lifecycle import Lifecycle

gateway = Group("The local process behind the four binaries.", default="status")


class Status(Result):
    running: bool
    pid: int | None = None
    home: str
    started: Moment | None = None
    offline: bool | None = None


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
