"""What confines an agent in a workspace, and the command that starts it so."""

import contextlib
import os
import shlex
import shutil
import sysconfig
from collections.abc import Mapping, Sequence
from pathlib import Path

from alice_workspace.agents import autorun, bubblewrap, seccomp, variables
from alice_workspace.agents.catalog import locate, search_path
from alice_workspace.agents.interface import BINARIES, Agent, Footprint, Launch, Level
from alice_workspace.agents.logins import exchange_tokens, user_home
from alice_workspace.settings import SandboxSettings
from gateway import wire
from gateway.api import Home, Refused, Service, Unavailable, Workspace
from gateway.storage import files
from gateway.storage.config import Config

MENDING = "on Linux, install bubblewrap and allow it user namespaces; see: alice doctor"

_LOGIN_PROFILES = (".profile", ".zprofile")


class Sandbox(Service):
    def __init__(self, home: Home, config: Config) -> None:
        self._home, self._config = home, config
        self._bwrap: Path | None = None  # once it has been seen to work

    def obstacle(self) -> str | None:
        """Why bubblewrap is not in use, if it is not."""
        if not self._config.get(SandboxSettings).bubblewrap:
            return "sandbox.bubblewrap is false"
        if not self._bwrap:
            found = locate("bwrap", search_path(self._home, os.environ))
            if reason := bubblewrap.obstacle(found):
                return reason
            self._bwrap = found
        return None

    def gap(self) -> str | None:
        """Why some agent could see the home's secrets, if one could."""
        return "a workspace is in evolution mode" if self._config.get(SandboxSettings).evolving else self.obstacle()

    def is_lifted(self, workspace: Workspace) -> bool:
        return workspace.key in self._config.get(SandboxSettings).evolving

    def level(self, agent: Agent, workspace: Workspace) -> Level:
        if self.is_lifted(workspace):
            return "none"
        return "bubblewrap" if not self.obstacle() else "client" if agent.confines_itself else "none"

    def admit(self, agent: Agent, launch: Launch) -> None:
        """Refuse a run that nobody watches and nothing would confine."""
        workspace = launch.workspace
        if not launch.headless or launch.level == "bubblewrap" or self.is_lifted(workspace):
            return
        lacking = f"{agent.program} was not started: {self.obstacle()}"
        if launch.level == "none":
            raise Refused(f"{lacking}, and it has no sandbox of its own", MENDING, code="no-sandbox")
        for name in agent.obeys:
            if not autorun.is_stand_in(workspace.path, name):
                message = f"{lacking}, and {workspace.path / name}, which an agent can write, could lift its allow-list"
                raise Refused(message, "move those settings to your home folder", code="no-sandbox")

    def private(self, workspace: Workspace) -> list[Path]:
        """The home's folders, but for the way to this workspace, its socket and the scripts."""
        for always in ("secrets", "run/owner", "trading", "config"):
            files.make_folder(self._home / always)
        needed = (workspace.path, self._socket_folder(workspace), self._home / "run/bin")
        on_the_way = {parent for path in needed for parent in path.parents if parent.is_relative_to(self._home.path)}
        beside = {path for parent in on_the_way for path in parent.glob("*/")}
        return sorted(beside - on_the_way - set(needed))

    def identity(self, workspace: Workspace, shell: Mapping[str, str]) -> dict[str, str]:
        """The variables that put the binaries on PATH, and have them call as this workspace."""
        return {
            "PATH": os.pathsep.join(map(str, [self._scripts(), *search_path(self._home, shell)])),
            "PWD": str(workspace.path),
            "ALICE_HOME": str(self._home.path),
            "ALICE_SOCKET": wire.socket_path(str(self._home.path), workspace.id),
        }

    def command(self, agent: Agent, launch: Launch) -> list[str]:
        folders = search_path(self._home, launch.environment)
        if not (program := locate(agent.program, folders)):
            message = f"{agent.program} is not on PATH, so nothing was started"
            raise Unavailable(message, f"install it: npm install -g {agent.package}", code="no-agent")
        argv = [str(program), *agent.arguments(launch)]
        if launch.level != "bubblewrap":
            return argv
        assert self._bwrap
        clients = [program, *filter(None, [locate("node", folders)])]
        clients += [(self._scripts() / binary).resolve() for binary in BINARIES]
        view = self._view(agent, launch, list(bubblewrap.programs(folders, clients)))
        return bubblewrap.confine(self._bwrap, view, argv, None if launch.headless else self._terminal_filter())

    def carry_tokens_back(self, agent: Agent, launch: Launch) -> None:
        if launch.level == "bubblewrap":
            self._own_login(agent, launch, _footprint(agent, launch))

    def _view(self, agent: Agent, launch: Launch, programs: Sequence[Path]) -> bubblewrap.View:
        workspace, footprint, home = launch.workspace, _footprint(agent, launch), user_home(launch.environment)
        store, socket = self._store(agent, workspace), self._socket_folder(workspace)
        sessions = {place: store / name for name, place in footprint.sessions.items()}
        for folder in (socket, *sessions.values()):
            files.make_folder(folder)
        extra = [home / path.removeprefix("~/") for path in self._config.get(SandboxSettings).readable]
        profile = f"export PATH={shlex.quote(launch.environment['PATH'])}\n".encode()  # /etc/profile may reset it
        copies = {home / name: profile for name in _LOGIN_PROFILES if home / name not in extra} | dict(footprint.copies)
        seeds = {place: store / "seeds" / place.name for place in copies}
        for place, seed in seeds.items():
            files.replace(seed, copies[place])
        logins = {path: path for path in footprint.logins if path.is_file()}
        mounts = autorun.prepare(workspace.path)
        return bubblewrap.View(
            user_home=home,
            alice_home=self._home.path,
            programs=[*programs, *extra, *variables.files_named(launch.environment)],
            readable=[*footprint.settings, socket, self._scripts()],
            writable={
                **{path: path for path in (workspace.path, *mounts.fixed)},
                **sessions,
                **logins,
                **self._own_login(agent, launch, footprint),
            },
            seeds=seeds,
            read_only=mounts.read_only,
            folder=workspace.path,
        )

    def _own_login(self, agent: Agent, launch: Launch, footprint: Footprint) -> dict[Path, Path]:
        if not (original := footprint.runnable_login):
            return {}
        beside = next((name for name, place in footprint.sessions.items() if place == original.parent), "")
        copy = self._store(agent, launch.workspace) / beside / original.name
        exchange_tokens(original, copy)
        return {original: copy}

    def _terminal_filter(self) -> Path | None:
        path = self._home / "run/terminal.bpf"
        if program := seccomp.no_typing():
            files.replace(path, program)
        return path if program else None

    def _store(self, agent: Agent, workspace: Workspace) -> Path:
        return self._home / f"agents/{workspace.id}/{agent.program}"

    def _socket_folder(self, workspace: Workspace) -> Path:
        return Path(wire.socket_path(str(self._home.path), workspace.id)).parent

    def _scripts(self) -> Path:
        """A folder with the four scripts alone: their own folder would put Alice's Python ahead of the user's."""
        folder = self._home / "run/bin"
        files.make_folder(folder)
        for binary in BINARIES:
            script = shutil.which(binary, path=sysconfig.get_path("scripts")) or shutil.which(binary)
            if not script:
                message = f"the script {binary} was not found beside this Python or on PATH"
                raise Unavailable(message, "install Alice again")
            link, target = folder / binary, Path(script).resolve()
            if link.resolve() != target:
                link.unlink(missing_ok=True)
                with contextlib.suppress(FileExistsError):
                    link.symlink_to(target)
        return folder


def _footprint(agent: Agent, launch: Launch) -> Footprint:
    return agent.footprint(user_home(launch.environment), launch.environment, launch.workspace)
