"""What the providers share whose tools run in the gateway: instructions, keys, a deadline and a log."""

import asyncio
import contextlib
import json
import os
import time
from abc import ABC, abstractmethod
from dataclasses import dataclass, field, replace
from typing import cast
from urllib.parse import urlsplit

from alice_workspace.agents.interface import Reply, Transcript
from alice_workspace.agents.process import GLANCE_SECONDS
from alice_workspace.chat.kit import Kit
from alice_workspace.chat.settings import SDK, ChatSettings, Vendor
from alice_workspace.chat.turn import Turn
from alice_workspace.settings import Agents
from alice_workspace.workspaces.brain import Brains
from alice_workspace.workspaces.folder import Folder, as_text
from alice_workspace.workspaces.run_tickets import RunTickets
from gateway.api import BadInput, Service
from gateway.api.errors import NoKey, not_asked
from gateway.api.values import spell_duration
from gateway.fetching.hosts import is_loopback
from gateway.runtime.lifecycle import Lifecycle
from gateway.runtime.tools import Toolbox
from gateway.storage.config import Config
from gateway.storage.secrets import Secrets

MAX_RULES_BYTES = 200_000

_ADDRESSES = {
    "anthropic": "https://api.anthropic.com",
    "openai": "https://api.openai.com/v1",
    "google": "https://generativelanguage.googleapis.com",
    "ollama": "http://127.0.0.1:11434/v1",
}
_VARIABLES = {"anthropic": "ANTHROPIC_API_KEY", "openai": "OPENAI_API_KEY", "google": "GEMINI_API_KEY"}
_KEYLESS = "no-key-needed"  # the clients insist on one


@dataclass(frozen=True)
class Sitting:
    """A turn with all that is needed to take it. `kit` is None for one that has no tools."""

    turn: Turn
    address: str
    key: str = field(repr=False)
    instructions: str
    kit: Kit | None
    max_steps: int
    run: Transcript

    @property
    def out_of_steps(self) -> str:
        return f"it was stopped at the limit of {self.max_steps} steps (the setting chat.max_steps)"


class Hosted(Service, ABC):
    def __init__(
        self,
        config: Config,
        secrets: Secrets,
        lifecycle: Lifecycle,
        toolbox: Toolbox,
        brains: Brains,
        tickets: RunTickets,
    ) -> None:
        self._config, self._secrets, self._lifecycle = config, secrets, lifecycle
        self._toolbox, self._brains, self._tickets = toolbox, brains, tickets

    @abstractmethod
    async def converse(self, sitting: Sitting) -> None:
        """Leave the outcome in `sitting.run`. This is cancelled at the deadline."""

    def answer(self, turn: Turn) -> Reply:
        address, key = self._access(turn)
        timeout, run = turn.timeout or self._config.get(Agents).timeout, Transcript(turn.on_text)
        deadline, used = time.monotonic() + timeout.total_seconds(), list[str]()

        def is_over() -> bool:
            return time.monotonic() > deadline or turn.abandoned()

        def on_tool(name: str, arguments: dict[str, object], result: str) -> None:
            used.append(name)
            turn.on_tool(name, arguments, result)
            _log(turn, tool=name, arguments=arguments, result=result)

        async def watch(sitting: Sitting) -> None:
            work = asyncio.create_task(self.converse(sitting))
            while not (work.done() or is_over()):
                await asyncio.wait([work], timeout=GLANCE_SECONDS)
            was_cut_short = work.cancel()
            with contextlib.suppress(asyncio.CancelledError):
                await work
            if was_cut_short:
                late = f"it ran past its deadline of {spell_duration(timeout)}"
                run.error = "it was interrupted" if turn.abandoned() else late

        kit = Kit(self._toolbox, replace(turn, on_tool=on_tool), is_over) if turn.has_tools else None
        steps = self._config.get(ChatSettings).max_steps
        with self._tickets.during(turn.workspace, turn.issue, turn.run):
            sitting = Sitting(turn, address, key, self._instructions(turn, kit), kit, steps, run)
            try:
                asyncio.run(watch(sitting))
            except ImportError:
                raise
            except Exception as failure:  # tools may have run, and what was spent must still be counted
                run.error = f"{type(failure).__name__}: {failure}"
        error = run.error and run.error.replace(key, "[hidden]")[:1000]
        _log(turn, reply=run.text, error=error)
        tokens, provider = sum(run.steps.values()) or None, turn.choice.provider
        return Reply(run.text, error, tokens=tokens, cost_usd=run.cost_usd, agent=provider, used_tools=bool(used))

    def _access(self, turn: Turn) -> tuple[str, str]:
        provider = turn.choice.provider
        vendor = "anthropic" if provider == SDK else provider
        if not (turn.choice.model or provider == SDK):
            hint = "name one: alice chat configure --model NAME, or `model:` in an issue"
            raise BadInput(f"the provider {provider} has no model of its own choosing", hint, code="no-model")
        if not (address := self._config.get(ChatSettings).addresses.get(cast(Vendor, vendor), _ADDRESSES.get(vendor))):
            hint = f"give it: alice config set --key chat.addresses.{vendor} --value URL"
            raise BadInput(f"the provider {provider} has no address", hint, code="no-address")
        if self._lifecycle.offline and not is_loopback(urlsplit(address).hostname):
            raise not_asked(vendor)
        shell = turn.environment or {**os.environ, **self._lifecycle.first_shell}
        key = self._secrets.get(vendor) or shell.get(_VARIABLES.get(vendor, ""))
        if not key and vendor in _VARIABLES:
            raise NoKey(f"the provider {provider} needs a key", f"store it: alice secret set --name {vendor}")
        return address, key or _KEYLESS

    def _instructions(self, turn: Turn, kit: Kit | None) -> str:
        """What changes least comes first, for the vendor's cache."""
        if not kit:
            return turn.instructions
        rules = None
        with contextlib.suppress(OSError):
            rules = as_text(Folder(turn.workspace.path).read("AGENTS.md", MAX_RULES_BYTES))
        parts = (rules, kit.guide, turn.instructions, self._brains.of(turn.workspace).preamble())
        return "\n\n".join(part.strip() for part in parts if part)


def _log(turn: Turn, **said: object) -> None:
    if turn.log:
        with open(turn.log, "a", encoding="utf-8", errors="replace") as log:
            log.write(json.dumps(said, ensure_ascii=False) + "\n")
