"""Telegram's Bot API on loopback, with the limits that its docs state, and the people who write to the bot."""

import contextlib
import io
import json
import re
import threading
import time
from email.parser import BytesParser
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count

from PIL import Image

TOKEN = "123456:made-up-bot-token"
OWNER, STRANGER = 1001, 2002


class Failure(Exception):
    def __init__(self, status, description, **parameters):
        self.status, self.body = status, {"ok": False, "error_code": status, "description": description}
        self.body |= {"parameters": parameters} if parameters else {}


def require(holds, cause):
    if not holds:
        raise Failure(400, f"Bad Request: {cause}")


def units(text):
    return len(text.encode("utf-16-le")) // 2


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body, kind = self.rfile.read(int(self.headers["Content-Length"])), self.headers["Content-Type"]
        if kind.startswith("multipart"):
            form = BytesParser().parsebytes(f"Content-Type: {kind}\n\n".encode() + body).get_payload()
            fields = {
                part.get_param("name", header="content-disposition"): part.get_payload(decode=True) for part in form
            }
        else:
            fields = json.loads(body)
        try:
            status, answer = 200, {"ok": True, "result": self.server.answer(self.path, fields)}
        except Failure as failure:
            status, answer = failure.status, failure.body
        with contextlib.suppress(OSError):
            self.send_response(status)
            self.end_headers()
            self.wfile.write(json.dumps(answer).encode())

    def log_message(self, *_):
        pass


class BotApi(ThreadingHTTPServer):
    """`failing` is given each method's name first, and may raise a `Failure`."""

    def __init__(self, now=time.time):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url, self.now = f"http://127.0.0.1:{self.server_port}", now
        self.sent, self.toasts, self.updates, self.refused = [], [], [], []
        self.failing = lambda method: None
        self._ids, self._queries, self._poll, self._read, self._quiet_until = count(1), set(), None, 0, 0
        self._change = threading.Condition()

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        with self._change:
            self._poll = None
            self._change.notify_all()
        self.shutdown()
        self.server_close()

    # What people do

    def write(self, text, sender=OWNER, **more):
        chat = {"id": sender, "type": "private"}
        message = {"message_id": next(self._ids), "date": int(self.now()), "chat": chat, "text": text}
        self._arrive(message={**message, "from": _user(sender), **more})

    def press(self, message, label, sender=OWNER, *, late=False, data=None):
        (button,) = (button for button in message["buttons"] if label in button["text"])
        query = {"id": str(next(self._ids)), "from": _user(sender), "data": data or button["callback_data"]}
        self._queries |= set() if late else {query["id"]}
        place = {"message_id": message["message_id"], "date": 1, "chat": {"id": sender, "type": "private"}}
        self._arrive(callback_query={**query, "chat_instance": "1", "message": place})

    def hear(self, words=""):
        """The next message that has these words. Those before it are passed over."""

        def find():
            return next((at for at in range(self._read, len(self.sent)) if words in self.sent[at]["text"]), None)

        self.until(lambda: find() is not None)
        self._read = find() + 1
        return self.sent[self._read - 1]

    def until(self, holds):
        with self._change:
            assert self._change.wait_for(holds, 60), [message["text"] for message in self.sent] + self.refused

    def _arrive(self, **update):
        with self._change:
            self.updates.append({"update_id": next(self._ids), **update})
            self._change.notify_all()

    # What the bot does

    def answer(self, path, fields):
        token, method = re.fullmatch(r"/bot(.*)/(\w+)", path).groups()
        with self._change:
            try:
                if token != TOKEN:
                    raise Failure(401, "Unauthorized")
                if method == "sendMessage" and time.monotonic() < self._quiet_until:
                    raise Failure(400, "Bad Request: retry_after was not honoured")
                self.failing(method)
                return getattr(self, method)(**fields)
            except Failure as failure:
                self.refused.append(failure.body["description"])
                if wait := failure.body.get("parameters", {}).get("retry_after"):
                    self._quiet_until = time.monotonic() + wait
                raise
            finally:
                self._change.notify_all()

    def getMe(self):
        return {"id": 123456, "is_bot": True, "first_name": "Alice", "username": "desk_bot"}

    def getUpdates(self, timeout, allowed_updates, offset=0):
        self.updates[:] = [update for update in self.updates if update["update_id"] >= offset]
        self._poll = poll = object()
        self._change.notify_all()
        self._change.wait_for(lambda: self.updates or self._poll is not poll, timeout)
        if self._poll is not poll:
            raise Failure(409, "Conflict: terminated by other getUpdates request")
        return self.updates[:100]

    def sendMessage(self, chat_id, text, link_preview_options, entities=(), reply_markup=None):
        require(text.strip(), "message text is empty")
        require(units(text) <= 4096, "message is too long")
        for entity in entities:
            require(0 <= entity["offset"] < entity["offset"] + entity["length"] <= units(text), "wrong entity")
        buttons = [button for row in (reply_markup or {}).get("inline_keyboard", []) for button in row]
        require(all(1 <= len(button["callback_data"].encode()) <= 64 for button in buttons), "BUTTON_DATA_INVALID")
        return self._post(chat_id, text=text, entities=entities, buttons=buttons, preview=link_preview_options)

    def sendPhoto(self, chat_id, photo):
        try:
            width, height = Image.open(io.BytesIO(photo)).size
        except OSError:
            raise Failure(400, "Bad Request: IMAGE_PROCESS_FAILED") from None
        fits = width + height <= 10_000 and max(width / height, height / width) <= 20
        require(fits and len(photo) <= 10 << 20, "PHOTO_INVALID_DIMENSIONS")
        return self._post(chat_id, text="[photo]", content=photo)

    def sendDocument(self, chat_id, document):
        require(0 < len(document) <= 50 << 20, "file must be non-empty")
        return self._post(chat_id, text="[document]", content=document)

    def answerCallbackQuery(self, callback_query_id, text=""):
        require(callback_query_id in self._queries, "query is too old and response timeout expired")
        require(len(text) <= 200, "MESSAGE_TOO_LONG")
        self._queries.remove(callback_query_id)
        self.toasts.append(text)
        return True

    def editMessageReplyMarkup(self, chat_id, message_id):
        (message,) = (message for message in self.sent if message["message_id"] == message_id)
        require(not message.get("stripped"), "message is not modified")
        message["stripped"] = True
        return message

    def sendChatAction(self, chat_id, action):
        return True

    def setMyCommands(self, commands, scope):
        for each in commands:
            require(re.fullmatch(r"[a-z0-9_]{1,32}", each["command"]), "BOT_COMMAND_INVALID")
            require(1 <= len(each["description"]) <= 256, "BOT_COMMAND_DESCRIPTION_INVALID")
        return True

    def _post(self, chat_id, **message):
        self.sent.append({"message_id": next(self._ids), "chat": int(chat_id), **message})
        return {"message_id": self.sent[-1]["message_id"]}


def _user(id):
    return {"id": id, "is_bot": False, "first_name": f"User {id}"}


def pair(alice, api):
    alice(f"alice config set --key telegram.address --value {api.url}")
    secrets = {"token": TOKEN, **({"passphrase": alice.passphrase} if alice.passphrase else {})}
    code = alice("alice telegram pair", secrets=secrets)["code"]
    api.write(f"/start {code}")
    api.hear("This chat is paired")
    return code
