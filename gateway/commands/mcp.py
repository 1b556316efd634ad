import json
import sys
from typing import Annotated

from gateway import wire
from gateway.api import (
    ANYONE,
    DETAIL,
    EXECUTE,
    READ,
    TIMELESS,
    VERBATIM,
    BadInput,
    Call,
    Group,
    Home,
    Result,
    Row,
    about,
)
from gateway.runtime.tools import Tool, Toolbox, group_of

mcp = Group("Offer a workspace's commands to an MCP client, as tools.", default="serve", time=TIMELESS)

Groups = Annotated[list[str], about("Offer these groups or tools in place of those in the setting tools.groups.")]


class ToolGroup(Row):
    group: str
    usual: bool
    summary: str


class ToolGroups(Result):
    groups: list[ToolGroup]


class Tools(Result):
    names: list[str]
    tools: Annotated[list[Tool], DETAIL]


class ToolAnswer(Result):
    exit_code: int
    text: Annotated[str, VERBATIM]


@mcp.command(effect=EXECUTE, caller=ANYONE, example="--group order --group git")
def serve(
    call: Call,
    home: Home,
    toolbox: Toolbox,
    group: Groups = [],
    http: Annotated[bool, about("Serve streamable HTTP on loopback, with a token.")] = False,
    port: Annotated[int, about("For --http; 0 takes a free one.", ge=0, le=65535)] = 0,
) -> Result:
    """Serve MCP on standard input and output, with this workspace's authority: outside one, that of main.

    With --http the address and a bearer token are printed. To keep one token, set ALICE_MCP_TOKEN.
    """
    if port and not http:
        raise BadInput("--port is for --http", "add --http")
    toolbox.tools(group or toolbox.usual_groups())
    workspace = call.workspace
    environment = {**(call.channel.environment() or {}), "ALICE_SOCKET": wire.socket_path(str(home.path), workspace.id)}
    program = [sys.executable, "-P", "-m", "gateway.surfaces.mcp", str(port) if http else "stdio", *group]
    call.channel.become(program, workspace.path, environment)
    return Result()


@mcp.command(effect=READ)
def groups(toolbox: Toolbox) -> ToolGroups:
    """List the groups of tools, and which are offered, whole or in part, unless others are asked for."""
    usual = {group_of(chosen) for chosen in toolbox.usual_groups()}
    found = toolbox.groups().items()
    return ToolGroups(groups=[ToolGroup(group=name, usual=name in usual, summary=text) for name, text in found])


@mcp.command(effect=READ, example="--group order")
def tools(toolbox: Toolbox, group: Groups = []) -> Tools:
    """List the tools that a client would be offered. --json has their schemas."""
    offered = toolbox.tools(group or toolbox.usual_groups())
    return Tools(names=[tool.name for tool in offered], tools=offered)


@mcp.command(effect=EXECUTE, caller=ANYONE, example="""--tool git_log --arguments '{"limit": 5}'""")
def call_(
    call: Call,
    toolbox: Toolbox,
    tool: Annotated[str, about("The tool's name.")],
    arguments: Annotated[str, about("One JSON object.")] = "{}",
    group: Groups = [],
) -> ToolAnswer:
    """Call one tool as a client would, and show what the model would be told."""
    try:
        given = json.loads(arguments)
    except (ValueError, RecursionError):
        given = None
    if not isinstance(given, dict):
        raise BadInput("--arguments takes one JSON object", """such as '{"limit": 5}'""")
    answer = toolbox.call(call.workspace, tool, given, group or toolbox.usual_groups(), call.channel.is_gone)
    return ToolAnswer(exit_code=answer.code, text=answer.text)
