"""Claude Code."""

import contextlib
import json
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from alice_workspace.agents.interface import (
    BINARIES,
    Agent,
    Event,
    Footprint,
    Launch,
    Transcript,
    matching,
    option,
    resuming,
    total,
)
from gateway.api import Workspace

REFUSALS_TO_TRY = 3  # the first may only mean that a login is due for renewal

_TOKENS = "input_tokens output_tokens cache_creation_input_tokens cache_read_input_tokens"
_SETTINGS = "settings.json keybindings.json *.md *.sh agents commands hooks output-styles plugins rules skills"
_TOOLS = ["Bash", "Read", "Edit", "Write", "Glob", "Grep", "Skill"]


class Claude(Agent):
    program, package = "claude", "@anthropic-ai/claude-code"
    variables = (
        r"(ANTHROPIC|CLAUDE|DISABLE|MCP|VERTEX|CLOUD_ML|BASH_DEFAULT|BASH_MAX)_\w+|MAX_\w+_TOKENS|API_TIMEOUT_MS"
    )
    obeys = (".claude/settings.json",)
    whole_session = "cost_usd"

    def arguments(self, launch: Launch) -> list[str]:
        chosen = [*option("--model", launch.model), *option("--effort", launch.effort), *resuming(launch, "--resume")]
        chosen += ["--settings", json.dumps(_settings(launch))]
        if not launch.headless:
            return chosen
        chosen += ["-p", "--output-format", "stream-json", "--verbose", "--permission-mode", "dontAsk"]
        chosen += ["--include-partial-messages"] * launch.streaming
        if launch.level == "client":
            chosen += ["--setting-sources", "user,project", "--strict-mcp-config"]
        return [*chosen, "--tools", ",".join(_tools(launch))]

    def footprint(self, home: Path, environment: Mapping[str, str], workspace: Workspace) -> Footprint:
        moved = environment.get("CLAUDE_CONFIG_DIR")
        folder, state = Path(moved or home / ".claude"), Path(moved or home, ".claude.json")
        return Footprint(
            settings=matching(folder, _SETTINGS),
            sessions={"projects": folder / "projects"},
            logins=[folder / ".credentials.json"],
            copies={state: _without_other_projects(state, workspace)},
        )

    def hear(self, event: Event, run: Transcript) -> None:
        run.session_id = event.get("session_id") or run.session_id
        match event:
            case {"type": "stream_event", "event": {"type": "message_start"}}:
                run.text = ""
            case {"type": "stream_event", "event": {"delta": {"type": "text_delta", "text": str(piece)}}}:
                run.say(piece)
            case {"type": "assistant", "message": {"id": str(message), "usage": dict(usage)}}:
                run.steps[message] = total(usage, _TOKENS)  # for a run that is cut short
            case {"subtype": "api_retry", "error_status": 401 | 403 as status, "attempt": int(attempt)}:
                run.error, run.hopeless = f"the model's server answered {status}", attempt >= REFUSALS_TO_TRY
            case {"type": "result"}:
                text = str(event.get("result") or "; ".join(event.get("errors") or ()))
                run.text, run.error = ("", text or "it gave no reason") if event.get("is_error") else (text, None)
                run.finished, run.steps, run.cost_usd = True, {}, None
                run.spend(total(event.get("usage") or {}, _TOKENS), event.get("total_cost_usd"))


def _tools(launch: Launch) -> list[str]:
    return _TOOLS if launch.level == "client" else [*_TOOLS, "WebFetch", "WebSearch"]


def _settings(launch: Launch) -> dict[str, Any]:
    """Given at launch, since the agent can edit the workspace's own settings, and hooks in those would run."""
    ours = [*(f"Bash({binary} *)" for binary in BINARIES), "Edit(./**)"]
    if launch.level == "client":
        deny = [f"{tool}(/{folder}/**)" for folder in launch.private for tool in ("Read", "Edit")]
        return {"disableAllHooks": True, "permissions": {"allow": ours, "deny": deny}, **_own_sandbox(launch)}
    allow = _tools(launch) if launch.headless else ours
    return {"sandbox": {"enabled": False}, "permissions": {"allow": allow}}  # its own cannot start inside ours


def _own_sandbox(launch: Launch) -> dict[str, Any]:
    """On Linux it is made of bubblewrap too, so where ours cannot start, nor can it."""
    strict = {"enabled": True, "autoAllowBashIfSandboxed": False, "allowUnsandboxedCommands": False}
    reach = {"allowUnixSockets": [launch.environment["ALICE_SOCKET"]]}
    sandbox = {**strict, "filesystem": {"denyRead": [*map(str, launch.private)]}, "network": reach}
    return {"sandbox": sandbox} if sys.platform == "darwin" else {}


def _without_other_projects(state: Path, workspace: Workspace) -> bytes:
    """This file has the account beside MCP commands and every project's history, and Claude writes it all the time."""
    kept: dict[str, Any] = {}
    with contextlib.suppress(OSError, ValueError, TypeError):
        kept |= json.loads(state.read_bytes())
    return json.dumps({**kept, "projects": {str(workspace.path): {"hasTrustDialogAccepted": True}}}).encode()
