"""One command line, from argv to output and an exit code."""

import logging
import shlex
from collections.abc import Callable
from importlib import import_module

from gateway import wire
from gateway.api.call import Call, Caller, Channel, Workspace
from gateway.api.command import Command
from gateway.api.errors import AliceError, BadInput, Refused
from gateway.api.results import Listing, Result
from gateway.api.services import Home, Services
from gateway.api.values import harmless
from gateway.api.workspaces import Workspaces
from gateway.runtime.registry import Registry
from gateway.storage.events import Events
from gateway.surfaces import formats
from gateway.surfaces.cli.flags import Options, Parser, spell
from gateway.surfaces.cli.grammar import Grammar, Menu
from gateway.surfaces.cli.request import Request
from gateway.surfaces.layout import check_fields, lay_out

log = logging.getLogger(__name__)


class Elsewhere(Exception):
    """This process is the wrong one for the command. `ending` tells the client where to take it."""

    def __init__(self, ending: bytes) -> None:
        self.ending = ending


class Shell(Channel):
    """Runs a request and collects its output. `session.Remote` extends it to reach a client and its terminal."""

    longest_text: int | None = None  # of a result with --limit

    def __init__(self, services: Services, caller: Caller, request: Request) -> None:
        self.services, self.caller, self.request = services, caller, request
        self.options = Options.model_validate({"json": "--json" in request.argv})  # until argv has been read
        self._result_type: type[Result] | None = None
        self.output: list[tuple[bytes, str]] = []

    def run(self) -> int:
        return self.attempt(self._run)

    def attempt(self, work: Callable[[], None]) -> int:
        """Do the work, put any failure into words, and return the exit code."""
        try:
            work()
        except AliceError as error:
            return self._fail(error)
        except (Elsewhere, ConnectionError):
            raise
        except Exception as error:
            log.exception("%s %s failed", self.request.binary, " ".join(self.request.argv[:2]))
            hint = f"this is a fault in Alice; its trace is in {self.services.get(Home) / 'run/gateway.log'}"
            return self._fail(AliceError(f"the command failed with {type(error).__name__}", hint))
        return 0

    def admit(self, command: Command) -> None:
        """Raise if this process should not run the command."""
        if command.local:
            raise BadInput(f'"{command.name}" runs only from a shell')

    def spell(self, key: str) -> str:
        """What the caller calls an argument."""
        return spell(key)

    def write(self, stream: bytes, text: str) -> None:
        self.output.append((stream, text))

    def render(self, result: Result) -> str:
        options = self.options
        if options.format == "json":
            return formats.as_json(result, options.fields)
        if options.format == "csv":
            return formats.as_csv(result, options.fields)
        return self.for_people(result, options.fields)

    def for_people(self, result: Result, fields: list[str], *, whole: bool = False) -> str:
        terminal = bool(self.request.width and not self.options.out)
        blocks = lay_out(result, fields, terminal=terminal)
        if terminal:
            from gateway.surfaces.cli.terminal import draw

            return draw(blocks, self.request.width, colour="colour" in self.request.traits)
        if whole or self.options.out:
            return formats.as_text(blocks, None)
        return formats.as_text(blocks, self.longest_text if self.options.limit else formats.TEXT_BUDGET)

    def _run(self) -> None:
        binary, argv, grammar = self.request.binary, self.request.argv, self.services.get(Grammar)
        if any(word != word.encode(errors="replace").decode() for word in argv):
            raise BadInput("an argument is not valid UTF-8", "check the terminal's encoding")
        match argv:
            case ["__complete", *typed]:
                return self.write(wire.STDOUT, "".join(f"{word}\n" for word in grammar.complete(binary, typed)))
            case ["--version"]:
                version = import_module("importlib.metadata").version("alice-desk")
                return self.write(wire.STDOUT, f"{binary} {version}\n")
            case ["help", *words]:
                argv = [*words, "--help"]
        found, rest = grammar.resolve(binary, argv)
        if isinstance(found, Menu):
            return self._show_menu(found, rest)
        arguments, self.options = found.parse(rest)
        if self.options.help or self.options.wants_schema:
            return self._describe(found)
        return self.invoke(found.command, arguments)

    def _show_menu(self, menu: Menu, rest: list[str]) -> None:
        from gateway.surfaces.cli.help import menu_help

        if rest and not {"--help", "-h"}.intersection(rest):
            place = " ".join(menu.words)
            message = f"{place} needs a command before {rest[0]}: {', '.join(menu.entries)}"
            raise BadInput(message, f"see: {place} --help", code="bad-usage")
        self.write(wire.STDOUT, menu_help(menu))

    def _describe(self, parser: Parser) -> None:
        from gateway.surfaces.cli.help import command_help

        help_wanted = self.options.help
        self.write(wire.STDOUT, command_help(parser) if help_wanted else formats.dump_json(parser.command.schema()))

    def invoke(self, command: Command, arguments: dict[str, object]) -> None:
        self._result_type = command.result
        options, registry = self.options, self.services.get(Registry)
        call = Call(self.caller, self, yes=options.yes)
        if not self.caller.is_owner:
            registry.permit(command, call, self._as_the_owner())
        self.admit(command)
        if options.workspace:
            call.on_behalf_of = self._named_workspace(options.workspace)
        if options.fields:
            check_fields(command.result, options.fields)
        if options.secrets_stdin:
            call.read_secrets_from_stdin()
        result = registry.invoke(command, call, arguments, options.page, self.spell)
        if options.out:
            self._save(call, result, options.out)
        else:
            self.write(wire.STDOUT, self.render(result))
        if options.format == "csv" and isinstance(result, Listing) and result.next_offset:
            self.write(wire.STDERR, f"{result.total} rows in all; next: --offset {result.next_offset}\n")

    def _save(self, call: Call, result: Result, path: str) -> None:
        text, is_sheet = self.render(result), self.options.format == "text" and path.lower().endswith(formats.SHEETS)
        content = (",".join(map(formats.inert, text.split(","))) if is_sheet else text).encode()
        try:
            call.write_file(path, content)
        except AliceError as error:
            error.message, error.result = f"the command ran, but {error.message}", result
            raise
        if self.options.as_json:
            self.write(wire.STDOUT, formats.dump_json({"out": path, "bytes": len(content)}))
        else:
            self.write(wire.STDOUT, f"wrote {len(content)} bytes to {harmless(path, one_line=True)}\n")

    def _named_workspace(self, name: str) -> Workspace:
        own = self.caller.workspace
        if own and name not in (own.id, own.name):
            self.services.get(Events).announce("authority.refused", by=own.name, reason="acting-as-another")
            raise Refused(f'the workspace "{own.name}" cannot act as another', "leave out --workspace")
        return own or self.services.get(Workspaces).find(name)

    def _as_the_owner(self) -> str:
        line = shlex.join([self.request.binary, *self.request.argv])
        if "socket-set" in self.request.traits:
            return f"ask the owner to run it in their own terminal: {line}"
        home = (
            "" if "home-set" in self.request.traits else f"ALICE_HOME={shlex.quote(str(self.services.get(Home).path))} "
        )
        return f"if you are the owner, run it from outside the workspace: (cd / && {home}{line})"

    def _fail(self, error: AliceError) -> int:
        fields = self.options.fields if type(error.result) is self._result_type else []
        if self.options.as_json:
            self.write(wire.STDOUT, formats.as_json(error.result, fields, error))
        elif error.result:
            self.options = self.options.model_copy(update={"out": None})
            self.write(wire.STDOUT, self.for_people(error.result, fields))
        label, colour = ("waiting", 33) if error.exit_code == 8 else ("error", 31)
        if self.request.width and {"colour", "keyboard"} <= self.request.traits:
            label = f"\x1b[1;{colour}m{label}\x1b[0m"
        hint = f"hint: {harmless(error.hint)[:2000]}\n" if error.hint else ""
        self.write(wire.STDERR, f"{label}: {harmless(error.message, one_line=True)[:4000]}\n{hint}")
        return error.exit_code
