"""Finds commands, and runs them under the same rules for every surface."""

import contextlib
import importlib
import pkgutil
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

from pydantic import ValidationError

from gateway.api.call import Call
from gateway.api.command import OWNER, PRESENT, TIMELESS, Command, Group, kebab
from gateway.api.errors import BadInput, Refused, explain
from gateway.api.replay import REPLAY, Replays
from gateway.api.results import Listing, Page, Result
from gateway.api.services import Service, Services
from gateway.api.workspaces import Workspaces
from gateway.storage.events import Events


class Registry(Service):
    """`alice-uta order` is the one Group or Command in the module `order` of one of that binary's packages.

    Modules load on first use. A group may be a package, whose modules each add verbs to it.
    """

    def __init__(self, services: Services, packages: Mapping[str, Sequence[str]]) -> None:
        self._services, self._packages = services, packages
        self._modules: dict[str, dict[str, str]] = {}
        self._loaded: dict[tuple[str, str], Group | Command] = {}
        self._vetoes: list[Callable[[Command, Call], None]] = []

    @property
    def binaries(self) -> list[str]:
        return list(self._packages)

    def words(self, binary: str) -> Mapping[str, str]:
        """The first words that a binary takes, and the module of each."""
        if binary not in self._modules:
            found = (module for package in self._packages[binary] for module in _modules_in(package))
            self._modules[binary] = dict(sorted((kebab(module.rpartition(".")[2]), module) for module in found))
        return self._modules[binary]

    def load(self, binary: str, word: str) -> Group | Command:
        if (binary, word) not in self._loaded:
            module = importlib.import_module(self.words(binary)[word])
            for part in _modules_in(module.__name__) if hasattr(module, "__path__") else ():
                importlib.import_module(part)
            (entry,) = (value for value in vars(module).values() if isinstance(value, Group | Command))
            if isinstance(entry, Group):
                for verb, command in entry.commands.items():
                    command.words = (binary, word, verb)
            else:
                entry.words = (binary, word)
            self._loaded[binary, word] = entry
        return self._loaded[binary, word]

    def named(self, name: str) -> Command:
        """For a name that the source spells out, such as "alice-uta git diff"."""
        binary, word, *verb = name.split()
        entry = self.load(binary, word)
        return entry.commands[verb[0]] if isinstance(entry, Group) else entry

    def commands(self, *binaries: str) -> Iterator[Command]:
        for binary in binaries or self.binaries:
            for word in self.words(binary):
                entry = self.load(binary, word)
                yield from entry.commands.values() if isinstance(entry, Group) else [entry]

    def permit(self, command: Command, call: Call, hint: str = "") -> None:
        if command.caller is OWNER and not call.caller.is_owner:
            self._services.get(Events).announce("authority.refused", by=call.caller.name, command=command.name)
            message = f'"{command.name}" is for the owner, and this call came from the workspace "{call.caller.name}"'
            raise Refused(message, hint or "ask the owner to run it", code="owner-only")

    @contextlib.contextmanager
    def vetoing(self, veto: Callable[[Command, Call], None]) -> Iterator[None]:
        """Within the block, `veto` sees each call before it runs, and may raise."""
        self._vetoes.append(veto)
        try:
            yield
        finally:
            self._vetoes.remove(veto)

    def invoke(
        self,
        command: Command,
        call: Call,
        arguments: Mapping[str, Any],
        page: Page | None = None,
        spell: Callable[[str], str] = str,
    ) -> Result:
        """Check who is calling and what they gave, then run the command. `spell` names an argument in an error."""
        self.permit(command, call)
        page = page or Page()
        call.main_workspace = lambda: self._services.get(Workspaces).main()
        for veto in list(self._vetoes):
            veto(command, call)
        values = validate(command, arguments, spell)
        for name, kind in command.supplied.items():
            values[name] = call if kind is Call else page if kind is Page else self._services.get(kind)
        with self._in_its_time(command, call, values):
            result = command.function(**values)
        if isinstance(result, Listing):
            return result.paged(page, already_cut=Page in command.supplied.values())
        return result

    @contextlib.contextmanager
    def _in_its_time(self, command: Command, call: Call, values: dict[str, Any]) -> Iterator[None]:
        """For a workspace in a replay, `as_of` is never later than that clock."""
        workspace = call.caller.workspace or call.on_behalf_of
        if not (workspace and workspace.replay) or command.time is TIMELESS or command.caller is OWNER:
            yield
            return
        replay = self._services.get(Replays).of(workspace.replay)
        if command.time is PRESENT:
            message = f'"{command.name}" knows only the present, and {workspace.name} lives on {replay.now.date()}'
            raise Refused(message, "bars, quotes, news and filings can be read as of that day", code="present-only")
        if "as_of" in values:
            values["as_of"] = min(values["as_of"] or replay.now, replay.now)
        token = REPLAY.set(replay)
        try:
            yield
        finally:
            REPLAY.reset(token)


def validate(command: Command, arguments: Mapping[str, Any], spell: Callable[[str], str] = str) -> dict[str, Any]:
    try:
        return dict(command.arguments.model_validate(arguments))
    except ValidationError as error:
        raise BadInput(explain(error, spell), f"for example: {command.name} {command.example}".strip()) from None


def _modules_in(package: str) -> list[str]:
    return [f"{package}.{found.name}" for found in pkgutil.iter_modules(importlib.import_module(package).__path__)]
