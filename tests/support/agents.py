"""Points a real agent CLI at the scripted model, with a made-up key, or puts a script in its place."""

import json
import os
import subprocess
from pathlib import Path

import pytest

from alice_workspace.agents import bubblewrap
from tests.support.desk import SCRIPTS
from tests.support.outside import missing, program

KEY = "made-up-model-key"

_ON_REQUEST = pytest.mark.skipif(not os.environ.get("ALICE_TEST_ALL_AGENTS"), reason="needs make test-agents")
EVERY_AGENT = ["claude", "codex", *(pytest.param(name, marks=_ON_REQUEST) for name in ("opencode", "pi", "gemini"))]

CODEX_CONFIG = """
model = "{model}"
model_provider = "mock"
check_for_update_on_startup = false
[analytics]
enabled = false
[model_providers.mock]
name = "mock"
base_url = "{url}/v1"
env_key = "MOCK_API_KEY"
wire_api = "responses"
request_max_retries = 0
stream_max_retries = 0
"""


def use_mock(installed, agent, mock, model="gpt-5.5"):
    """Call it before anything starts the gateway, if the gateway is to start the agent by itself."""
    folders = [program(agent).parent, program("node").parent]
    installed.env["PATH"] = ":".join([*map(str, folders), "/usr/bin", "/bin"])
    installed.env["PATH"] += f":{SCRIPTS}"
    variables, settings = _CONFIGURE[agent](mock.url, model)
    installed.env |= {"SHELL": "/bin/bash", **variables}
    for name, content in settings.items():
        path = Path(installed.env["HOME"], name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(content if isinstance(content, str) else json.dumps(content))


def _claude(url, _):
    quiet = {"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1"}
    return {"ANTHROPIC_API_KEY": KEY, **quiet}, {".claude/settings.json": {"env": {"ANTHROPIC_BASE_URL": url}}}


def _codex(url, model):
    return {"MOCK_API_KEY": KEY}, {".codex/config.toml": CODEX_CONFIG.format(url=url, model=model)}


def _opencode(url, _):
    quiet = {f"OPENCODE_DISABLE_{what}": "1" for what in ("AUTOUPDATE", "MODELS_FETCH", "DEFAULT_PLUGINS")}
    options = {"baseURL": f"{url}/v1", "apiKey": "{env:MOCK_API_KEY}"}
    provider = {"npm": "@ai-sdk/openai-compatible", "options": options, "models": {"m": {}}}
    settings = {"model": "mock/m", "share": "disabled", "provider": {"mock": provider}}
    return {"MOCK_API_KEY": KEY, **quiet}, {".config/opencode/opencode.json": settings}


def _pi(url, _):
    if int(subprocess.check_output([program("node"), "--print", "parseInt(process.versions.node)"])) < 22:
        missing("Node 22 on PATH, for Pi")
    provider = {"baseUrl": f"{url}/v1", "api": "openai-completions", "apiKey": "$MOCK_API_KEY", "models": [{"id": "m"}]}
    return {"MOCK_API_KEY": KEY, "PI_OFFLINE": "1", "PI_TELEMETRY": "0"}, {
        ".pi/agent/models.json": {"providers": {"mock": provider}},
        ".pi/agent/settings.json": {"defaultProvider": "mock", "defaultModel": "m"},
    }


def _gemini(url, _):
    settings = {
        "security": {"auth": {"selectedType": "gemini-api-key"}},
        "model": {"name": "gemini-2.5-pro"},
        "privacy": {"usageStatisticsEnabled": False},
        "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
    }
    return {"GEMINI_API_KEY": KEY, "GOOGLE_GEMINI_BASE_URL": url}, {".gemini/settings.json": settings}


_CONFIGURE = {"claude": _claude, "codex": _codex, "opencode": _opencode, "pi": _pi, "gemini": _gemini}


def stand_in(folder, name, script):
    """A shell script under an agent's name; put `folder` on PATH. `reply TEXT` ends it as Claude Code would."""
    folder.mkdir(exist_ok=True)
    reply = """reply() { printf '{"type":"result","result":"%s"}\\n' "$1"; }"""
    (folder / name).write_text(f"#!/bin/sh\n{reply}\n{script}\n")
    (folder / name).chmod(0o755)


def needs_bubblewrap():
    if reason := bubblewrap.obstacle(program("bwrap")):
        missing(f"a working sandbox ({reason})")
