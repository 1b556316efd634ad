import re
from typing import Annotated, Any

from alice_workspace.arguments import Model
from alice_workspace.chat import file_tools
from alice_workspace.chat.conversations import Conversation, Role
from alice_workspace.chat.service import NO_REPLY, Chat
from alice_workspace.chat.settings import DEFAULT, ChannelName, ChannelSettings, ChatSettings, ProviderName
from gateway.api import (
    ANYONE,
    DETAIL,
    EXECUTE,
    MARKDOWN,
    READ,
    WRITE,
    AliceError,
    BadInput,
    Call,
    Group,
    Listing,
    Moment,
    NotFound,
    Number,
    Page,
    Result,
    Row,
    about,
    did_you_mean,
)
from gateway.api.workspaces import Workspaces
from gateway.runtime.tools import Toolbox
from gateway.storage.config import Config
from gateway.storage.events import Events

chat = Group("Converse with Alice, through an agent CLI or any model.", default="open")

MAX_MESSAGE = 50_000

Channel = Annotated[ChannelName, about("The conversation; see `alice chat list`.")]


class Answer(Result):
    channel: Annotated[str, DETAIL]
    provider: Annotated[str, DETAIL]
    tokens: Annotated[int | None, DETAIL]
    cost_usd: Annotated[Number | None, DETAIL]
    reply: Annotated[str, MARKDOWN]


class ChannelRow(Row):
    channel: str
    workspace: str
    provider: str
    model: str | None
    messages: int
    disabled_tools: Annotated[list[str], DETAIL]
    prompt: Annotated[str, DETAIL]


class Channels(Listing):
    channels: list[ChannelRow]


class Said(Row):
    id: Annotated[str, DETAIL]
    at: Moment
    role: Role
    by: str
    text: str
    arguments: Annotated[dict[str, Any] | None, DETAIL]


class Messages(Listing):
    channel: str
    messages: list[Said]


class Compacted(Result):
    channel: str
    tokens_before: int
    tokens_after: int


@chat.command(effect=EXECUTE, caller=ANYONE, example="--channel research")
def open_(call: Call, service: Chat, channel: Channel = DEFAULT) -> Result:
    """Converse at the terminal. /compact summarises the conversation, and /exit or Ctrl-D leaves it."""
    conversation = service.conversation(call, channel)
    if not call.channel.interactive:
        raise BadInput("there is no terminal to chat in", 'send one message: alice chat ask --message "…"')
    provider, seen = service.choice(service.channels(call)[channel]).provider, conversation.length
    call.channel.show(Result(note=f"{channel}, in {conversation.workspace.name}, with {provider}. Ctrl-D leaves."))
    while (line := call.channel.ask("> ")) is not None and line.strip() not in ("/exit", "/quit"):
        seen = _show_notices(call, conversation, seen)
        try:
            if line.strip() == "/compact":
                call.channel.show(compact(call, service, channel))
            elif re.fullmatch(r"/\w*", line.strip()):
                call.channel.show(Result(note="The commands are /compact and /exit. Enter alone shows new notices."))
            elif line.strip():
                ask(call, service, line, channel)
                call.channel.stream("\n\n")
        except AliceError as error:
            call.channel.show(Result(note=f"error: {error.message}\n{error.hint}"))
        seen = _show_notices(call, conversation, seen)
    return Result()


def _show_notices(call: Call, conversation: Conversation, seen: int) -> int:
    """Later lines are set in, so that none can pass for another author's. Returns the last message looked at."""
    arrived = conversation.after(seen)
    for one in arrived:
        if one.role == "notice" and not one.clears and not (one.by == "alice" and one.text.startswith(NO_REPLY)):
            call.channel.show(Result(note="\n  │ ".join(f"{one.by}: {one.text}".splitlines())))
    return arrived[-1].id if arrived else seen


@chat.command(effect=EXECUTE, caller=ANYONE, example='--message "How did the portfolio do today?"')
def ask(
    call: Call,
    service: Chat,
    message: Annotated[str, about("What to say.", min_length=1, max_length=MAX_MESSAGE)],
    channel: Channel = DEFAULT,
) -> Answer:
    """Say something to Alice, and get the reply. The conversation carries on from the last message."""
    call.channel.progress("thinking")
    reply = service.ask(call, channel, message)
    return Answer(channel=channel, provider=reply.agent, tokens=reply.tokens, cost_usd=reply.cost_usd, reply=reply.text)


@chat.command(effect=READ)
def list_(call: Call, service: Chat) -> Channels:
    """List the channels, which are named conversations, and who answers in each."""
    rows = []
    for name, settings in service.channels(call).items():
        try:
            length = service.conversation(call, name).length
        except NotFound:  # its workspace was removed
            length = 0
        shown = {**dict(settings), **dict(service.choice(settings)), "channel": name, "messages": length}
        rows.append(ChannelRow.model_validate({**shown, "workspace": settings.workspace or call.workspace.name}))
    return Channels(channels=rows)


@chat.command(effect=READ, example="--channel research --limit 10")
def read(call: Call, service: Chat, page: Page, channel: Channel = DEFAULT) -> Messages:
    """Read the latest messages of a conversation, oldest first. --offset goes further back."""
    conversation = service.conversation(call, channel)
    said = [Said.model_validate({**dict(message), "id": str(message.id)}) for message in conversation.latest(page)]
    return Messages(channel=channel, messages=said, total=conversation.length)


@chat.command(effect=EXECUTE, caller=ANYONE, example="--channel research")
def compact(call: Call, service: Chat, channel: Channel = DEFAULT) -> Compacted:
    """Have the model summarise a conversation, and carry on from the summary. What was said stays stored."""
    call.channel.progress("summarising")
    before, after = service.compact(call, channel)
    return Compacted(channel=channel, tokens_before=before, tokens_after=after)


@chat.command(effect=WRITE, example="--channel research --provider ollama --model qwen3 --disable order")
def configure(
    call: Call,
    service: Chat,
    config: Config,
    toolbox: Toolbox,
    events: Events,
    workspaces: Workspaces,
    channel: Channel = DEFAULT,
    provider: Annotated[ProviderName | None, about("Who answers, from the next turn on.")] = None,
    model: Model = None,
    prompt: Annotated[str | None, about("Instructions for this channel.", max_length=MAX_MESSAGE)] = None,
    disable: Annotated[list[str], about('A tool or a group to withhold, such as "git_push" or "order".')] = [],  # noqa: B006
    enable: Annotated[list[str], about("One to offer again.")] = [],  # noqa: B006
    workspace: Annotated[str | None, about("Have the channel belong to this workspace alone.")] = None,
) -> Channels:
    """Make a channel, or change one."""
    if disable:
        groups = toolbox.groups()
        known = {*groups, file_tools.GROUP, *(tool.name for tool in (*toolbox.tools(groups), *file_tools.TOOLS))}
        if unknown := next((name for name in disable if name not in known), None):
            raise NotFound(f'no tool or group "{unknown}"{did_you_mean(unknown, known)}', "see: alice mcp groups")
    if workspace and channel == DEFAULT:
        raise BadInput("every workspace has the default channel", "name another with --channel")

    def change(settings: ChatSettings) -> ChatSettings:
        old = settings.channels.get(channel, ChannelSettings())
        new = ChannelSettings(
            provider=provider or old.provider,
            model=model or (old.model if provider in (None, old.provider) else None),
            prompt=old.prompt if prompt is None else prompt,
            disabled_tools=tuple(sorted({*old.disabled_tools, *disable} - {*enable})),
            workspace=workspaces.find(workspace).name if workspace else old.workspace,
        )
        return settings.but(channels={**settings.channels, channel: new})

    config.update(ChatSettings, change)
    events.announce("config.changed", by=call.caller.name, key=f"chat.channels.{channel}")
    return Channels(channels=[row for row in list_(call, service).channels if row.channel == channel])


@chat.command(effect=WRITE, example="--channel research")
def remove(call: Call, service: Chat, config: Config, events: Events, channel: Channel) -> Result:
    """Forget a channel's settings. What was said stays stored, and returns if the channel is made again."""
    if channel not in service.channels(call):
        raise NotFound(f'no channel "{channel}"{did_you_mean(channel, service.channels(call))}', "see: alice chat list")
    config.update(ChatSettings, lambda old: old.but(channels={k: v for k, v in old.channels.items() if k != channel}))
    events.announce("config.changed", by=call.caller.name, key=f"chat.channels.{channel}")
    return Result(note="Removed.")
