"""An agent CLI as a provider. It reaches Alice through its shell, as in any other run."""

from dataclasses import replace
from typing import cast

from alice_workspace.agents.interface import Reply
from alice_workspace.agents.launcher import Launcher
from alice_workspace.chat.turn import Turn
from alice_workspace.settings import AgentName
from alice_workspace.workspaces.run_tickets import RunTickets
from gateway.api import READ, Call, Command, Refused, Service
from gateway.runtime.registry import Registry
from gateway.runtime.tools import tool_name


class AgentCli(Service):
    def __init__(self, launcher: Launcher, registry: Registry, tickets: RunTickets) -> None:
        self._launcher, self._registry, self._tickets = launcher, registry, tickets

    def answer(self, turn: Turn) -> Reply:
        resume, opening, prompt = turn.handover()
        used: list[Command] = []

        def watch(command: Command, call: Call) -> None:
            self._refuse_disabled(turn, command, call)
            if call.caller.workspace == turn.workspace and command.effect is not READ:
                used.append(command)

        with self._registry.vetoing(watch):
            reply = self._launcher.run(
                turn.workspace,
                prompt,
                agent=cast(AgentName, turn.choice.provider),
                model=turn.choice.model,
                resume=resume,
                opening=opening,
                effort=turn.effort,
                timeout=turn.timeout,
                issue=turn.issue,
                run=turn.run,
                log=turn.log,
                environment=turn.environment,
                abandoned=turn.abandoned,
                on_text=turn.on_text,
            )
        return replace(reply, used_tools=bool(used))

    def _refuse_disabled(self, turn: Turn, command: Command, call: Call) -> None:
        """An agent could drop a ticket of its own, so this holds for all in the workspace who show no issue's."""
        is_disabled = {command.words[1], tool_name(command)}.intersection(turn.disabled_tools)
        if is_disabled and call.caller.workspace == turn.workspace and not self._tickets.of(call).issue:
            message = f'nothing was done: "{command.name}" is disabled in the chat that is under way'
            raise Refused(message, "tell the owner what you would have done", code="tool-disabled")
