"""`config/chat.json`, which is read at each turn."""

from typing import Annotated, Literal, get_args

from pydantic import Field

from alice_workspace.arguments import Model
from alice_workspace.settings import AgentName
from gateway.api import about, form
from gateway.runtime.tools import TOOLS
from gateway.storage.config import Section, Setting
from gateway.storage.config_checks import WORKSPACES, Within

DEFAULT = "default"
SDK = "agent-sdk"

Vendor = Literal["anthropic", "openai", "google", "ollama", "compatible"]  # each is the tool loop in process
ProviderName = Literal[AgentName, "agent-sdk", Vendor]
ChannelName = Annotated[
    str, Field(pattern=form(r"^[a-z0-9][a-z0-9_-]{0,39}$", "up to 40 lower-case letters, digits, - and _"))
]
Address = Annotated[
    str, Field(pattern=form(r"^https?://[^\s@?#]+$", "an http:// or https:// address with no login or query"))
]

VENDORS: tuple[str, ...] = get_args(Vendor)
EXTRAS = (SDK, *VENDORS)


class Choice(Setting):
    provider: ProviderName
    model: Model = None


class ChannelSettings(Setting):
    """With no `workspace`, each workspace has a conversation of its own under the channel's name."""

    provider: ProviderName | None = None
    model: Model = None
    prompt: str = ""
    disabled_tools: Annotated[tuple[str, ...], TOOLS] = ()
    workspace: Annotated[str | None, WORKSPACES] = None


class ChatSettings(Section):
    name = "chat"

    provider: Annotated[ProviderName | None, about("By default, the setting agents.default.")] = None
    model: Model = None
    fallback: Annotated[Choice | None, about("Tried when the provider does not answer at all.")] = None
    addresses: Annotated[dict[Vendor, Address], about("Where each vendor's API is, if not at its usual place.")] = {}
    max_steps: Annotated[
        int, Within(1, 1000), about("Model calls in one turn, for the SDK and the loop in process.", ge=1)
    ] = 25
    context_tokens: Annotated[
        int, Within(1000, 10**8), about("The model's context, near which a conversation is compacted.", ge=1000)
    ] = 120_000
    channels: dict[ChannelName, ChannelSettings] = {}

    @property
    def every_channel(self) -> dict[str, ChannelSettings]:
        return {DEFAULT: ChannelSettings(), **self.channels}

    def choice(self, channel: ChannelSettings, usual: AgentName) -> Choice:
        """A model is one provider's, so a channel with a provider of its own does not inherit it."""
        if channel.provider:
            return Choice(provider=channel.provider, model=channel.model)
        return Choice(provider=self.provider or usual, model=channel.model or self.model)
