import os
from typing import Annotated, Literal

from alice_workspace.agents.launcher import Launcher
from alice_workspace.agents.sandbox import Sandbox
from alice_workspace.arguments import Model, Session, Thinking, WorkspaceId
from alice_workspace.settings import AgentName, Agents
from gateway.api import EXECUTE, Call, Result, Unavailable, about, command
from gateway.api.workspaces import MAIN, Workspaces
from gateway.storage.config import Config


@command(effect=EXECUTE, example="--id research --agent claude")
def open_(
    call: Call,
    workspaces: Workspaces,
    launcher: Launcher,
    sandbox: Sandbox,
    config: Config,
    id: WorkspaceId = MAIN,
    agent: Annotated[Literal[AgentName, "shell"] | None, about("By default, the setting agents.default.")] = None,
    model: Model = None,
    effort: Thinking = None,
    resume: Session = None,
) -> Result:
    """Start an agent in a workspace's sandbox, or your own shell there. Whatever it runs acts as that workspace."""
    workspace, name = workspaces.find(id), agent or config.get(Agents).default
    shell = call.channel.environment() or os.environ
    program = launcher.interactive(workspace, name, shell, model=model, effort=effort, resume=resume)
    if name != "shell" and program.sandbox != "bubblewrap":
        why = "evolution mode is on" if sandbox.is_lifted(workspace) else sandbox.obstacle()
        what = "only its own sandbox or allow-list" if program.sandbox == "client" else "no sandbox"
        call.channel.show(Result(note=f"{name} has {what}: {why}."))
    try:
        call.channel.become(program.argv, workspace.path, program.environment)
    except ConnectionError:
        pass  # the client is now that program
    except OSError as error:
        raise Unavailable(f"could not start {program.argv[0]}: {error}") from None
    return Result()
