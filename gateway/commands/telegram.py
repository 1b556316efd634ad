import contextlib
from typing import Literal

from gateway.api import EXECUTE, OWNER, READ, WRITE, BadInput, Call, Group, Result
from gateway.runtime.lifecycle import Lifecycle
from gateway.storage.config import Config
from gateway.storage.events import Events
from gateway.storage.secrets import Secrets
from gateway.storage.vault import Vault
from gateway.surfaces.telegram.connector import Telegram
from gateway.surfaces.telegram.pairing import NAME, TOKEN, Line, Pairings
from gateway.surfaces.telegram.settings import TelegramSettings

telegram = Group("Converse, hear of fills and approve trades from your phone.", default="status")


class Invitation(Result):
    bot: str
    code: str
    url: str


class Standing(Result):
    state: Literal["unpaired", "pairing", "on", "off", "failing"]
    chat: str | None
    channel: str
    error: str | None


@telegram.command(effect=EXECUTE)
def pair(
    call: Call,
    connector: Telegram,
    pairings: Pairings,
    config: Config,
    keys: Secrets,
    vault: Vault,
    lifecycle: Lifecycle,
) -> Invitation:
    """Get a one-time code that makes a private chat with your bot the owner's, in place of any other.

    Make the bot with @BotFather. Unless its token is stored, it is asked for, or --secrets-stdin reads {"token": "…"}.
    """
    from gateway.surfaces.telegram.bot import Bot

    proof = vault.prove(call)
    token = (call.secrets.get("token") or keys.get(NAME) or call.secret("token", "The bot's token")).strip()
    if not TOKEN.fullmatch(token):
        hint = f"@BotFather gives one that looks like 123456:ABC-def; store it with: alice secret set --name {NAME}"
        raise BadInput("that is not a bot's token", hint)
    line = Line(pairings.settings.address, token)
    with contextlib.closing(Bot(line, lifecycle.stopping)) as bot:
        name = bot.call("getMe")["username"]
    keys.set(NAME, token)
    config.update(TelegramSettings, lambda settings: settings.but(enabled=True))
    code = pairings.invite(line, proof)
    connector.wake()
    note = "Open the link and press Start, or send the bot the code. It works once, within 10 minutes."
    return Invitation(bot=f"@{name}", code=code, url=f"https://t.me/{name}?start={code}", note=note)


@telegram.command(effect=READ, caller=OWNER)
def status(connector: Telegram, pairings: Pairings) -> Standing:
    """Show which chat is paired, and whether Telegram can be reached."""
    owner, settings, trouble = pairings.owner, pairings.settings, connector.trouble
    standing = Standing(state="on", chat=owner and owner.name, channel=settings.channel, error=None)
    if not (owner or pairings.is_inviting):
        return standing.but(state="unpaired", error=pairings.lapse, note="Pair a chat with: alice telegram pair")
    if not settings.enabled:
        return standing.but(state="off", note="Turn it on with: alice telegram on")
    if trouble and trouble.code != "lapsed":
        return standing.but(state="failing", error=trouble.message, note=trouble.hint)
    return standing.but(state="pairing") if pairings.is_inviting else standing


@telegram.command(effect=WRITE)
def on(call: Call, connector: Telegram, pairings: Pairings, config: Config, events: Events) -> Standing:
    """Listen and deliver again."""
    return _switch(call, connector, pairings, config, events, enabled=True)


@telegram.command(effect=WRITE)
def off(call: Call, connector: Telegram, pairings: Pairings, config: Config, events: Events) -> Standing:
    """Neither listen nor deliver, and keep the pairing."""
    return _switch(call, connector, pairings, config, events, enabled=False)


@telegram.command(effect=WRITE)
def unpair(connector: Telegram, pairings: Pairings) -> Standing:
    """Take the chat's authority away at once, such as when a phone is lost. It needs no passphrase."""
    pairings.end()
    return status(connector, pairings)


def _switch(
    call: Call, connector: Telegram, pairings: Pairings, config: Config, events: Events, *, enabled: bool
) -> Standing:
    config.update(TelegramSettings, lambda settings: settings.but(enabled=enabled))
    events.announce("config.changed", by=call.caller.name, key=f"{NAME}.enabled")
    connector.wake()
    return status(connector, pairings)
