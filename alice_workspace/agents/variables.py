"""Which variables of a shell an agent is given. A shell may hold a broker's keys, so the rest are left out."""

import contextlib
import re
from collections.abc import Iterable, Mapping
from pathlib import Path

MODEL_PROVIDERS = (
    "(ANTHROPIC|OPENAI|AZURE_OPENAI|GEMINI|GOOGLE_GENERATIVE_AI|GOOGLE_CLOUD|GOOGLE_VERTEX|OPENROUTER|AI_GATEWAY|XAI"
    "|DEEPSEEK|MISTRAL|GROQ|CEREBRAS|NVIDIA|FIREWORKS|TOGETHER|BASETEN|ZAI|ZHIPU|MINIMAX|MOONSHOT|KIMI|QWEN|DASHSCOPE"
    r"|XIAOMI|OLLAMA|OPENCODE)_\w+"
)

_EVERYDAY = re.compile(
    r"HOME|USER|LOGNAME|SHELL|LANG|LANGUAGE|LC_\w+|TZ|TMPDIR|TERM|COLORTERM|TERM_PROGRAM\w*|NO_COLOR|EDITOR|VISUAL"
    r"|XDG_(CONFIG|DATA|STATE|CACHE)_HOME|ALICE_OFFLINE|(?i:(HTTPS?|ALL|NO)_PROXY)"
    r"|SSL_CERT_(FILE|DIR)|NODE_EXTRA_CA_CERTS|REQUESTS_CA_BUNDLE"
)
_BEDROCK = re.compile("AWS_BEARER_TOKEN_BEDROCK|AWS_REGION")
_OF_ANOTHER_SESSION = re.compile(  # the shell may itself be an agent's
    r"CLAUDE_(PID|CODE_(ENTRYPOINT|SSE_PORT|MESSAGING_\w+|CHILD_SESSION))|\w+_(SESSION|THREAD)_ID|CODEX_SANDBOX\w*"
    r"|GEMINI_CLI(_IDE_\w+)?|OPENCODE_PID"
)
_NAMED = re.compile(r"""["'{:$]([A-Z][A-Z0-9_]+)["'}]""")  # env_key = "NAME", {env:NAME}, "$NAME" and ${NAME}
_NAMES_A_FILE = re.compile(r"\w+_(CERT_FILE|CERT_DIR|CERTS|BUNDLE|CERTIFICATE|CREDENTIALS)|OPENCODE_CONFIG(_DIR)?")
_HOLDS_A_KEY = re.compile(r"KEY|TOKEN$|SECRET|PASSWORD")
_SHORTEST_KEY = 12


def everyday(shell: Mapping[str, str]) -> dict[str, str]:
    return {name: value for name, value in shell.items() if _EVERYDAY.fullmatch(name)}


def of_login(shell: Mapping[str, str], pattern: str, settings: Iterable[Path], also: Iterable[str]) -> dict[str, str]:
    """A client's own variables, and those that its settings name."""
    named = {*also, *_NAMED.findall(shell.get("OPENCODE_CONFIG_CONTENT", ""))}
    for path in settings:
        if path.suffix in (".json", ".jsonc", ".toml"):
            with contextlib.suppress(OSError):
                named.update(_NAMED.findall(path.read_text("utf-8", "replace")))
    return {
        name: value
        for name, value in shell.items()
        if (name in named or re.fullmatch(pattern, name) or _BEDROCK.fullmatch(name))
        and not (_OF_ANOTHER_SESSION.fullmatch(name) or _EVERYDAY.fullmatch(name) or name == "PATH")
    }


def files_named(environment: Mapping[str, str]) -> list[Path]:
    return [Path(value) for name, value in environment.items() if _NAMES_A_FILE.fullmatch(name) and value[:1] == "/"]


def keys(environment: Mapping[str, str]) -> list[str]:
    """The values that must reach no log."""
    return [value for name, value in environment.items() if _HOLDS_A_KEY.search(name) and len(value) >= _SHORTEST_KEY]
