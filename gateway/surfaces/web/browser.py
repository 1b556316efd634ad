"""Runs declared commands for a signed-in browser, as the owner."""

import logging
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from markupsafe import Markup

from gateway.api import READ, AliceError, BadInput, Call, Caller, Channel, Command, NotFound, Refused, Result, Services
from gateway.api.workspaces import Workspaces
from gateway.runtime.lifecycle import Lifecycle
from gateway.runtime.registry import Registry
from gateway.surfaces.cli.flags import Options
from gateway.surfaces.cli.grammar import Grammar, Menu
from gateway.surfaces.web.sessions import Session

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Outcome:
    """A failure may have a result too: whatever did happen."""

    result: Result | None
    error: AliceError | None = None

    @cached_property
    def data(self) -> dict[str, Any]:
        return self.result.model_dump(mode="json") if self.result else {}


class _FormCall(Call):
    """What a terminal would ask for comes back as an error, and the form is sent again with the answer."""

    def confirm(self, question: str, *, showing: Result | None = None) -> None:
        if not self.yes:
            raise Refused(question, code="needs-confirmation")

    def secret(self, name: str, prompt: str = "") -> str:
        if not self.secrets.get(name):
            raise BadInput(f"nothing was done: fill in the {name}", prompt, code="needs-secret")
        return self.secrets[name]


class Browser(Channel):
    surface = "web"

    def __init__(self, services: Services, session: Session, stream: Callable[[str], None] | None = None) -> None:
        self._services, self._session, self._stream = services, session, stream

    def stream(self, text: str) -> None:
        if self._stream:
            self._stream(text)

    def is_gone(self) -> bool:
        return self._services.get(Lifecycle).stopping.is_set()

    def command(self, name: str) -> Command:
        binary, *words = name.split(" ")
        found, rest = self._services.get(Grammar).resolve(binary, words)
        if isinstance(found, Menu) or rest or found.command.local:
            raise NotFound(f'the page has no command "{name}"')
        return found.command

    def read(self, command: str, /, **arguments: object) -> Outcome:
        """For a view, which a mere link can open, and so must change nothing."""
        assert self.command(command).effect is READ, command
        return self.run(command, {key: value for key, value in arguments.items() if value})

    def drawn(self, command: str, /, **arguments: object) -> tuple[Outcome, Markup]:
        """A read, and the chart that its --image would have written."""
        easel = _Easel(self._services, self._session)
        return easel.read(command, image="chart.svg", **arguments), easel.picture

    def run(self, name: str, arguments: Mapping[str, Any], secrets: Mapping[str, str] = {}) -> Outcome:
        try:
            with self._services.get(Lifecycle).busy():
                return Outcome(self._invoke(self.command(name), dict(arguments), dict(secrets)))
        except AliceError as error:
            return Outcome(error.result, error)
        except Exception as error:
            log.exception("%s failed", name)
            return Outcome(None, AliceError(f"the command failed with {type(error).__name__}", "see run/gateway.log"))

    def _invoke(self, command: Command, arguments: dict[str, Any], secrets: dict[str, str]) -> Result:
        shared = {"limit", "offset", "workspace", "yes"} - set(command.arguments.model_fields)
        options = Options.read({key: arguments.pop(key) for key in shared & set(arguments)}, _label)
        call = _FormCall(Caller(), self, yes=options.yes, secrets=secrets, proof=self._session.proof)
        if options.workspace:
            call.on_behalf_of = self._services.get(Workspaces).find(options.workspace)
        return self._services.get(Registry).invoke(command, call, arguments, options.page, _label)


class _Easel(Browser):
    picture = Markup()

    def write_file(self, path: str, root: Path | None, content: bytes) -> None:
        self.picture = Markup(content.decode())  # gateway.formats.charts has escaped every label


def _label(key: str) -> str:
    return key.replace("_", " ")
