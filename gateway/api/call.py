"""One call of a command: who is calling, and the way back to them."""

import hashlib
import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NoReturn

from gateway.api.errors import AliceError, BadInput, NotFound, Refused
from gateway.api.results import Result
from gateway.confined import OutsideError, open_within

MAX_FILE_BYTES = 200 << 20
OWNER_NAME = "owner"


@dataclass(frozen=True)
class Workspace:
    """`name` is public, and is what history records. `id` cannot be guessed: knowing it lets a peer read."""

    id: str
    name: str
    path: Path
    replay: str | None = None  # the account whose clock it lives by

    @property
    def key(self) -> str:
        """Stands for the id in settings, which every workspace can read."""
        return hashlib.sha256(self.id.encode()).hexdigest()[:24]


@dataclass(frozen=True)
class Caller:
    """Decided by the socket or session that a call arrived on, and never by an argument."""

    workspace: Workspace | None = None

    @property
    def is_owner(self) -> bool:
        return self.workspace is None

    @property
    def name(self) -> str:
        return self.workspace.name if self.workspace else OWNER_NAME


class Channel:
    """The way back to a caller. This one has no terminal; a surface overrides what it can do better."""

    interactive = False
    surface = "cli"

    def read_file(self, path: str, root: Path | None, limit: int) -> bytes:
        """Up to `limit` + 1 bytes. With a root, the path stays inside it. Raises OSError."""
        with open_within(str(root or self._cannot("read a file")), path, "rb") as file:
            return file.read(limit + 1)

    def write_file(self, path: str, root: Path | None, content: bytes) -> None:
        with open_within(str(root or self._cannot("write a file")), path, "wb") as file:
            file.write(content)

    def read_stdin(self, limit: int) -> bytes:
        self._cannot("read standard input")

    def ask(self, question: str, *, secret: bool = False) -> str | None:
        """A line of input, or None at its end."""
        self._cannot("ask a question")

    def environment(self) -> dict[str, str] | None:
        """The environment of the caller's shell, where there is one."""
        return None

    def become(self, argv: Sequence[str], folder: Path, environment: Mapping[str, str]) -> None:
        """Replace the client with an interactive program."""
        self._cannot("start a program")

    def open_link(self, url: str) -> None:
        """Show a page in the caller's browser, if they have one."""

    def show(self, result: Result) -> None:
        """Put something before a person ahead of a question. It is no part of the result."""

    def emit(self, result: Result) -> None:
        """Send one result of a stream."""
        self._cannot("stream results")

    def stream(self, text: str) -> None:
        """Show the next part of a reply as it is written. The result still holds all of it."""

    def progress(self, text: str) -> None:
        """Say what long work is doing."""

    def step_aside(self) -> None:
        """From here on this call only watches, so a stop or a restart need not wait for it."""

    def outlast_gateway(self) -> None:
        """Have the caller return only once this process has ended."""

    def is_gone(self) -> bool:
        """Whether nobody is waiting any more. Waiting work should stop; a push should not."""
        return False

    def _cannot(self, action: str) -> NoReturn:
        raise BadInput(f"this command needs to {action}, which it cannot do from here", "run it in a shell")


@dataclass
class Call:
    caller: Caller
    channel: Channel = field(default_factory=Channel)
    on_behalf_of: Workspace | None = None  # the owner's --workspace
    yes: bool = False
    secrets: dict[str, str] = field(default_factory=dict, repr=False)
    proof: object = field(default=None, repr=False)  # a vault's Proof, once the owner has given the passphrase
    main_workspace: Callable[[], Workspace] | None = None  # set by the registry

    @property
    def workspace(self) -> Workspace:
        """The workspace that this call applies to: the caller's own, or for the owner `main` unless named."""
        assert self.main_workspace
        return self.caller.workspace or self.on_behalf_of or self.main_workspace()

    @property
    def author(self) -> str:
        """Whose staging area this call uses. The owner has one apart from every workspace."""
        return self.on_behalf_of.name if self.on_behalf_of else self.caller.name

    def read_file(self, path: str, limit: int = MAX_FILE_BYTES) -> bytes:
        try:
            content = self.channel.read_file(path, self._root, limit)
        except OSError as error:
            raise file_error("read", path, error) from error
        if len(content) > limit:
            raise BadInput(f"{path} is over the limit of {limit / (1 << 20):g} MB", "split it into smaller files")
        return content

    def write_file(self, path: str, content: bytes) -> None:
        try:
            self.channel.write_file(path, self._root, content)
        except OSError as error:
            raise file_error("write", path, error) from error

    def confirm(self, question: str, *, showing: Result | None = None) -> None:
        """Carry on only if the caller agrees, by --yes or at the terminal."""
        if self.yes:
            return
        if not self.channel.interactive:
            message = f'nothing was done: there is no terminal to ask "{question}"'
            raise BadInput(message, "add --yes to confirm", code="needs-confirmation", result=showing)
        if showing:
            self.channel.show(showing)
        if (self.channel.ask(f"{question} [y/N] ") or "").strip().lower() not in ("y", "yes"):
            raise Refused("not confirmed, so nothing was done", code="not-confirmed")

    def secret(self, name: str, prompt: str = "") -> str:
        """From --secrets-stdin, or asked for without echo. Never from argv."""
        if not self.secrets.get(name) and self.channel.interactive:
            self.secrets[name] = self.channel.ask(f"{prompt or name.capitalize()}: ", secret=True) or ""
        if not self.secrets.get(name):
            hint = f'run it in a terminal, or pipe {{"{name}": "…"}} to it with --secrets-stdin'
            refusal = Refused if name == "passphrase" else BadInput
            raise refusal(f"nothing was done: this needs the {name.replace('_', ' ')}", hint, code="needs-secret")
        return self.secrets[name]

    def read_secrets_from_stdin(self) -> None:
        try:
            secrets = json.loads(self.channel.read_stdin(1 << 16))
        except (ValueError, RecursionError):
            secrets = None
        if not isinstance(secrets, dict) or not all(isinstance(value, str) for value in secrets.values()):
            raise BadInput("--secrets-stdin takes one JSON object of strings", 'such as {"passphrase": "…"}')
        self.secrets.update(secrets)

    @property
    def _root(self) -> Path | None:
        return self.caller.workspace.path if self.caller.workspace else None


def file_error(verb: str, path: str, error: OSError) -> AliceError:
    message = f"cannot {verb} {path}: {error.strerror or error}"
    if isinstance(error, OutsideError):
        return Refused(message, "use a path inside the workspace", code="outside-workspace")
    return (NotFound if isinstance(error, FileNotFoundError) else BadInput)(message, "check the path")
