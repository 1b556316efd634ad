"""opencode."""

import json
from collections.abc import Mapping
from pathlib import Path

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
from alice_workspace.agents.variables import MODEL_PROVIDERS
from gateway.api import Workspace

_OWN_SETTINGS = ("opencode.json", "opencode.jsonc", ".opencode")


class Opencode(Agent):
    program, package = "opencode", "opencode-ai"
    variables = rf"OPENCODE_\w+|{MODEL_PROVIDERS}"
    obeys = _OWN_SETTINGS

    def arguments(self, launch: Launch) -> list[str]:
        chosen = [*option("--model", launch.model), *resuming(launch, "--session")]
        if not launch.headless:
            return chosen
        title = ["--title", launch.workspace.name]  # or it would ask a model for one
        unasked = ["--auto"] * (launch.level != "client")  # a question that nobody answers ends the run
        return ["run", "--format", "json", *title, *unasked, *chosen, *option("--variant", launch.effort)]

    def extra_variables(self, launch: Launch) -> dict[str, str]:
        if launch.level != "client":
            return {}
        rest = "deny" if launch.headless else "ask"
        rules = {  # later ones win
            "*": rest,
            **dict.fromkeys(("read", "glob", "grep", "skill"), "allow"),
            "edit": {"*": "allow", **{f"{name}*": "deny" for name in (*_OWN_SETTINGS, ".git/")}},
            "external_directory": "deny",
            "bash": {"*": rest, **{f"{binary} *": "allow" for binary in BINARIES}, "*>*": rest},
        }
        return {"OPENCODE_PERMISSION": json.dumps(rules)}

    def footprint(self, home: Path, environment: Mapping[str, str], workspace: Workspace) -> Footprint:
        def place(kind: str, default: str) -> Path:
            return Path(environment.get(f"XDG_{kind}_HOME") or home / default, "opencode")

        data, chosen_model = place("DATA", ".local/share"), matching(place("STATE", ".local/state"), "*.json")
        return Footprint(
            settings=matching(place("CONFIG", ".config"), "*"),
            sessions={"data": data, "cache": place("CACHE", ".cache")},
            runnable_login=data / "auth.json",
            copies={path: path.read_bytes() for path in chosen_model},
        )

    def hear(self, event: Event, run: Transcript) -> None:
        run.session_id = event.get("sessionID") or run.session_id
        match event:
            case {"type": "text", "part": {"text": str(text)}}:
                run.say_whole(text)
            case {"type": "step_finish", "part": {"tokens": dict(tokens)} as step}:
                run.finished = step.get("reason") != "tool-calls"
                cached = total(tokens.get("cache") or {}, "read write")
                run.spend(total(tokens, "input output reasoning") + cached, step.get("cost"))
            case {"type": "error", "error": dict(error)}:
                data = error.get("data") or {}
                run.error = " ".join(str(part) for part in (data.get("statusCode"), data.get("message")) if part)
                run.error = run.error or str(error.get("name", "it gave no reason"))
