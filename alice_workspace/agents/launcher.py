"""Starting an agent in a workspace, with the binaries on its PATH and that workspace's socket as its identity."""

import contextlib
import os
import shutil
import signal
import subprocess
import sysconfig
import tempfile
import time
from collections.abc import Callable, Mapping
from dataclasses import replace
from datetime import timedelta
from pathlib import Path

from alice_workspace.agents.claude import Claude
from alice_workspace.agents.codex import Codex
from alice_workspace.agents.interface import BINARIES, Agent, Launch, Reply
from alice_workspace.settings import AgentName, Agents, Effort
from alice_workspace.stamps import VARIABLE, Stamps
from gateway import wire
from gateway.api import Home, Service, Unavailable, Workspace
from gateway.api.values import spell_duration
from gateway.storage import files
from gateway.storage.config import Config

AGENTS: dict[str, Agent] = {"claude": Claude(), "codex": Codex()}

MAX_OUTPUT_BYTES = 64 << 20


class Launcher(Service):
    def __init__(self, home: Home, config: Config, stamps: Stamps) -> None:
        self._home, self._config, self._stamps = home, config, stamps

    def environment(self, workspace: Workspace, base: Mapping[str, str]) -> dict[str, str]:
        path = os.pathsep.join([self._binaries(), base.get("PATH", os.defpath)])
        socket = wire.socket_path(str(self._home.path), workspace.id)
        return {
            **base,
            "PATH": path,
            "PWD": str(workspace.path),
            "ALICE_HOME": str(self._home.path),
            "ALICE_SOCKET": socket,
        }

    def interactive(
        self, name: str, workspace: Workspace, environment: Mapping[str, str], model: str | None
    ) -> list[str]:
        if name == "shell":
            return [environment.get("SHELL") or "/bin/sh"]
        agent = AGENTS[name]
        return [_program(agent, environment), *agent.interactive(self._launch(workspace, model))]

    def run(
        self,
        workspace: Workspace,
        prompt: str,
        *,
        agent: AgentName | None = None,
        model: str | None = None,
        effort: Effort | None = None,
        resume: str | None = None,
        timeout: timedelta | None = None,
        issue: str | None = None,
        run: str | None = None,
        log: Path | None = None,
        environment: Mapping[str, str] | None = None,
        abandoned: Callable[[], bool] = lambda: False,
    ) -> Reply:
        """Run an agent with nobody at the keyboard. Raises if it could not start; a run that failed has an `error`.

        `resume` is an earlier reply's `session_id`; tokens and cost are this run's alone. `issue` and `run` stamp
        what it pushes to the inbox. `log` gets its whole output. With no `environment` it has the gateway's own.
        The workspace's brain goes ahead of the prompt.
        """
        settings = self._config.get(Agents)
        name, timeout = agent or settings.default, timeout or settings.timeout
        with self._stamps.during(workspace, issue, run) as ticket:
            environment = {**self.environment(workspace, environment or os.environ), VARIABLE: ticket}
            reply = self._run(AGENTS[name], workspace, prompt, environment, timeout, model, abandoned)
        return replace(reply, agent=name, sandbox="client")

    def _run(
        self,
        agent: Agent,
        workspace: Workspace,
        prompt: str,
        environment: Mapping[str, str],
        timeout: timedelta,
        model: str | None,
        abandoned: Callable[[], bool],
    ) -> Reply:
        argv = [_program(agent, environment), *agent.headless(self._launch(workspace, model))]
        with tempfile.TemporaryFile() as stdin, tempfile.TemporaryFile() as stdout, tempfile.TemporaryFile() as stderr:
            stdin.write(prompt.encode())
            stdin.seek(0)
            process = subprocess.Popen(
                argv,
                cwd=workspace.path,
                env=environment,
                stdin=stdin,
                stdout=stdout,
                stderr=stderr,
                start_new_session=True,
            )
            cut_short = _supervise(process, timeout, abandoned)
            output, complaints = (
                os.pread(file.fileno(), MAX_OUTPUT_BYTES, 0).decode(errors="replace") for file in (stdout, stderr)
            )
        reply = agent.read(output)
        if cut_short:
            return replace(reply, error=cut_short)
        if process.returncode and not output.strip():
            return replace(reply, error=f"it exited with {process.returncode}: {complaints.strip()[-500:]}")
        return reply

    def _launch(self, workspace: Workspace, model: str | None) -> Launch:
        private = (self._home / "secrets", self._home / "run/owner")
        for folder in private:
            files.make_folder(folder)
        return Launch(workspace, private, model)

    def _binaries(self) -> str:
        """A folder with the four scripts alone: their own folder would put Alice's Python ahead of the user's."""
        folder = self._home / "run/bin"
        files.make_folder(folder)
        for binary in BINARIES:
            script = shutil.which(binary, path=sysconfig.get_path("scripts")) or shutil.which(binary)
            if not script:
                raise Unavailable(
                    f"the script {binary} was not found beside this Python or on PATH", "install Alice again"
                )
            link = folder / binary
            if os.path.realpath(link) != os.path.realpath(script):
                link.unlink(missing_ok=True)
                with contextlib.suppress(FileExistsError):
                    link.symlink_to(script)
        return str(folder)


def _program(agent: Agent, environment: Mapping[str, str]) -> str:
    folders = [folder for folder in environment["PATH"].split(os.pathsep) if os.path.isabs(folder)]
    if found := shutil.which(agent.program, path=os.pathsep.join(folders)):
        return found
    raise Unavailable(
        f"{agent.program} is not on PATH, so nothing was started", f"install it: npm install -g {agent.package}"
    )


def _supervise(process: "subprocess.Popen[bytes]", timeout: timedelta, abandoned: Callable[[], bool]) -> str | None:
    """Wait for the run, and end whatever it leaves behind. Returns why it was cut short, if it was."""
    deadline = time.monotonic() + timeout.total_seconds()
    try:
        while True:
            with contextlib.suppress(subprocess.TimeoutExpired):
                process.wait(0.2)
                return None
            if time.monotonic() > deadline:
                return f"it ran past its deadline of {spell_duration(timeout)}"
            if abandoned():
                return "it was interrupted"
    finally:
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()
