"""Claude Code."""

import json

from alice_workspace.agents.interface import BINARIES, Agent, Launch, Reply, json_lines

_TOKENS = ("input_tokens", "output_tokens", "cache_creation_input_tokens", "cache_read_input_tokens")


class Claude(Agent):
    program, package = "claude", "@anthropic-ai/claude-code"

    def interactive(self, launch: Launch) -> list[str]:
        return [*(["--model", launch.model] if launch.model else []), "--settings", _settings(launch)]

    def headless(self, launch: Launch) -> list[str]:
        tools = "Bash,Read,Edit,Write,Glob,Grep,Skill"
        return [
            "-p",
            "--output-format",
            "json",
            "--permission-mode",
            "dontAsk",
            *self.interactive(launch),
            "--tools",
            tools,
        ]

    def read(self, output: str) -> Reply:
        result = next((event for event in json_lines(output) if event.get("type") == "result"), None)
        if result is None:
            return Reply(error="it gave no result")
        text, usage = result.get("result") or "", result.get("usage") or {}
        return Reply(
            text="" if result.get("is_error") else text,
            error=(text or result.get("subtype")) if result.get("is_error") else None,
            session_id=result.get("session_id"),
            tokens=sum(usage.get(name) or 0 for name in _TOKENS),
            cost_usd=result.get("total_cost_usd"),
        )


def _settings(launch: Launch) -> str:
    """Given at launch, since the agent can edit the workspace's own settings, and hooks in those would run."""
    allow = [*(f"Bash({binary} *)" for binary in BINARIES), "Edit(./**)"]
    deny = [f"{tool}(/{folder}/**)" for folder in launch.private for tool in ("Read", "Edit")]
    return json.dumps({"disableAllHooks": True, "permissions": {"allow": allow, "deny": deny}})
