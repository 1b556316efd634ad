"""A command line that a workspace wrote down, run later with its authority and with no shell."""

import re
import shlex
from collections.abc import Callable
from dataclasses import dataclass

from gateway import wire
from gateway.api.call import Caller, Workspace
from gateway.api.command import OWNER, READ, Command
from gateway.api.errors import BadInput
from gateway.api.services import Services
from gateway.runtime.registry import validate
from gateway.surfaces.cli.flags import Options, spell
from gateway.surfaces.cli.grammar import Grammar, Menu
from gateway.surfaces.cli.request import Request
from gateway.surfaces.cli.shell import Shell

WIDTH = 76  # a person reads the output, indented, in the inbox


@dataclass(frozen=True)
class Output:
    code: int
    out: str
    err: str
    only_shows: bool


class _Unattended(Shell):
    def __init__(self, services: Services, caller: Caller, request: Request, is_gone: Callable[[], bool]) -> None:
        super().__init__(services, caller, request)
        self._is_gone = is_gone

    def is_gone(self) -> bool:
        return self._is_gone()

    def text(self, stream: bytes) -> str:
        return "".join(text for to, text in self.output if to == stream)


def check(services: Services, line: str) -> None:
    """Refuse a line that could never run."""
    _read(services, line)


def is_halt(line: str) -> bool:
    return wire.is_halt(_words(line))


def run(services: Services, line: str, workspace: Workspace, is_gone: Callable[[], bool]) -> Output:
    request, command, options = _read(services, line)
    shell = _Unattended(services, Caller(workspace), request, is_gone)
    code = shell.run()
    return Output(code, shell.text(wire.STDOUT), shell.text(wire.STDERR), command.effect is READ and not options.out)


def _read(services: Services, line: str) -> tuple[Request, Command, Options]:
    binary, *argv = _words(line) or [""]
    found, rest = services.get(Grammar).resolve(binary, argv)
    if isinstance(found, Menu):
        raise BadInput(f"{' '.join(found.words)} needs a command: {', '.join(found.entries)}")
    command, (arguments, options) = found.command, found.parse(rest)
    if command.caller is OWNER:
        raise BadInput(f'"{command.name}" is for the owner, and this runs as a workspace')
    if command.local or options.secrets_stdin:
        raise BadInput(f'"{command.name}" needs a shell, and this runs with none')
    validate(command, arguments, spell)
    return Request(binary, argv, width=WIDTH), command, options


def _words(line: str) -> list[str]:
    line = line.replace("\\\n", " ")
    try:
        words = shlex.split(line)
    except ValueError:
        raise BadInput("a quote is not closed") from None
    unquoted = re.sub(r"""\\.|'[^']*'|"(?:\\.|[^"\\])*\"""", "", line, flags=re.DOTALL)
    if found := re.search(r"[|;&<>`]|\$[({A-Za-z]", unquoted):
        raise BadInput(f'"{found[0]}" needs a shell, and there is none; give one command, with --out for a file')
    return words
