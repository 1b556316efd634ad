from typing import Annotated

from gateway.api import OWNER, READ, WRITE, BadInput, Call, Group, Listing, NotFound, Result, about, did_you_mean, form
from gateway.storage.events import Events
from gateway.storage.secrets import Secrets

secret = Group("Keys for data sources, models and bots. They can be written and never read back.")

Name = Annotated[
    str,
    about(
        'Whose key it is, such as "fred" or "anthropic".',
        pattern=form(r"^[A-Za-z0-9][\w.-]{0,63}$", "up to 64 letters, digits, dots, - and _"),
    ),
]


class Stored(Result):
    name: str


class Names(Listing):
    names: list[str]


@secret.command(effect=WRITE, example="--name fred")
def set_(call: Call, secrets: Secrets, events: Events, name: Name) -> Stored:
    """Store a key where only the owner can read it.

    It is asked for at the terminal, or --secrets-stdin reads {"key": "…"}.
    """
    field = next((field for field in ("key", "token", "secret", "password") if field in call.secrets), "key")
    if not (key := call.secret(field, f"Key for {name}").strip()):
        raise BadInput("nothing was changed: the key is blank", f"to forget one: alice secret remove --name {name}")
    secrets.set(name.lower(), key)
    events.announce("secret.set", by=call.caller.name, name=name.lower())
    return Stored(name=name.lower(), note="Stored.")


@secret.command(effect=READ, caller=OWNER)
def list_(secrets: Secrets) -> Names:
    """List the names of the stored keys."""
    return Names(names=secrets.names())


@secret.command(effect=WRITE, example="--name fred")
def remove(call: Call, secrets: Secrets, events: Events, name: Name) -> Stored:
    """Forget a key."""
    if not secrets.get(name.lower()):
        raise NotFound(f'no key "{name}"{did_you_mean(name, secrets.names())}', "see: alice secret list")
    secrets.set(name.lower(), None)
    events.announce("secret.removed", by=call.caller.name, name=name.lower())
    return Stored(name=name.lower(), note="Removed.")
