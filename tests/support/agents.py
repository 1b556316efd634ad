"""Points a real agent CLI at the scripted model, with a made-up key."""

from pathlib import Path

from tests.support.outside import program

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
    folders = [program(agent).parent, program("node").parent]
    installed.env["PATH"] = ":".join([*map(str, folders), "/usr/bin", "/bin", installed.env["PATH"].partition(":")[0]])
    installed.env["SHELL"] = "/bin/bash"
    if agent == "claude":
        installed.env |= {
            "ANTHROPIC_BASE_URL": mock.url,
            "ANTHROPIC_API_KEY": "made-up",
            "CLAUDE_CODE_MAX_RETRIES": "0",
        }
        installed.env |= {"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1"}
    else:
        folder = Path(installed.env["HOME"], ".codex")
        folder.mkdir(exist_ok=True)
        (folder / "config.toml").write_text(CODEX_CONFIG.format(url=mock.url, model=model))
        installed.env["MOCK_API_KEY"] = "made-up"
