"""Points a provider in the gateway at the scripted model."""

from tests.support.agents import KEY

MODELS = {
    "anthropic": "claude-sonnet-5-5",
    "openai": "gpt-5",
    "google": "gemini-2.5-pro",
    "ollama": "qwen3",
    "compatible": "local",
    "agent-sdk": "claude-sonnet-5-5",
}
ORDER = {"alice_id": "sim:AAPL", "side": "buy", "qty": "10"}


def use(alice, provider, mock):
    vendor = provider.replace("agent-sdk", "anthropic")
    address = mock.url + ("" if vendor in ("anthropic", "google") else "/v1")
    alice(f"alice secret set --name {vendor}", secrets={"key": KEY})
    alice(f"alice config set --key chat.addresses.{vendor} --value {address}")
    alice(f"alice config set --key chat.provider --value {provider}")
    alice(f"alice config set --key chat.model --value {MODELS[provider]}")


def tool(name, /, **arguments):
    return {"tool": name, "args": arguments}


def opening(*groups):
    return tool("open_tools", groups=list(groups))


def proposing(reply="Proposed."):
    return [opening("order", "git"), tool("order_place", **ORDER, message="Cheap"), tool("git_push"), {"text": reply}]
