"""Pi, which has neither a sandbox nor an allow-list, and exits 0 whatever happened."""

from collections.abc import Mapping
from pathlib import Path

from alice_workspace.agents.interface import (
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
from alice_workspace.agents.variables import MODEL_PROVIDERS
from gateway.api import Workspace

_SETTINGS = "settings.json models.json keybindings.json mcp.json *.md bin extensions git npm prompts skills themes"


class Pi(Agent):
    program, package = "pi", "@earendil-works/pi-coding-agent"
    variables = rf"PI_\w+|{MODEL_PROVIDERS}"
    confines_itself = False

    def arguments(self, launch: Launch) -> list[str]:
        chosen = [*option("--model", launch.model), *option("--thinking", launch.effort)]
        skills = ["--no-approve", "--skill", ".agents/skills"]  # trusting the folder would run its extensions too
        return [*["-p", "--mode", "json"] * launch.headless, *skills, *chosen, *resuming(launch, "--session")]

    def footprint(self, home: Path, environment: Mapping[str, str], workspace: Workspace) -> Footprint:
        folder = Path(environment.get("PI_CODING_AGENT_DIR") or home / ".pi/agent")
        return Footprint(
            settings=matching(folder, _SETTINGS),
            sessions={"sessions": Path(environment.get("PI_CODING_AGENT_SESSION_DIR") or folder / "sessions")},
            runnable_login=folder / "auth.json",
            copies={path: path.read_bytes() for path in matching(folder, "models-store.json")},
        )

    def hear(self, event: Event, run: Transcript) -> None:
        match event:
            case {"type": "session", "id": str(session)}:
                run.session_id = session
            case {"type": "message_start", "message": {"role": "assistant"}}:
                run.text = ""
            case {"type": "message_update", "assistantMessageEvent": {"type": "text_delta", "delta": str(piece)}}:
                run.say(piece)
            case {"type": "message_end", "message": {"role": "assistant", "usage": dict(usage)} as message}:
                reason = message.get("stopReason")
                run.finished = reason != "toolUse"
                run.error = str(message.get("errorMessage") or reason) if reason in ("error", "aborted") else None
                run.spend(total(usage, "input output cacheRead cacheWrite"), (usage.get("cost") or {}).get("total"))
