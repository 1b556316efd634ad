from typing import Annotated

from alice_workspace.agents.interface import Level
from alice_workspace.agents.launcher import Launcher
from alice_workspace.arguments import Model, Session, Thinking, WorkspaceId
from alice_workspace.settings import AgentName, Agents
from gateway.api import EXECUTE, MARKDOWN, Call, Duration, Number, Result, Unavailable, about, command
from gateway.api.workspaces import MAIN, Workspaces
from gateway.storage.config import Config
from gateway.storage.events import Events


class Ran(Result):
    workspace: str
    agent: str
    sandbox: Level
    session_id: str | None
    tokens: int | None
    cost_usd: Number | None
    reply: Annotated[str, MARKDOWN]


@command(effect=EXECUTE, example='--id research --prompt "Review the portfolio and propose one trade"')
def run(
    call: Call,
    workspaces: Workspaces,
    launcher: Launcher,
    config: Config,
    events: Events,
    prompt: Annotated[str, about("What to do.", min_length=1)],
    id: WorkspaceId = MAIN,
    agent: Annotated[AgentName | None, about("By default, the setting agents.default.")] = None,
    model: Model = None,
    effort: Thinking = None,
    resume: Session = None,
    timeout: Annotated[Duration | None, about("By default, the setting agents.timeout.")] = None,
) -> Ran:
    """Run an agent in a workspace with nobody at the keyboard, and print its reply."""
    workspace, name = workspaces.find(id), agent or config.get(Agents).default
    call.channel.progress(f"{name} is working in {workspace.name}")
    reply = launcher.run(
        workspace,
        prompt,
        agent=name,
        environment=call.channel.environment(),
        timeout=timeout,
        model=model,
        effort=effort,
        resume=resume,
        abandoned=call.channel.is_gone,
    )
    events.announce("agent.error" if reply.error else "agent.done", by=workspace.name, agent=name, tokens=reply.tokens)
    ran = Ran(
        workspace=workspace.name,
        agent=name,
        sandbox=reply.sandbox,
        session_id=reply.session_id,
        tokens=reply.tokens,
        cost_usd=reply.cost_usd,
        reply=reply.text,
    )
    if reply.error:
        raise Unavailable(
            f"{name} failed: {reply.error}", f"check that `{name}` works by itself", code="agent-failed", result=ran
        )
    return ran
