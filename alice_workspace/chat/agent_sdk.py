"""The Claude Agent SDK as a provider. It has Alice's tools and none of its own, and keeps nothing between turns."""

import asyncio
import tempfile
from decimal import Decimal
from pathlib import Path
from typing import Any

import claude_agent_sdk as sdk

from alice_workspace.agents.claude import Claude
from alice_workspace.chat.hosted import Hosted, Sitting
from alice_workspace.chat.kit import OPEN, Kit
from alice_workspace.chat.turn import recap, spoken
from gateway.runtime.tools import group_of

SERVER = "alice"

_USE = {
    "type": "object",
    "required": ["name"],
    "properties": {"name": {"type": "string"}, "arguments": {"type": "object"}},
}


class AgentSdk(Hosted):
    async def converse(self, sitting: Sitting) -> None:
        run, (*earlier, asked) = sitting.run, sitting.turn.messages
        prompt = "\n\n".join(filter(None, [recap(earlier), spoken(asked)]))
        with tempfile.TemporaryDirectory(prefix="alice-sdk-", ignore_cleanup_errors=True) as folder:
            try:
                async with sdk.ClaudeSDKClient(_options(sitting, Path(folder))) as client:
                    await client.query(prompt)
                    async for message in client.receive_response():
                        Claude().hear(_event(message, sitting), run)
                        if run.hopeless:
                            return
            except sdk.ClaudeSDKError as error:
                run.error = run.error or str(error)
        if not (run.finished or run.error):
            run.error = "it ended before it had finished"


def _event(message: sdk.Message, sitting: Sitting) -> dict[str, Any]:
    """A message as Claude Code printed it, which is what the SDK runs."""
    match message:
        case sdk.StreamEvent():
            return {"type": "stream_event", "event": message.event}
        case sdk.AssistantMessage():
            return {"type": "assistant", "message": {"id": message.message_id, "usage": message.usage}}
        case sdk.SystemMessage():
            return message.data
        case sdk.ResultMessage():
            limit = {"result": sitting.out_of_steps} if message.subtype == "error_max_turns" else {}
            cost = Decimal(repr(message.total_cost_usd or 0))
            return {**vars(message), "type": "result", "total_cost_usd": cost, **limit}
    return {}


def _options(sitting: Sitting, folder: Path) -> sdk.ClaudeAgentOptions:
    """It starts in an empty folder, since it is in no sandbox and a workspace's settings could have it run a hook."""
    instructions = folder / "instructions.md"
    instructions.write_text(sitting.instructions, "utf-8", "replace")
    return sdk.ClaudeAgentOptions(
        tools=[],
        mcp_servers={SERVER: _server(sitting.kit)} if sitting.kit else {},
        strict_mcp_config=True,
        allowed_tools=[f"mcp__{SERVER}"],
        permission_mode="dontAsk",
        setting_sources=[],
        verbatim_prompts=True,  # or "@/a/path" in a headline would be read from the disk
        system_prompt={"type": "file", "path": str(instructions)},
        model=sitting.turn.choice.model,
        effort=sitting.turn.effort,
        max_turns=sitting.max_steps,
        include_partial_messages=True,
        cwd=folder,
        stderr=lambda _: None,
        env={
            "ANTHROPIC_API_KEY": sitting.key,
            "ANTHROPIC_BASE_URL": sitting.address,
            "CLAUDE_CONFIG_DIR": str(folder),
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            "CLAUDE_CODE_MAX_RETRIES": "2",
            "ENABLE_TOOL_SEARCH": "false",
        },
    )


def _server(kit: Kit) -> sdk.McpSdkServerConfig:
    """The SDK's tools are fixed for a turn, so an opened tool is described in words and called by name."""

    async def result(name: str, arguments: dict[str, Any]) -> dict[str, Any]:
        text = await asyncio.to_thread(kit.call, name, arguments)
        return {"content": [{"type": "text", "text": text}], "is_error": text.startswith("error")}

    @sdk.tool(OPEN.name, f"{OPEN.description} Do this in each turn, and call them through use_tool.", OPEN.input_schema)
    async def open_tools(arguments: dict[str, Any]) -> dict[str, Any]:
        answer = await result(OPEN.name, arguments)
        wanted = [tool for tool in kit.opened if group_of(tool.name) in arguments["groups"]]
        answer["content"][0]["text"] += "".join(f"\n{tool.model_dump_json()}" for tool in wanted)
        return answer

    @sdk.tool("use_tool", f"Call a tool that {OPEN.name} gave you.", _USE)
    async def use_tool(arguments: dict[str, Any]) -> dict[str, Any]:
        return await result(arguments["name"], arguments.get("arguments", {}))

    return sdk.create_sdk_mcp_server(SERVER, tools=[open_tools, use_tool])
