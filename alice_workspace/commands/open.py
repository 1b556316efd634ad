import os
from typing import Annotated, Literal

from alice_workspace.agents.launcher import Launcher
from alice_workspace.arguments import Model, WorkspaceId
from alice_workspace.settings import AgentName, Agents
from gateway.api import EXECUTE, Call, Result, Unavailable, about, command
from gateway.api.workspaces import MAIN, Workspaces
from gateway.storage.config import Config


@command(effect=EXECUTE, example="--id research --agent claude")
def open_(
    call: Call,
    workspaces: Workspaces,
    launcher: Launcher,
    config: Config,
    id: WorkspaceId = MAIN,
    agent: Annotated[Literal[AgentName, "shell"] | None, about("By default, the setting agents.default.")] = None,
    model: Model = None,
) -> Result:
    """Start an agent, or a shell, in a workspace. Whatever it runs acts as that workspace."""
    workspace = workspaces.find(id)
    environment = launcher.environment(workspace, call.channel.environment() or os.environ)
    argv = launcher.interactive(agent or config.get(Agents).default, workspace, environment, model)
    try:
        call.channel.become(argv, workspace.path, environment)
    except ConnectionError:
        pass  # the client is now that program
    except OSError as error:
        raise Unavailable(f"could not start {argv[0]}: {error}") from None
    return Result()
