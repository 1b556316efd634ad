"""The owner's chat: what is sent to it, and the declared commands run for it."""

import contextlib
import logging
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import partial
from pathlib import PurePath
from typing import Any

from gateway.api import AliceError, Call, Caller, Channel, Page, Refused, Result, Services, Workspace
from gateway.confined import open_within
from gateway.runtime.lifecycle import Lifecycle
from gateway.runtime.registry import Registry
from gateway.storage.vault import Proof
from gateway.surfaces.telegram import text
from gateway.surfaces.telegram.bot import Bot, Unreachable
from gateway.surfaces.telegram.pairing import NAME
from gateway.surfaces.telegram.text import Span

MAX_PHOTO_BYTES = 10_000_000
MAX_PICTURES = 10
MOST_ROWS = 200
TYPING_SECONDS = 4  # the sign lasts for five
PAUSES = (1, 2, 4, 8, 15, 30)  # in seconds

_PHOTOS = (".png", ".jpg", ".jpeg")

Step = Callable[[], object]

log = logging.getLogger(__name__)


class Phone(Channel):
    surface = NAME

    def __init__(self, services: Services, bot: Bot, chat: int) -> None:
        self.bot, self.chat = bot, chat
        self._registry, self._lifecycle = services.get(Registry), services.get(Lifecycle)
        self.floor = threading.RLock()  # so that nothing comes between the parts of one message

    def is_gone(self) -> bool:
        return self._lifecycle.stopping.is_set()

    def run(self, name: str, /, *, proof: Proof | None = None, **arguments: object) -> Any:
        """Run a command as the owner. Without a proof, one that needs the passphrase is refused."""
        command = self._registry.named(name)
        given = {key: value for key, value in arguments.items() if value}
        return self._registry.invoke(command, Call(Caller(), self, yes=True, proof=proof), given, Page(MOST_ROWS))

    def say(self, spans: Iterable[Span], buttons: Mapping[str, str] | None = None, title: str = "") -> int:
        """Buttons, each a label and its data, go under the last part. Returns that part's id."""
        *earlier, last = [*text.parts(spans, Span(title, "bold") if title else None)] or [{"text": "(nothing)"}]
        row = [{"text": label, "callback_data": data} for label, data in (buttons or {}).items()]
        with self.floor:
            for part in earlier:
                self._send(part)
            return self._send({**last, "reply_markup": {"inline_keyboard": [row]}} if row else last)

    def show(self, result: Result, without: Iterable[str] = ()) -> None:
        self.say(text.of_result(result, without))

    def steps(
        self, label: str, markdown: str, workspace: Workspace | None, documents: Mapping[str, bytes]
    ) -> list[Step]:
        """The requests that send Markdown, with `label` on each message unless it is Alice's own. None has a button."""
        spans, paths = text.of_markdown(markdown)
        attached = dict(documents)
        for path in paths[:MAX_PICTURES]:
            if PurePath(path).name not in documents:
                if picture := _picture(workspace, path):
                    attached[path] = picture
                else:
                    spans.append(Span(f"(no picture at {path})\n"))
        heading = Span(label, "italic")
        parts = [*text.parts(spans, heading if label else None)] or text.parts([heading])
        messages = [partial(self._send, part) for part in parts]
        return [*messages, *(partial(self._attach, name, content) for name, content in attached.items())]

    def persist(self, steps: Iterable[Step]) -> None:
        """For a reply, which is not in the inbox, so that nothing else would try it again."""
        pauses = iter(PAUSES)
        with self.floor:
            for step in steps:
                while True:
                    try:
                        step()
                        break
                    except Unreachable:
                        if (pause := next(pauses, None)) is None or self._lifecycle.stopping.wait(pause):
                            raise

    def try_to(self, method: str, **fields: Any) -> bool:
        """For what is only a nicety."""
        try:
            self.bot.call(method, **fields)
        except AliceError as error:
            log.info("%s", error.message)
            return False
        return True

    @contextlib.contextmanager
    def typing(self) -> Iterator[None]:
        done = threading.Event()

        def keep_typing() -> None:
            while self.try_to("sendChatAction", chat_id=self.chat, action="typing") and not done.wait(TYPING_SECONDS):
                pass

        threading.Thread(target=keep_typing, name="typing", daemon=True).start()
        try:
            yield
        finally:
            done.set()

    def _send(self, part: Mapping[str, Any]) -> int:
        """With a preview, Telegram would fetch an address that a model made up, and whatever it put in it."""
        sent = self.bot.call("sendMessage", chat_id=self.chat, link_preview_options={"is_disabled": True}, **part)
        return int(sent["message_id"])

    def _attach(self, name: str, content: bytes) -> None:
        file = (PurePath(name).name, content)
        if name.lower().endswith(_PHOTOS) and len(content) <= MAX_PHOTO_BYTES:
            with contextlib.suppress(Refused):  # too long and thin, or no picture at all
                self.bot.call("sendPhoto", chat_id=self.chat, files={"photo": file})
                return
        if content:
            self.bot.call("sendDocument", chat_id=self.chat, files={"document": file})


def _picture(workspace: Workspace | None, path: str) -> bytes | None:
    if workspace and path.lower().endswith(_PHOTOS):
        with contextlib.suppress(OSError, ValueError), open_within(str(workspace.path), path, "rb") as file:
            content = file.read(MAX_PHOTO_BYTES + 1)
            return content if len(content) <= MAX_PHOTO_BYTES else None
    return None
