"""Gemini CLI."""

from collections.abc import Mapping
from pathlib import Path

from alice_workspace.agents.interface import LAST, Agent, Event, Footprint, Launch, Transcript, matching, option, total
from gateway.api import Home, Workspace

_SETTINGS = "settings.json keybindings.json .env *.md installation_id agents commands extensions policies skills"
_LOGINS = ("oauth_creds.json", "google_accounts.json", "gemini-credentials.json")


class Gemini(Agent):
    program, package = "gemini", "@google/gemini-cli"
    variables = r"(GEMINI|GOOGLE)_\w+"
    obeys = (".gemini", ".env")

    def arguments(self, launch: Launch) -> list[str]:
        chosen = [*option("--model", launch.model), "--skip-trust"]
        chosen += option("--resume", "latest" if launch.resume == LAST else launch.resume)
        if launch.headless and launch.level != "client":
            chosen += ["--approval-mode", "yolo"]
        else:
            chosen += ["--policy", str(Home.shipped("data/gemini-policy.toml"))]
        return [*chosen, *["--output-format", "stream-json"] * launch.headless]

    def extra_variables(self, launch: Launch) -> dict[str, str]:
        own_sandbox_off = {"GEMINI_SANDBOX": "false"} if launch.level == "bubblewrap" else {}
        return {"GEMINI_CLI_TRUST_WORKSPACE": "true", **own_sandbox_off}

    def footprint(self, home: Path, environment: Mapping[str, str], workspace: Workspace) -> Footprint:
        folder = Path(environment.get("GEMINI_CLI_HOME") or home, ".gemini")
        return Footprint(
            settings=matching(folder, _SETTINGS),
            sessions={"tmp": folder / "tmp"},
            logins=[folder / name for name in _LOGINS],
        )

    def hear(self, event: Event, run: Transcript) -> None:
        match event:
            case {"type": "init", "session_id": str(session)}:
                run.session_id = session
            case {"type": "tool_use"}:
                run.text = ""
            case {"type": "message", "role": "assistant", "content": str(piece)}:
                run.say(piece)
            case {"type": "result"}:
                run.finished = True
                run.spend(total(event.get("stats") or {}, "total_tokens"))
                if event.get("status") != "success":
                    run.error = str((event.get("error") or {}).get("message", "it gave no reason"))
