"""The client's slow path: start a gateway, or answer without one."""

import _socket
import contextlib
import fcntl
import os
import sys
import time
from collections.abc import Mapping

from gateway import client, wire

START_SECONDS = 30
MAX_LOG_BYTES = 10 << 20

_KEPT_VARIABLES = {"HOME", "USER", "LOGNAME", "SHELL", "LANG", "TZ", "TMPDIR", "ALICE_OFFLINE"}
_KEPT_VARIABLES |= {"HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY", "SSL_CERT_FILE", "SSL_CERT_DIR"}


class LaunchError(Exception):
    def __init__(self, message: str, hint: str) -> None:
        self.message, self.hint = message, hint


class Launcher:
    """Finishes a call that no running gateway answered."""

    def __init__(self, home: str, address: str, argv: list[str], request: bytes) -> None:
        self.home, self.address, self.argv, self.request = home, address, argv, request

    def carry_on(self, ending: bytes) -> int:
        if self._may_need_no_gateway():
            ending = wire.RUN_LOCALLY
        try:
            for _ in range(4):
                if ending == wire.RUN_LOCALLY:
                    ending, code = self._answer_here()
                else:
                    ending, code = client.converse(self.gateway(), self.request, self.address)
                if ending == wire.EXIT:
                    return code
            raise LaunchError("the gateway keeps restarting", "two installs of Alice may share this home; keep one")
        except LaunchError as error:
            return report(self.request, "unavailable", error.message, error.hint, 5)

    def _may_need_no_gateway(self) -> bool:
        """A cheap guess that saves starting a gateway. Where it is wrong, the other side says so."""
        asks_about_commands = {"--help", "-h", "--schema", "--version"}.intersection(self.argv)
        standalone = self.argv[:1] in ([], ["help"], ["demo"], ["completion"], ["__complete"])
        standalone |= self.argv[:1] in (["backup"], ["restore"]) and self.address == wire.socket_path(self.home, None)
        standalone |= self.argv[:2] in (["gateway", verb] for verb in ("status", "stop", "install"))
        return bool(asks_about_commands) or standalone

    def _answer_here(self) -> tuple[bytes, int]:
        import socket
        import threading
        from pathlib import Path

        from gateway.app import assemble
        from gateway.surfaces.cli.session import serve_without_gateway

        ours, theirs = socket.socketpair()
        worker = threading.Thread(target=serve_without_gateway, args=(theirs, assemble(Path(self.home))))
        worker.start()
        try:
            return client.converse(ours, self.request)
        finally:
            worker.join(5)  # lets an interrupted command clean up

    def gateway(self) -> _socket.socket:
        """A connection to the gateway, which is started if it is not running."""
        try:
            return client.connect(self.address)
        except PermissionError as error:
            raise _blocked(self.address) from error
        except OSError:
            pass
        if os.environ.get("ALICE_SANDBOXED"):
            raise LaunchError("the gateway is not running", "ask the owner to run: alice gateway start")
        if not self.home:
            raise LaunchError(f"ALICE_SOCKET={self.address} is not a workspace's socket", "unset ALICE_SOCKET")
        try:
            self._start_unless_running()
        except OSError as error:
            cause = f"{error.strerror}: {error.filename or self.home}"
            raise LaunchError(f"the gateway cannot start: {cause}", "set ALICE_HOME to a folder of yours") from error
        try:
            return client.connect(self.address)
        except OSError as error:
            message = f"no workspace answers at {self.address}"
            raise LaunchError(message, "it may have been removed; leave its folder and unset ALICE_SOCKET") from error

    def _start_unless_running(self) -> None:
        os.makedirs(self.home, 0o700, exist_ok=True)
        os.makedirs(f"{self.home}/run", 0o700, exist_ok=True)
        with open(f"{self.home}/run/launch.lock", "wb") as turn:
            fcntl.flock(turn, fcntl.LOCK_EX)  # simultaneous first calls queue here, and the rest find it running
            try:
                client.connect(wire.socket_path(self.home, None)).close()
            except OSError:
                self._start()

    def _start(self) -> None:
        import select
        import subprocess

        log_path = f"{self.home}/run/gateway.log"
        with contextlib.suppress(FileNotFoundError):
            if os.path.getsize(log_path) > MAX_LOG_BYTES:
                os.replace(log_path, f"{log_path}.1")
        with open(log_path, "ab") as log:
            daemon = subprocess.Popen(
                [sys.executable, "-P", "-m", "gateway.server", wire.SHELL_ON_STDIN],
                cwd="/",
                env=clean_environment(self.home),
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=log,
                start_new_session=True,
            )
        assert daemon.stdin
        assert daemon.stdout
        with contextlib.suppress(BrokenPipeError), daemon.stdin as shell:
            shell.write(wire.pack_environment())
        with daemon.stdout as ready:
            if select.select([ready], [], [], START_SECONDS)[0] and ready.readline():
                return
        time.sleep(0.1)  # its last words
        with open(log_path, errors="replace") as log_text:
            cause = (log_text.read().strip().splitlines() or ["it gave no reason"])[-1]
        raise LaunchError(f"the gateway did not start: {cause}", f"the whole log is {log_path}")


def clean_environment(home: str, shell: Mapping[str, str] = os.environ) -> dict[str, str]:
    """The gateway outlives its first caller, and must not inherit that caller's keys or Python settings."""
    kept = {
        name: value
        for name, value in shell.items()
        if name.upper() in _KEPT_VARIABLES or name.startswith(("LC_", "XDG_"))
    }
    workspaces = f"{home}/workspaces/"
    path = [folder for folder in os.get_exec_path(shell) if os.path.isabs(folder) and not folder.startswith(workspaces)]
    return {**kept, "PATH": os.pathsep.join(path), "ALICE_HOME": home}


def report_lost_gateway(request: bytes) -> int:
    _, binary, _, _, _, *argv = wire.unpack(request[5:])
    if binary == "alice-uta" and argv[:2] == ["git", "push"]:
        message = "the gateway stopped during the push, so its orders may or may not have gone out"
        return report(request, "outcome-unknown", message, "do not place them again; run: alice-uta git log", 6)
    message = "the gateway stopped before it answered"
    return report(request, "unavailable", message, "check whether the command took effect, then run it again", 5)


def _blocked(address: str) -> LaunchError:
    if os.environ.get("CODEX_SANDBOX_NETWORK_DISABLED"):
        return LaunchError(
            "Codex's sandbox blocks the gateway's socket",
            "start Codex with `alice-workspace open --agent codex`, "
            "or give it -c sandbox_workspace_write.network_access=true",
        )
    return LaunchError(f"this process may not connect to {address}", "a sandbox or another user's home blocks it")


def report(request: bytes, code: str, message: str, hint: str, exit_code: int) -> int:
    import json

    client.write(2, f"error: {message}\nhint: {hint}\n".encode(errors="replace"))
    if "--json" in wire.unpack(request[5:]):
        error = {"code": code, "message": message, "hint": hint, "retryable": exit_code == 5}
        client.write(1, json.dumps({"error": error}).encode() + b"\n")
    return exit_code
