import json
import os
import shlex
import subprocess
import sys
import tempfile
from datetime import date
from pathlib import Path
from typing import Any

from gateway.api import READ, AliceError, Result, command


class Tour:
    """Runs the real client, as a person would type it, with its output going straight to the terminal."""

    def __init__(self, home: Path) -> None:
        inherited = {name: value for name, value in os.environ.items() if not name.startswith("ALICE_")}
        self._environment = {**inherited, "ALICE_HOME": str(home), "ALICE_OFFLINE": "1"}
        self._folders = {"owner": "/"}
        self._colour = sys.stdout.isatty() and not os.environ.get("NO_COLOR")

    def heading(self, text: str) -> None:
        print(f"\n{self._paint('1;36', f'── {text} '.ljust(78, '─'))}", flush=True)

    def enter(self, name: str) -> None:
        self._folders["agent"] = self.quietly(f"alice-workspace new --name {name}")["path"]

    def show(self, who: str, line: str, *, expect: int = 0) -> None:
        print(f"\n{self._paint('35' if who == 'agent' else '32', f'{who} $')} {self._paint('1', line)}", flush=True)
        self._run(who, line, expect, stderr=subprocess.STDOUT)

    def quietly(self, line: str) -> Any:
        return json.loads(self._run("owner", f"{line} --json", 0, stdout=subprocess.PIPE))

    def _run(self, who: str, line: str, expect: int, **streams: int) -> bytes:
        binary, *argv = shlex.split(line)
        client = [sys.executable, "-P", "-c", f"from gateway.client import main; main({binary!r})"]
        done = subprocess.run(
            [*client, *argv], cwd=self._folders[who], env=self._environment, stdin=subprocess.DEVNULL, **streams
        )  # type: ignore[call-overload]
        if done.returncode != expect:
            raise AliceError(
                f"the demo stopped: `{line}` exited with {done.returncode}, not {expect}", "see: alice doctor"
            )
        return bytes(done.stdout or b"")

    def _paint(self, style: str, text: str) -> str:
        return f"\x1b[{style}m{text}\x1b[0m" if self._colour else text


@command(effect=READ, local=True)
def demo() -> Result:
    """Walk through a trade, from an agent's idea to its fill, in a throwaway home with generated prices."""
    with tempfile.TemporaryDirectory(prefix="alice-demo-") as home:
        tour = Tour(Path(home))
        try:
            _walk(tour)
        finally:
            tour.quietly("alice gateway stop")
    return Result(note="\nThat home is gone. For one of your own: alice-workspace open --agent claude")


def _walk(tour: Tour) -> None:
    start, end = date(2025, 1, 2), date(2025, 3, 31)
    tour.enter("research")
    tour.quietly(f"alice-uta account add --id demo --broker sim --start {start}")
    price = round(float(tour.quietly("alice-uta contract quote --alice-id demo:ACMECO")["quotes"][0]["price"]))

    tour.heading("1. An agent stages an order, and commits it with its reason")
    legs = f"--take-profit {price + 8} --stop-loss {price - 8}"
    tour.show("agent", f"alice-uta order place --alice-id demo:ACMECO --side buy --qty 100 {legs}")
    tour.show("agent", f'alice-uta git commit --message "Order book is growing; I am wrong below {price - 8}"')
    first = tour.quietly("alice-uta git status")["head"]

    tour.heading("2. It cannot push. It can only ask")
    tour.show("agent", "alice-uta git push --yes --fields hash,status", expect=8)

    tour.heading("3. The owner sees what it would do, and approves")
    tour.show("owner", f"alice-uta git diff --hash {first}")
    tour.show("owner", f"alice-uta git push --hash {first} --yes")

    tour.heading("4. A guard stops a reckless one, and the owner says why")
    tour.show("agent", 'alice-uta order place --alice-id demo:BOLTCO --side buy --notional 60000 --message "All in"')
    second = tour.quietly("alice-uta git status")["head"]
    tour.show("owner", f'alice-uta git reject --hash {second} --reason "Size it at 5%" --fields hash,status,reason')

    tour.heading("5. Time passes: the order meets the next open, one leg fills, and the log has the whole story")
    tour.show("agent", f"alice-uta sim advance --account demo --to {end}")
    tour.show("agent", "alice-uta order trades --fields at,side,qty,price,hash")
    tour.show("owner", "alice-uta git log --fields hash,author,status,message,reason")
