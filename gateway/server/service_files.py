"""The user service that keeps a gateway running: a systemd unit on Linux, a launchd agent on macOS."""

import hashlib
import plistlib
import shlex
import sys
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from gateway.api import BadInput
from gateway.client.launch import clean_environment

STOP_SECONDS = 70  # longer than the gateway waits for work in hand

_COMMAND = [sys.executable, "-P", "-m", "gateway.server"]


@dataclass(frozen=True)
class Unit:
    path: Path
    content: bytes
    to_start: str
    to_stop: str


def unit_for(home: Path, shell: Mapping[str, str], platform: str = sys.platform) -> Unit:
    """It restarts after a crash and not after `alice gateway stop`. Each home has a unit of its own."""
    environment, user = clean_environment(str(home), shell), Path(shell.get("HOME") or Path.home())
    name = f"alice-{hashlib.sha256(bytes(home)).hexdigest()[:8]}" if shell.get("ALICE_HOME") else "alice"
    if wrong := next((key for key, value in environment.items() if not f"{key}{value}".isprintable()), None):
        raise BadInput(f"{wrong} holds a character that a service file cannot", "change it, and try again")
    log = str(home / "run/gateway.log")
    if platform == "darwin":
        return _launchd(user / f"Library/LaunchAgents/local.{name}.plist", environment, log)
    return _systemd(
        Path(shell.get("XDG_CONFIG_HOME") or user / ".config", f"systemd/user/{name}.service"), environment, log
    )


def _systemd(path: Path, environment: Mapping[str, str], log: str) -> Unit:
    lines = [
        "[Unit]",
        "Description=Alice's gateway",
        "",
        "[Service]",
        f"ExecStart={' '.join(map(_quoted, _COMMAND))}",
        *(f"Environment={_quoted(f'{key}={value}')}" for key, value in sorted(environment.items())),
        "WorkingDirectory=/",
        "StandardOutput=null",
        f"StandardError=append:{log}",
        "Restart=on-failure",
        "RestartSec=5",
        "KillMode=mixed",
        f"TimeoutStopSec={STOP_SECONDS}",
        "",
        "[Install]",
        "WantedBy=default.target",
    ]
    start = f"systemctl --user daemon-reload && systemctl --user enable --now {path.name} && loginctl enable-linger"
    content = "".join(f"{line}\n" for line in lines).replace("%", "%%")
    return Unit(path, content.encode(), start, f"systemctl --user disable --now {path.name}")


def _launchd(path: Path, environment: Mapping[str, str], log: str) -> Unit:
    agent = {
        "Label": path.stem,
        "ProgramArguments": _COMMAND,
        "EnvironmentVariables": dict(environment),
        "WorkingDirectory": "/",
        "StandardErrorPath": log,
        "RunAtLoad": True,
        "KeepAlive": {"SuccessfulExit": False},
        "ExitTimeOut": STOP_SECONDS,
    }
    target = f"gui/$(id -u) {shlex.quote(str(path))}"
    return Unit(path, plistlib.dumps(agent), f"launchctl bootstrap {target}", f"launchctl bootout {target}")


def _quoted(word: str) -> str:
    return '"' + word.replace("\\", "\\\\").replace('"', '\\"') + '"'
