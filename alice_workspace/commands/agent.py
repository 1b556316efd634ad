import os
from typing import Annotated

from alice_workspace.agents.catalog import AGENTS, locate, search_path
from alice_workspace.agents.interface import Level
from alice_workspace.agents.logins import SECRET, Logins
from alice_workspace.agents.sandbox import Sandbox
from gateway.api import DETAIL, OWNER, READ, WRITE, Call, Group, Home, Listing, Row, about

agent = Group("The agent CLIs, as a scheduled run finds them.", default="list")


class AgentLine(Row):
    name: str
    installed: bool
    sandbox: Level
    variables: Annotated[list[str], about("The names of those that hold its login and model settings.")]
    path: Annotated[str | None, DETAIL]


class AgentList(Listing):
    agents: list[AgentLine]


@agent.command(effect=READ, caller=OWNER)
def list_(call: Call, home: Home, sandbox: Sandbox, logins: Logins) -> AgentList:
    """List the agents, what would confine each, and which variables a scheduled run would have."""
    workspace, folders, lines = call.workspace, search_path(home, os.environ), []
    for name, client in AGENTS.items():
        path, login = locate(name, folders), logins.within(logins.unattended(client, workspace), client, workspace)
        level = sandbox.level(client, workspace)
        lines.append(
            AgentLine(name=name, installed=bool(path), sandbox=level, variables=sorted(login), path=path and str(path))
        )
    return AgentList(agents=lines, note=sandbox.obstacle())


@agent.command(effect=WRITE)
def remember(call: Call, home: Home, sandbox: Sandbox, logins: Logins) -> AgentList:
    """Keep this shell's model keys and settings for scheduled runs. A login that a client saved needs none of this."""
    logins.remember(call.channel.environment() or {}, call.workspace)
    note = f"Scheduled runs now have these. To forget them: alice secret remove --name {SECRET}"
    return list_(call, home, sandbox, logins).but(note=note)
