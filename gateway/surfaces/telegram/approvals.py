"""A pending commit as a card with two buttons, and what a press does.

A card is good for one press, on the message that it was sent as, and is forgotten by a restart or a newer card.
"""

import secrets
import threading
from dataclasses import dataclass
from typing import Any

from gateway.api import AliceError, Refused, plain
from gateway.api.values import harmless
from gateway.storage.vault import Vault
from gateway.surfaces.telegram import text
from gateway.surfaces.telegram.phone import Phone
from gateway.surfaces.telegram.text import Span

APPROVE, REJECT = "approve", "reject"

_SHOWN_ABOVE = ("account", "mode", "hash", "status", "message")


@dataclass(frozen=True)
class _Card:
    nonce: str
    message: int
    digest: str
    seen: list[str]


class Approvals:
    def __init__(self, phone: Phone, vault: Vault) -> None:
        self._phone, self._vault = phone, vault
        self._cards: dict[str, _Card] = {}
        self._lock = threading.RLock()

    def offer(self, hash: str) -> None:
        """Drawn from the ledger, and never from what an agent said about it."""
        diff, nonce = self._phone.run("alice-uta git diff", hash=hash), secrets.token_hex(16)
        title = f"{'🔴 LIVE MONEY: ' * (diff.mode == 'live')}{diff.hash} in {diff.account} ({diff.mode})"
        buttons = {} if diff.refusals else {"✅ Approve": f"{APPROVE} {diff.hash} {nonce}"}
        buttons["❌ Reject"] = f"{REJECT} {diff.hash} {nonce}"
        body = text.of_result(diff if diff.refusals else diff.but(note=None), _SHOWN_ABOVE)
        reason = Span(harmless(diff.message, one_line=True), "blockquote")
        seen = [f"{each.symbol}={plain(each.price)}" for each in diff.prices]
        with self._lock:
            message = self._phone.say([reason, Span("\n"), *body], buttons, title)
            older = self._cards.get(diff.hash)
            self._cards[diff.hash] = _Card(nonce, message, diff.digest, seen)
        if older:
            self._strip(older.message)

    def press(self, query: str, message: int, data: str) -> None:
        """One at a time, so that the second of a double tap finds what the first has left."""
        action, hash, nonce = [*data.split(" "), "", ""][:3]
        with self._lock:
            card = self._cards.get(hash)
            if card and (card.nonce, card.message) == (nonce, message) and action in (APPROVE, REJECT):
                del self._cards[hash]
                return self._decide(query, action, hash, card)
            toast = "That button is out of date, so it did nothing."
            self._phone.try_to("answerCallbackQuery", callback_query_id=query, text=toast)
            if not card:
                self._strip(message)
                self.offer_if_pending(hash)
        return None

    def _decide(self, query: str, action: str, hash: str, card: _Card) -> None:
        """A press has no time on it, but Telegram refuses an answer to one that has lain in its queue."""
        is_fresh = self._phone.try_to("answerCallbackQuery", callback_query_id=query)
        self._strip(card.message)
        try:
            if not is_fresh:
                raise Refused("that press reached Alice late, so it did nothing")
            result = self._approve(card) if action == APPROVE else self._reject(card)
        except AliceError as error:
            self._phone.say(text.of_error(error))
            self.offer_if_pending(hash)
        else:
            self._phone.show(result, ("message", "author", "at", "decided_by"))

    def offer_if_pending(self, hash: str) -> None:
        if any(each.hash == hash for each in self._phone.run("alice-uta git status").pending):
            self.offer(hash)

    def _approve(self, card: _Card) -> Any:
        if self._vault.is_locked:
            raise Refused("nothing was sent: Alice is locked", "at the desk, run: alice unlock", code="locked")
        return self._phone.run("alice-uta git push", hash=card.digest, seen=card.seen, proof=self._vault.unlocked)

    def _reject(self, card: _Card) -> Any:
        return self._phone.run("alice-uta git reject", hash=card.digest, reason="rejected in Telegram")

    def _strip(self, message: int) -> None:
        self._phone.try_to("editMessageReplyMarkup", chat_id=self._phone.chat, message_id=message)
