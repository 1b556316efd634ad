"""A tool call, run and worded just as the command line would."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from gateway.api.call import Caller, Workspace
from gateway.api.command import READ, Command
from gateway.api.errors import Refused
from gateway.api.services import Services
from gateway.runtime.tools import PAGING, Answer, IsGone, effect_of
from gateway.surfaces.cli.flags import Options
from gateway.surfaces.cli.request import Request
from gateway.surfaces.cli.shell import Shell


class _ToolCall(Shell):
    longest_text = 32_000  # a model's context is dearer than a pipe, so even a large `limit` has a bound

    def __init__(self, services: Services, workspace: Workspace, command: Command, is_gone: IsGone) -> None:
        super().__init__(services, Caller(workspace), Request(command.words[0], list(command.words[1:])))
        self._is_gone, self._only_reads = is_gone, effect_of(command) is READ

    def write_file(self, path: str, root: Path | None, content: bytes) -> None:
        if self._only_reads:
            raise Refused("this tool only reads, so it wrote no file")
        super().write_file(path, root, content)

    def is_gone(self) -> bool:
        return self._is_gone()

    def spell(self, key: str) -> str:
        return key

    def answer(self, command: Command, arguments: Mapping[str, Any]) -> Answer:
        given = {key: value for key, value in arguments.items() if value is not None}
        paging = {key: given.pop(key) for key in PAGING if command.is_paged and key in given}

        def work() -> None:
            self.options = Options.read({**paging, "yes": True}, self.spell)
            self.invoke(command, given)

        code = self.attempt(work)
        return Answer("".join(text for _, text in self.output), code)


def run(
    services: Services, workspace: Workspace, command: Command, arguments: Mapping[str, Any], is_gone: IsGone
) -> Answer:
    return _ToolCall(services, workspace, command, is_gone).answer(command, arguments)
