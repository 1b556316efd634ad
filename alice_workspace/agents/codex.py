"""Codex. Left to itself it loses our PATH, blocks every socket and hides the skills' descriptions."""

import json
from collections.abc import Mapping
from pathlib import Path

from alice_workspace.agents.interface import LAST, Agent, Event, Footprint, Launch, Transcript, matching, option, total
from gateway.api import Workspace

_INDEX = Path("/var/lib/codex")  # of its sessions, which it would otherwise build again at every start


class Codex(Agent):
    program, package = "codex", "@openai/codex"
    variables = r"(OPENAI|AZURE_OPENAI|CODEX)_\w+"
    obeys = (".codex",)
    whole_session = "tokens"

    def arguments(self, launch: Launch) -> list[str]:
        settings = ["allow_login_shell=false"]
        if launch.effort:
            settings.append(f'model_reasoning_effort="{launch.effort.replace("max", "xhigh")}"')
        if launch.headless:
            settings.append('approval_policy="never"')
        if launch.level == "client":
            flags = ["--enable", "network_proxy"]
            settings += _own_sandbox(launch)
        else:
            flags = ["--sandbox", "danger-full-access"]
        if launch.level == "bubblewrap":  # it could not save the answer to its question
            settings.append(f'projects={{{_quoted(launch.workspace.path)}={{trust_level="trusted"}}}}')
        flags += ["--disable", "omit_skill_descriptions", *option("--model", launch.model)]
        flags += [word for setting in settings for word in ("-c", setting)]
        resume = option("resume", "--last" if launch.resume == LAST else launch.resume)
        return ["exec", "--json", "--skip-git-repo-check", *flags, *resume, "-"] if launch.headless else flags + resume

    def extra_variables(self, launch: Launch) -> dict[str, str]:
        return {"CODEX_SQLITE_HOME": str(_INDEX)} if launch.level == "bubblewrap" else {}

    def footprint(self, home: Path, environment: Mapping[str, str], workspace: Workspace) -> Footprint:
        folder = Path(environment.get("CODEX_HOME") or home / ".codex")
        return Footprint(
            settings=matching(folder, "*.toml *.md hooks.json agents prompts rules"),
            sessions={"sessions": folder / "sessions", "index": _INDEX},
            logins=[folder / "auth.json"],
        )

    def hear(self, event: Event, run: Transcript) -> None:
        match event:
            case {"type": "thread.started", "thread_id": str(thread)}:
                run.session_id = thread
            case {"type": "item.completed", "item": {"type": "agent_message", "text": str(text)}}:
                run.say_whole(text)
            case {"type": "turn.completed", "usage": dict(usage)}:
                run.finished = True
                run.spend(total(usage, "input_tokens output_tokens"))
            case {"type": "turn.failed", "error": {"message": str(message)}}:
                run.error = message


def _own_sandbox(launch: Launch) -> list[str]:
    hidden = ",".join(f'{_quoted(folder)}="deny"' for folder in launch.private)
    network = "{enabled=true,dangerously_allow_all_unix_sockets=true}"  # it cannot allow just one
    return [
        'default_permissions="alice"',
        f'permissions.alice={{extends=":workspace",filesystem={{{hidden}}},network={network}}}',
    ]


def _quoted(path: Path) -> str:
    return json.dumps(str(path), ensure_ascii=False)
