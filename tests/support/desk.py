"""Two ways to drive Alice from a test. Both take a command line, and both go through the CLI surface."""

import json
import os
import shlex
import subprocess
import sysconfig
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path

from gateway import wire
from gateway.api import Caller, Clock
from gateway.api.workspaces import Workspaces
from gateway.app import assemble
from gateway.surfaces.cli.request import Request
from gateway.surfaces.cli.shell import Shell

SCRIPTS = Path(sysconfig.get_path("scripts"))
PASSPHRASE = "correct horse battery"


@dataclass
class Answer:
    code: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


class Driver:
    """`alice("alice-uta git status")` is the JSON of a call that succeeds; `alice.fails(4, …)` is its error."""

    passphrase = None

    def run(self, line, *, workspace=None, secrets=None):
        raise NotImplementedError

    def __call__(self, line, *, code=0, workspace=None, secrets=None):
        if secrets is None and self.passphrase and not workspace:
            secrets = {"passphrase": self.passphrase}
        answer = self.run(f"{line} --json", workspace=workspace, secrets=secrets)
        assert answer.code == code, f"{line}\n{answer.out}{answer.err}"
        return answer.json

    def fails(self, code, line, **options):
        return self(line, code=code, **options)["error"]

    def set_passphrase(self):
        self("alice passphrase set", secrets={"passphrase": PASSPHRASE})
        self.passphrase = PASSPHRASE

    def workspace(self, name):
        return self(f"alice-workspace new --name {name}")

    def price(self, symbol, price, account="sim"):
        return self(f"alice-uta sim price --alice-id {account}:{symbol} --price {price}")

    def commit(self, order, *, account="sim", workspace=None):
        """`order` is like "buy 10 AAPL --limit-price 99"."""
        return self(f"{place(order, account)} --message test", workspace=workspace)

    def push(self, hash, code=0, flags=""):
        return self(f"alice-uta git push --hash {hash} --yes {flags}", code=code)

    def trade(self, order, *, account="sim", code=0):
        return self.push(self.commit(order, account=account)["hash"], code)

    def grant(self, workspace, account="sim", order=50_000, day=90_000, expires="1d"):
        limits = f"--max-order-value {order} --max-daily-value {day} --expires {expires}"
        return self(f"alice-uta grant add --workspace {workspace['name']} --account {account} {limits}")["id"]

    def notices(self, words=""):
        """The inbox's entries that have these words in them."""
        entries = self("alice-workspace inbox read --limit 999")["entries"]
        return [each["comments"] for each in entries if words in each["comments"]]

    def held(self, account="sim"):
        positions = self(f"alice-uta account portfolio --account {account}")["positions"]
        return {position["alice_id"].partition(":")[2]: position["qty"] for position in positions}


def place(order, account="sim"):
    side, qty, symbol, *flags = order.split()
    return f"alice-uta order place --alice-id {account}:{symbol} --side {side} --qty {qty} {' '.join(flags)}"


class SetClock(Clock):
    """Stands still, but for a tick at each reading, until a test moves it."""

    def __init__(self, start=datetime(2027, 1, 5, 15, tzinfo=UTC)):
        self.time = start

    def now(self):
        self.time += timedelta(microseconds=1)
        return self.time

    def advance(self, **span):
        self.time += timedelta(**span)


class StoppedClock(SetClock):
    def now(self):
        return self.time


class _TestShell(Shell):
    """The client's part: the owner's own files, and standard input."""

    stdin = b""

    def read_file(self, path, root, limit):
        return super().read_file(path, root or Path("/"), limit)

    def write_file(self, path, root, content):
        super().write_file(path, root or Path("/"), content)

    def read_stdin(self, limit):
        return self.stdin


class InProcess(Driver):
    """No socket and no background work, with a clock that the test sets. `given` replaces services."""

    def __init__(self, home, *given, clock=None):
        self.home, self.clock, self.given = home, clock or SetClock(), given
        self.services = assemble(home, self.clock, *given)

    def run(self, line, *, workspace=None, secrets=None, width=0):
        binary, *argv = shlex.split(line)
        caller = Caller(self.services.get(Workspaces).find(workspace["id"]) if workspace else None)
        shell = _TestShell(
            self.services, caller, Request(binary, argv + ["--secrets-stdin"] * bool(secrets), width=width)
        )
        shell.stdin = json.dumps(secrets).encode()
        code = shell.run()
        out, err = ("".join(text for to, text in shell.output if to == stream) for stream in (wire.STDOUT, wire.STDERR))
        return Answer(code, out, err)

    def restart(self):
        self.close()
        self.services = assemble(self.home, self.clock, *self.given)

    def close(self):
        self.services.close()


class Installed(Driver):
    """The installed binaries, and the real gateway that they start."""

    def __init__(self, home, scratch):
        self.home = home
        self.env = {"PATH": f"{SCRIPTS}:{os.environ['PATH']}", "HOME": str(scratch), "LANG": "C.UTF-8"}
        self.env |= {"ALICE_HOME": str(home), "ALICE_OFFLINE": "1"}

    def start(self, line, *, workspace=None, env=None, **options):
        streams = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **options}
        folder = workspace["path"] if workspace else "/"
        return subprocess.Popen(shlex.split(line), cwd=folder, env={**self.env, **(env or {})}, text=True, **streams)

    def run(self, line, *, workspace=None, secrets=None, env=None):
        with self.start(line + " --secrets-stdin" * bool(secrets), workspace=workspace, env=env) as process:
            try:
                out, err = process.communicate(json.dumps(secrets) if secrets else "", timeout=180)
            finally:
                process.kill()
        return Answer(process.returncode, out, err)

    @property
    def pid(self):
        return self.run("alice gateway status --json").json["pid"]

    def close(self):
        self.run("alice gateway stop")
