"""`config/agents.json` and `config/sandbox.json`."""

from datetime import timedelta
from typing import Annotated, Literal, Self

from pydantic import Field

from gateway.api import Duration, about, form
from gateway.storage.config import Section
from gateway.storage.config_checks import Within

AgentName = Literal["claude", "codex", "opencode", "pi", "gemini"]
Effort = Literal["low", "medium", "high", "xhigh", "max"]


class Agents(Section):
    name = "agents"

    default: Annotated[AgentName, about("The agent to start where none is named.")] = "claude"
    timeout: Annotated[Duration, Within("1s", "7d"), about("How long a headless run may take.")] = timedelta(minutes=30)


class SandboxSettings(Section):
    name = "sandbox"
    protected = True

    bubblewrap: Annotated[bool, about("With false, agents have only their own sandbox or allow-list.")] = True
    readable: Annotated[
        tuple[Annotated[str, Field(pattern=form(r"^(/|~/)", "a path that starts with / or ~/"))], ...],
        about("More files and folders that agents may read."),
    ] = ()
    variables: Annotated[tuple[str, ...], about("More variables of your shell that agents are given.")] = ()
    evolving: Annotated[tuple[str, ...], about("Keys of workspaces; see `alice-workspace evolution`.")] = ()

    def without_trust(self) -> Self:
        return type(self)()

    def or_stricter(self, other: Self) -> Self:
        shared = {
            name: tuple(each for each in getattr(self, name) if each in getattr(other, name))
            for name in ("readable", "variables")
        }
        return self.but(bubblewrap=self.bubblewrap or other.bubblewrap, **shared)

    def after_restore(self, replaced: Self | None) -> Self:
        return self.but(evolving=tuple(key for key in self.evolving if replaced and key in replaced.evolving))
