"""A turn of a conversation, from the message to the stored reply, whichever provider answers."""

import contextlib
import pkgutil
import threading
from collections.abc import Callable, Iterator
from dataclasses import replace
from decimal import Decimal
from functools import partial

from alice_workspace.agents.interface import Reply
from alice_workspace.chat import compaction
from alice_workspace.chat.conversations import Conversation, Conversations
from alice_workspace.chat.settings import SDK, VENDORS, ChannelSettings, ChatSettings, Choice
from alice_workspace.chat.turn import Provider, Turn
from alice_workspace.settings import Agents
from alice_workspace.spending import Spending
from gateway.api import AliceError, Call, Home, NotFound, Service, Services, Unavailable, did_you_mean
from gateway.api.errors import needs_extra
from gateway.api.workspaces import Workspaces
from gateway.runtime.connectors import LastChannel, Place
from gateway.storage.config import Config

SPENDER = "chat"
NO_REPLY = "There was no reply: "

Spend = Callable[[int | None, Decimal | None], None]  # tokens, and their cost in USD


class Chat(Service):
    def __init__(
        self,
        services: Services,
        home: Home,
        config: Config,
        workspaces: Workspaces,
        conversations: Conversations,
    ) -> None:
        self._services, self._home, self._config = services, home, config
        self._workspaces, self._conversations = workspaces, conversations
        self._answering: set[tuple[str, str]] = set()
        self._lock = threading.Lock()

    def channels(self, call: Call) -> dict[str, ChannelSettings]:
        """A workspace does not see the channels of another."""
        own = call.caller.workspace or call.on_behalf_of
        every = self._config.get(ChatSettings).every_channel
        return {name: one for name, one in every.items() if not own or one.workspace in (None, own.name)}

    def conversation(self, call: Call, channel: str) -> Conversation:
        channels = self.channels(call)
        if channel not in channels:
            hint = f"see `alice chat list`; the owner makes one with: alice chat configure --channel {channel}"
            raise NotFound(f'no channel "{channel}"{did_you_mean(channel, channels)}', hint)
        named = channels[channel].workspace
        return self._conversations.of(self._workspaces.find(named) if named else call.workspace, channel)

    def choice(self, channel: ChannelSettings) -> Choice:
        return self._config.get(ChatSettings).choice(channel, self._config.get(Agents).default)

    def ask(self, call: Call, channel: str, message: str) -> Reply:
        """Raises unless there is a reply."""
        conversation, spending = self.conversation(call, channel), self._services.get(Spending)
        with self._floor(call, conversation):
            if call.caller.is_owner:
                place = Place(
                    surface=call.channel.surface, channel=channel, workspace=call.on_behalf_of and call.on_behalf_of.id
                )
                self._services.get(LastChannel).note(place)
            spending.admit(SPENDER)
            turn = self._turn(call, conversation)
            return self.converse(conversation, turn, call.caller.name, message, partial(spending.record, SPENDER))

    def compact(self, call: Call, channel: str) -> tuple[int, int]:
        """Summarise all that was said. Returns the tokens before and after, roughly."""
        conversation, spending = self.conversation(call, channel), self._services.get(Spending)
        with self._floor(call, conversation):
            before = conversation.context()
            if any(message.role != "summary" for message in before):
                spending.admit(SPENDER)
                self._compact(conversation, self._turn(call, conversation), partial(spending.record, SPENDER), True)
            return compaction.size(before), compaction.size(conversation.context())

    def converse(self, conversation: Conversation, turn: Turn, by: str, message: str, spend: Spend) -> Reply:
        """Make room, store the message, and have it answered."""

        def on_tool(name: str, arguments: dict[str, object], result: str) -> None:
            conversation.add("tool", name, result, arguments=arguments)
            turn.on_tool(name, arguments, result)

        self._compact(conversation, turn, spend, False)
        asked = conversation.add("user", by, message)
        shown = [one for one in conversation.context() if one.role == "summary" or one.id <= asked.id]
        asking = replace(turn, messages=shown, on_tool=on_tool)
        try:
            reply = self._answer(asking, spend)
        except AliceError as error:
            conversation.add("notice", "alice", f"{NO_REPLY}{error.message}")
            raise
        conversation.add("assistant", reply.agent, reply.text, session=reply.session_id, briefing=asking.briefing)
        return reply

    def _turn(self, call: Call, conversation: Conversation) -> Turn:
        channel = self.channels(call)[conversation.name]
        manner = self._home.overridable("chat.md").read_text("utf-8", "replace")
        return Turn(
            conversation.workspace,
            self.choice(channel),
            instructions=f"{manner.strip()}\n\n{channel.prompt}".strip(),
            messages=[],
            disabled_tools=channel.disabled_tools,
            on_text=call.channel.stream,
            on_tool=lambda name, *_: call.channel.progress(f"used {name}"),
            abandoned=call.channel.is_gone,
            # A workspace's own PATH would choose what the gateway runs.
            environment=call.channel.environment() if call.caller.is_owner else None,
        )

    def _compact(self, conversation: Conversation, turn: Turn, spend: Spend, wholly: bool) -> None:
        def summarise(request: str) -> str:
            message = conversation.context()[-1].but(role="user", by="alice", text=request)
            quiet = replace(turn, instructions="", messages=[message], has_tools=False, on_text=lambda _: None)
            if summary := self._answer(quiet, spend).text.strip():
                return summary
            raise Unavailable("the model's summary was empty, so the conversation was not compacted", "try again")

        compaction.compact(conversation, self._config.get(ChatSettings).context_tokens, summarise, wholly=wholly)

    def _answer(self, turn: Turn, spend: Spend) -> Reply:
        """A provider that has begun may have staged an order, so only one that never answered is replaced."""
        fallback, failures = self._config.get(ChatSettings).fallback, []
        for choice in dict.fromkeys(filter(None, [turn.choice, fallback])):
            try:
                reply = self._ask(replace(turn, choice=choice))
            except AliceError as error:
                failures.append(error)
                continue
            spend(reply.tokens, reply.cost_usd)
            if not reply.error:
                return reply
            hint = "`alice-uta git status` shows anything that it staged" if reply.has_begun else "see: alice chat list"
            failures.append(Unavailable(f"{choice.provider} failed: {reply.error}", hint, code="agent-failed"))
            if reply.has_begun or turn.abandoned():
                break
        failures[0].message = "; and as the fallback, ".join(failure.message for failure in failures)
        raise failures[0]

    def _ask(self, turn: Turn) -> Reply:
        name = turn.choice.provider
        if name not in (SDK, *VENDORS):
            return self._load("agent_cli:AgentCli").answer(turn)
        extra, where = ("agent-sdk", "agent_sdk:AgentSdk") if name == SDK else ("models", "tool_loop:ToolLoop")
        try:
            return self._load(where).answer(turn)
        except ImportError:
            raise needs_extra(f"the provider {name}", extra) from None

    def _load(self, where: str) -> Provider:
        provider: Provider = self._services.get(pkgutil.resolve_name(f"{__package__}.{where}"))
        return provider

    @contextlib.contextmanager
    def _floor(self, call: Call, conversation: Conversation) -> Iterator[None]:
        """One turn at a time. A workspace waits for all of its own, so a model in a chat cannot start another."""
        key = (conversation.workspace.id, conversation.name)
        with self._lock:
            if any(other == key or (other[0] == key[0] and not call.caller.is_owner) for other in self._answering):
                message = f'nothing was sent: Alice is still answering in the workspace "{conversation.workspace.name}"'
                raise Unavailable(message, "wait for that reply; a chat cannot be started from within one", code="busy")
            self._answering.add(key)
        try:
            yield
        finally:
            self._answering.remove(key)
