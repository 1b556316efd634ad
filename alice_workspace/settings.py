"""`config/agents.json`."""

from datetime import timedelta
from typing import Annotated, Literal

from gateway.api import Duration, about
from gateway.storage.config import Section

AgentName = Literal["claude", "codex"]
Effort = Literal["low", "medium", "high", "xhigh", "max"]


class Agents(Section):
    name = "agents"

    default: Annotated[AgentName, about("The agent to start where none is named.")] = "claude"
    timeout: Annotated[Duration, about("How long a headless run may take.")] = timedelta(minutes=30)
